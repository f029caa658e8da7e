// Immutable expression graphs over numbered variables.
//
// Vectors are written in index notation: X @ beta is the sum over j of X[i, j] * beta[j], an expression in
// the free index i. So a graph is as large as its formula, however long its data, and whatever can be done to
// the formula of one number can be done to that of a vector.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/bytecode.hpp"

namespace pirp::expr {

/// A set of variables, one bit each.
using Mask = std::uint64_t;

/// These stand for no one variable: any free index, and any element of the two kinds of input.
inline constexpr Mask kAnyIndex = Mask{1} << 63, kInterestInput = Mask{1} << 62, kOtherInput = Mask{1} << 61;
inline constexpr Mask kAnyInput = kInterestInput | kOtherInput;

/// A set of indices, one bit each. Those from kFreeIndices on are the ones that sums bind.
using IndexSet = std::uint32_t;
inline constexpr int kIndices = 32, kFreeIndices = 16;

/// The two operations that only the host runs. An element's operands are its row and its column, from 0. A
/// sum's one operand is its term.
inline constexpr Op kElement{kOperations}, kSum{kOperations + 1};

struct Source;

/// Whole powers up to this are written out as products.
inline constexpr int kHighestExpandedPower = 16;

/// Constants are folded as a graph is built. Equal graphs have equal hashes, and are treated as one node.
class Expr {
 public:
  Expr(double constant = 0);
  Expr(Op op, const Expr& a, const Expr& b = 0, const Expr& c = 0);
  static Expr variable(int index);
  /// It runs over 0, 1, ...
  static Expr index(int number);
  /// NaN where there is no such element.
  static Expr element(std::shared_ptr<const Source> source, const Expr& row, const Expr& column = 0);
  /// Over the first `count` values of the index.
  static Expr sum(const Expr& index, Index count, const Expr& term);
  /// The same last operation on other operands.
  [[nodiscard]] Expr with_operands(std::span<const Expr> operands) const;
  // Out of line, since formulas make so many temporaries that inlining these doubles the compile time.
  Expr(const Expr&) noexcept;
  Expr& operator=(const Expr&) noexcept;
  ~Expr();

  [[nodiscard]] Mask mask() const;
  [[nodiscard]] bool uses(Mask variables) const { return (mask() & variables) != 0; }
  [[nodiscard]] bool uses(const Expr& other) const { return uses(other.mask()); }
  /// The free ones.
  [[nodiscard]] IndexSet indices() const;
  [[nodiscard]] bool uses_index(const Expr& index) const { return (indices() & index.indices()) != 0; }
  [[nodiscard]] bool is_constant() const { return mask() == 0; }
  [[nodiscard]] bool is(double constant) const { return is_constant() && value() == constant; }
  [[nodiscard]] bool is(Op operation) const { return !operands().empty() && op() == operation; }
  /// Of a constant. Otherwise NaN.
  [[nodiscard]] double value() const;
  [[nodiscard]] Op op() const;
  /// Empty for constants and variables.
  [[nodiscard]] std::span<const Expr> operands() const;
  [[nodiscard]] const Expr& operator[](int i) const { return operands()[i]; }
  /// Of an element.
  [[nodiscard]] const std::shared_ptr<const Source>& source() const;
  /// Of a sum: how many terms it has, and the index that its operand is in.
  [[nodiscard]] Index count() const;
  [[nodiscard]] Expr bound_index() const;
  /// The number of nodes, counting shared ones as often as they are used.
  [[nodiscard]] double size() const;
  [[nodiscard]] std::uint64_t hash() const;
  [[nodiscard]] bool same(const Expr& other) const { return hash() == other.hash(); }

 private:
  struct Node;
  explicit Expr(Node node);

