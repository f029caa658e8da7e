// A prior to be evaluated, whether it is stated in the model, given by its atoms, or continuous.
#pragma once

#include "host/asymptotics/theory.hpp"

namespace pirp::limits {

struct AnyPrior {
  Rules rule;
  std::vector<int> axes;  ///< Those along which the rule's count matters. None: the prior is discrete.
  /// The density at each point, or the mass for a discrete prior. Empty where there is neither.
  std::function<std::vector<double>(const Table& points)> density;
  /// For a stated prior alone: the same in logarithms, cheap, and safe to call from several threads.
  PointFunction log_density;

  /// Each parameter of interest must have a prior. Throws InputError.
  static AnyPrior stated(const model::Instance& instance);
  static AnyPrior of_atoms(Cubature atoms, const Domain& domain);
  /// It must have pieces, or a set with weights.
  static AnyPrior of(const Continuous& prior, const Domain& domain);
};

}  // namespace pirp::limits
