// One nest of loops around bytecode, which fills arrays or adds up into one.
#pragma once

#include "host/expr/array_function.hpp"
#include "host/simd/kernels.hpp"

namespace pirp::expr {

/// Numbers in memory, by the values of the indices.
struct Strided {
  enum class Place { kFixed, kInputs };

  Place place = Place::kFixed;
  const double* fixed = nullptr;
  Index offset = 0;
  Extents steps{};

  [[nodiscard]] const double* start(std::span<const double> inputs) const {
    return (place == Place::kFixed ? fixed : inputs.data()) + offset;
  }
};

class LoopNest {
 public:
  /// An input of the bytecode: numbers in memory, or the elements of a source that two such arrays number.
  struct Operand {
    Strided values, columns;
    std::shared_ptr<const Source> source;
  };
  struct Target {
    double* values;
    Extents steps;
  };

  /// Over `loops`, whose `summed` ones the targets lack. A sum has one target, and its program two outputs,
  /// whose product is the term. The second may not vary along lane_index().
  LoopNest(IndexSet loops, IndexSet summed, const Extents& extents, Program program,
           std::vector<Operand> operands, std::vector<Target> targets);

  /// The one along which the bytecode runs in SIMD.
  static int lane_index(IndexSet loops, const Extents& extents);

  void run(std::span<const double> inputs);
  [[nodiscard]] double work() const;

 private:
  [[nodiscard]] Index offset(const Extents& steps) const;
  /// The next values of the outer indices. False after the last.
  bool advance();
  simd::Operand load(const Operand& operand, std::span<const double> inputs, int count, double* spare) const;
  void store(const simd::Operand& result, const Target& target, int count) const;
  void add_term(const Target& target, int count);

  int lane_;
  Index length_;
  bool is_streaming_;
  std::vector<int> outer_;
  IndexSet summed_;
  Extents extents_, position_{};
  Program program_;
  std::vector<Operand> operands_;
  std::vector<Target> targets_;
  std::vector<simd::Operand> registers_;
  std::vector<double> scratch_;
};

}  // namespace pirp::expr