  std::shared_ptr<const Node> node_;
};

inline Expr operator+(const Expr& a, const Expr& b) { return {Op::kAdd, a, b}; }
inline Expr operator-(const Expr& a, const Expr& b) { return {Op::kSubtract, a, b}; }
inline Expr operator*(const Expr& a, const Expr& b) { return {Op::kMultiply, a, b}; }
inline Expr operator/(const Expr& a, const Expr& b) { return {Op::kDivide, a, b}; }
inline Expr operator-(const Expr& a) { return {Op::kNegate, a}; }
inline Expr operator<(const Expr& a, const Expr& b) { return {Op::kLess, a, b}; }
inline Expr operator<=(const Expr& a, const Expr& b) { return {Op::kLessEqual, a, b}; }
inline Expr& operator+=(Expr& a, const Expr& b) { return a = a + b; }
inline Expr& operator*=(Expr& a, const Expr& b) { return a = a * b; }
inline Expr equal(const Expr& a, const Expr& b) { return {Op::kEqual, a, b}; }
/// a * b, and 0 wherever a is 0.
inline Expr times(const Expr& a, const Expr& b) { return {Op::kTimes, a, b}; }
inline Expr select(const Expr& test, const Expr& yes, const Expr& no) { return {Op::kSelect, test, yes, no}; }
inline Expr min(const Expr& a, const Expr& b) { return {Op::kMin, a, b}; }
inline Expr max(const Expr& a, const Expr& b) { return {Op::kMax, a, b}; }
inline Expr clamp(const Expr& a, const Expr& low, const Expr& high) { return min(max(a, low), high); }
inline Expr pow(const Expr& a, const Expr& b) { return {Op::kPow, a, b}; }
inline Expr square(const Expr& a) { return a * a; }
inline Expr abs(const Expr& a) { return {Op::kAbs, a}; }
inline Expr sqrt(const Expr& a) { return {Op::kSqrt, a}; }
inline Expr exp(const Expr& a) { return {Op::kExp, a}; }
inline Expr log(const Expr& a) { return {Op::kLog, a}; }
inline Expr log1p(const Expr& a) { return {Op::kLog1p, a}; }
inline Expr expm1(const Expr& a) { return {Op::kExpm1, a}; }
inline Expr floor(const Expr& a) { return {Op::kFloor, a}; }
inline Expr lgamma(const Expr& a) { return {Op::kLgamma, a}; }
inline Expr erfc(const Expr& a) { return {Op::kErfc, a}; }
inline Expr sin(const Expr& a) { return {Op::kSin, a}; }
inline Expr cos(const Expr& a) { return {Op::kCos, a}; }
inline Expr atan(const Expr& a) { return {Op::kAtan, a}; }
inline Expr log1p_exp(const Expr& a) { return max(a, 0) + log1p(exp(-abs(a))); }

/// Combines the terms pairwise, which keeps the graph shallow. There must be at least one.
Expr reduce(Op op, std::span<const Expr> terms);
Expr log_sum_exp(std::span<const Expr> terms);

/// Pairs of what to replace, which may be any subexpression, and its replacement. All act at once.
using Substitution = std::vector<std::pair<Expr, Expr>>;
Expr substitute(const Expr& expr, const Substitution& replacements);
/// Rebuilds a graph from its leaves up, passing each node through `change` once its operands have been. Parts
/// that do not use `within` stay as they are.
Expr rewritten(const Expr& expr, Mask within, const std::function<Expr(const Expr&)>& change);
/// Sets variables 0, 1, ... to these values.
Substitution at_point(std::span<const double> values);

/// Lists each node once, after its operands. `is_leaf` ends the descent.
std::vector<Expr> in_order(std::span<const Expr> roots, const std::function<bool(const Expr&)>& is_leaf);
/// The largest subexpressions that use some variable, and none outside `allowed`. Each is listed once.
std::vector<Expr> parts_within(std::span<const Expr> roots, Mask allowed);
/// Every node, once.
std::vector<Expr> all_nodes(std::span<const Expr> roots);
/// The terms of a sum, with their signs.
std::vector<Expr> summands(const Expr& expr);

}  // namespace pirp::expr
