// The posterior of the input at a column is its frequency there, shrunk towards that in a window around the
// column, which is shrunk towards that in a window twice as wide, and so on up to the whole stratum:
//
//     q_h(x | y) = (c_h(x, y) + a_h q_2h(x | y)) / (c_h(y) + a_h),
//
// where c_h counts under a triangle of half-width h. It is a chain of Dirichlet priors, as in MacKay and Peto
// (1995). Categories have no neighbours, and so only the first link. Each strength a_h is the one that best
// predicts every observation from all the others.
#include "host/estimate/table_decoder.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::estimate {
namespace {

/// Balanced counts under a triangle around each column. It starts as wide as one column.
class Windows {
 public:
  Windows(const CountTable& table, const Design& design)
      : stratum_of_(table.stratum_of), stride_(table.inputs + 1), counts_(stride_ * table.columns()) {
    for (const auto& [x, column, count] : table.cells) {
      counts_[column * stride_ + x] = count * design.weights[x];
      counts_[column * stride_ + stride_ - 1] += count * design.weights[x];
    }
  }

  [[nodiscard]] double count(Index column, Index input) const { return counts_[column * stride_ + input]; }
  [[nodiscard]] double total(Index column) const { return count(column, stride_ - 1); }

  /// A triangle, plus half of the one at either foot, is a triangle of twice the width and the same height.
  void widen() {
    narrower_ = counts_;
    for (Index j = 0, far = half_width_; far < std::ssize(stratum_of_); ++j, ++far) {
      if (stratum_of_[j] != stratum_of_[far]) continue;
      for (Index k = 0; k < stride_; ++k) {
        counts_[j * stride_ + k] += narrower_[far * stride_ + k] / 2;
        counts_[far * stride_ + k] += narrower_[j * stride_ + k] / 2;
      }
    }
    half_width_ *= 2;
  }

 private:
  const std::vector<Code>& stratum_of_;
  Index stride_, half_width_ = 1;
  std::vector<double> counts_, narrower_;
};

int count_widths(const CountTable& table) {
  std::vector<Index> lengths(table.strata());
  for (const Code stratum : table.stratum_of) ++lengths[stratum];
  // The widest triangle spans about half of the longest stratum.
  return table.ordered ? larger<int>(1, std::bit_width<std::uint64_t>(std::ranges::max(lengths) - 1) - 1) : 1;
}

/// A cell's window, without one of the cell's own observations.
struct Others {
  double same_input, total;

