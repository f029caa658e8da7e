// Expressions compiled to bytecode, and run on the host.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

/// The inputs are subexpressions, through which alone the outputs depend on variables.
Program compile(std::span<const Expr> outputs, std::span<const Expr> inputs);

/// Input i is variable i. It may be called from several threads.
class Function {
 public:
  Function() = default;
  explicit Function(const std::vector<Expr>& outputs);
  explicit Function(const Expr& output) : Function(std::vector{output}) {}

  /// On doubles, intervals, or dual numbers of either. `variables` reaches at least to the last that is used.
  template <class Scalar>
  void evaluate(std::span<const Scalar> variables, std::span<Scalar> into) const {
    thread_local std::vector<Scalar> storage;
    if (std::ssize(storage) < program_.registers) storage.resize(program_.registers);
    Scalar* const registers = storage.data();
    Scalar* next = registers;
    for (const int variable : used_) *next++ = variables[variable];
    for (const double constant : program_.constants) *next++ = Scalar{constant};
    execute(program_.code.data(), static_cast<int>(program_.code.size()), registers);
    for (std::size_t i = 0; i < into.size(); ++i) into[i] = registers[program_.outputs[i]];
  }

  void operator()(std::span<const double> variables, std::span<double> into) const;
  /// The first output.
  double operator()(std::span<const double> variables) const;
  [[nodiscard]] const std::vector<int>& variables() const { return used_; }
  [[nodiscard]] int outputs() const { return static_cast<int>(program_.outputs.size()); }

 private:
  std::vector<int> used_;
  Program program_;
};

}  // namespace pirp::expr
