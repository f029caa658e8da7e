// One member of a model's batch: its parameters, domain and constraints, at one n and one set of constants.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/model/parameter.hpp"
#include "host/model/region.hpp"

namespace pirp::model {

/// What tells the members of a batch apart.
struct Setting {
  std::optional<Index> n;
  std::map<std::string, double> values;  ///< Of each constant, and of each `name = *`.
};

/// To ask another question of a model, such as what S alone says, copy its Spec and change the roles.
struct Instance {
  /// Keeps a reference to `spec`. Throws InputError.
  Instance(const Spec& spec, const Setting& setting);

  const Spec& spec;
  std::optional<Index> n;
  Named<double> given;  ///< Batch constants, and fixed parameters and statistics.
  /// Constants, data, definitions, n and every parameter. Unless is_wide(), each of those is a variable.
  Scope scope;
  std::vector<FreeParameter> parameters;  ///< Those of interest first, in the file's order.
  int dimension = 0;                      ///< How many are of interest.
  std::optional<Law> observation;         ///< Of one draw, in the variable kDraw, if that is one number.
  Domain domain;
  Region region;  ///< Holds the parameters' extents.
  std::vector<PointConstraint> constraints;
  std::vector<double> constraint_signs;  ///< -1 where `>=` was made `<=` by negating both sides.
  std::vector<Expr> costs, cuts;         ///< The formulas of `constraints`, and of the domain's cuts.

  /// The parameters are too many to have a variable each, and `scope` is the same as vector_scope().
  [[nodiscard]] bool is_wide() const { return std::ssize(parameters) > kMaxScalarParameters; }
  /// Some nuisance parameter's range or prior moves with other parameters.
  [[nodiscard]] bool has_dependent_priors() const;
  /// What the parameters of interest show as in a formula of `scope`.
  [[nodiscard]] Mask interest() const { return is_wide() ? kInterestInput : first_variables(dimension); }
  /// Where vectors and sums stay whole, and parameter i is input i.
  [[nodiscard]] Scope vector_scope() const;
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
    return describe(point, interest());
  }

  /// The points in the order of the parameters of interest. `option` starts the message if the names differ.
  [[nodiscard]] Table points_of(const Coordinates& coordinates, const std::string& option) const;
  [[nodiscard]] Coordinates coordinates_of(const Table& points) const;

 private:
  void add_parameters(const Setting& setting);

  std::vector<Array> inputs_;  ///< Each parameter that is not fixed, as vector_scope() has it.
};

/// The points in the order of these names. `option` starts the message if theirs differ.
Table points_of(const Coordinates& coordinates, const std::vector<std::string>& names,
                const std::string& option);
Coordinates coordinates_of(const Table& points, const std::vector<std::string>& names);

/// The constants, the data, the definitions and n.
Scope constant_scope(const Spec& spec, const Setting& setting);

}  // namespace pirp::model
