#include "host/expr/function.hpp"

#include <bit>
#include <unordered_map>

#include "common/invariant.hpp"
#include "pirp/error.hpp"

namespace pirp::expr {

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
    invariant(!e.operands().empty(), "every variable is among a program's inputs");
    for (const Expr& operand : e.operands()) ++reads[operand.hash()];
    steps.push_back(e);
  }
  for (const Expr& output : outputs) ++reads[output.hash()];

  // A temporary's register is used again once its last reader has run.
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
  evaluate(variables, into);
}

double Function::operator()(std::span<const double> variables) const {
  double result = 0;
  (*this)(variables, {&result, 1});
  return result;
}

}  // namespace pirp::expr
