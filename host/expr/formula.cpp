// A recursive-descent parser. From the loosest binding to the tightest:
//
//   binary  = unary, joined by ||, then &&, then comparisons, then + and -, then * and / and @
//   unary   = ("-" | "+") unary | primary {"[" indices "]"} [("^" | "**") unary]
//   primary = "(" binary ")" | number | name | name "(" (list | loop) ")" | "[" (list | loop) "]"
//   list    = binary {"," binary}
//   loop    = binary "for" name "in" binary [":" binary]
//   indices = [binary] ":" [binary] | (binary | [":"]) ["," (binary | [":"])]
#include "host/expr/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "pirp/error.hpp"

namespace pirp::expr {
namespace {

/// Formulas that were pasted from a page have no-break and thin spaces.
std::string with_plain_spaces(std::string text) {
  for (const std::string_view space : {"\u00A0", "\u2009", "\u202F"}) {
    for (size_t at = 0; (at = text.find(space, at)) != text.npos;) text.replace(at, space.size(), " ");
  }
  return text;
}

class Parser {
 public:
  explicit Parser(const Formula& source)
      : source_(source), text_(with_plain_spaces(source.text)), rest_(text_) {}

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
        {"||"}, {"&&"}, {"<=", ">=", "==", "!=", "<", ">"}, {"+", "-"}, {"*", "/", "@"}};
    constexpr int kComparisonLevel = 2;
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
      if (level == kComparisonLevel) compared = std::move(right);
      // Each link of a chain copies an operand, so nested chains would otherwise grow exponentially.
      if (level == kComparisonLevel && ++comparisons_ > kMaxFormulaDepth)
        source_.fail("it has too many comparisons");
      if (compared && left.name == "&&" && contains_chain(left.arguments[1].arguments[0])) {
        source_.fail("chains of comparisons cannot be nested");
      }
    }
  }

  static bool contains_chain(const Syntax& tree) {
    return tree.name == "&&" || std::ranges::any_of(tree.arguments, contains_chain);
  }

  void refuse_deep(int depth) const {
    if (depth > kMaxFormulaDepth) source_.fail(fmt::format("it is nested over {} deep", kMaxFormulaDepth));
  }

  Syntax unary() {
    refuse_deep(++depth_);
    Syntax tree;
    if (take("-")) {
      tree = call("-", {}, unary());
    } else if (take("+")) {
      tree = unary();
    } else {
      tree = primary();
      for (int nested = depth_; take("["); tree = indexed(std::move(tree))) refuse_deep(++nested);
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
    if (take("[")) {
      Syntax list{Syntax::kCall, 0, kList, binaries()};
      if (take_loop(list.arguments)) list = Syntax(std::move(list.arguments[0]));
      expect("]");
      return list;
    }
    if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) return number();
    Syntax node = name("a number or a name");
    if (!take("(")) return node;
    node.kind = Syntax::kCall;
    take_loop(node.arguments = binaries());
    expect(")");
    return node;
  }

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }

  std::string_view next_word() {
    take("");
    return {rest_.begin(), std::ranges::find_if_not(rest_, [](char c) {
              return is_digit(c) || c == '_' || (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
            })};
  }

  Syntax name(std::string_view wanted) {
    const std::string_view word = next_word();
    if (word.empty()) unexpected(wanted);
    take(word);
    return {Syntax::kName, 0, std::string(word)};
  }

  std::vector<Syntax> binaries() {
    std::vector<Syntax> entries;
    do {
      entries.push_back(binary(0));
    } while (take(","));
    return entries;
  }

  /// Turns a lone entry into the loop that follows it, if one does.
  bool take_loop(std::vector<Syntax>& entries) {
    if (entries.size() > 1 || next_word() != "for") return false;
    take("for");
    Syntax loop = call(kLoop, std::move(entries[0]), name("a name"));
    if (next_word() != "in") unexpected("\"in\"");
    take("in");
    Syntax values = binary(0);
    loop.arguments.push_back(take(":") ? call(kRange, std::move(values), binary(0)) : std::move(values));
    entries[0] = std::move(loop);
    return true;
  }

  bool is_next(std::string_view symbol) {
    take("");
    return rest_.starts_with(symbol);
  }

  Syntax indexed(Syntax whole) {
    const Syntax all{Syntax::kCall, 0, kRange};
    Syntax node = call(kIndexing, std::move(whole), is_next(":") || is_next(",") ? all : binary(0));
    const bool is_open = node.arguments[1].name == kRange;
    if (take(":") && !(is_open && is_next(","))) {
      node.name = kSlice;
      if (is_open) node.arguments[1] = {};
      node.arguments.push_back(is_next("]") ? Syntax{Syntax::kName, 0, "n"} : binary(0));
    } else if (take(",")) {
      node.arguments.push_back(take(":") || is_next("]") ? all : binary(0));
    }
    expect("]");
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
  std::string text_;
  std::string_view rest_;
  int depth_ = 0, comparisons_ = 0;
};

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

}  // namespace pirp::expr
