#include "host/expr/expr.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <unordered_map>
#include <unordered_set>

namespace pirp::expr {

struct Expr::Node {
  std::uint64_t hash;
  Mask mask;
  double value;
  Op op;
  std::vector<Expr> operands;
  double size = 1;
};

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

using Memo = std::unordered_map<std::uint64_t, Expr>;

Expr replace(const Expr& expr, Mask touched, Memo& done) {
  if (!expr.uses(touched)) return expr;
  if (const auto found = done.find(expr.hash()); found != done.end()) return found->second;
  if (expr.operands().empty()) return expr;
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(replace(operand, touched, done));
  operands.resize(3, operands[0]);
  return done.emplace(expr.hash(), Expr(expr.op(), operands[0], operands[1], operands[2])).first->second;
}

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
  for (const Expr& operand : node.operands) {
    node.hash = mix(node.hash, operand.hash());
    node.mask |= operand.mask();
    node.size += operand.size();
  }
  node_ = std::make_shared<Node>(std::move(node));
}

Expr Expr::variable(int index) {
  Expr expr;
  expr.node_ = std::make_shared<Node>(Node{mix(3, index), Mask{1} << index, NAN});
  return expr;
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

Expr substitute(const Expr& expr, const Substitution& replacements) {
  Memo done;
  Mask touched = 0;
  for (const auto& [from, to] : replacements) {
    done.emplace(from.hash(), to);
    touched |= from.mask();
  }
  return replace(expr, touched, done);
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
