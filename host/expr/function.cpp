#include "host/expr/function.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "common/invariant.hpp"
#include "host/expr/array.hpp"
#include "pirp/error.hpp"

namespace pirp::expr {
namespace {

/// The largest parts of a sum's term that are the same in every term, apart from constants.
std::vector<Expr> invariants_of(const Expr& sum) {
  const IndexSet changing = ~sum.indices();
  const auto is_invariant = [&](const Expr& part) { return (part.indices() & changing) == 0; };
  std::vector<Expr> parts = in_order(sum.operands(), is_invariant);
  std::erase_if(parts, [&](const Expr& part) { return part.is_constant() || !is_invariant(part); });
  return parts;
}

class Compiler {
 public:
  Compiler(std::span<const Expr> outputs, std::span<const Expr> inputs) {
    Program& program = routine_.program;
    program.inputs = static_cast<int>(inputs.size());
    for (int i = 0; i < program.inputs; ++i) place_.emplace(inputs[i].hash(), i);
    for (const Expr& output : outputs) schedule(output);
    first_temporary_ = program.registers = program.inputs + static_cast<int>(program.constants.size());
    for (const Step& step : steps_) emit(step);
    for (const Expr& output : outputs) program.outputs.push_back(place_[output.hash()]);
    for (const Routine::Call& call : routine_.calls)
      routine_.registers = std::max(routine_.registers, call.term.registers);
    routine_.registers += program.registers;
    if (std::max<Index>(program.registers, std::ssize(routine_.calls)) > UINT16_MAX)
      throw InputError("the model's formulas are too large to compile");
  }

  Routine take() { return std::move(routine_); }

 private:
  struct Step {
    Expr node;
    std::vector<Expr> invariants;

    [[nodiscard]] std::span<const Expr> reads() const { return node.is(kSum) ? invariants : node.operands(); }
  };

  /// Counts one more reader of a node, and lists it after what it reads.
  void schedule(const Expr& node) {
    if (reads_[node.hash()]++ > 0 || place_.contains(node.hash())) return;
    if (node.operands().empty()) {
      invariant(node.is_constant(), "every variable is among a program's inputs");
      Program& program = routine_.program;
      place_[node.hash()] = program.inputs + static_cast<int>(program.constants.size());
      return program.constants.push_back(node.value());
    }
    Step step{node, node.is(kSum) ? invariants_of(node) : std::vector<Expr>()};
    for (const Expr& read : step.reads()) schedule(read);
    steps_.push_back(std::move(step));
  }

  /// A temporary's register is used again once its last reader has run.
  std::uint16_t read(const Expr& node) {
    const int from = place_[node.hash()];
    if (--reads_[node.hash()] == 0 && from >= first_temporary_) vacant_.push_back(from);
    return static_cast<std::uint16_t>(from);
  }

  void emit(const Step& step) {
    const Expr& node = step.node;
    std::uint16_t from[3] = {}, *next = from;
    if (node.is(kSum) || node.is(kElement)) {
      from[2] = static_cast<std::uint16_t>(routine_.calls.size());
      routine_.calls.push_back({node.source(), node.count()});
    }
    for (const Expr& operand : step.reads()) {
      (node.is(kSum) ? routine_.calls.back().invariants.emplace_back() : *next++) = read(operand);
    }
    if (node.is(kSum)) {
      std::vector<Expr> inputs = step.invariants;
      inputs.insert(inputs.begin(), node.bound_index());
      routine_.calls.back().term = Compiler(node.operands(), inputs).take();
    }
    if (vacant_.empty()) vacant_.push_back(routine_.program.registers++);
    const auto result = static_cast<std::uint16_t>(place_[node.hash()] = vacant_.back());
    vacant_.pop_back();
    routine_.program.code.push_back({node.op(), result, from[0], from[1], from[2]});
  }

  Routine routine_;
  std::vector<Step> steps_;
  std::unordered_map<std::uint64_t, int> place_, reads_;
  std::vector<int> vacant_;
  int first_temporary_ = 0;
};

}  // namespace

Program compile(std::span<const Expr> outputs, std::span<const Expr> inputs) {
  Routine routine = Compiler(outputs, inputs).take();
  if (routine.calls.empty()) return std::move(routine.program);
  std::vector<Expr> plain;
  for (const Expr& output : outputs) plain.push_back(straight_line(output, inputs));
  return Compiler(plain, inputs).take().program;
}

numerics::Interval Routine::Call::elements(const numerics::Interval& rows,
                                           const numerics::Interval& columns) const {
  if (!source->is_data()) return numerics::Interval::whole_line();
  const auto within = [](const numerics::Interval& range, Index count) {
    const auto last = static_cast<double>(count - 1);
    return std::pair(static_cast<Index>(std::clamp(std::floor(range.low), 0.0, last)),
                     static_cast<Index>(std::clamp(std::ceil(range.high), 0.0, last)));
  };
  const auto [top, bottom] = within(rows, source->rows);
  const auto [left, right] = within(columns, source->columns);
  numerics::Interval found{kInfinity, -kInfinity};
  for (Index column = left; column <= right; ++column) {
    for (Index row = top; row <= bottom; ++row)
      found = hull(found, source->data->values[row + column * source->rows]);
  }
  return found;
}

Function::Function(const std::vector<Expr>& outputs) {
  Mask mask = 0;
  for (const Expr& output : outputs) mask |= output.mask() & ~(kAnyInput | kAnyIndex);
  std::vector<Expr> inputs;
  for (; mask != 0; mask &= mask - 1) {
    used_.push_back(std::countr_zero(mask));
    inputs.push_back(Expr::variable(used_.back()));
  }
  routine_ = Compiler(outputs, inputs).take();
}

void Function::operator()(std::span<const double> variables, std::span<double> into) const {
  evaluate(variables, into);
}

double Function::operator()(std::span<const double> variables) const {
  double result = 0;
  (*this)(variables, {&result, 1});
  return result;
}

}  // namespace pirp::expr
