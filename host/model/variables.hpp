// How a model's expressions number their variables.
#pragma once

#include <array>
#include <bit>

#include "host/expr/breaks.hpp"
#include "host/expr/derivative.hpp"
#include "host/expr/function.hpp"
#include "host/expr/scope.hpp"
#include "host/expr/separate.hpp"

namespace pirp::model {

using namespace expr;

/// So many parameters, and components of the statistics, can each have a variable. Beyond that they are the
/// inputs of formulas in vectors, and no channel lists the model's outcomes.
inline constexpr int kMaxScalarParameters = 16, kMaxOutputs = 20;

enum Variable {
  kFirstParameter = 0,  ///< Those of interest, and then the nuisance parameters that are not fixed.
  kFirstOutput = kFirstParameter + kMaxScalarParameters,
  kFirstScratch = kFirstOutput + kMaxOutputs,  ///< The widths of cells, or the summaries of a sample.
  kDraw = kFirstScratch + kMaxOutputs,         ///< One observation.
  kTail,                                       ///< See Law::reach.
  kSegmentWeight,                              ///< The logarithms of quadrature weights.
  kTermWeight,
  kColumnWeight,
  kVariables
};

static_assert(kVariables <= std::countr_zero(kAnyInput | kAnyIndex));

/// A value for every variable.
using Values = std::array<double, kVariables>;

inline constexpr Mask first_variables(int count) { return (Mask{1} << count) - 1; }
inline int index_of(const Expr& variable) { return std::countr_zero(variable.mask()); }

}  // namespace pirp::model
