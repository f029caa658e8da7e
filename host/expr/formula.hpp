// The text of an expression, and its syntax tree.
#pragma once

#include <string>
#include <vector>

namespace pirp::expr {

inline constexpr int kMaxFormulaLength = 4000, kMaxFormulaDepth = 100, kMaxFormulaSize = 10'000;

// The calls that brackets stand for.
inline constexpr const char* kSlice = "[";       ///< x[a:b], of (x, a, b)
inline constexpr const char* kIndexing = "[i]";  ///< X[i, j], of (X, i, j)
inline constexpr const char* kList = "[,]";      ///< [a, b, c]
inline constexpr const char* kLoop = "[for]";    ///< [f for i in v], of (f, i, v)
inline constexpr const char* kRange = "[:]";     ///< a:b in a loop. With no arguments, a whole axis.

/// An operator is a call that bears its symbol as its name.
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
