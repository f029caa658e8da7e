// The values of a FormulaProgram, as they are made, with an enclosure of each.
//
// Reverse-mode differentiation multiplies through every value, even one that a choice passes over, and there
// 0 times an infinite slope is NaN. So an operation that may meet an infinity, a NaN or its own pole is
// guarded: there it gives the same value, as a constant.
#pragma once

#include "common/bytecode.hpp"
#include "common/formula_program.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::lowering {

using Loops = FormulaProgram::Loops;

/// How many numbers an array has. Throws InputError if they are more than a sampler could work through.
Index checked_size(const Loops& loops);

class ValueGraph {
 public:
  /// It adds to the program, whose parameters must be set.
  explicit ValueGraph(FormulaProgram& program) : program_(program) {}

  int number(double value);
  /// A number, if they are all the same.
  int data(const Loops& loops, std::vector<double> numbers, const std::string& origin = {});
  /// The parameter at `first`, or along a loop those from there on.
  int parameters(Index first, const Loops& loops);
  int parameters_at(const Loops& loops, std::vector<double> places);

  /// A comparison gives 1 or 0.
  int apply(Op op, int a, int b = 0, int c = 0);
  int log1p_exp(int a);
  int sum(FormulaProgram::Loop loop, int term);
  /// That `a` is not 0: a comparison, or a number if it is settled.
  int condition(int a);

  using Part = std::pair<FormulaProgram::Region, int>;
  /// `loops` are those of a vector or a matrix.
  int assemble(const Loops& loops, const std::vector<Part>& parts);
  /// The lower triangular L with L L' = a.
  int cholesky(int a);
  /// L^-1 a
  int solve(int lower, int a);
  /// L^-1 a L^-T, as a vector.
  int whiten(int lower, int a);

  [[nodiscard]] const FormulaProgram::Value& operator[](int value) const { return program_.values[value]; }
  [[nodiscard]] bool is_finite(int value) const;

 private:
  using Kind = FormulaProgram::Kind;

  int add(FormulaProgram::Value value, const numerics::Interval& range);
  /// One with the loops of all its operands.
  int combine(Kind kind, const std::string& name, const std::vector<int>& operands,
              const numerics::Interval& range);
  int store(const Loops& loops, FormulaProgram::Data data);
  [[nodiscard]] numerics::Interval range_of_parameter(Index place) const;
  [[nodiscard]] const std::vector<double>& numbers_of(int value) const;
  [[nodiscard]] bool is_number(int value, double number) const;

  int arithmetic(Op op, int a, int b, const numerics::Interval& range);
  int compare(Op op, int a, int b);
  int choose(int test, int yes, int no, const numerics::Interval& range);
  /// `a` where it lies strictly between the ends, and elsewhere a constant with the same effect.
  int within(int a, double low, double high);

  FormulaProgram& program_;
  std::vector<numerics::Interval> ranges_;
};

}  // namespace pirp::lowering
