// The estimate and the lower limit come from a cross-validated decoder, the upper limit also from resampling
// a table, and the p-value from shuffling. The kinds of data differ in the decoder, and in how they make a
// table.
#include "host/estimate/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/estimate/bins.hpp"
#include "host/estimate/network/decoder.hpp"
#include "host/estimate/resampling.hpp"
#include "host/estimate/shuffle_test.hpp"
#include "host/estimate/table_decoder.hpp"

namespace pirp::estimate {
namespace {

/// A decoder holds a number for every input and column.
constexpr Index kMostCells = 1 << 24;
/// Beyond this, the test's statistic is lost in rounding.
constexpr double kMostObservations = 1e13;

struct Evidence {
  const char* method;
  std::vector<Scores> scores;
  const CountTable& resampled;
  double p_value;
  /// With several outputs: what a more flexible decoder than the one kept would add to its training score.
  std::optional<double> overfit;
};

/// Nothing bounds what a decoder of several outputs misses. In simulation it grows as the root of the noise
/// that can be fitted, since a pattern that is weaker than that noise goes unnoticed.
double unlearned(const Scores& scores, double overfit) {
  constexpr double kPerRootOfNoise = 0.25;
  constexpr double kShareOfScore = 0.01;  // In large samples, the decoder's size and training limit it.
  const double noise = larger(0.0, overfit) + larger(0.0, scores.trained.mean - scores.held_out.mean);
  return kPerRootOfNoise * std::sqrt(noise) + kShareOfScore * larger(0.0, scores.trained.mean);
}

/// A stratum shows how its inputs differ only through those that it holds more than once. This is the
/// largest share of an input's observations of which that fails, and which so may carry any information.
double share_beyond_comparison(const CountTable& table) {
  if (table.strata() == 1) return 0;
  const Design design(table);
  std::vector<double> alone(table.inputs);
  for (Code s = 0; s < table.strata(); ++s) {
    for (Index x = 0; x < table.inputs; ++x) alone[x] += design.count(s, x) == 1 ? design.share(s, x) : 0;
  }
  return std::ranges::max(alone);
}

std::vector<Estimate> conclude(const Evidence& evidence, const Workspace& workspace) {
  constexpr double kLevel = 0.05;
  const CountTable& table = evidence.resampled;
  const double ceiling = std::log(static_cast<double>(table.inputs));
  const double uncompared = ceiling * share_beyond_comparison(table);
  const std::vector<double> resampled = resampled_upper_limits(table, workspace);
  std::vector<Estimate> estimates;
  for (size_t k = 0; k < resampled.size(); ++k) {
    const Scores& scores = evidence.scores[k];
    const double decoded =
        scores.trained.high() + (evidence.overfit ? unlearned(scores, *evidence.overfit) : 0);
    const double upper = std::clamp(larger(decoded, resampled[k]) + uncompared, 0.0, ceiling);
    const double capacity = std::clamp(scores.estimate(), 0.0, upper);
    const double lower = evidence.p_value < kLevel ? scores.held_out.low() : 0;
    estimates.push_back({capacity,
                         {std::clamp(lower, 0.0, capacity), upper},
                         evidence.p_value,
                         static_cast<Index>(table.total()),
                         evidence.method});
  }
  return estimates;
}

void check_cells(Index inputs, Index columns) {
  if (inputs * columns > kMostCells)
    throw TooLarge{
        fmt::format("{} inputs and {} outputs make more than {} cells", inputs, columns, kMostCells)};
}

/// Of the table that a decoder smooths.
void check_size(const CountTable& table, const Workspace& workspace) {
  // Five dense tables, six lists of the cells that are not 0, and such a list for each width of window.
  constexpr double kBytesPerCell = 40, kBytesPerListed = sizeof(CountTable::Cell);
  const double lists = 6 + (table.ordered ? std::log2(table.columns()) : 0);
  check_cells(table.inputs, table.columns());
  workspace.require_memory(kBytesPerCell * static_cast<double>(table.inputs * table.columns()) +
                           kBytesPerListed * lists * static_cast<double>(table.cells.size()));
}

void check_total(double total) {
  if (total > kMostObservations)
    throw TooLarge{
        fmt::format("there are {:.3g} observations, and the limit is {:g}", total, kMostObservations)};
}

std::vector<Estimate> estimate_categories(const CountTable& table, const Workspace& workspace) {
  check_total(table.total());
  check_size(table, workspace);
  return conclude({"categories", score_table(table, workspace), table, p_value(table, workspace)}, workspace);
}

Binned bin_values(const Sample& sample, const auto& values, const Workspace& workspace) {
  CountTable table = sample.table([&](Index i) { return values[i]; }, workspace.context);
  table.ordered = true;
  Binned binned = gather_into_bins(table, workspace.context);
  check_size(binned.narrow, workspace);
  return binned;
}

Estimated estimate_ordered(const Sample& sample, const Workspace& workspace) {
  auto [narrow, wide] = bin_values(sample, sample.outputs[0].values, workspace);
  auto estimates =
      conclude({"ordered", score_table(narrow, workspace), wide, p_value(narrow, workspace)}, workspace);
  return {std::move(wide), std::move(estimates)};
}

/// A network finds broad patterns in many outputs, and the cells of a tree find fine ones in few. The one
/// that predicts better gives the estimate.
Estimated estimate_several(const Sample& sample, const Workspace& workspace) {
  constexpr double kTests = 2;  // Each gets its share of the level.
  NetworkDecoder network(sample, workspace);
  auto [narrow, wide] = bin_values(sample, places_along_tree(sample, workspace.context), workspace);
  double p = network.p_value_bound();
  if (p > kLeastShuffledP) p = p_value(narrow, workspace);
  if (p > kLeastShuffledP) p = smaller(p, network.p_value());
  p = smaller(1.0, kTests * p);

  const std::vector<Scores> by_cells = score_table(narrow, workspace);
  // What only the cells find is fine in grain, and so they are likely to have missed some of it too.
  const double lead =
      (safe_total(by_cells) - safe_total(network.scores())) / static_cast<double>(workspace.budgets);
  std::vector<Estimate> estimates =
      conclude({"network", network.scores(), network.trained_table(), p, network.overfit()}, workspace);
  if (lead <= 0) return {network.held_out_table(), std::move(estimates)};
  std::vector<Estimate> better = conclude({"cells", by_cells, wide, p, lead}, workspace);
  for (size_t k = 0; k < better.size(); ++k)
    better[k].interval[1] = larger(better[k].interval[1], estimates[k].interval[1]);
  return {std::move(wide), std::move(better)};
}

/// The outputs as one category, where a table of it loses nothing to a fit.
std::optional<Coded> joint_categories(const Sample& sample, double total, const RunContext& context) {
  constexpr double kAmplePerCell = 10;
  const double few =
      total / (kAmplePerCell * static_cast<double>(sample.input.levels * sample.stratum.levels));
  const auto is_text = [](const ObservedColumn& column) { return !column.categories.empty(); };
  const bool all_text = std::ranges::all_of(sample.outputs, is_text);
  // One column is enough to show that measurements hardly repeat.
  if (!all_text &&
      static_cast<double>(code_jointly({sample.outputs.data(), 1}, sample.rows(), context).levels) > few)
    return std::nullopt;
  Coded joint = code_jointly(sample.outputs, sample.rows(), context);
  return all_text || static_cast<double>(joint.levels) <= few ? std::optional(std::move(joint))
                                                              : std::nullopt;
}

}  // namespace

std::vector<Estimate> estimate_counts(const MatrixView& counts, std::span<const Index> groups,
                                      const Workspace& workspace) {
  const Index stored = counts.sparse() ? counts.row_starts[counts.rows] : counts.rows * counts.columns;
  if (stored > kMostCells) check_cells(counts.rows, counts.columns);
  workspace.require_memory(static_cast<double>(2 * stored * sizeof(Sighting)));
  return estimate_categories(tabulate(counts, groups, workspace.context), workspace);
}

Estimated estimate_sample(const Sample& sample, const Workspace& workspace) {
  constexpr double kBytesPerRow = 96;  // The sample, and what it takes to sort it.
  const double total = std::accumulate(sample.counts.begin(), sample.counts.end(), 0.0);
  check_total(total);
  check_cells(sample.input.levels, sample.stratum.levels);
  workspace.require_memory(kBytesPerRow * static_cast<double>(sample.rows()));
  if (sample.outputs.size() == 1 && sample.outputs[0].categories.empty())
    return estimate_ordered(sample, workspace);
  const std::optional<Coded> joint = joint_categories(sample, total, workspace.context);
  if (!joint) return estimate_several(sample, workspace);
  Estimated found{sample.table([&](Index i) { return joint->codes[i]; }, workspace.context)};
  found.estimates = estimate_categories(found.table, workspace);
  return found;
}

}  // namespace pirp::estimate
