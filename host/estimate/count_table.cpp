#include "host/estimate/count_table.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "common/backend.hpp"
#include "host/estimate/sorting.hpp"

namespace pirp::estimate {

double CountTable::total() const {
  double sum = 0;
  for (const Cell& cell : cells) sum += cell.count;
  return sum;
}

std::vector<double> CountTable::input_totals() const {
  std::vector<double> totals(inputs);
  for (const Cell& cell : cells) totals[cell.input] += cell.count;
  return totals;
}

std::vector<double> CountTable::column_totals(std::span<const double> weights) const {
  std::vector<double> totals(columns());
  for (const Cell& cell : cells)
    totals[cell.column] += cell.count * (weights.empty() ? 1 : weights[cell.input]);
  return totals;
}

std::vector<Index> CountTable::groups() const {
  if (stratum_of.front() == stratum_of.back()) return {};
  return {stratum_of.begin(), stratum_of.end()};
}

CountTable tabulate(std::vector<Sighting> sightings, Index inputs, const RunContext& context) {
  sort_until_stopped(std::span(sightings), context, [](const Sighting& a, const Sighting& b) {
    return std::tie(a.stratum, a.value, a.input) < std::tie(b.stratum, b.value, b.input);
  });
  CountTable table{inputs};
  const Sighting* last = nullptr;
  for (const Sighting& seen : sightings) {
    const bool same_column = last != nullptr && last->stratum == seen.stratum && last->value == seen.value;
    if (!same_column) table.stratum_of.push_back(seen.stratum);
    if (!same_column || last->input != seen.input)
      table.cells.push_back({seen.input, static_cast<Code>(table.columns() - 1), 0});
    table.cells.back().count += seen.count;
    last = &seen;
  }
  return table;
}

CountTable tabulate(const MatrixView& counts, std::span<const Index> groups, const RunContext& context) {
  std::map<Index, Code> strata;
  std::vector<Sighting> sightings;
  Code inputs = 0;
  for (Index x = 0; x < counts.rows; ++x) {
    const Index first = counts.sparse() ? counts.row_starts[x] : x * counts.columns;
    const Index end = counts.sparse() ? counts.row_starts[x + 1] : first + counts.columns;
    for (Index k = first; k < end; ++k) {
      if (counts.values[k] == 0) continue;
      const Index column = counts.sparse() ? counts.column_of[k] : k - first;
      const Code stratum = groups.empty() ? 0 : strata.emplace(groups[column], strata.size()).first->second;
      sightings.push_back({stratum, inputs, static_cast<double>(column), counts.values[k]});
    }
    if (!sightings.empty() && sightings.back().input == inputs) ++inputs;
  }
  return tabulate(std::move(sightings), inputs, context);
}

std::vector<Code> quantile_bins(const CountTable& table, Index bins, std::span<const double> weights) {
  const std::vector<double> masses = table.column_totals(weights);
  const double bin_mass = std::accumulate(masses.begin(), masses.end(), 0.0) / static_cast<double>(bins);
  std::vector<Code> bin_of(masses.size());
  double below = 0, last_quantile = 0;
  for (size_t j = 0; j < masses.size(); ++j) {
    const bool starts_stratum = j > 0 && table.stratum_of[j] != table.stratum_of[j - 1];
    if (starts_stratum) below = 0;
    // A column goes by its middle, which leaves a heavy one in a bin of its own.
    const double quantile = std::floor((below + masses[j] / 2) / bin_mass);
    if (j > 0) bin_of[j] = bin_of[j - 1] + (starts_stratum || quantile != last_quantile ? 1 : 0);
    last_quantile = quantile;
    below += masses[j];
  }
  return bin_of;
}

CountTable merge_columns(const CountTable& table, std::span<const Code> bin_of) {
  CountTable merged{table.inputs, std::vector<Code>(bin_of.back() + 1), {}, table.ordered};
  for (Index j = 0; j < table.columns(); ++j) merged.stratum_of[bin_of[j]] = table.stratum_of[j];
  std::vector<Index> last_cell(table.inputs, -1);
  for (const auto& [input, column, count] : table.cells) {
    Index& at = last_cell[input];
    if (at < 0 || merged.cells[at].column != bin_of[column]) {
      at = std::ssize(merged.cells);
      merged.cells.push_back({input, bin_of[column], 0});
    }
    merged.cells[at].count += count;
  }
  return merged;
}

Matrix to_matrix(const CountTable& table) {
  struct Storage {
    std::vector<double> values;
    std::vector<Index> starts, column_of;
  };
  const auto held = std::make_shared<Storage>();
  auto& [values, starts, column_of] = *held;
  const Index rows = table.inputs, columns = table.columns();
  if (rows <= kSmallRows && columns <= kSmallColumns) {
    values.resize(rows * columns);
    for (const auto& cell : table.cells) values[cell.input * columns + cell.column] = cell.count;
    return {{rows, columns, values.data()}, held};
  }
  starts.resize(rows + 1);
  for (const auto& cell : table.cells) ++starts[cell.input + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  values.resize(table.cells.size());
  column_of.resize(table.cells.size());
  std::vector<Index> next = starts;
  for (const auto& cell : table.cells) {
    const Index at = next[cell.input]++;
    values[at] = cell.count;
    column_of[at] = cell.column;
  }
  return {{rows, columns, values.data(), starts.data(), column_of.data()}, held};
}

std::vector<double> balancing_weights(std::span<const double> input_totals) {
  // An input seen this often counts half. With fewer, its frequencies are mostly noise.
  constexpr double kRare = 8;
  std::vector<double> weights(input_totals.size());
  std::ranges::transform(input_totals, weights.begin(), [](double total) { return 1 / (total + kRare); });
  return weights;
}

}  // namespace pirp::estimate
