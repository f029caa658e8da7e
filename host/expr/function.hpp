// Expressions compiled to bytecode, and run on the host one point at a time.
#pragma once

#include "host/expr/source.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::expr {

/// For a back end. The inputs are subexpressions, through which alone the outputs depend on variables.
Program compile(std::span<const Expr> outputs, std::span<const Expr> inputs);

/// The values that a scalar of the interpreter stands for.
inline numerics::Interval range_of(const numerics::Interval& scalar) { return scalar; }
template <class Scalar>
requires requires(Scalar scalar) { scalar.value; }
numerics::Interval range_of(const Scalar& scalar) { return range_of(scalar.value); }

/// A program that may look up elements and run loops. Such an instruction's last operand numbers its call.
struct Routine {
  struct Call;

  Program program;
  std::vector<Call> calls;
  int registers = 0;  ///< With those of the loops.
};

struct Routine::Call {
  std::shared_ptr<const Source> source;  ///< Of an element.
  Index count = 0;                       ///< Of a sum's terms.
  /// Its inputs are the index, and then what the loop does not change, from these registers.
  Routine term;
  std::vector<std::uint16_t> invariants;

  /// The least and the greatest element of the data in these rows and columns.
  [[nodiscard]] numerics::Interval elements(const numerics::Interval& rows,
                                            const numerics::Interval& columns) const;
};

/// Input i is variable i, and the elements of inputs lie among them. It may be called from several threads.
class Function {
 public:
  Function() = default;
  explicit Function(const std::vector<Expr>& outputs);
  explicit Function(const Expr& output) : Function(std::vector{output}) {}

  /// On doubles, intervals, or dual numbers of either. `variables` reaches at least to the last that is used.
  template <class Scalar>
  void evaluate(std::span<const Scalar> variables, std::span<Scalar> into) const {
    thread_local std::vector<Scalar> storage;
    if (std::ssize(storage) < routine_.registers) storage.resize(routine_.registers);
    Scalar* const registers = storage.data();
    Scalar* next = registers;
    for (const int variable : used_) *next++ = variables[variable];
    for (const double constant : routine_.program.constants) *next++ = Scalar{constant};
    run(routine_, registers, variables);
    for (std::size_t i = 0; i < into.size(); ++i) into[i] = registers[routine_.program.outputs[i]];
  }

  void operator()(std::span<const double> variables, std::span<double> into) const;
  /// The first output.
  double operator()(std::span<const double> variables) const;
  [[nodiscard]] const std::vector<int>& variables() const { return used_; }
  [[nodiscard]] int outputs() const { return static_cast<int>(routine_.program.outputs.size()); }

 private:
  template <class Scalar>
  static void run(const Routine& routine, Scalar* registers, std::span<const Scalar> variables) {
    const std::vector<Instruction>& code = routine.program.code;
    if (routine.calls.empty()) return execute(code.data(), static_cast<int>(code.size()), registers);
    for (const Instruction& step : code) {
      if (step.op == kElement) {
        registers[step.result] =
            element(routine.calls[step.c], registers[step.a], registers[step.b], variables);
      } else if (step.op == kSum) {
        registers[step.result] = sum(routine.calls[step.c], registers, routine.program.registers, variables);
      } else {
        execute(&step, 1, registers);
      }
    }
  }

  template <class Scalar>
  static Scalar element(const Routine::Call& call, const Scalar& row, const Scalar& column,
                        std::span<const Scalar> variables) {
    const numerics::Interval rows = range_of(row), columns = range_of(column);
    const Source& source = *call.source;
    if (rows.width() == 0 && columns.width() == 0) {
      const Index place = source.place(rows.low, columns.low);
      if (place < 0) return Scalar{NAN};
      return source.is_data() ? Scalar{source.data->values[place]} : variables[source.offset + place];
    }
    // Over a range of indices it is a step between its extremes.
    const numerics::Interval values = call.elements(rows, columns);
    const Scalar& moving = rows.width() > 0 ? row : column;
    const Scalar is_first = apply(Op::kLessEqual, moving, Scalar{range_of(moving).low}, moving);
    return apply(Op::kSelect, is_first, Scalar{values.low}, Scalar{values.high});
  }

  /// The term's registers follow the `taken` ones of its caller.
  template <class Scalar>
  static Scalar sum(const Routine::Call& call, Scalar* outer, int taken, std::span<const Scalar> variables) {
    Scalar* const registers = outer + taken;
    Scalar* next = registers + 1;
    for (const std::uint16_t invariant : call.invariants) *next++ = outer[invariant];
    for (const double constant : call.term.program.constants) *next++ = Scalar{constant};
    Scalar total{0};
    for (Index i = 0; i < call.count; ++i) {
      registers[0] = Scalar{static_cast<double>(i)};
      run(call.term, registers, variables);
      total = apply(Op::kAdd, total, registers[call.term.program.outputs[0]], total);
    }
    return total;
  }

  std::vector<int> used_;
  Routine routine_;
};

}  // namespace pirp::expr
