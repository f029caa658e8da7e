// How much of a formula's variation over a cell could hide between sampled points.
//
// A formula has a narrow feature only where the operand of some function crosses that function's own scale:
// an exponent moves by several units, a denominator by a large factor, a condition changes its truth. Where
// none does, the formula is analytic well beyond the cell, so it is close to a polynomial of low degree, and
// a few points show all of it. Where one does, the function's whole variation over the cell counts as rough.
// The chain rule on intervals carries that to the result, so what is multiplied away, or saturated, counts
// for nothing. Thus, along one axis,
//
//     formula = a smooth function + something no larger than its roughness.
#pragma once

#include <array>

#include "host/expr/expr.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::expr {

/// A scalar of the interpreter.
struct Variation {
  enum Kind {
    kHidden,  ///< A step, a peak or a wave that halving the cell will resolve.
    kBreak,   ///< A jump or a kink at one place on this axis.
    /// A root at 0, or a kink that cuts across the axes. No halving smooths these, but they have no peak.
    kMild,
    kKinds
  };

  numerics::Interval value;  ///< Over the whole cell.
  numerics::Interval slope;  ///< Along the axis, times the cell's length.
  std::array<double, kKinds> roughness{};
  /// A bound on the slope of its logarithm, where that is known better than the slope over the value would
  /// give it.
  double log_slope = kInfinity;
  bool is_oblique = false;  ///< It varies along other axes too.

  /// How far it can move along the axis.
  [[nodiscard]] double travel() const;
  /// How far it can pass the values at the ends. A monotone function cannot.
  [[nodiscard]] double overhang() const;
};

/// Whether the last operation has a scale of its own, and so can make a feature.
bool has_scale(const Expr& node);

/// The interpreter finds this in place of the apply() for plain scalars.
Variation apply(Op op, const Variation& a, const Variation& b, const Variation& c);

}  // namespace pirp::expr
