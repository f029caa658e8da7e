// The SIMD loops, compiled for each instruction set and picked at run time.
#pragma once

#include <span>

#include "common/bytecode.hpp"
#include "common/runs.hpp"

namespace pirp::simd {

/// Four rows interleaved in chunks of eight columns, so that a 4 x 4 tile of dot products reads two streams.
struct alignas(64) Chunk {
  static constexpr int kRows = 4, kColumns = 8, kDoubles = kRows * kColumns;
  double cells[kRows][kColumns];
};

/// Four rows of a Cholesky factor: chunks[c] holds its columns from 8c on, for c >= first.
struct FactorPanel {
  Chunk* chunks;
  int first;
};

/// Rows as runs, and their h.
struct RowTable {
  const Run* runs;
  const Index* starts;
  const double* entropies;
  Index count;

  [[nodiscard]] RowRuns operator[](Index row) const { return {runs + starts[row], runs + starts[row + 1]}; }
};

struct Summary {
  double sum, least;
};

/// The bytecode runs on this many cells at a time.
inline constexpr int kBlock = 256;

/// Longer columns of a matrix come from memory, and not from a cache.
inline constexpr Index kCachedLength = 1 << 15;

/// Asks for the block after this one. Dozens of columns that are each read a block at a time are more streams
/// than the hardware follows.
inline void prefetch_next_block(const double* block) {
  constexpr int kInLine = 8;
  for (int i = 0; i < kBlock; i += kInLine) __builtin_prefetch(block + kBlock + i, 0, 2);
}

/// A register of a block of cells: an array of kBlock values, or one value for them all.
struct Operand {
  const double* values;
  bool uniform;
};

/// A few cells of a row, which share a block with others. Each run starts on a whole chunk.
struct ShortRun {
  std::int32_t at, length;  ///< In the block.
  std::int32_t place;       ///< Of the values that its cells have in common.
  std::int32_t feature;     ///< Of its first cell's own.
};

struct RunSummary {
  double sum, peak;
  double entropy;              ///< The sum of v log(v / peak). NaN if a cell is negative.
  std::int32_t first, length;  ///< Without the ends that are under `negligible` of the mean.
};

struct Kernels {
  const char* target;

  Summary (*summarize)(const double* values, Index n);
  /// The sum of v log v, with v = scale * value. Writes each v to `scaled`, unless that is null.
  double (*entropy)(const double* values, Index n, double scale, double* scaled);
  /// The first index from `from` on, in steps of 16, where a group of 16 has (or lacks) a value above
  /// `level`.
  Index (*find_group)(const double* values, Index from, Index n, double level, bool above);
  void (*logarithms)(const double* values, Index n, double sign, double* into);
  void (*add_scaled)(const double* values, Index n, double scale, double* into);
  void (*set_scaled)(const double* values, Index n, double scale, double* into);
  double (*root_dot)(const double* a, const double* b, Index n);

  /// scores[i - first] = h[i] - row i . logs
  void (*score)(RowTable rows, Index first, Index last, const double* logs, double* scores);
  /// mass += weights[i - first] * row i
  void (*mix)(RowTable rows, Index first, Index last, const double* weights, double* mass);

  /// Shortens each run, by whole vectors, to where a cell times its column's root is above `level`.
  void (*trim)(std::span<Run> runs, const double* roots, double level);
  /// Writes run * roots into one row of a panel, where chunks[0] holds columns 0 to 7 and the run starts at
  /// `at`.
  void (*pack)(const Run& run, const double* roots, Chunk* chunks, int row, Index at);
  /// The 4 x 4 dot products of two panels, whose runs count in chunks.
  void (*tile)(RowRuns a, RowRuns b, double* products);
  /// Cholesky's method in place, after the first `done` panels. The diagonal is stored inverted in `inverse`.
  bool (*factor)(std::span<const FactorPanel> panels, int done, double* inverse);
  /// `x` is padded to whole chunks.
  void (*substitute)(std::span<const FactorPanel> panels, const double* inverse, double* x);

  /// Fills each run with the value at its place, or with those from its feature on.
  void (*repeat_in_runs)(std::span<const ShortRun> runs, const double* values, double* block);
  void (*copy_to_runs)(std::span<const ShortRun> runs, const double* features, double* block);
  /// `logs` has the logarithms of the cells in `block`.
  void (*summarize_runs)(std::span<const ShortRun> runs, const double* block, const double* logs,
                         double negligible, RunSummary* into);

  /// Runs the code on n <= kBlock cells. Register r is written to scratch + r * kBlock.
  void (*interpret)(std::span<const Instruction> code, Operand* registers, double* scratch, int n);
};

/// For the best instruction set that this CPU has.
const Kernels& kernels();

}  // namespace pirp::simd
