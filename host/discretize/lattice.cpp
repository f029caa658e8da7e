#include "host/discretize/lattice.hpp"

#include <algorithm>

#include "host/discretize/comb.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

using Masses = std::vector<double>;

[[noreturn]] void give_up(const std::string& cause) {
  throw CannotDiscretize(
      cause + ", so the exact law is out of reach; approximation = \"normal\" gives the central limit law");
}

double mean_of(const Masses& masses, const std::vector<double>& values) {
  return numerics::dot(masses, values);
}

/// Of components i and j of the sums.
double covariance_of(const Sums& sums, const Masses& masses, const std::vector<std::vector<double>>& features,
                     std::size_t i, std::size_t j) {
  double total = 0;
  for (std::size_t part = 0; part < sums.parts.size(); ++part) {
    const auto &a = features[part * sums.components.size() + i],
               &b = features[part * sums.components.size() + j];
    const double mean_a = mean_of(masses, a), mean_b = mean_of(masses, b);
    for (std::size_t k = 0; k < masses.size(); ++k)
      total += sums.parts[part].count * masses[k] * (a[k] - mean_a) * (b[k] - mean_b);
  }
  return total;
}

/// The greatest step of which all the gaps are whole multiples, by Euclid's algorithm.
double common_step(const std::vector<double>& gaps) {
  // Of the largest gap, and of the step. Remainders below these are rounding.
  constexpr double kNoise = 1e-9, kOffLattice = 1e-8;
  const double noise = kNoise * std::ranges::max(gaps);
  double step = 0;
  for (double gap : gaps) {
    while (gap > noise) step = std::exchange(gap, std::abs(std::remainder(step, gap)));
  }
  if (step == 0) return 1;
  step = std::ranges::max(gaps) / std::round(std::ranges::max(gaps) / step);
  const auto is_off = [&](double gap) { return std::abs(std::remainder(gap, step)) > kOffLattice * step; };
  if (std::ranges::any_of(gaps, is_off)) give_up("the values of a sum lie on no lattice");
  return step;
}

/// The next size that transforms quickly.
int smooth_size(double least) {
  constexpr double kLongestTransform = 1 << 24;
  if (!(least < kLongestTransform)) give_up("a sum spreads too widely for its finest detail");
  for (int size = 4 * static_cast<int>(std::ceil(least / 4));; size += 4) {
    int rest = size;
    for (const int prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return size;
  }
}

/// One part's draws of one feature, signed so that the tail in question is the upper one.
struct Tail {
  double count, highest;  ///< Less the mean. All but a negligible share of samples stay below it.
  std::vector<std::pair<double, double>> deviations;  ///< With their masses, descending.

  Tail(double count, const Masses& masses, const std::vector<double>& values, double side, double log_odds)
      : count(count) {
    const double mean = mean_of(masses, values);
    for (std::size_t k = 0; k < masses.size(); ++k)
      deviations.emplace_back(side * (values[k] - mean), masses[k]);
    std::ranges::sort(deviations, std::greater());
    double spare = std::exp(-log_odds) / count;
    deviations.erase(deviations.begin(),
                     std::ranges::find_if(deviations, [&](auto& d) { return (spare -= d.second) < 0; }));
    highest = std::max(0.0, deviations[0].first);
  }
};

/// Chernoff's bound on how far a sum strays above its mean: the least over rates r of
/// (log_odds + log E exp(r deviation)) / r. Any rate gives a bound, so a few around the normal law's serve.
double chernoff(const std::vector<Tail>& tails, double variance, double log_odds) {
  double best = 0, highest = 0;
  for (const Tail& tail : tails) {
    best += tail.count * tail.highest;
    highest = std::max(highest, tail.highest);
  }
  constexpr int kTrials = 10;
  constexpr double kRateRatio = 0.6;
  const double start = 2 * std::min(std::sqrt(2 * log_odds / variance), 4 * log_odds / highest);
  for (int trial = 0; trial < kTrials && best > 0; ++trial) {
    const double rate = start * std::pow(kRateRatio, trial);
    double bound = log_odds;
    for (const Tail& tail : tails) {
      double excess = 0;
      for (const auto& [deviation, mass] : tail.deviations) excess += mass * std::expm1(rate * deviation);
      bound += tail.count * std::log1p(excess);
    }
    best = std::min(best, bound / rate);
  }
  return best;
}

}  // namespace

/// The law of one draw on fixed nodes, at points spread over what it depends on.
class SumLattice::DrawLaws {
 public:
  DrawLaws(const Law& draw, const OutputGrid& grid, const Region& region)
      : nodes(grid.nodes(grid.kind() == OutputGrid::kCells ? kCellFineness : kFineness)),
        variable_(index_of(draw.variable)),
        log_mass_(select(grid.band(std::ranges::max(nodes.widths)).contains(draw.variable),
                         grid.log_mass(Expr::variable(kColumnWeight)), -kInfinity)),
        probe_(region, draw.parents(),
               std::popcount(draw.parents()) > 1 ? kProbesOverSeveral : kProbesAlongOne) {
    for (Index i = 0; i < probe_.size(); ++i) {
      Values at{};
      if (!probe_.place(probe_.fractions(i), at)) continue;
      masses.push_back(masses_at(at));
      places_.push_back(i);
    }
    if (masses.empty()) give_up("the domain is too thin");
  }

