#include "host/lowering/value_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "host/numerics/matrices.hpp"
#include "pirp/error.hpp"

namespace pirp::lowering {
namespace {

using numerics::Interval;
using Loop = FormulaProgram::Loop;

/// Stan keeps 32 bytes for each number of an array that it differentiates, so this many take a gigabyte.
constexpr double kMostNumbers = 3e7;
/// No sampler takes an unbounded parameter further, so that sums and products of parameters count as finite.
constexpr double kFarthest = 1e30;
/// Beyond this, exp overflows.
constexpr double kLargestExponent = 709.782712893384;
/// What is known of the result of linear algebra.
const Interval kAnything{-kInfinity, kInfinity, true};

/// A function of one number, which has a finite slope strictly between its ends.
struct Smooth {
  const char* name;
  double low = -kInfinity, high = kInfinity;
};

const Smooth& smooth_function(Op op) {
  static const std::map<Op, Smooth> kAll = {{Op::kSqrt, {"sqrt", 0}},
                                            {Op::kExp, {"exp", -kInfinity, kLargestExponent}},
                                            {Op::kExpm1, {"expm1", -kInfinity, kLargestExponent}},
                                            {Op::kLog, {"log", 0}},
                                            {Op::kLog1p, {"log1p", -1}},
                                            {Op::kFloor, {"floor"}},
                                            {Op::kLgamma, {"lgamma"}},
                                            {Op::kErfc, {"erfc"}},
                                            {Op::kSin, {"sin"}},
                                            {Op::kCos, {"cos"}},
                                            {Op::kAtan, {"atan"}},
                                            {Op::kTanh, {"tanh"}}};
  return kAll.at(op);
}

Index count_along(const Loops& loops, int index) {
  const auto found = std::ranges::find(loops, index, &Loop::index);
  return found == loops.end() ? 1 : found->count;
}

Table as_table(std::span<const double> numbers, const Loops& loops) {
  return {static_cast<int>(loops[1].count), {numbers.begin(), numbers.end()}};
}

}  // namespace

Index checked_size(const Loops& loops) {
  double size = 1;
  for (const Loop& loop : loops) size *= static_cast<double>(loop.count);
  if (size > kMostNumbers) {
    throw InputError(fmt::format("its formula needs an array of {:.2g} numbers, and one may have {:.0e}",
                                 size, kMostNumbers));
  }
  return static_cast<Index>(size);
}

int ValueGraph::add(FormulaProgram::Value value, const Interval& range) {
  checked_size(value.loops);
  program_.values.push_back(std::move(value));
  ranges_.push_back(range);
  return static_cast<int>(ranges_.size()) - 1;
}

int ValueGraph::combine(Kind kind, const std::string& name, const std::vector<int>& operands,
                        const Interval& range) {
  Loops loops;
  for (const int operand : operands) std::ranges::copy((*this)[operand].loops, std::back_inserter(loops));
  std::ranges::sort(loops, {}, &Loop::index);
  loops.erase(std::unique(loops.begin(), loops.end()), loops.end());
  return add({kind, name, operands, loops}, range);
}

int ValueGraph::store(const Loops& loops, FormulaProgram::Data data) {
  for (const Loop& loop : loops) data.shape.push_back(loop.count);
  Interval range = data.numbers[0];
  for (const double number : data.numbers) range = hull(range, number);
  const auto known = std::ranges::find_if(program_.data, [&](const FormulaProgram::Data& other) {
    return other.shape == data.shape && other.holds_places == data.holds_places &&
           other.numbers == data.numbers;
  });
  const Index place = known - program_.data.begin();
  if (known == program_.data.end()) program_.data.push_back(std::move(data));
  return add({.kind = Kind::kData, .loops = loops, .place = place}, range);
}

const std::vector<double>& ValueGraph::numbers_of(int value) const {
  return program_.data[(*this)[value].place].numbers;
}

bool ValueGraph::is_number(int value, double number) const {
  return (*this)[value].kind == Kind::kNumber && (*this)[value].number == number;
}

bool ValueGraph::is_finite(int value) const {
  return !ranges_[value].may_be_nan && ranges_[value].magnitude() < kInfinity;
}

int ValueGraph::number(double value) { return add({.kind = Kind::kNumber, .number = value}, value); }

int ValueGraph::data(const Loops& loops, std::vector<double> numbers, const std::string& origin) {
  if (loops.empty() || std::ranges::count(numbers, numbers[0]) == std::ssize(numbers))
    return number(numbers[0]);
  return store(loops, {.numbers = std::move(numbers), .origin = origin});
}

Interval ValueGraph::range_of_parameter(Index place) const {
  const FormulaProgram::Parameter& parameter = program_.parameters[place];
  return {std::isinf(parameter.low) ? -kFarthest : parameter.low,
          std::isinf(parameter.high) ? kFarthest : parameter.high};
}

int ValueGraph::parameters(Index first, const Loops& loops) {
  Interval range = range_of_parameter(first);
  for (Index k = 1; k < checked_size(loops); ++k) range = hull(range, range_of_parameter(first + k));
  return add({.kind = loops.empty() ? Kind::kParameter : Kind::kParameters, .loops = loops, .place = first},
             range);
}

int ValueGraph::parameters_at(const Loops& loops, std::vector<double> places) {
  Interval range = range_of_parameter(static_cast<Index>(places[0]));
  for (const double place : places) range = hull(range, range_of_parameter(static_cast<Index>(place)));
  const int list = store(loops, {.numbers = std::move(places), .holds_places = true});
  return combine(Kind::kParameterAt, {}, {list}, range);
}

int ValueGraph::within(int a, double low, double high) {
  if (!ranges_[a].may_be_nan && low < ranges_[a].low && ranges_[a].high < high) return a;
  const Interval range = ranges_[a];
  return combine(Kind::kGuard, "within", {a, number(low), number(high)}, range);
}

int ValueGraph::compare(Op op, int a, int b) {
  const Interval truth = pirp::apply(op, ranges_[a], ranges_[b], ranges_[b]);
  if (truth.is_point()) return number(truth.low);
  return combine(Kind::kComparison, op == Op::kLess ? "<" : op == Op::kEqual ? "==" : "<=", {a, b}, truth);
}

int ValueGraph::condition(int a) {
  if (!ranges_[a].contains(0) || ranges_[a].is_point()) return number(ranges_[a].contains(0) ? 0 : 1);
  const FormulaProgram::Value& value = (*this)[a];
  if (value.kind == Kind::kChoice && is_number(value.operands[1], 1) && is_number(value.operands[2], 0))
    return value.operands[0];
  return combine(Kind::kComparison, "!=", {a, number(0)}, {0, 1});
}

int ValueGraph::choose(int test, int yes, int no, const Interval& range) {
  if ((*this)[test].kind == Kind::kNumber) return is_number(test, 0) ? no : yes;
  return yes == no ? yes : combine(Kind::kChoice, {}, {test, yes, no}, range);
}

int ValueGraph::arithmetic(Op op, int a, int b, const Interval& range) {
  const bool is_regular = is_finite(a) && is_finite(b);
  if (op == Op::kAdd && (is_number(a, 0) || is_number(b, 0))) return is_number(a, 0) ? b : a;
  if (op == Op::kSubtract && is_number(b, 0)) return a;
  if (op == Op::kAdd || op == Op::kSubtract)
    return combine(Kind::kInfix, op == Op::kAdd ? "+" : "-", {a, b}, range);
  if (is_number(b, 1)) return a;
  if (op == Op::kPow) {
    return is_regular && ranges_[a].low > 0 && range.high < kInfinity
               ? combine(Kind::kFunction, "pow", {a, b}, range)
               : combine(Kind::kGuard, "power", {a, b}, range);
  }
  if (op == Op::kDivide) {
    return is_regular && !ranges_[b].contains(0) ? combine(Kind::kInfix, "/", {a, b}, range)
                                                 : combine(Kind::kGuard, "divide", {a, b}, range);
  }
  if (is_number(a, 1)) return b;
  return is_regular ? combine(Kind::kInfix, "*", {a, b}, range)
                    : combine(Kind::kGuard, op == Op::kTimes ? "times" : "multiply", {a, b}, range);
}

int ValueGraph::apply(Op op, int a, int b, int c) {
  const Interval range = pirp::apply(op, ranges_[a], ranges_[b], ranges_[c]);
  if (range.is_point()) return number(range.low);
  switch (op) {
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual: {
      const int test = compare(op, a, b), yes = number(1), no = number(0);
      return choose(test, yes, no, range);
    }
    case Op::kSelect:
      return choose(condition(a), b, c, range);
    case Op::kNegate:
      return (*this)[a].kind == Kind::kNegation ? (*this)[a].operands[0]
                                                : combine(Kind::kNegation, {}, {a}, range);
    // As choices, these three have pirp's slopes at a tie. With the samplers' own, a smooth function that is
    // made of them, such as log1p_exp, would have a wrong slope at 0.
    case Op::kMin:
      return choose(compare(Op::kLess, b, a), b, a, range);
    case Op::kMax:
      return choose(compare(Op::kLess, a, b), b, a, range);
    case Op::kAbs: {
      const int test = compare(Op::kLess, a, number(0));
      return choose(test, apply(Op::kNegate, a), a, range);
    }
    default:
      if (operand_count(op) == 2) return arithmetic(op, a, b, range);
      const auto& [name, low, high] = smooth_function(op);
      return combine(Kind::kFunction, name, {within(a, low, high)}, range);
  }
}

int ValueGraph::log1p_exp(int a) {
  const Interval range = max(ranges_[a], Interval(0)) + Interval(0, 1);
  return combine(Kind::kFunction, "log1p_exp", {within(a, -kInfinity, kInfinity)}, range);
}

int ValueGraph::sum(Loop loop, int term) {
  const FormulaProgram::Value terms = (*this)[term];
  const auto count = static_cast<double>(loop.count);
  Loops loops = terms.loops;
  if (std::erase(loops, loop) == 0) return apply(Op::kMultiply, number(count), term);
  Interval range = ranges_[term] * Interval(count);
  range.may_be_nan |= !is_finite(term);
  for (int side = 0; terms.name == "*" && loops.size() == 1 && side < 2; ++side) {
    const int matrix = terms.operands[side], vector = terms.operands[1 - side];
    if ((*this)[matrix].loops == Loops{loops[0], loop} && (*this)[vector].loops == Loops{loop})
      return add({Kind::kProduct, {}, {matrix, vector}, loops}, range);
  }
  return add({Kind::kSum, {}, {term}, loops}, range);
}

int ValueGraph::assemble(const Loops& loops, const std::vector<Part>& parts) {
  if (parts.size() == 1 && (*this)[parts[0].second].loops == loops) return parts[0].second;
  const auto count = [&](Kind kind) {
    return std::ranges::count(parts, kind, [&](const Part& part) { return (*this)[part.second].kind; });
  };
  // A few numbers that are repeated down a vector are shorter as code.
  const bool is_data = count(Kind::kNumber) + count(Kind::kData) == std::ssize(parts) &&
                       (count(Kind::kData) > 0 || loops.size() > 1);
  if (!is_data) {
    FormulaProgram::Value whole{.kind = Kind::kAssembly, .loops = loops};
    for (const auto& [region, value] : parts) {
      if (is_number(value, 0)) continue;
      whole.regions.push_back(region);
      whole.operands.push_back(value);
    }
    return add(std::move(whole), kAnything);
  }
  std::vector<double> numbers(checked_size(loops));
  const Index width = count_along(loops, 1);
  for (const auto& [region, part] : parts) {
    const FormulaProgram::Value& value = (*this)[part];
    const Index rows = count_along(value.loops, 0), columns = count_along(value.loops, 1);
    for (Index i = 0; i < count_along(region.loops, 0); ++i) {
      for (Index j = 0; j < count_along(region.loops, 1); ++j) {
        numbers[(region.row + i) * width + region.column + j] =
            value.loops.empty() ? value.number : numbers_of(part)[i % rows * columns + j % columns];
      }
    }
  }
  return store(loops, {.numbers = std::move(numbers)});
}

int ValueGraph::cholesky(int a) {
  const Loops loops = (*this)[a].loops;
  if ((*this)[a].kind != Kind::kData) return add({Kind::kMatrixCall, "cholesky", {a}, loops}, kAnything);
  std::optional<Table> lower = numerics::cholesky(as_table(numbers_of(a), loops));
  if (!lower) throw InputError("the covariance of multi_normal must be positive definite");
  return store(loops, {.numbers = std::move(lower->values)});
}

int ValueGraph::solve(int lower, int a) {
  const Loops loops = (*this)[a].loops;
  if ((*this)[lower].kind != Kind::kData || (*this)[a].kind != Kind::kData)
    return add({Kind::kMatrixCall, "solve", {lower, a}, loops}, kAnything);
  Table columns = numerics::transposed(as_table(numbers_of(a), loops));
  numerics::solve_lower(as_table(numbers_of(lower), (*this)[lower].loops), columns.values);
  return store(loops, {.numbers = numerics::transposed(columns).values});
}

int ValueGraph::whiten(int lower, int a) {
  return add({Kind::kMatrixCall, "whiten", {lower, a}, {{0, checked_size((*this)[a].loops)}}}, kAnything);
}

}  // namespace pirp::lowering