  [[nodiscard]] double posterior(double strength, double wider) const {
    return strength == kInfinity ? wider : (same_input + strength * wider) / (total + strength);
  }
};

std::vector<std::vector<Others>> leave_one_out(const CountTable& table, const Design& design) {
  std::vector<std::vector<Others>> by_width(count_widths(table));
  Windows windows(table, design);
  for (std::vector<Others>& others : by_width) {
    if (&others != by_width.data()) windows.widen();
    others.reserve(table.cells.size());
    for (const auto& [x, column, count] : table.cells)
      others.push_back(
          {windows.count(column, x) - design.weights[x], windows.total(column) - design.weights[x]});
  }
  return by_width;
}

/// From the narrowest window to the widest, though they are chosen in the other order. An infinite strength
/// skips its window.
std::vector<double> choose_strengths(const CountTable& table, const Design& design,
                                     const RunContext& context) {
  // Strengths run from far below one observation to far above a whole window.
  constexpr double kMargin = 30, kGrowth = 2.5;
  const auto by_width = leave_one_out(table, design);
  std::vector<double> strengths(by_width.size(), kInfinity), wider, floors;
  for (const auto& cell : table.cells) {
    wider.push_back(design.balanced(table.stratum_of[cell.column], cell.input));
    floors.push_back(wider.back() / design.totals[cell.input]);
  }
  // A window that only fits noise gains about as much as one observation weighs, and must do better.
  double mass = 0, squares = 0;
  for (Index x = 0; x < design.inputs; ++x) {
    mass += design.totals[x] * design.weights[x];
    squares += design.totals[x] * design.weights[x] * design.weights[x];
  }
  const double least_gain = squares / mass;
  for (Index h = std::ssize(by_width) - 1; h >= 0; --h) {
    const std::vector<Others>& others = by_width[h];
    const auto log_likelihood = [&](double strength) {
      context.throw_if_stopped();
      double sum = 0;
      for (size_t k = 0; const auto& cell : table.cells) {
        sum += cell.count * design.weights[cell.input] *
               std::log(others[k].posterior(strength, wider[k]) + floors[k]);
        ++k;
      }
      return sum;
    };
    double best = log_likelihood(kInfinity) + least_gain;
    double strength = kMargin * std::ranges::max(others, {}, &Others::total).total;
    for (const double weakest = std::ranges::min(design.weights) / kMargin; strength > weakest;
         strength /= kGrowth) {
      const double found = log_likelihood(strength);
      if (found <= best) continue;
      best = found;
      strengths[h] = strength;
    }
    for (size_t k = 0; k < wider.size(); ++k) wider[k] = others[k].posterior(strengths[h], wider[k]);
  }
  return strengths;
}

/// Decoded::ratios. The chain is unrolled from its narrow end, so that only one width is held at a time.
std::vector<double> fit_ratios(const CountTable& training, const Design& design,
                               std::span<const double> strengths, const RunContext& context) {
  const Index inputs = design.inputs, columns = training.columns();
  std::vector<double> ratios(columns * inputs), undecided(columns, 1);
  Windows windows(training, design);
  for (size_t h = 0; h < strengths.size(); ++h) {
    context.throw_if_stopped();
    if (h > 0) windows.widen();
    for (Index j = 0; j < columns && strengths[h] < kInfinity; ++j) {
      const double share = undecided[j] / (windows.total(j) + strengths[h]);
      for (Index x = 0; x < inputs; ++x) ratios[j * inputs + x] += share * windows.count(j, x);
      undecided[j] = share * strengths[h];
    }
  }
  // The posterior is compared with the fold's own mix of inputs, and not with that of all the data.
  std::vector<double> mix(training.strata() * inputs), masses(training.strata());
  for (const auto& [x, column, count] : training.cells) {
    mix[training.stratum_of[column] * inputs + x] += count * design.weights[x];
    masses[training.stratum_of[column]] += count * design.weights[x];
  }
  for (Index j = 0; j < columns; ++j) {
    const Code s = training.stratum_of[j];
    for (Index x = 0; x < inputs; ++x) {
      double& ratio = ratios[j * inputs + x];
      const double own = mix[s * inputs + x];
      ratio = own == 0 ? 1 : design.floored(ratio * masses[s] / own + undecided[j], x);
    }
  }
  return ratios;
}

/// How many of `count` observations fall in the first of `folds`.
double count_in_fold(double count, int folds, Random& random) {
  constexpr double kQuickerOneByOne = 16;
  if (folds == 1) return count;
  if (count > kQuickerOneByOne)
    return static_cast<double>(
        std::binomial_distribution<Index>(static_cast<Index>(count), 1.0 / folds)(random));
  double drawn = 0;
  for (int k = 0; k < count; ++k) drawn += random() % folds == 0 ? 1 : 0;
  return drawn;
}

std::vector<Scores> cross_validate(const CountTable& table, const Design& design,
                                   std::span<const double> strengths, const Workspace& workspace) {
  // Several splits average out the luck of one, where they cost little.
  constexpr Index kMostSplits = 3, kCellsInAllSplits = 20'000;
  // A large table gets half the folds, since each costs it a long solve.
  constexpr Index kLargeTable = 1 << 19, kFolds = 10;
  const Index cells = table.inputs * table.columns();
  const Index splits = std::clamp<Index>(kCellsInAllSplits / cells, 1, kMostSplits);
  const std::vector<double> ratios_of_all = fit_ratios(table, design, strengths, workspace.context);
  CrossValidation validation(design, workspace);
  Random random = workspace.random(Purpose::kFolds);
  CountTable training{table.inputs, table.stratum_of}, held_out = training;
  for (Index split = 0; split < splits; ++split) {
    std::vector<CountTable::Cell> undealt = table.cells;
    for (int folds_left = cells > kLargeTable ? kFolds / 2 : kFolds; folds_left > 0; --folds_left) {
      training.cells.clear();
      held_out.cells.clear();
      for (size_t k = 0; const auto& [x, column, count] : table.cells) {
        const double held = count_in_fold(undealt[k].count, folds_left, random);
        undealt[k++].count -= held;
        if (held > 0) held_out.cells.push_back({x, column, held});
        if (held < count) training.cells.push_back({x, column, count - held});
      }
      const std::vector<double> ratios = fit_ratios(training, design, strengths, workspace.context);
      validation.choose_priors({training, ratios});
      validation.add(Exposure::kHeldOut, {held_out, ratios});
      validation.add(Exposure::kDecoded, {held_out, ratios_of_all});
      validation.add(Exposure::kTrained, {training, ratios});
    }
  }
  return validation.scores();
}

}  // namespace

std::vector<Scores> score_table(const CountTable& table, const Workspace& workspace) {
  constexpr Index kManyInputs = 6;
  const Design design(table);
  std::vector<double> strengths = choose_strengths(table, design, workspace.context);
  std::vector<Scores> scores = cross_validate(table, design, strengths, workspace);
  if (table.inputs < kManyInputs) return scores;
  // The strengths suit the average input. If one of many stands out, it sets the capacity, and needs less.
  for (double& strength : strengths) strength /= static_cast<double>(table.inputs) / 2;
  std::vector<Scores> bolder = cross_validate(table, design, strengths, workspace);
  return safe_total(bolder) > safe_total(scores) ? bolder : scores;
}

}  // namespace pirp::estimate