  /// The greatest value of a function of the law, by a local search from the best of the points.
  [[nodiscard]] double maximum(const std::function<double(const Masses&)>& height) const {
    const Index best = places_[std::ranges::max_element(masses, {}, height) - masses.begin()];
    return probe_.maximize(best, [&](const Values& at) { return height(masses_at(at)); });
  }

  Nodes nodes;
  std::vector<Masses> masses;

 private:
  /// They only size the lattice, so a rough rule at a few points serves.
  static constexpr double kFineness = 3, kCellFineness = 8;
  static constexpr Index kProbesAlongOne = 17, kProbesOverSeveral = 81;

  [[nodiscard]] Masses masses_at(const Values& at) const {
    Masses found = log_masses(nodes, log_mass_, variable_, at);
    if (!std::isfinite(numerics::normalize_log_weights(found))) {
      throw CannotDiscretize("the density of a draw is undefined, infinite or without mass");
    }
    return found;
  }

  int variable_;
  Function log_mass_;
  ProbeGrid probe_;
  std::vector<Index> places_;
};

SumLattice::SumLattice(const Sums& sums, const Law& draw, const OutputGrid& grid, const Region& region,
                       double fineness, double log_odds)
    : sums_(sums), variable_(index_of(draw.variable)), axes_(sums.components.size()) {
  std::vector<Expr> all;
  for (std::size_t j = 0; j < axes_.size(); ++j) axes_[j] = {sums.components[j].role, true};
  for (Sums::Part& part : sums_.parts) {
    for (std::size_t j = 0; j < axes_.size(); ++j) {
      axes_[j].whole &= draw.discrete || derivative(part.features[j], draw.variable).is(0);
      part.features[j] = substitute(part.features[j], grid.to_position());
      all.push_back(part.features[j]);
    }
  }
  features_ = Function(all);

  const DrawLaws laws(draw, grid, region);
  shear(laws.masses, features_at(laws.nodes.positions));
  const Features features = features_at(laws.nodes.positions);
  references_.resize(features.size());
  extremes_.assign(features.size(), {kInfinity, -kInfinity});
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    choose_step(j, laws.masses, features, fineness);
    choose_window(j, laws, features, log_odds);
  }
}

double SumLattice::largest_stray(std::size_t j, int side, const DrawLaws& laws, const Features& features,
                                 double log_odds) {
  double largest = 0;
  for (const Masses& masses : laws.masses) {
    std::vector<Tail> tails;
    for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
      const std::vector<double>& values = features[p * axes_.size() + j];
      const Tail& tail = tails.emplace_back(sums_.parts[p].count, masses, values, side, log_odds);
      const double extreme = mean_of(masses, values) + side * tail.highest;
      auto& [low, high] = extremes_[p * axes_.size() + j];
      low = std::min(low, extreme);
      high = std::max(high, extreme);
    }
    largest = std::max(largest, chernoff(tails, covariance_of(sums_, masses, features, j, j), log_odds));
  }
  return largest;
}

void SumLattice::choose_window(std::size_t j, const DrawLaws& laws, const Features& features,
                               double log_odds) {
  // For laws between the points that were tried.
  constexpr double kEndMargin = 1.05, kWindowMargin = 1.1, kSpareCells = 3;
  const auto mean = [&](const Masses& masses) {
    double total = 0;
    for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
      total += sums_.parts[p].count * mean_of(masses, features[p * axes_.size() + j]);
    }
    return total;
  };
  const double below = largest_stray(j, -1, laws, features, log_odds);
  const double above = largest_stray(j, 1, laws, features, log_odds);
  const double low = -laws.maximum([&](const Masses& masses) { return -mean(masses); }) - kEndMargin * below;
  const double high = laws.maximum(mean) + kEndMargin * above;

  LatticeAxis& axis = axes_[j];
  axis.window = smooth_size(kWindowMargin * (below + above) / axis.step + kSpareCells);
  axis.below = (below + (axis.window * axis.step - below - above) / 2) / axis.step;
  if (!((high - low) / axis.step < kMaxNodes)) give_up("a sum needs too many values");
  axis.first = std::llround((low - axis.origin) / axis.step) - 1;
  axis.last = std::llround((high - axis.origin) / axis.step) + 1;
  if (axis.role != Role::kFixed) return;
  const double cell = (sums_.components[j].fixed - axis.origin) / axis.step;
  if (std::abs(cell - std::round(cell)) > kCountRounding) {
    sums_.components[j].source->fail("the statistic cannot take the value that it is fixed at");
  }
  axis.first = axis.last = std::llround(cell);
}

SumLattice::Features SumLattice::features_at(std::span<const double> positions) const {
  Features all(features_.outputs());
  std::vector<double> row(all.size());
  Values at{};
  for (const double position : positions) {
    at[variable_] = position;
    features_(at, row);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!std::isfinite(row[i]))
        sums_.components[i % axes_.size()].source->fail("the statistic is not finite for every draw");
      all[i].push_back(row[i]);
    }
  }
  return all;
}

