// Several outputs, as the numbers that a network reads. They come in blocks, so that a fit can start with
// few.
#pragma once

#include <Eigen/Core>

#include "common/run_context.hpp"
#include "host/estimate/sample.hpp"

namespace pirp::estimate {

enum class Block {
  kLinear,    ///< A constant, the whitened numbers, and an indicator for each category and stratum.
  kSquares,   ///< Inputs may differ in their spreads,
  kProducts,  ///< or in their correlations.
  kRadial,    ///< What the log-odds are linear in, where the outputs are large together.
  // Of each output's normal score, which no skew or outlier affects:
  kScores,  ///< The score itself.
  kSlopes,  ///< An odd function that fades in the tails, which shows the shift of a heavy-tailed law.
  kPeaks,   ///< An even one, which shows its width.
  kTails,   ///< Ramps in its tails, where a law may have an edge.
  kBumps,   ///< Any smooth function.
  // The same, of the independent components:
  kComponentSlopes,
  kComponentPeaks,
};

class Features {
 public:
  Features(const Sample& sample, const RunContext& context);

  /// What a list of rows takes, in the constructor and after it.
  static double bytes_for(const Sample& sample);

  [[nodiscard]] Index size(Block block) const;
  /// A column for each of the sample's `rows`, with one block below another.
  void gather(std::span<const Block> blocks, std::span<const Code> rows, Eigen::MatrixXf& into) const;

 private:
  void add_indicators(const Coded& coded);
  void fill(Block block, Code row, Eigen::Ref<Eigen::VectorXf> into) const;

  Eigen::MatrixXf standard_, whitened_, scores_, component_scores_;  ///< A column for each row of the sample.
  std::vector<std::vector<Code>> indicator_of_;                      ///< For each categorical column and row.
  Index indicators_ = 0;
};

}  // namespace pirp::estimate
