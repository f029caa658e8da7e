// The values that a parameter may take, and its prior.
#pragma once

#include "host/model/laws/read_law.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::model {

/// One number: a parameter, or a component of one. Its variable is its index in Instance::parameters.
struct FreeParameter : Axis {
  std::string name, place;
  Role role = Role::kTarget;
  bool is_range = false;        ///< It has a range, with or without points.
  bool is_whole = false;        ///< It was given as `integers`.
  std::vector<double> weights;  ///< The prior of `values`, summing to 1. Empty if a grid states none.
  std::optional<Law> prior;     ///< Cut to the range, and so not normalised.

  /// Whether an average over it needs quadrature.
  [[nodiscard]] bool is_continuous() const { return weights.empty() && !(prior && prior->discrete); }
};

// Below, `scope` holds the constants.

/// How many components a vector has. 0 for a number.
Index length_of(const Parameter& parameter, const Scope& scope);

/// Each component, with its list, its grid, or no values for a continuum.
std::vector<FreeParameter> read_parameter(const Parameter& parameter, const Scope& scope);

/// Gives one component its prior, as a law in `variable`.
void read_prior(const Parameter& parameter, const Scope& scope, Index component, int variable,
                FreeParameter& into);

/// Throws InputError unless it can take this value.
void check_fixed(const FreeParameter& parameter, double value);

}  // namespace pirp::model
