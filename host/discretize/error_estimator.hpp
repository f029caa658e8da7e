// What discretising a model cost its bounds.
//
// Both bounds are averages or maxima of R, so they move by no more than R does. For each discretised variable
// in turn, R is computed again with that variable one level finer, under the same prior. If each level at
// least halves the error e, then |R_coarse - R_fine| >= e / 2, so twice the change bounds it (Richardson's
// argument). The estimate is the sum over the variables.
#pragma once

#include <map>

#include "host/discretize/experiment.hpp"

namespace pirp::model {

class DiscretizationErrorEstimator {
 public:
  struct Estimate {
    double error = 0;
    bool refinable = false;  ///< A finer level is affordable.
  };

  /// `ceiling` is the value that R must not pass at a point: the upper bound, plus the price of its costs.
  DiscretizationErrorEstimator(const Experiment& experiment, const Table& atoms,
                               std::span<const double> weights, PointFunction ceiling,
                               const RunContext& context);

  /// One for each of Experiment::discretized_variables(). Throws CannotDiscretize.
  std::vector<Estimate> estimates(const Resolution& resolution);
  /// Whether the rows at this resolution are cheap enough for a whole solve that cannot meet its tolerance.
  bool is_cheap(const Resolution& resolution);

 private:
  /// R at the atoms, and then at other points spread over the domain.
  struct Scores {
    std::vector<double> values;
    Index cells = 0, work = 0;  ///< Of one row.
  };

  const Scores& scores_at(const Resolution& resolution);
  [[nodiscard]] double largest_change(const Scores& a, const Scores& b) const;

  const Experiment& experiment_;
  PointFunction ceiling_;
  const RunContext& context_;
  Table points_;
  std::vector<double> weights_;  ///< 0 after the atoms.
  std::map<std::vector<int>, Scores> known_;
};

}  // namespace pirp::model
