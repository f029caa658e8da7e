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

inline constexpr int kMaxParameters = 16, kMaxOutputs = 16;

enum Variable {
  kFirstParameter = 0,  ///< Those of interest, and then the nuisance parameters that are not fixed.
  kFirstOutput = kFirstParameter + kMaxParameters,
  kFirstScratch = kFirstOutput + kMaxOutputs,  ///< The widths of cells, or the summaries of a sample.
  kDraw = kFirstScratch + kMaxOutputs,         ///< One observation.
  kTail,                                       ///< See Law::reach.
  kSegmentWeight,                              ///< The logarithms of quadrature weights.
  kTermWeight,
  kColumnWeight,
  kVariables
};

/// A value for every variable.
using Values = std::array<double, kVariables>;

inline constexpr Mask first_variables(int count) { return (Mask{1} << count) - 1; }
inline int index_of(const Expr& variable) { return std::countr_zero(variable.mask()); }

}  // namespace pirp::model
