// Without dependence, every deal of the inputs to the observations is as likely as the one seen, and a table
// has the probability
//
//     P = prod (input totals)! prod (column totals)! / ( N! prod (cells)! ).
//
// The statistic is the sum of log (cell)!, which is larger the less likely the table (Freeman and Halton,
// 1951). Ordered columns are also merged, to several degrees, and the statistic is then the largest of
// their standard scores. Shuffling stops once the p-value is plainly large (Besag and Clifford, 1991).
#include "host/estimate/shuffle_test.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace pirp::estimate {
namespace {

using Cells = std::vector<CountTable::Cell>;

double log_factorial(double n) {
  int sign = 0;  // std::lgamma would keep it in a global.
  static const std::vector<double> small = [&] {
    std::vector<double> table(1 << 12);
    for (size_t k = 2; k < table.size(); ++k) table[k] = lgamma_r(static_cast<double>(k + 1), &sign);
    return table;
  }();
  return n < static_cast<double>(small.size()) ? small[static_cast<size_t>(n)] : lgamma_r(n + 1, &sign);
}

/// By stratum, and then by input.
std::vector<std::vector<double>> input_totals_by_stratum(const CountTable& table) {
  std::vector totals(table.strata(), std::vector<double>(table.inputs));
  for (const auto& cell : table.cells) totals[table.stratum_of[cell.column]][cell.input] += cell.count;
  return totals;
}

/// How many of `drawn`, taken from `all` without replacement, are among the `marked`.
class Hypergeometric {
 public:
  double operator()(double drawn, double marked, double all, Random& random) {
    // Past this variance the law's skewness is under 0.03, and it is normal for the purpose of a test.
    constexpr double kNormalVariance = 1000;
    constexpr double kNegligible = 1e-9;  // Of the mode's probability.
    const double least = larger(0.0, drawn + marked - all), most = smaller(drawn, marked);
    if (least == most) return least;
    const double mean = drawn * (marked / all),
                 variance = mean * (1 - marked / all) * (all - drawn) / (all - 1);
    if (variance > kNormalVariance)
      return std::clamp(std::round(mean + std::sqrt(variance) * normal_(random)), least, most);

    const auto rise = [&](double k) {  // P(k + 1) / P(k)
      return (marked - k) * (drawn - k) / ((k + 1) * (all - marked - drawn + k + 1));
    };
    double first = std::clamp(std::round(mean), least, most), mass = 1;
    for (; first > least && mass > kNegligible; --first) mass /= rise(first - 1);
    cumulative_.assign(1, mass);
    for (double k = first; k < most && (k < mean || mass > kNegligible); ++k) {
      mass *= rise(k);
      cumulative_.push_back(cumulative_.back() + mass);
    }
    const double place = std::uniform_real_distribution(0.0, cumulative_.back())(random);
    return first + static_cast<double>(std::ranges::lower_bound(cumulative_, place) - cumulative_.begin());
  }

 private:
  std::normal_distribution<double> normal_;
  std::vector<double> cumulative_;
};

/// Draws tables with the margins of one.
class Shuffler {
 public:
  Shuffler(const CountTable& table, const Workspace& workspace)
      : stratum_of_(table.stratum_of),
        column_totals_(table.column_totals()),
        input_totals_(input_totals_by_stratum(table)),
        random_(workspace.random(Purpose::kShuffles)),
        cost_(kCostOfCell * static_cast<double>(table.inputs * table.columns())) {
    constexpr double kMostDealt = 1 << 22;  // Keeps the deck in 16 MB.
    if (table.total() > smaller(cost_, kMostDealt)) return;
    cost_ = table.total();
    decks_.resize(table.strata());
    for (const auto& cell : table.cells) {
      std::vector<Code>& deck = decks_[stratum_of_[cell.column]];
      deck.insert(deck.end(), static_cast<size_t>(cell.count), cell.input);
    }
    tally_.resize(table.inputs);
  }

  /// Of one table, in observations dealt.
  [[nodiscard]] double cost() const { return cost_; }

  const Cells& next() {
    cells_.clear();
    for (Code j = 0; j < std::ssize(stratum_of_); ++j) {
      const bool starts_stratum = j == 0 || stratum_of_[j] != stratum_of_[j - 1];
      decks_.empty() ? draw_column(j, starts_stratum) : deal_column(j, starts_stratum);
    }
    return cells_;
  }

 private:
  /// Drawing a cell's count takes as long as dealing this many observations.
  static constexpr double kCostOfCell = 50;

  void deal_column(Code column, bool starts_stratum) {
    if (starts_stratum) {
      std::ranges::shuffle(decks_[stratum_of_[column]], random_);
      undealt_ = decks_[stratum_of_[column]];
    }
    const auto hand = undealt_.first(static_cast<size_t>(column_totals_[column]));
    undealt_ = undealt_.subspan(hand.size());
    for (const Code x : hand) ++tally_[x];
    for (const Code x : hand) {
      if (tally_[x] > 0) cells_.push_back({x, column, static_cast<double>(std::exchange(tally_[x], 0))});
    }
  }

  /// Patefield's (1981) way, whose time does not grow with the counts.
  void draw_column(Code column, bool starts_stratum) {
    if (starts_stratum) undrawn_ = input_totals_[stratum_of_[column]];
    double wanted = column_totals_[column], all = std::accumulate(undrawn_.begin(), undrawn_.end(), 0.0);
    for (Code x = 0; wanted > 0; ++x) {
      const double count = hypergeometric_(wanted, undrawn_[x], all, random_);
      all -= undrawn_[x];
      undrawn_[x] -= count;
      wanted -= count;
      if (count > 0) cells_.push_back({x, column, count});
    }
  }

