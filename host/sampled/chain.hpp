// A model as a recipe for data sets: laws of vectors, each given those before it.
#pragma once

#include "host/sampled/nuisance_nodes.hpp"
#include "host/sampled/user_calls.hpp"

namespace pirp::sampled {

using model::Law;
using model::Role;

struct Link {
  Law law;     ///< In the variable kDraw, and in row_index().
  Expr drawn;  ///< The element that takes that variable's value.
  Plate plate;
  Role role = Role::kTarget;  ///< Or kAveraged, or kHidden.
  const Formula* source = nullptr;
};

/// A parameter that is drawn with each data set, and known along with it.
struct AveragedParameter {
  Expr drawn;
  PriorQuantiles quantiles;
};

/// A statistic that is fixed at a value.
struct Condition {
  Law law;
  const Formula* source = nullptr;
};

struct Chain {
  /// Of one data set.
  static constexpr Index kMostNumbers = 100'000;

  /// Keeps a reference to the instance. Throws InputError.
  explicit Chain(const model::Instance& instance);

  const model::Instance& instance;
  RandomVectors vectors;
  UserCalls calls;
  std::vector<AveragedParameter> averaged;
  std::vector<Link> links;
  std::vector<Condition> conditions;

  /// The numbers, among the parameters, of those that are integrated out and that some law uses.
  [[nodiscard]] std::vector<int> hidden_parameters() const;
  /// Whether a formula depends on the parameters of interest, or may do so through the user's code.
  [[nodiscard]] bool uses_interest(const Expr& formula) const;
};

inline Array value_in(const Scope& scope, const model::Parameter& parameter) {
  return parameter.size ? scope.arrays.at(parameter.name) : Array{scope.names.at(parameter.name)};
}

/// The law before any truncation.
const Law& unrestricted(const Law& law);

/// Whether a law is drawn from a table, and may have much of its mass within rounding of an end.
bool is_drawn_on_line(const Law& law);

/// All that a law is made of, as one formula.
Expr all_of_law(const Law& law);

/// The elements of inputs on one side that a formula uses.
std::vector<Expr> elements_in(const Expr& formula, Mask side);

}  // namespace pirp::sampled
