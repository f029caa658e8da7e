// From a syntax tree to an expression: what its names and functions mean.
#pragma once

#include <functional>
#include <map>

#include "host/expr/expr.hpp"
#include "host/expr/formula.hpp"

namespace pirp::expr {

/// What names stand for.
struct Scope {
  std::map<std::string, Expr> names;
  /// Asked first about every node, so that it may give a meaning to more calls.
  std::function<std::optional<Expr>(const Syntax&)> extension;
  /// Roots and logarithms forgive rounding below zero in what depends on these variables alone.
  Mask forgiving = 0;

  [[nodiscard]] Expr expression(const Syntax& tree, const Formula& source) const;
  [[nodiscard]] Expr expression(const Formula& formula) const { return expression(formula.tree, formula); }
  /// The value of a formula in constants, which may be infinite.
  [[nodiscard]] double number(const Formula& formula) const;
};

/// How far rounding on the edge of the domain may push a quantity of order 1 past its bound.
inline constexpr double kEdgeRounding = 1e-9;

std::vector<std::string> function_names();

}  // namespace pirp::expr