  const std::vector<Code>& stratum_of_;
  std::vector<double> column_totals_;
  std::vector<std::vector<double>> input_totals_;
  Random random_;
  double cost_;
  Cells cells_;

  std::vector<std::vector<Code>> decks_;  ///< The inputs of each stratum's observations.
  std::span<const Code> undealt_;
  std::vector<Index> tally_;

  std::vector<double> undrawn_;
  Hypergeometric hypergeometric_;
};

/// One way to merge the columns, and its statistic.
struct Resolution {
  std::vector<Code> bin_of;
  double mean = 0, spread = 1;  ///< Of the statistic, among shuffles.

  [[nodiscard]] double statistic(const Cells& cells, Index inputs) const {
    std::vector<double> counts(inputs);
    std::vector<Code> bins(inputs);
    double sum = 0;
    for (const auto& [x, column, count] : cells) {
      if (std::exchange(bins[x], bin_of[column]) != bin_of[column])
        sum += log_factorial(std::exchange(counts[x], 0));
      counts[x] += count;
    }
    for (const double count : counts) sum += log_factorial(count);
    return sum;
  }
};

std::vector<Resolution> resolutions_of(const CountTable& table) {
  constexpr Index kRefinement = 2;  // Closer resolutions would say much the same.
  std::vector<Resolution> all(1, {std::vector<Code>(table.columns())});
  std::iota(all[0].bin_of.begin(), all[0].bin_of.end(), 0);
  for (Index bins = 2 * table.strata(); table.ordered && bins < table.columns();
       bins = bins * kRefinement + table.strata())
    all.push_back({quantile_bins(table, bins)});
  return all;
}

/// On shuffles of their own, so that the test stays exact.
void standardize(std::span<Resolution> resolutions, Shuffler& shuffler, Index inputs,
                 const RunContext& context) {
  constexpr int kPilots = 24;             // They give each spread to 15%.
  constexpr double kLeastVariance = 0.1;  // A statistic that hardly varies must not decide by a small step.
  std::vector<std::vector<double>> values(resolutions.size());
  for (int pilot = 0; pilot < kPilots; ++pilot) {
    context.throw_if_stopped();
    const Cells& cells = shuffler.next();
    for (size_t r = 0; r < values.size(); ++r) values[r].push_back(resolutions[r].statistic(cells, inputs));
  }
  for (size_t r = 0; r < values.size(); ++r) {
    double variance = kLeastVariance;
    resolutions[r].mean = std::accumulate(values[r].begin(), values[r].end(), 0.0) / kPilots;
    for (const double value : values[r]) variance += std::pow(value - resolutions[r].mean, 2) / kPilots;
    resolutions[r].spread = std::sqrt(variance);
  }
}

double shuffled_p_value(const CountTable& table, std::span<Resolution> resolutions,
                        const Workspace& workspace) {
  constexpr double kDealsInAll = 2e8;  // A few seconds.
  constexpr double kLeastTables = 200, kLevel = 0.05;
  constexpr double kRounding = 64 * kEpsilon;  // Equal statistics differ by the order of their terms.
  Shuffler shuffler(table, workspace);
  if (resolutions.size() > 1) standardize(resolutions, shuffler, table.inputs, workspace.context);
  const auto score = [&](const Cells& cells, double factor) {
    double largest = -kInfinity;
    for (const Resolution& one : resolutions)
      largest = larger(largest, (factor * one.statistic(cells, table.inputs) - one.mean) / one.spread);
    return largest;
  };
  const double seen = score(table.cells, 1 - kRounding);
  const auto tables =
      static_cast<int>(std::clamp(kDealsInAll / shuffler.cost(), kLeastTables, 1 / kLeastShuffledP));
  double as_extreme = 0;
  for (int drawn = 1; drawn < tables; ++drawn) {
    workspace.context.throw_if_stopped();
    if (score(shuffler.next(), 1) >= seen && ++as_extreme >= kLevel * tables) return as_extreme / drawn;
  }
  return (as_extreme + 1) / tables;
}

}  // namespace

/// The tables that are no likelier than this one have at most P each, and a column of n observations can be
/// filled in at most (n + inputs - 1 choose n) ways.
double p_value_bound(const CountTable& table) {
  const auto others = static_cast<double>(table.inputs - 1);
  double log_bound = 0;
  for (const std::vector<double>& totals : input_totals_by_stratum(table)) {
    for (const double total : totals) log_bound += log_factorial(total);
    log_bound -= log_factorial(std::accumulate(totals.begin(), totals.end(), 0.0));
  }
  for (const double total : table.column_totals())
    log_bound += log_factorial(total + others) - log_factorial(others);
  for (const auto& cell : table.cells) log_bound -= log_factorial(cell.count);
  return std::clamp(std::exp(log_bound), std::numeric_limits<double>::min(), 1.0);
}

double p_value(const CountTable& table, const Workspace& workspace) {
  std::vector<Resolution> resolutions = resolutions_of(table);
  double bound = 1;
  for (const Resolution& one : resolutions)
    bound = smaller(bound, p_value_bound(merge_columns(table, one.bin_of)));
  bound *= static_cast<double>(resolutions.size());
  return bound < kLeastShuffledP ? bound : shuffled_p_value(table, resolutions, workspace);
}

}  // namespace pirp::estimate
