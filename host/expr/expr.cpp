#include "host/expr/expr.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numbers>
#include <unordered_map>
#include <unordered_set>

#include "pirp/error.hpp"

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

std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  for (int round = 0; round < 2; ++round) {
    state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9 + 0x9e3779b97f4a7c15;
    state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
    state ^= (state >> 31) ^ (round == 0 ? word : 0);
  }
  return state;
}

int arity(Op op) {
  if (op == Op::kSelect) return 3;
  return op < Op::kSelect || op == Op::kPow ? 2 : 1;
}

std::optional<Expr> simplified_power(const Expr& base, double power) {
  if (power == 0.5) return sqrt(base);
  if (power != std::floor(power) || std::abs(power) > 16) return {};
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
  std::vector<Expr> next;
  for (const Expr& operand : expr.operands()) next.push_back(replace(operand, touched, done));
  next.resize(3, next[0]);
  return done.emplace(expr.hash(), Expr(expr.op(), next[0], next[1], next[2])).first->second;
}

/// By recurrence up to x + 10, and then the asymptotic series, so that it can be differentiated again.
Expr digamma(const Expr& x) {
  Expr passed = 0, series = 0;
  for (int k = 0; k < 10; ++k) passed += 1 / (x + k);
  const Expr far = x + 10, r = 1 / square(far);
  for (double term : {-691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12}) {
    series = (series + term) * r;
  }
  return log(far) - 0.5 / far - series - passed;
}

Expr differentiate(const Expr& e, const Expr& variable, Memo& done);

Expr chain_rule(const Expr& e, const Expr& variable, Memo& done) {
  const auto d = [&](int i) { return differentiate(e[i], variable, done); };
  const Expr& a = e[0];
  switch (e.op()) {  // clang-format off
    case Op::kAdd: return d(0) + d(1);
    case Op::kSubtract: return d(0) - d(1);
    case Op::kMultiply: return d(0) * e[1] + a * d(1);
    case Op::kTimes: return times(d(0), e[1]) + times(a, d(1));
    case Op::kDivide: return (d(0) - e * d(1)) / e[1];
    case Op::kMin: return select(a <= e[1], d(0), d(1));
    case Op::kMax: return select(e[1] <= a, d(0), d(1));
    case Op::kSelect: return select(a, d(1), d(2));
    case Op::kNegate: return -d(0);
    case Op::kAbs: return select(a < 0, -d(0), d(0));
    case Op::kSqrt: return times(d(0), 0.5 / e);
    case Op::kExp: return times(e, d(0));
    case Op::kLog: return d(0) / a;
    case Op::kLog1p: return d(0) / (1 + a);
    case Op::kExpm1: return d(0) * (e + 1);
    case Op::kPow: return times(d(0), e[1] * pow(a, e[1] - 1)) + times(d(1) * e, log(a));
    case Op::kLgamma: return d(0) * digamma(a);
    case Op::kErfc: return d(0) * (-2 * std::numbers::inv_sqrtpi) * exp(-square(a));
    case Op::kSin: return d(0) * Expr(Op::kCos, a);
    case Op::kCos: return -d(0) * Expr(Op::kSin, a);
    case Op::kAtan: return d(0) / (1 + square(a));
    case Op::kTanh: return d(0) * (1 - square(e));
    default: return 0;
  }  // clang-format on
}

Expr differentiate(const Expr& e, const Expr& variable, Memo& done) {
  if (!e.uses(variable)) return 0;
  if (e.operands().empty()) return 1;
  if (const auto found = done.find(e.hash()); found != done.end()) return found->second;
  return done.emplace(e.hash(), chain_rule(e, variable, done)).first->second;
}

/// Lists each node once, after its operands. `is_leaf` ends the descent.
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
  node.operands.resize(arity(op), a);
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
  const Expr shift = max(reduce(Op::kMax, terms), -1e300);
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

Expr derivative(const Expr& expr, const Expr& variable) {
  Memo done;
  return differentiate(expr, variable, done);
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

Program compile(std::span<const Expr> outputs, std::span<const Expr> inputs) {
  Program program{.inputs = static_cast<int>(inputs.size())};
  std::unordered_map<std::uint64_t, int> place, reads;
  for (int i = 0; i < program.inputs; ++i) place.emplace(inputs[i].hash(), i);
  std::vector<Expr> steps;
  for (const Expr& e : in_order(outputs, [&](const Expr& e) { return place.contains(e.hash()); })) {
    if (place.contains(e.hash())) continue;
    if (e.is_constant()) {
      place[e.hash()] = program.inputs + static_cast<int>(program.constants.size());
      program.constants.push_back(e.value());
      continue;
    }
    if (e.operands().empty()) throw std::logic_error("a variable is not among a program's inputs");
    for (const Expr& operand : e.operands()) ++reads[operand.hash()];
    steps.push_back(e);
  }
  for (const Expr& output : outputs) ++reads[output.hash()];

  const int first_temporary = program.inputs + static_cast<int>(program.constants.size());
  program.registers = first_temporary;
  std::vector<int> vacant;
  for (const Expr& e : steps) {
    std::uint16_t from[3] = {}, *next = from;
    for (const Expr& operand : e.operands()) {
      *next++ = place[operand.hash()];
      if (--reads[operand.hash()] == 0 && next[-1] >= first_temporary) vacant.push_back(next[-1]);
    }
    if (vacant.empty()) vacant.push_back(program.registers++);
    place[e.hash()] = vacant.back();
    program.code.push_back({e.op(), static_cast<std::uint16_t>(vacant.back()), from[0], from[1], from[2]});
    vacant.pop_back();
  }
  if (program.registers > UINT16_MAX) throw InputError("the model's formulas are too large to compile");
  for (const Expr& output : outputs) program.outputs.push_back(place[output.hash()]);
  return program;
}

Function::Function(const std::vector<Expr>& outputs) {
  Mask mask = 0;
  for (const Expr& output : outputs) mask |= output.mask();
  std::vector<Expr> inputs;
  for (; mask != 0; mask &= mask - 1) {
    used_.push_back(std::countr_zero(mask));
    inputs.push_back(Expr::variable(used_.back()));
  }
  program_ = compile(outputs, inputs);
}

void Function::operator()(std::span<const double> variables, std::span<double> into) const {
  thread_local std::vector<double> storage;
  if (std::ssize(storage) < program_.registers) storage.resize(program_.registers);
  double* registers = storage.data();
  for (int i = 0; i < program_.inputs; ++i) registers[i] = variables[used_[i]];
  std::ranges::copy(program_.constants, registers + program_.inputs);
  execute(program_.code.data(), static_cast<int>(program_.code.size()), registers);
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = registers[program_.outputs[i]];
}

double Function::operator()(std::span<const double> variables) const {
  double result = 0;
  (*this)(variables, {&result, 1});
  return result;
}

}  // namespace pirp::expr
