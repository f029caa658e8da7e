// One member of a model's batch: its parameters, domain and constraints, at one n and one set of constants.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/model/laws/read_law.hpp"
#include "host/model/region.hpp"

namespace pirp::model {

/// What tells the members of a batch apart.
struct Setting {
  std::optional<Index> n;
  std::map<std::string, double> values;  ///< Of each constant, and of each `name = *`.
};

/// A parameter that is not fixed. Its variable is its index in Instance::parameters.
struct FreeParameter : Axis {
  std::string name, place;
  Role role = Role::kTarget;
  bool is_range = false;        ///< It has a range, with or without points.
  std::vector<double> weights;  ///< The prior of `values`, summing to 1. Empty if a grid states none.
  std::optional<Law> prior;     ///< Cut to the range, and so not normalised.

  /// Whether an average over it needs quadrature.
  [[nodiscard]] bool is_continuous() const { return weights.empty() && !(prior && prior->discrete); }
};

/// To ask another question of a model, such as what S alone says, copy its Spec and change the roles.
struct Instance {
  /// Keeps a reference to `spec`. Throws InputError.
  Instance(const Spec& spec, const Setting& setting);

  const Spec& spec;
  std::optional<Index> n;
  Named<double> given;                    ///< Batch constants, and fixed parameters and statistics.
  Scope scope;                            ///< Constants, n and every parameter.
  std::vector<FreeParameter> parameters;  ///< Those of interest first, in the file's order.
  int dimension = 0;                      ///< How many are of interest.
  std::optional<Law> observation;         ///< Of one draw, in the variable kDraw.
  Domain domain;
  Region region;  ///< Holds the parameters' extents.
  std::vector<PointConstraint> constraints;
  std::vector<double> constraint_signs;  ///< -1 where `>=` was made `<=` by negating both sides.
  std::vector<Expr> costs, cuts;         ///< The formulas of `constraints`, and of the domain's cuts.

  /// The value of a statistic that is conditioned on, if it has one.
  [[nodiscard]] std::optional<double> fixed_value(const std::string& name) const;
  /// Keeps only the parameter values at which `excess` is not positive.
  void cut(const Expr& excess, bool strict = false);
  /// About `count` points of the domain, spread over it.
  [[nodiscard]] Table spread(Index count) const;
  /// Such as "p = 0.5, n = 10", for the parameters in `variables`.
  [[nodiscard]] std::string describe(std::span<const double> values, Mask variables) const;
  /// The same for a point of the domain.
  [[nodiscard]] std::string describe(std::span<const double> point) const {
    return describe(point, first_variables(dimension));
  }

  /// The points in the order of the parameters of interest. `option` starts the message if the names differ.
  [[nodiscard]] Table points_of(const Coordinates& coordinates, const std::string& option) const;
  [[nodiscard]] Coordinates coordinates_of(const Table& points) const;
};

/// A parameter's values: its list, its grid, or none for a continuum. `scope` holds the constants.
FreeParameter read_parameter(const Parameter& parameter, const Scope& scope);
/// The constants and n.
Scope constant_scope(const Spec& spec, const Setting& setting);

}  // namespace pirp::model
