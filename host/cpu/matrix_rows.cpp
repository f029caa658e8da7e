// Rows of a user's matrix, as runs that skip what is negligible.
#include <algorithm>

#include "host/cpu/rows.hpp"

namespace pirp::cpu {
namespace {

/// A shorter gap costs less to sweep than to skip.
constexpr Index kShortestGap = 48;
/// Rows up to this wide stay whole, so that four at a time share their loads.
constexpr Index kNarrow = 128;

void push_dense_runs(const Kernels& simd, const double* values, Index columns, double sum, Rows& into) {
  const auto push = [&](Index from, Index to) {
    into.runs.push_back(
        {values + from, 1 / sum, static_cast<std::int32_t>(from), static_cast<std::int32_t>(to - from)});
  };
  if (columns <= kNarrow) return push(0, columns);
  const double level = sum * kNegligibleMass / static_cast<double>(columns);
  Index start = simd.find_group(values, 0, columns, level, true);
  for (Index from = start; from < columns;) {
    const Index gap = simd.find_group(values, from, columns, level, false);
    from = simd.find_group(values, gap, columns, level, true);
    if (from < columns && from - gap < kShortestGap) continue;
    push(start, gap);
    start = from;
  }
}

void push_sparse_runs(const double* values, const Index* column_of, Index count, double sum, Rows& into) {
  constexpr Index kFilledGap = 4;
  for (Index first = 0, last = 1; first < count; first = last++) {
    while (last < count && column_of[last] - column_of[last - 1] <= kFilledGap) ++last;
    const Index length = column_of[last - 1] + 1 - column_of[first];
    Run run{values + first, 1 / sum, static_cast<std::int32_t>(column_of[first]),
            static_cast<std::int32_t>(length)};
    if (length > last - first) {
      double* filled = into.take(length);
      std::fill_n(filled, length, 0);
      for (Index k = first; k < last; ++k) filled[column_of[k] - run.column] = values[k];
      run.values = filled;
    }
    into.runs.push_back(run);
  }
}

}  // namespace

void add_matrix_rows(const Kernels& simd, const MatrixView& matrix, Groups groups,
                     std::span<const Index> list, Index first, Index last, const GracePeriod& grace,
                     Rows& into) {
  std::vector<double> sums(into.shape.columns - into.shape.outputs);
  for (Index i = first; i < last; ++i) {
    const Index row = list.empty() ? i : list[i];
    const Index start = matrix.sparse() ? matrix.row_starts[row] : row * matrix.columns;
    const Index count = matrix.sparse() ? matrix.row_starts[row + 1] - start : matrix.columns;
    if (count > kNarrow || i % kNarrow == 0) grace.throw_if_over();  // A short row costs less than the clock.
    const double* values = matrix.values + start;
    const auto [sum, least] = simd.summarize(values, count);
    if (!(least >= 0 && sum < kInfinity && sum > 0 && 1 / sum < kInfinity)) throw InvalidRow(i);
    into.shape.worst_sum = larger(into.shape.worst_sum, std::abs(sum - 1));
    if (matrix.sparse()) {
      push_sparse_runs(values, matrix.column_of + start, count, sum, into);
    } else {
      push_dense_runs(simd, values, count, sum, into);
    }

    const std::span<const Run> runs(into.runs.begin() + into.starts.back(), into.runs.end());
    double entropy = 0;
    if (matrix.sparse()) entropy = simd.entropy(values, count, 1 / sum, nullptr);
    Index first_group = static_cast<Index>(sums.size()), last_group = 0;
    for (const Run& run : runs) {
      if (!matrix.sparse()) entropy += simd.entropy(run.values, run.length, run.scale, nullptr);
      for (Index from = 0, to = 0; !sums.empty() && from < run.length; from = to) {
        const Index group = groups[run.column + from];
        while (to < run.length && groups[run.column + to] == group) ++to;
        sums[group] += run.scale *
                       (to - from == 1 ? run.values[from] : simd.summarize(run.values + from, to - from).sum);
        first_group = smaller(first_group, group);
        last_group = larger(last_group, group + 1);
      }
    }
    const std::span<double> reached(sums.data() + first_group, last_group - first_group);
    into.end_grouped_row(simd, entropy, reached, first_group);
    std::fill(reached.begin(), reached.end(), 0);
  }
}

}  // namespace pirp::cpu
