// Rows in host memory, and the two ways to make them.
#pragma once

#include <memory>
#include <vector>

#include "common/backend.hpp"
#include "common/grace_period.hpp"
#include "host/cpu/arena.hpp"
#include "host/simd/kernels.hpp"

namespace pirp::cpu {

using namespace simd;

struct Rows {
  Shape shape;
  std::vector<Run> runs;
  std::vector<Index> starts{0};
  std::vector<double> entropies;
  std::vector<std::shared_ptr<Arena>> arenas;  ///< They own the values, except those of the user's matrix.

  [[nodiscard]] RowTable table() const { return {runs.data(), starts.data(), entropies.data(), shape.rows}; }
  /// Empties the rows, keeping their capacity.
  void reset(Index outputs, Index groups);
  double* take(Index count);
  /// Ends the row made of the runs pushed since the last one.
  void end_row(double entropy);
  /// Ends a row whose pushed runs hold its outputs, adding its sums within groups `first_group` on.
  void end_grouped_row(const Kernels& simd, double output_entropy, std::span<const double> sums,
                       Index first_group);
  void append(Rows&& more);
};

/// Calls visit(column, cell) for each cell but the zeros.
template <class Visit>
void for_each_cell(RowRuns row, Visit&& visit) {
  for (const Run& run : row) {
    for (std::int32_t k = 0; k < run.length; ++k) {
      if (run.values[k] != 0) visit(run.column + k, run.scale * run.values[k]);
    }
  }
}

/// Sets shape.band, where there are enough rows for it to matter. `extent` gives a row's first column, and
/// the one after its last.
void measure_band(Shape& shape,
                  const std::function<std::pair<std::int32_t, std::int32_t>(Index row)>& extent);

/// Appends rows `first` to `last` of the list (or of the matrix, if the list is empty), without copying if
/// dense.
void add_matrix_rows(const Kernels& simd, const MatrixView& matrix, Groups groups,
                     std::span<const Index> list, Index first, Index last, const GracePeriod& grace,
                     Rows& into);

void add_program_rows(const Kernels& simd, const ChannelProgram& program, const Table& points, Index first,
                      Index last, const GracePeriod& grace, Rows& into);

/// Floors the mass and takes its logs.
void finish_mixture(const Kernels& simd, const Shape& shape, Mixture& mixture);

}  // namespace pirp::cpu
