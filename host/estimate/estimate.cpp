// The estimate and the lower limit come from a cross-validated decoder, the upper limit also from resampling a
// table, and the p-value from shuffling. The kinds of data differ in the decoder, and in how they make a table.
#include "host/estimate/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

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
  std::vector<double> unlearned;  ///< What the decoder may have failed to learn, if it is a network.
};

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
  // A little over the normal law's 1.96, since the scores are skewed, and their standard errors are estimates.
  constexpr double kStandardErrors = 2.1;
  const CountTable& table = evidence.resampled;
  const double ceiling = std::log(static_cast<double>(table.inputs));
  const double uncompared = ceiling * share_beyond_comparison(table);
  const std::vector<double> resampled = resampled_upper_limits(table, workspace);
  std::vector<Estimate> estimates;
  for (size_t k = 0; k < resampled.size(); ++k) {
    const auto& [held_out, trained] = evidence.scores[k];
    const double unlearned = evidence.unlearned.empty() ? 0 : evidence.unlearned[k];
    const double decoded = trained.mean + kStandardErrors * trained.standard_error + unlearned;
    const double upper = std::clamp(larger(decoded, resampled[k]) + uncompared, 0.0, ceiling);
    const double capacity = std::clamp((held_out.mean + trained.mean) / 2, 0.0, upper);
    const double lower = evidence.p_value < kLevel ? held_out.mean - kStandardErrors * held_out.standard_error : 0;
    estimates.push_back({capacity, {std::clamp(lower, 0.0, capacity), upper}, evidence.p_value,
                         static_cast<Index>(table.total()), evidence.method});
  }
  return estimates;
}

void check_cells(Index inputs, Index columns) {
  if (inputs * columns > kMostCells)
    throw TooLarge{fmt::format("{} inputs and {} outputs make more than {} cells", inputs, columns, kMostCells)};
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
    throw TooLarge{fmt::format("there are {:.3g} observations, and the limit is {:g}", total, kMostObservations)};
}

std::vector<Estimate> estimate_categories(const CountTable& table, const Workspace& workspace) {
  check_total(table.total());
  check_size(table, workspace);
  return conclude({"categories", score_table(table, workspace), table, p_value(table, workspace)}, workspace);
}

/// One number. Its values are gathered into bins of two widths.
Estimated estimate_ordered(const Sample& sample, const Workspace& workspace) {
  // With sqrt(N) bins, both what binning loses and the noise that it lets in fall as fast as the standard error.
  constexpr Index kLeastBinsPerInput = 3;
  // The decoder and the test merge bins by themselves, so they start from narrower ones.
  constexpr Index kNarrower = 8, kMostNarrowCells = 1 << 21;
  // Values that repeat this often, such as counts of cycles, may each have a meaning, and are not binned.
  constexpr double kRepeats = 4;

  CountTable values = sample.table([&](Index i) { return sample.outputs[0].values[i]; });
  values.ordered = true;
  const auto binned = [&](Index bins, std::span<const double> weights) {
    return values.columns() <= bins ? values : merge_columns(values, quantile_bins(values, bins, weights));
  };
  const double total = values.total();
  const Index bins = larger(static_cast<Index>(std::sqrt(total * static_cast<double>(values.strata()))),
                            kLeastBinsPerInput * values.inputs * values.strata());
  const bool repeat = total >= kRepeats * static_cast<double>(values.columns());
  const Index narrow_bins = larger(bins, smaller(repeat ? values.columns() : kNarrower * bins, kMostNarrowCells / values.inputs));
  // These must not look at the inputs, or a held-out observation would show its own by the bin that it is in.
  const CountTable narrow = binned(narrow_bins, {});
  check_size(narrow, workspace);

  Estimated found{binned(bins, balancing_weights(values.input_totals()))};
  found.estimates = conclude({"ordered", score_table(narrow, workspace), found.table, p_value(narrow, workspace)}, workspace);
  return found;
}

Estimated estimate_by_network(const Sample& sample, const Workspace& workspace) {
  NetworkFindings findings = decode_by_network(sample, workspace);
  return {std::move(findings.held_out),
          conclude({"network", findings.scores, findings.trained, findings.p_value, findings.unlearned}, workspace)};
}

/// The outputs as one category, where a table of it loses nothing to a fit.
std::optional<Coded> joint_categories(const Sample& sample, double total) {
  constexpr double kAmplePerCell = 10;
  const double few = total / (kAmplePerCell * static_cast<double>(sample.input.levels * sample.stratum.levels));
  const auto is_text = [](const ObservedColumn& column) { return !column.categories.empty(); };
  const bool all_text = std::ranges::all_of(sample.outputs, is_text);
  // One column is enough to show that measurements hardly repeat.
  if (!all_text && static_cast<double>(code_jointly({sample.outputs.data(), 1}, sample.rows()).levels) > few)
    return std::nullopt;
  Coded joint = code_jointly(sample.outputs, sample.rows());
  return all_text || static_cast<double>(joint.levels) <= few ? std::optional(std::move(joint)) : std::nullopt;
}

}  // namespace

std::vector<Estimate> estimate_counts(const MatrixView& counts, std::span<const Index> groups, const Workspace& workspace) {
  const Index stored = counts.sparse() ? counts.row_starts[counts.rows] : counts.rows * counts.columns;
  if (stored > kMostCells) check_cells(counts.rows, counts.columns);
  workspace.require_memory(static_cast<double>(2 * stored * sizeof(Sighting)));
  return estimate_categories(tabulate(counts, groups), workspace);
}

Estimated estimate_sample(const Sample& sample, const Workspace& workspace) {
  constexpr double kBytesPerRow = 96;  // The sample, and what it takes to sort it.
  const double total = std::accumulate(sample.counts.begin(), sample.counts.end(), 0.0);
  check_total(total);
  check_cells(sample.input.levels, sample.stratum.levels);
  workspace.require_memory(kBytesPerRow * static_cast<double>(sample.rows()));
  if (sample.outputs.size() == 1 && sample.outputs[0].categories.empty()) return estimate_ordered(sample, workspace);
  const std::optional<Coded> joint = joint_categories(sample, total);
  if (!joint) return estimate_by_network(sample, workspace);
  Estimated found{sample.table([&](Index i) { return joint->codes[i]; })};
  found.estimates = estimate_categories(found.table, workspace);
  return found;
}

}  // namespace pirp::estimate
