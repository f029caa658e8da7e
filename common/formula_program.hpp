// A prior as a formula that generated code can evaluate, in no one language:
//
//     log density = log det(B' B) / 2,  where row i of B is exp(log_weights[i]) * slopes[i].
//
// The weights stay logarithms, since far out they span more than a double can.
#pragma once

#include <string>
#include <vector>

#include "common/spline_table.hpp"
#include "pirp/matrix.hpp"

namespace pirp {

struct FormulaProgram {
  /// An axis of an array. Values that share an index are combined element by element along it.
  struct Loop {
    int index;
    Index count;

    bool operator==(const Loop&) const = default;
  };
  /// By ascending index. None make a number.
  using Loops = std::vector<Loop>;

  /// Numbers that use no parameter.
  struct Data {
    std::vector<Index> shape;
    std::vector<double> numbers;  ///< The last axis varies fastest.
    bool holds_places = false;    ///< They number parameters, from 0.
    std::string origin;           ///< The user's name for them, if they have one.
  };

  enum class Kind {
    kNumber,
    kData,         ///< data[place]
    kParameter,    ///< Parameter `place`.
    kParameters,   ///< A vector of those from `place` on.
    kParameterAt,  ///< Those that its operand numbers.
    kInfix,        ///< `name` is one of + - * /
    kComparison,   ///< `name` is one of < <= == != and only a choice or a condition uses it.
    kNegation,
    kChoice,      ///< Of its second operand if the first holds, and else of its third.
    kFunction,    ///< Of each element. `name` is Stan's.
    kGuard,       ///< Likewise, but one that the generated file defines.
    kSum,         ///< Over the loop that only its operand has.
    kProduct,     ///< Of a matrix and a vector.
    kMatrixCall,  ///< Of whole matrices. The generated file defines `name`.
    kAssembly,    ///< A vector or a matrix with an operand in each of `regions`, and zeros elsewhere.
  };

  /// It starts at this row and column, and has loop 0 if it has several rows, and loop 1 if several columns.
  struct Region {
    Index row = 0, column = 0;
    Loops loops;
  };

  struct Value {
    Kind kind;
    std::string name;
    std::vector<int> operands;  ///< Earlier values.
    Loops loops;
    double number = 0;
    Index place = 0;
    std::vector<Region> regions;
  };

  struct Parameter {
    std::string name;
    double low, high;
    double start;  ///< Together, a point at which the density is positive.
  };

  std::vector<Parameter> parameters;
  /// The domain as a sampler can declare it, if it is cut by a few straight edges.
  std::vector<SplineTable::Axis> nested_bounds;
  std::vector<Data> data;
  std::vector<Value> values;
  std::vector<int> conditions;  ///< The density is 0 unless all hold.
  int log_weights = 0, slopes = 0;
};

}  // namespace pirp
