#include "host/expr/builtins.hpp"

#include <numbers>

namespace pirp::expr {
namespace {

using Arguments = const std::vector<Expr>&;

template <Op op>
constexpr Builtin kUnary{1, [](Arguments a) { return Expr(op, a[0]); }};
template <Op op>
constexpr Builtin kBinary{2, [](Arguments a) { return Expr(op, a[0], a[1]); }};

bool is_truth(const Expr& e) {
  if (e.is(Op::kTimes) || e.is(Op::kMax)) return is_truth(e[0]) && is_truth(e[1]);
  return e.is(Op::kLess) || e.is(Op::kLessEqual) || e.is(Op::kEqual) ||
         (e.is(Op::kSubtract) && e[0].is(1) && is_truth(e[1]));
}

/// Any number but 0 is true, as in if_else.
Expr truth(const Expr& e) { return is_truth(e) ? e : 1 - equal(e, 0); }

Expr arc_sine(const Expr& x) { return atan(x / sqrt((1 - x) * (1 + x))); }

}  // namespace

const std::map<std::string, Builtin>& builtins() {
  using namespace std::numbers;
  static const std::map<std::string, Builtin> kAll = {
      {"+", kBinary<Op::kAdd>},
      {"-", kBinary<Op::kSubtract>},
      {"*", kBinary<Op::kMultiply>},
      {"/", kBinary<Op::kDivide>},
      {"^", kBinary<Op::kPow>},
      {"<", kBinary<Op::kLess>},
      {"<=", kBinary<Op::kLessEqual>},
      {"==", kBinary<Op::kEqual>},
      {">", {2, [](Arguments a) { return a[1] < a[0]; }}},
      {">=", {2, [](Arguments a) { return a[1] <= a[0]; }}},
      {"!=", {2, [](Arguments a) { return 1 - equal(a[0], a[1]); }}},
      {"&&", {2, [](Arguments a) { return times(truth(a[0]), truth(a[1])); }}},
      {"||", {2, [](Arguments a) { return max(truth(a[0]), truth(a[1])); }}},
      {"pow", kBinary<Op::kPow>},
      {"min", kBinary<Op::kMin>},
      {"max", kBinary<Op::kMax>},
      {"abs", kUnary<Op::kAbs>},
      {"sqrt", kUnary<Op::kSqrt>},
      {"exp", kUnary<Op::kExp>},
      {"expm1", kUnary<Op::kExpm1>},
      {"log", kUnary<Op::kLog>},
      {"log1p", kUnary<Op::kLog1p>},
      {"floor", kUnary<Op::kFloor>},
      {"lgamma", kUnary<Op::kLgamma>},
      {"erfc", kUnary<Op::kErfc>},
      {"sin", kUnary<Op::kSin>},
      {"cos", kUnary<Op::kCos>},
      {"atan", kUnary<Op::kAtan>},
      {"tanh", kUnary<Op::kTanh>},
      {"square", {1, [](Arguments a) { return square(a[0]); }}},
      {"ceil", {1, [](Arguments a) { return -floor(-a[0]); }}},
      {"round", {1, [](Arguments a) { return floor(a[0] + 0.5); }}},
      {"log2", {1, [](Arguments a) { return log(a[0]) / ln2; }}},
      {"log10", {1, [](Arguments a) { return log(a[0]) / ln10; }}},
      {"tan", {1, [](Arguments a) { return sin(a[0]) / cos(a[0]); }}},
      {"asin", {1, [](Arguments a) { return arc_sine(a[0]); }}},
      {"acos", {1, [](Arguments a) { return pi / 2 - arc_sine(a[0]); }}},
      {"sinh", {1, [](Arguments a) { return (expm1(a[0]) - expm1(-a[0])) / 2; }}},
      {"cosh", {1, [](Arguments a) { return (exp(a[0]) + exp(-a[0])) / 2; }}},
      {"erf", {1, [](Arguments a) { return 1 - erfc(a[0]); }}},
      {"Phi", {1, [](Arguments a) { return erfc(a[0] / -sqrt2) / 2; }}},
      {"logit", {1, [](Arguments a) { return log(a[0]) - log1p(-a[0]); }}},
      {"inv_logit", {1, [](Arguments a) { return 1 / (1 + exp(-a[0])); }}},
      {"log1p_exp", {1, [](Arguments a) { return log1p_exp(a[0]); }}},
      {"inv_cloglog", {1, [](Arguments a) { return -expm1(-exp(a[0])); }}},
      {"if_else", {3, [](Arguments a) { return select(a[0], a[1], a[2]); }}},
  };
  return kAll;
}

}  // namespace pirp::expr
