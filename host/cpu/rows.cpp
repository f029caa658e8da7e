#include "host/cpu/rows.hpp"

#include <algorithm>

namespace pirp::cpu {

void Rows::reset(Index outputs, Index groups) {
  shape = {.outputs = outputs, .columns = outputs + (groups > 1 ? groups : 0)};
  runs.clear();
  starts.assign(1, 0);
  entropies.clear();
  arenas.clear();
}

double* Rows::take(Index count) {
  if (arenas.empty()) arenas.push_back(std::make_shared<Arena>());
  shape.bytes += count * static_cast<Index>(sizeof(double));
  return arenas.back()->take(count);
}

void Rows::end_row(double entropy) {
  const auto end = static_cast<Index>(runs.size());
  for (Index i = starts.back(); i < end; ++i) shape.cells += runs[i].length;
  shape.bytes += (end - starts.back()) * static_cast<Index>(sizeof(Run)) + 16;
  shape.largest_entropy = larger(shape.largest_entropy, std::abs(entropy));
  ++shape.rows;
  starts.push_back(end);
  entropies.push_back(entropy);
}

void Rows::end_grouped_row(const Kernels& simd, double output_entropy, std::span<const double> sums,
                           Index first_group) {
  if (shape.columns == shape.outputs) return end_row(output_entropy);
  const auto count = static_cast<std::int32_t>(sums.size());
  double* values = take(count);
  std::copy(sums.begin(), sums.end(), values);
  runs.push_back({values, 1, static_cast<std::int32_t>(shape.outputs + first_group), count});
  end_row(output_entropy - simd.entropy(values, count, 1, nullptr));
}

void Rows::append(Rows&& more) {
  for (Index row = 1; row <= more.shape.rows; ++row)
    starts.push_back(more.starts[row] + static_cast<Index>(runs.size()));
  runs.insert(runs.end(), more.runs.begin(), more.runs.end());
  entropies.insert(entropies.end(), more.entropies.begin(), more.entropies.end());
  arenas.insert(arenas.end(), more.arenas.begin(), more.arenas.end());
  shape.rows += more.shape.rows;
  shape.cells += more.shape.cells;
  shape.bytes += more.shape.bytes;
  shape.largest_entropy = larger(shape.largest_entropy, more.shape.largest_entropy);
  shape.worst_sum = larger(shape.worst_sum, more.shape.worst_sum);
  more = {};
}

void measure_band(Shape& shape,
                  const std::function<std::pair<std::int32_t, std::int32_t>(Index row)>& extent) {
  if (!has_band_measured(shape)) return;
  std::vector<std::int32_t> reached(shape.rows);  // By any row up to this one.
  shape.band = 1;
  for (Index row = 0; row < shape.rows; ++row) {
    const auto [first, end] = extent(row);
    reached[row] = larger(end, row > 0 ? reached[row - 1] : 0);
    while (shape.band < row && reached[row - shape.band - 1] > first) ++shape.band;
  }
}

void finish_mixture(const Kernels& simd, const Shape& shape, Mixture& mixture) {
  double* mass = mixture.mass.data();
  const Index outputs = shape.outputs, columns = shape.columns;
  const double output_floor = floored(0, 0, outputs), group_floor = floored(0, outputs, outputs);
#pragma omp simd
  for (Index y = 0; y < outputs; ++y) mass[y] += output_floor;
  for (Index y = outputs; y < columns; ++y) mass[y] += group_floor;
  mixture.log.resize(columns);
  simd.logarithms(mass, outputs, 1, mixture.log.data());
  simd.logarithms(mass + outputs, columns - outputs, -1, mixture.log.data() + outputs);
}

}  // namespace pirp::cpu
