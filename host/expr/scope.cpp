#include "host/expr/scope.hpp"

#include <fmt/format.h>

#include <numbers>

namespace pirp::expr {
namespace {

using Arguments = const std::vector<Expr>&;

struct Builtin {
  std::size_t arguments;
  Expr (*make)(Arguments);
};

template <Op op>
constexpr Builtin kUnary{1, [](Arguments a) { return Expr(op, a[0]); }};
template <Op op>
constexpr Builtin kBinary{2, [](Arguments a) { return Expr(op, a[0], a[1]); }};

Expr arc_sine(const Expr& x) { return atan(x / sqrt((1 - x) * (1 + x))); }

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
      {"&&", kBinary<Op::kTimes>},
      {"||", kBinary<Op::kMax>},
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
      {"if_else", {3, [](Arguments a) { return select(a[0], a[1], a[2]); }}},
  };
  return kAll;
}

/// Whether a call is undefined where its first argument is negative.
bool needs_sign(const std::string& name, Arguments arguments) {
  if (name == "^" || name == "pow") return !floor(arguments[1]).same(arguments[1]);
  return name == "sqrt" || (name.starts_with("log") && name != "log1p");
}

}  // namespace

Expr Scope::expression(const Syntax& tree, const Formula& source) const {
  if (extension) {
    if (auto meaning = extension(tree)) return *meaning;
  }
  if (tree.kind == Syntax::kNumber) return tree.number;
  if (tree.kind == Syntax::kName) {
    if (const auto found = names.find(tree.name); found != names.end()) return found->second;
    if (tree.name == "pi") return std::numbers::pi;
    if (tree.name == "e") return std::numbers::e;
    if (tree.name == "inf") return kInfinity;
    source.fail(tree.name == "n" ? "n has no value: list it in the file, as in n = [10, 100], or pass `n`"
                                 : fmt::format("\"{}\" cannot be used here", tree.name));
  }
  const auto found = builtins().find(tree.name);
  if (found == builtins().end()) {
    source.fail(fmt::format("{} cannot be used here", tree.name == "[" ? "a slice" : tree.name + "(...)"));
  }
  if (tree.arguments.size() != found->second.arguments) {
    source.fail(fmt::format("{} takes {} argument(s), not {}", tree.name, found->second.arguments,
                            tree.arguments.size()));
  }
  std::vector<Expr> arguments;
  for (const Syntax& argument : tree.arguments) arguments.push_back(expression(argument, source));
  Expr& first = arguments[0];
  if (needs_sign(tree.name, arguments) && !first.operands().empty() && !first.uses(~forgiving)) {
    first = select(-kEdgeRounding <= first, max(first, 0), first);
  }
  Expr result = found->second.make(arguments);
  if (result.size() > kMaxFormulaSize)
    source.fail(fmt::format("written out, it has over {} terms and operations", kMaxFormulaSize));
  return result;
}

double Scope::number(const Formula& formula) const {
  const Expr result = expression(formula);
  if (!result.is_constant()) formula.fail("only constants and n may be used");
  if (std::isnan(result.value())) formula.fail("the value is not a number");
  return result.value();
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& entry : builtins()) names.push_back(entry.first);
  return names;
}

}  // namespace pirp::expr
