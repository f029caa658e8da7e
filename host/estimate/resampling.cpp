// Capacity is convex in the channel, so a table's own capacity C is too high on average, and a resample's C*
// is higher again by about as much. Resamples are drawn by the Bayesian bootstrap (Rubin, 1981): each cell
// is a gamma variate whose shape is its count. They cannot show what was never seen, so each is solved a
// second time, as C+, with a share of one more observation for every input, on an output that the data lack.
// Clopper and Pearson's limit for a binomial is made in the same way. The limit is
//
//     mean(C+) + t sd(C+) - kBiasesRemoved (mean(C*) - C).
#include "host/estimate/resampling.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

namespace pirp::estimate {
namespace {

/// One for the resample, and a half for the table, where the measure of it is itself noisy.
constexpr double kBiasesRemoved = 1.5;
/// Jeffreys' half.
constexpr double kUnseenCount = 0.5;
/// The inputs share as many unseen outputs as there are outputs that were seen once, within these bounds.
constexpr Index kLeastUnseenOutputs = 2, kMostUnseenOutputs = 16;

constexpr Index kLeastResamples = 8, kMostResamples = 64;
/// Large tables get fewer resamples, and a larger t.
constexpr Index kCellsInAllResamples = 400'000;

/// The table, with more columns at the end of each stratum. An input's unseen count is in the stratum where
/// it was seen most.
struct Extended {
  CountTable table;
  std::vector<size_t> unseen_cells;
  Index unseen_outputs;

  explicit Extended(const CountTable& seen)
      : table{seen.inputs},
        unseen_outputs(std::clamp(std::ranges::count(seen.column_totals(), 1), kLeastUnseenOutputs,
                                  kMostUnseenOutputs)) {
    std::vector<double> counts(seen.strata() * seen.inputs);
    for (const auto& cell : seen.cells)
      counts[cell.input * seen.strata() + seen.stratum_of[cell.column]] += cell.count;
    std::vector<std::vector<Code>> residents(seen.strata());
    for (Code x = 0; x < seen.inputs; ++x) {
      const std::span own(&counts[x * seen.strata()], seen.strata());
      residents[std::ranges::max_element(own) - own.begin()].push_back(x);
    }
    auto cell = seen.cells.begin();
    for (Code j = 0; j < seen.columns(); ++j) {
      const Code stratum = seen.stratum_of[j];
      const Code column = add_column(stratum);
      for (; cell != seen.cells.end() && cell->column == j; ++cell)
        table.cells.push_back({cell->input, column, cell->count});
      if (j + 1 == seen.columns() || seen.stratum_of[j + 1] != stratum)
        add_unseen(stratum, residents[stratum]);
    }
  }

  Code add_column(Code stratum) {
    table.stratum_of.push_back(stratum);
    return static_cast<Code>(table.columns() - 1);
  }

  void add_unseen(Code stratum, std::span<const Code> inputs) {
    for (Index first = 0; first < smaller(std::ssize(inputs), unseen_outputs); ++first) {
      const Code column = add_column(stratum);
      for (size_t k = first; k < inputs.size(); k += unseen_outputs) {
        unseen_cells.push_back(table.cells.size());
        table.cells.push_back({inputs[k], column, kUnseenCount});
      }
    }
  }

  /// `like` has this table's cells, with any counts.
  [[nodiscard]] Matrix without_unseen(CountTable like) const {
    for (const size_t k : unseen_cells) like.cells[k].count = 0;
    return to_matrix(like);
  }

  [[nodiscard]] CountTable resample(Random random) const {
    CountTable drawn = table;
    std::gamma_distribution<double> gamma;
    for (auto& cell : drawn.cells) cell.count = gamma(random, decltype(gamma)::param_type(cell.count));
    return drawn;
  }
};

/// capacities[budget] is C, and then C* and C+ of each resample.
std::vector<std::vector<double>> solve_resamples(const Extended& extended, Index resamples,
                                                 const Workspace& workspace) {
  constexpr double kBytesPerCell = 256;  // In two matrices, and with ample room for the solver.
  const double bytes_each = kBytesPerCell * static_cast<double>(extended.table.cells.size());
  std::vector<std::vector<double>> capacities(workspace.budgets);
  std::vector<Matrix> batch = {extended.without_unseen(extended.table)};
  for (Index k = 0; k < resamples; ++k) {
    workspace.context.throw_if_stopped();
    const CountTable drawn = extended.resample(workspace.random(Purpose::kResamples, k));
    batch.push_back(extended.without_unseen(drawn));
    batch.push_back(to_matrix(drawn));
    if (k + 1 < resamples && bytes_each * static_cast<double>(batch.size()) < workspace.memory_bytes)
      continue;
    for (Index at = 0; const Result& result : workspace.solve(batch, drawn.groups()))
      capacities[at++ % workspace.budgets].push_back(result.upper);
    batch.clear();
  }
  return capacities;
}

}  // namespace

std::vector<double> resampled_upper_limits(const CountTable& table, const Workspace& workspace) {
  constexpr double kConfidence = 0.975;
  const Index resamples =
      std::clamp(kCellsInAllResamples / std::ssize(table.cells), kLeastResamples, kMostResamples);
  const auto n = static_cast<double>(resamples);
  const double t = quantile(boost::math::students_t(n - 1), kConfidence) * std::sqrt(1 + 1 / n);
  std::vector<double> limits;
  for (const std::vector<double>& capacities : solve_resamples(Extended(table), resamples, workspace)) {
    // Where inputs share an unseen output, it may tell less than those seen.
    const auto widened = [&](Index k) { return larger(capacities[1 + 2 * k], capacities[2 + 2 * k]); };
    double bias = 0, mean = 0, squares = 0;
    for (Index k = 0; k < resamples; ++k) {
      bias += (capacities[1 + 2 * k] - capacities[0]) / n;
      mean += widened(k) / n;
    }
    for (Index k = 0; k < resamples; ++k) squares += std::pow(widened(k) - mean, 2);
    limits.push_back(mean + t * std::sqrt(squares / (n - 1)) - kBiasesRemoved * bias +
                     2 * kSolverTolerance * smaller(1.0, mean));
  }
  return limits;
}

}  // namespace pirp::estimate
