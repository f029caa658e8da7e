// The values that a parameter may take, and its prior.
#pragma once

#include "host/model/laws/read_law.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::model {

/// How a conditional parameter depends on those before it. Its variable still has a fixed range and prior.
struct Dependence {
  std::optional<Expr> value;     ///< Of the parameter, where the variable only places it within its range.
  std::optional<Expr> log_tilt;  ///< The variable's density given the others, over that of its own prior.
  Expr guide;                    ///< A bounded formula that has the features of that tilt.
  double error = 0;              ///< Of the log density, where that is a fitted formula.
};

struct FittedPrior {
  Law prior;  ///< Its support is the range of the variable.
  Dependence dependence;
};

/// One number: a parameter, or a component of one. Its variable is its index in Instance::parameters.
struct FreeParameter : Axis {
  std::string name, place;
  Role role = Role::kTarget;
  bool is_range = false;        ///< It has a range, with or without points.
  bool is_whole = false;        ///< It was given as `integers`.
  std::vector<double> weights;  ///< The prior of `values`, summing to 1. Empty if a grid states none.
  std::optional<Law> prior;     ///< Cut to the range, and so not normalised.
  Dependence dependence;

  /// Whether an average over it needs quadrature.
  [[nodiscard]] bool is_continuous() const { return weights.empty() && !(prior && prior->discrete); }
};

// Below, `scope` holds the constants.

/// How many components a vector has. 0 for a number.
Index length_of(const Parameter& parameter, const Scope& scope);

/// Each component, with its list, its grid, or no values for a continuum.
std::vector<FreeParameter> read_parameter(const Parameter& parameter, const Scope& scope);

/// The same for a conditional parameter, with its prior.
std::vector<FreeParameter> fitted_parameter(const Parameter& parameter, const Scope& scope,
                                            const FittedPriors& priors);

/// Such as "beta[2]". The length of a number is 0.
std::string component_name(const Parameter& parameter, Index length, Index component);

/// The law that is stated for one component, before it is cut to the range.
Law stated_prior(const Parameter& parameter, const Scope& scope, Index component, int variable);

/// Gives one component its prior, as a law in `variable`.
void read_prior(const Parameter& parameter, const Scope& scope, Index component, int variable,
                FreeParameter& into);

/// Throws InputError unless it can take this value.
void check_fixed(const FreeParameter& parameter, double value);

}  // namespace pirp::model
