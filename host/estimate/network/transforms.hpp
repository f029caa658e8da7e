// Changes of coordinates that keep all the information in the outputs, and make it easier to find.
#pragma once

#include <Eigen/Core>

#include "common/run_context.hpp"
#include "host/estimate/sample.hpp"

namespace pirp::estimate {

/// One output's values, with their order.
class SortedValues {
 public:
  /// Keeps a view of them.
  explicit SortedValues(std::span<const double> values, const RunContext& context = {});

  [[nodiscard]] std::span<const Code> rising_order() const { return order_; }
  /// The normal law's quantile at each value's rank. Ties share their middle rank.
  [[nodiscard]] Eigen::ArrayXd normal_scores() const;
  /// Less the median, and over the interquartile range, or a wider range where that is 0. All are finite.
  [[nodiscard]] Eigen::ArrayXd scaled() const;
  /// The values, or their logarithms, or their inverse hyperbolic sines, whichever are the most normal under
  /// each input. They have mean 0 and variance 1.
  [[nodiscard]] Eigen::ArrayXd tamed(const Coded& input) const;

 private:
  [[nodiscard]] double quantile(double share) const;

  std::span<const double> values_;
  std::vector<Code> order_;
  double spread_ = 0;
};

// These take a column for each observation, and return the matrix to multiply it by.

/// Makes the numbers uncorrelated, and leaves each as like itself as it can be.
Eigen::MatrixXf whitening(const Eigen::MatrixXf& standard);
/// Parts heavy-tailed sources that were mixed linearly.
Eigen::MatrixXf unmixing(const Eigen::MatrixXf& scaled, const RunContext& context);

}  // namespace pirp::estimate
