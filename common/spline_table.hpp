// A continuous prior as a spline that generated code can evaluate.
//
// Each parameter is placed between its ends on the logit scale. There a density that grows or vanishes as a
// power at an end, as Jeffreys' often does, has a logarithm that tends to a straight line. With one
// end, the scale is the logarithm of the distance from it, and with none, the inverse hyperbolic sine.
#pragma once

#include <string>
#include <vector>

namespace pirp {

struct SplineTable {
  /// A constant, and then a slope for each earlier parameter.
  using Line = std::vector<double>;
  struct Axis {
    std::string name;
    std::vector<Line> lower, upper;  ///< The parameter's ends are the tightest of these, if any.
    std::vector<double> knots;       ///< The outer two at either end continue the straight line.
  };
  std::vector<Axis> axes;
  std::vector<double> log_density;  ///< At the knots, the last axis varying fastest.
  double error = 0;                 ///< Of the log density, estimated between the knots.
};

}  // namespace pirp
