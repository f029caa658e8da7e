// The text of an expression, and its syntax tree.
#pragma once

#include <string>
#include <vector>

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

}  // namespace pirp::expr
