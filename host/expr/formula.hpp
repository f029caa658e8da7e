// The text of an expression, its syntax tree, and its meaning.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/expr/expr.hpp"

namespace pirp::expr {

inline constexpr int kMaxFormulaLength = 4000, kMaxFormulaDepth = 100, kMaxFormulaSize = 10'000;

/// An operator is a call that bears its symbol as its name. `x[a:b]` is the call "[" of (x, a, b).
struct Syntax {
  enum Kind { kNumber, kName, kCall };
  Kind kind = kNumber;
  double number = 0;
  std::string name;
  std::vector<Syntax> arguments;
};

struct Formula {
  std::string text;
  std::string place;  ///< The file and the line.
  Syntax tree;

  /// Throws InputError if the text is no expression.
  Formula(std::string text, std::string place);
  Formula(double number, std::string place);
  /// Throws an InputError that gives the place, the text and the cause.
  [[noreturn]] void fail(const std::string& cause) const;
};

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

/// The end of a message about an unknown word: the nearest choice, or all of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

}  // namespace pirp::expr