/// Takes from each continuous part of T its mean regression on the sums before it. That loses nothing, and
/// lets a coarser lattice serve.
void SumLattice::shear(const std::vector<Masses>& laws, const Features& original) {
  Features features = original;
  const std::size_t components = axes_.size();
  for (std::size_t j = 1; j < components; ++j) {
    for (std::size_t i = 0; i < j && !axes_[j].whole && axes_[j].role == Role::kTarget; ++i) {
      std::vector<double> slopes;
      for (const Masses& masses : laws) {
        const double slope =
            covariance_of(sums_, masses, features, i, j) / covariance_of(sums_, masses, features, i, i);
        if (std::isfinite(slope)) slopes.push_back(slope);
      }
      if (slopes.empty()) continue;
      std::ranges::sort(slopes);
      const double slope = slopes[slopes.size() / 2];
      for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
        sums_.parts[p].features[j] += -slope * sums_.parts[p].features[i];
        std::vector<double>& values = features[p * components + j];
        std::ranges::transform(values, features[p * components + i], values.begin(),
                               [&](double a, double b) { return a - slope * b; });
      }
    }
  }
  std::vector<Expr> all;
  for (const Sums::Part& part : sums_.parts)
    all.insert(all.end(), part.features.begin(), part.features.end());
  features_ = Function(all);
}

void SumLattice::choose_step(std::size_t j, const std::vector<Masses>& laws, const Features& features,
                             double fineness) {
  LatticeAxis& axis = axes_[j];
  std::vector<double> gaps;
  for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
    const std::vector<double>& values = features[p * axes_.size() + j];
    const double reference = references_[p * axes_.size() + j] =
        axis.whole ? values[0] : mean_of(laws[0], values);
    axis.origin += sums_.parts[p].count * reference;
    for (const double value : values) gaps.push_back(std::abs(value - reference));
  }
  if (axis.whole) {
    axis.step = common_step(gaps);
    return;
  }
  if (axis.role == Role::kFixed) {
    references_[j] += (sums_.components[j].fixed - axis.origin) / sums_.parts[0].count;
    axis.origin = sums_.components[j].fixed;
  }
  double least = kInfinity;
  for (const Masses& masses : laws) {
    // Draws that hardly any sample holds may dominate the variance, but do not widen the density's peak.
    constexpr double kUnusualLogOdds = 4;
    Features usual = features;
    for (std::size_t i = 0; i < usual.size(); ++i) {
      const double mean = mean_of(masses, usual[i]), count = sums_.parts[i / axes_.size()].count;
      const auto end = [&](double side) {
        return mean + side * Tail(count, masses, features[i], side, kUnusualLogOdds).deviations[0].first;
      };
      const double low = end(-1), high = std::max(low, end(1));
      for (double& value : usual[i]) value = std::clamp(value, low, high);
    }
    const double variance = covariance_of(sums_, masses, usual, j, j);
    std::vector<SumPart> parts(sums_.parts.size());
    for (std::size_t p = 0; p < parts.size(); ++p)
      parts[p] = {sums_.parts[p].count, features[p * axes_.size() + j]};
    least = std::min({least, variance, std::pow(tooth_width(parts, masses, variance), 2)});
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const double shared = covariance_of(sums_, masses, usual, i, j);
      if (i != j)
        least = std::min(least, variance - shared * shared / covariance_of(sums_, masses, usual, i, i));
    }
  }
  axis.step = std::sqrt(std::max(least, 0.0)) / fineness;
}

double SumLattice::cells_between(double from, double to) const {
  const Features ends = features_at(std::array{from, (from + to) / 2, to});
  double cells = 0;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const LatticeAxis& axis = axes_[i % axes_.size()];
    const auto at = [&](int k) { return std::clamp(ends[i][k], extremes_[i].first, extremes_[i].second); };
    if (!axis.whole)
      cells = std::max(cells, 2 * std::max(std::abs(at(1) - at(0)), std::abs(at(2) - at(1))) / axis.step);
  }
  return cells;
}

SumProgram SumLattice::program(const Nodes& nodes) const {
  constexpr double kMostWork = 4e8;
  const std::size_t components = axes_.size(), unused = SumProgram::kMaxComponents - components;
  SumProgram program{.nodes = static_cast<int>(nodes.positions.size())};
  double work = program.nodes / 2.0;
  for (std::size_t j = 0; j < components; ++j) work *= program.sizes[unused + j] = axes_[j].window;
  if (work > kMostWork) give_up("the sums spread too widely for their finest detail");
  const Features features = features_at(nodes.positions);
  for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
    program.counts.push_back(sums_.parts[p].count);
    for (int k = 0; k < program.nodes; ++k) {
      program.steps.resize(program.steps.size() + unused);
      for (std::size_t j = 0; j < components; ++j) {
        const double step =
            (features[p * components + j][k] - references_[p * components + j]) / axes_[j].step;
        program.steps.push_back(axes_[j].whole ? std::round(step) : step);
      }
    }
  }
  return program;
}

}  // namespace pirp::model
