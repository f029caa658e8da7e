#include "host/expr/expr.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "host/expr/array_function.hpp"
#include "host/expr/source.hpp"
#include "pirp/error.hpp"

namespace pirp::expr {

namespace {

/// Two rounds of SplitMix64's finaliser. Graphs are told apart by hash alone, so every bit has to count.
std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  for (int round = 0; round < 2; ++round) {
    state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9 + 0x9e3779b97f4a7c15;
    state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
    state ^= (state >> 31) ^ (round == 0 ? word : 0);
  }
  return state;
}

}  // namespace

struct Expr::Node {
  std::uint64_t hash;
  Mask mask;
  double value;
  Op op;
  std::vector<Expr> operands;
  double size = 1;
  IndexSet indices = 0;
  IndexSet bound = 0;  ///< By this node, or by any below it.
  int own_index = 0;   ///< Of a sum, as is `count`.
  Index count = 0;
  std::shared_ptr<const Source> source;

  void absorb_operands() {
    for (const Expr& operand : operands) {
      hash = mix(hash, operand.hash());
      mask |= operand.mask();
      size += operand.size();
      indices |= operand.indices();
      bound |= operand.node_->bound;
    }
  }
};

namespace {

/// Small whole powers become products, which are faster, and which separate() can expand.
std::optional<Expr> simplified_power(const Expr& base, double power) {
  if (power == 0.5) return sqrt(base);
  if (power != std::floor(power) || std::abs(power) > kHighestExpandedPower) return {};
  if (power == 0) return 1;
  if (power < 0) return 1 / pow(base, -power);
  return std::fmod(power, 2) == 0 ? square(pow(base, power / 2)) : pow(base, power - 1) * base;
}

std::optional<Expr> simplified(Op op, const Expr& a, const Expr& b, const Expr& c) {
  if (a.is_constant() && b.is_constant() && c.is_constant()) {
    return apply(op, a.value(), b.value(), c.value());
  }
  switch (op) {
    case Op::kAdd:
      if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
      if (b.is(Op::kNegate)) return a - b[0];
      if (a.is(Op::kNegate)) return b - a[0];
      break;
    case Op::kSubtract:
      if (a.is(0) || b.is(0)) return a.is(0) ? -b : a;
      break;
    case Op::kTimes:
      if (a.is_constant() || std::isfinite(b.value())) return a * b;
      break;
    case Op::kMultiply:
      if (a.is(0) || b.is(0)) return 0;
      if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
      break;
    case Op::kDivide:
      if (a.is(0) || b.is(1)) return a;
      break;
    case Op::kMin:
    case Op::kMax: {
      const double wins = op == Op::kMax ? kInfinity : -kInfinity;
      if (a.is(wins) || b.is(-wins) || a.same(b)) return a;
      if (b.is(wins) || a.is(-wins)) return b;
      break;
    }
    case Op::kLessEqual:
      if (a.is(-kInfinity) || b.is(kInfinity)) return 1;
      break;
    case Op::kSelect:
      if (a.is_constant() || b.same(c)) return a.is(0) ? c : b;
      break;
    case Op::kNegate:
      if (a.is(Op::kNegate)) return a[0];
      break;
    case Op::kLog:
      if (a.is(Op::kExp)) return a[0];
      break;
    case Op::kPow:
      if (b.is_constant()) return simplified_power(a, b.value());
      break;
    default:
      break;
  }
  return {};
}

class Replacer {
 public:
  explicit Replacer(const Substitution& replacements) : replacements_(replacements) {
    for (const auto& [from, to] : replacements) {
      done_.emplace(from.hash(), to);
      variables_ |= from.mask() & ~kAnyIndex;
      indices_ |= from.indices();
    }
  }

