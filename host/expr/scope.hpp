// From a syntax tree to an expression: what its names and functions mean.
#pragma once

#include <functional>
#include <map>

#include "host/expr/array.hpp"
#include "host/expr/formula.hpp"

namespace pirp::expr {

/// Of one vector, and of one matrix.
inline constexpr Index kMaxLength = 10'000'000, kMaxElements = 100'000'000;

/// What a quantity must satisfy.
struct Check {
  Expr holds, value;
  std::string demand;  ///< Such as "the scale of normal must be positive".

  /// What to tell the user where it fails. The row counts from 0, and the place may be empty.
  [[nodiscard]] std::string complaint(double found, std::optional<Index> row, const std::string& place) const;
};

/// What names stand for.
struct Scope {
  std::map<std::string, Expr> names;
  std::map<std::string, Array> arrays;
  /// Each is read where it is used, and so with what its names mean there.
  std::map<std::string, const Formula*> definitions;
  /// The user's own, by name.
  std::map<std::string, std::function<Array(std::span<const Array> arguments, const Formula& source)>>
      functions;
  /// Asked first about every node, so that it may give a meaning to more calls.
  std::function<std::optional<Expr>(const Syntax&)> extension;
  /// Roots and logarithms forgive rounding below zero in what depends on these variables alone.
  Mask forgiving = 0;
  /// Otherwise short sums are written out, which lets their terms be simplified and told apart.
  bool keeps_sums = false;

  /// An index that depends on variables adds to `checks` that it must be in range.
  [[nodiscard]] Array array(const Syntax& tree, const Formula& source,
                            std::vector<Check>* checks = nullptr) const;
  /// Of a formula that has to be one number.
  [[nodiscard]] Expr expression(const Syntax& tree, const Formula& source) const;
  [[nodiscard]] Expr expression(const Formula& formula) const { return expression(formula.tree, formula); }
  /// The value of a formula in constants, which may be infinite.
  [[nodiscard]] double number(const Formula& formula) const;
  /// The same for each of `count` components. One number stands for all.
  [[nodiscard]] std::vector<double> numbers(const Formula& formula, Index count) const;

  /// Gives a name to a number, a vector or a matrix.
  void set(const std::string& name, Array array);
};

/// The shape of a result that takes these element by element. Throws InputError if they differ.
Array common_shape(std::span<const Array> arguments, const Formula& source);

/// How far rounding on the edge of the domain may push a quantity of order 1 past its bound.
inline constexpr double kEdgeRounding = 1e-9;

std::vector<std::string> function_names();

}  // namespace pirp::expr
