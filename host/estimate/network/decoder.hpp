// Several outputs are too many dimensions for bins. A network decodes them, and its verdicts make the table.
#pragma once

#include <memory>

#include "host/estimate/cross_validation.hpp"
#include "host/estimate/sample.hpp"

namespace pirp::estimate {

struct Examples;

class NetworkDecoder {
 public:
  /// Fits and cross-validates it.
  NetworkDecoder(const Sample& sample, const Workspace& workspace);

  [[nodiscard]] const std::vector<Scores>& scores() const { return scores_; }
  /// How much better than the networks that were kept the most flexible ones fit their training data.
  [[nodiscard]] double overfit() const { return overfit_; }

  // The inputs, against the verdicts of networks that had not seen them, or that had.
  [[nodiscard]] const CountTable& held_out_table() const { return held_out_table_; }
  [[nodiscard]] const CountTable& trained_table() const { return trained_table_; }

  /// It is at hand, but is small only where the dependence is overwhelming.
  [[nodiscard]] double p_value_bound() const { return p_value_bound_; }
  [[nodiscard]] double p_value() const;

 private:
  const Workspace& workspace_;
  std::vector<Code> observations_;  ///< Each row of the sample, as often as it was seen.
  Design design_;
  std::shared_ptr<const Examples> examples_;
  std::vector<Scores> scores_;
  CountTable held_out_table_, trained_table_;
  double overfit_ = 0, p_value_bound_ = 1;
};

}  // namespace pirp::estimate