  Expr operator()(const Expr& expr) {
    if (!expr.uses(variables_) && (expr.indices() & indices_) == 0) return expr;
    if (const auto found = done_.find(expr.hash()); found != done_.end()) return found->second;
    if (expr.operands().empty()) return expr;
    const bool is_shadowed = expr.is(kSum) && (expr.bound_index().indices() & indices_) != 0;
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands())
      operands.push_back(is_shadowed ? within_sum(operand, expr.bound_index()) : (*this)(operand));
    return done_.emplace(expr.hash(), expr.with_operands(operands)).first->second;
  }

 private:
  /// There the index is the sum's own, and not the one to be replaced.
  [[nodiscard]] Expr within_sum(const Expr& term, const Expr& index) const {
    Substitution others = replacements_;
    std::erase_if(others, [&](const auto& entry) { return entry.first.uses_index(index); });
    return substitute(term, others);
  }

  const Substitution& replacements_;
  std::unordered_map<std::uint64_t, Expr> done_;
  Mask variables_ = 0;
  IndexSet indices_ = 0;
};

}  // namespace

Expr::Expr(double constant)
    : node_(std::make_shared<Node>(Node{mix(1, std::bit_cast<std::uint64_t>(constant + 0.0)), 0, constant})) {
}

Expr::Expr(Op op, const Expr& a, const Expr& b, const Expr& c) {
  if (const auto simpler = simplified(op, a, b, c)) {
    node_ = simpler->node_;
    return;
  }
  Node node{mix(2, static_cast<std::uint64_t>(op)), 0, NAN, op, {a, b, c}};
  node.operands.resize(operand_count(op), a);
  node.absorb_operands();
  node_ = std::make_shared<Node>(std::move(node));
}

Expr::Expr(Node node) : node_(std::make_shared<Node>(std::move(node))) {}

Expr Expr::variable(int index) { return Expr(Node{mix(3, index), Mask{1} << index, NAN}); }

Expr Expr::index(int number) {
  return Expr(
      Node{.hash = mix(4, number), .mask = kAnyIndex, .value = NAN, .indices = IndexSet{1} << number});
}

Expr Expr::element(std::shared_ptr<const Source> source, const Expr& row, const Expr& column) {
  if (source->is_data() && row.is_constant() && column.is_constant())
    return source->at(row.value(), column.value());
  Node node{mix(5, source->hash), source->mask, NAN, kElement, {row, column}};
  node.source = std::move(source);
  node.absorb_operands();
  return Expr(std::move(node));
}

Expr Expr::sum(const Expr& index, Index count, const Expr& term) {
  if (!term.uses_index(index)) return static_cast<double>(count) * term;
  if (count == 1) return substitute(term, {{index, 0}});
  Node node{.value = NAN, .op = kSum, .operands = {term}, .count = count};
  node.own_index = std::countr_zero(index.indices());
  if (node.own_index < kFreeIndices) {
    // An index from a pool of its own can capture nothing that is put into the term later.
    node.own_index =
        std::countr_one(term.indices() | term.node_->bound | ((IndexSet{1} << kFreeIndices) - 1));
    if (node.own_index == kIndices) throw InputError("the model's sums are nested too deeply");
    node.operands = {substitute(term, {{index, Expr::index(node.own_index)}})};
  }
  node.hash = mix(mix(6, node.own_index), count);
  node.absorb_operands();
  node.bound |= IndexSet{1} << node.own_index;
  node.indices &= ~(IndexSet{1} << node.own_index);
  if (node.indices == 0) node.mask &= ~kAnyIndex;
  const Expr whole(std::move(node));
  return whole.is_constant() ? values_of(Array{whole})[0] : whole;
}

Expr Expr::with_operands(std::span<const Expr> operands) const {
  if (is(kElement)) return element(source(), operands[0], operands[1]);
  if (is(kSum)) return sum(bound_index(), count(), operands[0]);
  return {op(), operands[0], operands[operands.size() > 1 ? 1 : 0], operands.back()};
}

