// A ChannelProgram on the GPU, and the two kernels that run its bytecode.
#pragma once

#include "cuda/machine.cuh"
#include "cuda/rows.hpp"

namespace pirp::cuda {

inline constexpr int kMostRecipeThreads = 128;

struct TableView {
  const double* values;
  int width;
};

struct Recipe {
  ProgramView stage, cell;
  TableView points, segment_features, term_features;
  const Segment* segments;
  const double* positions;
  const double* column_features;  ///< One after another.
  Index position_count;
  int segment_count, terms, carried;
  bool factored;

  __device__ void run_stage(const Machine& machine, Index row, int segment, int term) const {
    int input = 0;
    const auto load = [&](const TableView& table, Index at) {
      for (int k = 0; k < table.width; ++k) machine[input++] = table.values[at * table.width + k];
    };
    load(points, row);
    load(segment_features, segment);
    load(term_features, term);
    machine.run();
  }

  /// The columns, counted within the segment, where the term that `stage` has just run counts.
  [[nodiscard]] __device__ Window reach(const Machine& stage, const Segment& segment) const {
    if (stage.output(ChannelProgram::kScale) == 0) return {0, 0};
    const double low = stage.output(ChannelProgram::kLow), high = stage.output(ChannelProgram::kHigh);
    const double* at = positions + segment.first_feature;
    return {static_cast<int>(count_leading(segment.length, [&](Index i) { return at[i] < low; })),
            static_cast<int>(count_leading(segment.length, [&](Index i) { return at[i] <= high; }))};
  }
};

/// Rows in the making. Each has a piece for each segment, and then one for its groups if there are several.
struct Draft {
  Run* pieces;
  double* sums;  ///< 1 for each row, or NaN once it is found invalid.
  int* owners;   ///< Each row's first segment with any cells. In a factored row the others share its values.
  Index rows;
  int slots;

  [[nodiscard]] __device__ Run* of(Index row) const { return pieces + row * slots; }
};

/// Memory that is being filled is the one exception to Run's const.
__device__ inline double* writable(const Run& run) { return const_cast<double*>(run.values); }

/// Finds the columns of each segment's piece, with a thread to each.
static __global__ void __launch_bounds__(kMostRecipeThreads, 4)
    outline_pieces(const __grid_constant__ Recipe recipe, Draft draft, RegisterView registers, Jobs pieces) {
  const Machine stage{recipe.stage, registers.of_block() + thread_index(), block_threads()};
  const Index first = pieces.first + block_index() * block_threads() + thread_index();
  for (Index item = first; item < pieces.last; item += grid_blocks() * block_threads()) {
    const Index row = item / recipe.segment_count;
    const int s = static_cast<int>(item - row * recipe.segment_count);
    const Segment segment = recipe.segments[s];
    Window hull{segment.length, 0};
    double scale = 0;
    for (int term = 0; term < recipe.terms; ++term) {
      recipe.run_stage(stage, row, s, term);
      scale = stage.output(ChannelProgram::kScale);
      const double low = stage.output(ChannelProgram::kLow), high = stage.output(ChannelProgram::kHigh);
      if (scale != 0 && !(scale > 0 && scale < kInfinity && low == low && high == high))
        draft.sums[row] = NAN;
      const Window reach = recipe.reach(stage, segment);
      if (reach.first < reach.end) hull = {smaller(hull.first, reach.first), larger(hull.end, reach.end)};
    }
    draft.of(row)[s] = {nullptr, recipe.terms == 1 ? scale : 1, segment.first_column + hull.first,
                        larger(hull.end - hull.first, 0)};
  }
}

/// Adds the term that `stage` has run to a piece's values.
__device__ inline void add_term(const Recipe& recipe, const Machine& stage, const Machine& cell,
                                const Segment& segment, const Run& piece) {
  const int first = piece.column - segment.first_column;
  Window reach = recipe.reach(stage, segment);
  // Another kernel outlined the piece, and the compiler need not have rounded the same way there.
  reach = {larger(reach.first, first), smaller(reach.end, first + piece.length)};
  // A lone term's scale is kept in its piece.
  const double scale = recipe.terms == 1 ? 1 : stage.output(ChannelProgram::kScale);
  for (int k = 0; k < recipe.carried; ++k) cell[k] = stage.output(ChannelProgram::kFirstCarried + k);
  for (int i = reach.first + thread_index(); i < reach.end; i += block_threads()) {
    const double* feature = recipe.column_features + segment.first_feature + i;
    for (int k = recipe.carried; k < recipe.cell.inputs; ++k) {
      cell[k] = feature[(k - recipe.carried) * recipe.position_count];
    }
    cell.run();
    const double mass = cell.output(0);
    writable(piece)[i - first] += mass >= 0 ? scale * mass : NAN;
  }
  __syncthreads();
}

/// Computes the cells of each piece that has values of its own, with a block to each. They are left summing
/// to 1, and the piece's scale takes up the difference, so that no later rescaling can overflow.
static __global__ void __launch_bounds__(kMostRecipeThreads, 4)
    fill_pieces(const __grid_constant__ Recipe recipe, Draft draft, RegisterView registers, Jobs pieces) {
  __shared__ double scratch[kMostRecipeThreads / kWarp];
  const BlockTeam team{scratch};
  const int at_once = smaller(recipe.terms, kWarp), per_row = recipe.factored ? 1 : recipe.segment_count;
  double* stages = registers.of_block();
  const Machine cell{recipe.cell, stages + at_once * recipe.stage.own_registers + thread_index(),
                     block_threads()};
  for (Index item = pieces.first + block_index(); item < pieces.last; item += grid_blocks()) {
    const Index row = item / per_row;
    const int s = recipe.factored ? draft.owners[row] : static_cast<int>(item - row * per_row);
    Run& piece = draft.of(row)[s];
    if (piece.length == 0) continue;
    const Segment& segment = recipe.segments[s];
    double* values = writable(piece);
    for (int first = 0; first < recipe.terms; first += at_once) {
      const int count = smaller(at_once, recipe.terms - first);
      team.each(count, [&](int k) {
        recipe.run_stage({recipe.stage, stages + k, at_once}, row, s, first + k);
      });
      for (int k = 0; k < count; ++k) {
        add_term(recipe, {recipe.stage, stages + k, at_once}, cell, segment, piece);
      }
    }
    const double sum = team.sum(piece.length, [&](int i) { return values[i]; });
    if (sum > 0) team.each(piece.length, [&](int i) { values[i] /= sum; });
    if (thread_index() > 0) continue;
    // What all of a factored row's pieces share cancels when the row is rescaled.
    if (!recipe.factored) piece.scale *= sum;
    if (!(sum < kInfinity) || (recipe.factored && sum == 0)) draft.sums[row] = NAN;
  }
}

}  // namespace pirp::cuda
