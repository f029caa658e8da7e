// A model's channel as a recipe, which a back end turns into rows at any parameter values.
#pragma once

#include <span>
#include <vector>

#include "common/bytecode.hpp"
#include "common/table.hpp"

namespace pirp {

/// Consecutive columns that differ only in the last statistic, which is always part of T.
struct Segment {
  std::int32_t first_column, length;
  std::int32_t first_feature;  ///< Where its columns start in `positions` and in each column feature.
  std::int32_t group;          ///< The value of (s, psi). Never decreases from one segment to the next.
  std::int32_t block;          ///< The value of psi. Never decreases either.
};

/// For each row, segment and term, `stage` maps (parameters, segment features, term features) to
/// (scale, low, high, carried...), and `cell` maps (carried..., column features) to one mass.
/// A cell of the channel is the sum over terms of scale * mass. A term counts only where its scale is
/// not 0 and low <= position <= high, and what that leaves out of a row is at most kNegligibleMass.
/// Each block is then rescaled to its weight, so densities need not be normalised.
/// A scale or mass that is negative or not finite, or a block without mass, makes the row invalid.
struct ChannelProgram {
  enum StageOutput { kScale, kLow, kHigh, kFirstCarried };

  Program stage, cell;
  std::vector<Segment> segments;                     ///< They tile the columns, in order.
  Table segment_features;                            ///< One row per segment. Its width may be 0.
  int terms = 1;                                     ///< Quadrature nodes of what is integrated out.
  Table term_features;                               ///< One row per term. Its width may be 0.
  std::vector<double> positions;                     ///< Ascending within a segment.
  std::vector<std::vector<double>> column_features;  ///< Each as long as `positions`.
  std::vector<double> block_weights{1};
  /// There is one term, and only the scale depends on the segment: a row is an outer product.
  bool factored = false;

  [[nodiscard]] Index outputs() const { return segments.back().first_column + segments.back().length; }
  [[nodiscard]] Index groups() const { return segments.back().group + 1; }
};

}  // namespace pirp