Expr::Expr(const Expr&) noexcept = default;
Expr& Expr::operator=(const Expr&) noexcept = default;
Expr::~Expr() = default;

double Expr::size() const { return node_->size; }
Mask Expr::mask() const { return node_->mask; }
double Expr::value() const { return node_->value; }
Op Expr::op() const { return node_->op; }
std::span<const Expr> Expr::operands() const { return node_->operands; }
std::uint64_t Expr::hash() const { return node_->hash; }
IndexSet Expr::indices() const { return node_->indices; }
const std::shared_ptr<const Source>& Expr::source() const { return node_->source; }
Index Expr::count() const { return node_->count; }
Expr Expr::bound_index() const { return index(node_->own_index); }

Expr reduce(Op op, std::span<const Expr> terms) {
  const std::size_t half = terms.size() / 2;
  return half == 0 ? terms[0] : Expr(op, reduce(op, terms.first(half)), reduce(op, terms.subspan(half)));
}

Expr log_sum_exp(std::span<const Expr> terms) {
  if (terms.size() == 1) return terms[0];
  // The shift stays finite where every term is minus infinity.
  constexpr double kLowestShift = -1e300;
  const Expr shift = max(reduce(Op::kMax, terms), kLowestShift);
  std::vector<Expr> scaled;
  for (const Expr& term : terms) scaled.push_back(exp(term - shift));
  return shift + log(reduce(Op::kAdd, scaled));
}

Expr substitute(const Expr& expr, const Substitution& replacements) { return Replacer(replacements)(expr); }

Expr rewritten(const Expr& expr, Mask within, const std::function<Expr(const Expr&)>& change) {
  std::unordered_map<std::uint64_t, Expr> done;
  for (const Expr& node : in_order({&expr, 1}, [&](const Expr& e) { return !e.uses(within); })) {
    if (!node.uses(within)) {
      done.emplace(node.hash(), node);
      continue;
    }
    std::vector<Expr> operands;
    for (const Expr& operand : node.operands()) operands.push_back(done.at(operand.hash()));
    done.emplace(node.hash(), change(operands.empty() ? node : node.with_operands(operands)));
  }
  return done.at(expr.hash());
}

Substitution at_point(std::span<const double> values) {
  Substitution replacements;
  for (double value : values) {
    replacements.emplace_back(Expr::variable(static_cast<int>(replacements.size())), value);
  }
  return replacements;
}

std::vector<Expr> in_order(std::span<const Expr> roots, const std::function<bool(const Expr&)>& is_leaf) {
  std::vector<Expr> order;
  std::unordered_set<std::uint64_t> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& expr) {
    if (!seen.insert(expr.hash()).second) return;
    if (!is_leaf(expr)) std::ranges::for_each(expr.operands(), std::cref(visit));
    order.push_back(expr);
  };
  std::ranges::for_each(roots, std::cref(visit));
  return order;
}

std::vector<Expr> all_nodes(std::span<const Expr> roots) {
  return in_order(roots, [](const Expr&) { return false; });
}

std::vector<Expr> parts_within(std::span<const Expr> roots, Mask allowed) {
  std::vector<Expr> parts = in_order(roots, [&](const Expr& e) { return !e.uses(~allowed); });
  std::erase_if(parts, [&](const Expr& e) { return e.is_constant() || e.uses(~allowed); });
  return parts;
}

std::vector<Expr> summands(const Expr& expr) {
  std::vector<Expr> terms;
  const std::function<void(const Expr&, bool)> add = [&](const Expr& e, bool negated) {
    if (e.is(Op::kNegate)) return add(e[0], !negated);
    if (!e.is(Op::kAdd) && !e.is(Op::kSubtract)) return terms.push_back(negated ? -e : e);
    add(e[0], negated);
    add(e[1], negated != e.is(Op::kSubtract));
  };
  add(expr, false);
  return terms;
}

}  // namespace pirp::expr
