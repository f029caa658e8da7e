#include "host/expr/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numbers>
#include <numeric>

#include "pirp/error.hpp"

namespace pirp::expr {
namespace {

class Parser {
 public:
  explicit Parser(const Formula& source) : source_(source), rest_(source.text) {}

  Syntax whole() {
    Syntax tree = binary(0);
    if (!rest_.empty()) unexpected("an operator");
    return tree;
  }

 private:
  static Syntax call(std::string_view name, Syntax a, std::optional<Syntax> b = {}) {
    Syntax node{Syntax::kCall, 0, std::string(name)};
    node.arguments.push_back(std::move(a));
    if (b) node.arguments.push_back(std::move(*b));
    return node;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    source_.fail(rest_.empty() ? fmt::format("expected {} at the end", wanted)
                               : fmt::format("expected {} before \"{}\"", wanted, rest_));
  }

  bool take(std::string_view symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) unexpected(fmt::format("\"{}\"", symbol));
  }

  /// Operators from the loosest to the tightest. `a < b < c` means both comparisons.
  Syntax binary(int level) {
    static const std::vector<std::string_view> kLevels[] = {
        {"||"}, {"&&"}, {"<=", ">=", "==", "!=", "<", ">"}, {"+", "-"}, {"*", "/"}};
    if (level == std::ssize(kLevels)) return unary();
    Syntax left = binary(level + 1);
    for (std::optional<Syntax> compared;;) {
      const auto symbol = std::ranges::find_if(kLevels[level], [&](auto s) { return take(s); });
      if (symbol == kLevels[level].end()) return left;
      Syntax right = binary(level + 1);
      if (compared) {
        left = call("&&", std::move(left), call(*symbol, std::move(*compared), right));
      } else {
        left = call(*symbol, std::move(left), right);
      }
      if (level == 2) compared = std::move(right);
      // Each link of a chain copies an operand, so nested chains would otherwise grow exponentially.
      if (level == 2 && ++comparisons_ > kMaxFormulaDepth) source_.fail("it has too many comparisons");
      if (compared && left.name == "&&" && contains_chain(left.arguments[1].arguments[0])) {
        source_.fail("chains of comparisons cannot be nested");
      }
    }
  }

  static bool contains_chain(const Syntax& tree) {
    return tree.name == "&&" || std::ranges::any_of(tree.arguments, contains_chain);
  }

  Syntax unary() {
    if (++depth_ > kMaxFormulaDepth) source_.fail(fmt::format("it is nested over {} deep", kMaxFormulaDepth));
    Syntax tree;
    if (take("-")) {
      tree = call("-", {}, unary());
    } else if (take("+")) {
      tree = unary();
    } else {
      tree = primary();
      if (take("^") || take("**")) tree = call("^", std::move(tree), unary());
    }
    --depth_;
    return tree;
  }

  Syntax primary() {
    if (take("(")) {
      Syntax inner = binary(0);
      expect(")");
      return inner;
    }
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) return number();
    const auto end = std::ranges::find_if_not(rest_, [&](char c) {
      return is_digit(c) || c == '_' || (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    });
    if (end == rest_.begin()) unexpected("a number or a name");
    Syntax node{Syntax::kName, 0, std::string(rest_.begin(), end)};
    rest_.remove_prefix(node.name.size());
    if (take("[")) return slice(std::move(node));
    if (!take("(")) return node;
    node.kind = Syntax::kCall;
    do {
      node.arguments.push_back(binary(0));
    } while (take(","));
    expect(")");
    return node;
  }

  Syntax slice(Syntax sample) {
    Syntax node = call("[", std::move(sample), Syntax{});
    if (!take(":")) {
      node.arguments[1] = binary(0);
      expect(":");
    }
    const bool open = take("]");
    node.arguments.push_back(open ? Syntax{Syntax::kName, 0, "n"} : binary(0));
    if (!open) expect("]");
    return node;
  }

  Syntax number() {
    Syntax node;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), node.number);
    if (error != std::errc()) unexpected("a number within the range of a double");
    rest_.remove_prefix(end - rest_.data());
    return node;
  }

  const Formula& source_;
  std::string_view rest_;
  int depth_ = 0, comparisons_ = 0;
};

using Arguments = const std::vector<Expr>&;

struct Builtin {
  std::size_t arguments;
  Expr (*make)(Arguments);
};

template <Op op>
constexpr Builtin kUnary{1, [](Arguments a) { return Expr(op, a[0]); }};
template <Op op>
constexpr Builtin kBinary{2, [](Arguments a) { return Expr(op, a[0], a[1]); }};

Expr arc_sine(const Expr& x) { return {Op::kAtan, x / sqrt((1 - x) * (1 + x))}; }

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
      {"tan", {1, [](Arguments a) { return Expr(Op::kSin, a[0]) / Expr(Op::kCos, a[0]); }}},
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

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t changed = diagonal + ((letter | 0x20) == (b[j - 1] | 0x20) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

Formula::Formula(std::string text, std::string place) : text(std::move(text)), place(std::move(place)) {
  if (std::ssize(this->text) > kMaxFormulaLength) {
    throw InputError(fmt::format("{}: an expression may have {} characters", this->place, kMaxFormulaLength));
  }
  tree = Parser(*this).whole();
}

Formula::Formula(double number, std::string place)
    : text(fmt::format("{}", number)), place(std::move(place)), tree{Syntax::kNumber, number} {}

void Formula::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: in \"{}\", {}", place, text, cause));
}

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
  const bool is_root = (tree.name == "^" || tree.name == "pow") && !floor(arguments[1]).same(arguments[1]);
  if ((is_root || tree.name == "sqrt" || tree.name.starts_with("log")) && tree.name != "log1p" &&
      !first.operands().empty() && !first.uses(~forgiving)) {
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

std::string suggestion(std::string_view word, const std::vector<std::string>& choices) {
  std::vector<std::string> words;
  std::ranges::copy_if(choices, std::back_inserter(words), [](const std::string& choice) {
    return choice.find_first_of("+-*/^<>=&|[") == std::string::npos;
  });
  if (words.empty()) return "";
  const auto distance = [&](const std::string& choice) { return edit_distance(word.substr(0, 64), choice); };
  const std::string& nearest = *std::ranges::min_element(words, {}, distance);
  if (2 * distance(nearest) <= word.size()) return fmt::format("; did you mean \"{}\"?", nearest);
  return fmt::format("; the choices are {}", fmt::join(words, ", "));
}

}  // namespace pirp::expr
