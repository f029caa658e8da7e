// The few directions along which many long vectors lie.
#pragma once

#include "common/table.hpp"

namespace pirp::numerics {

struct PrincipalAxes {
  Table directions;            ///< Orthonormal, with the widest first.
  std::vector<double> widths;  ///< The root of the sum of the vectors' squared components along each.
  double left_out = 0;         ///< The length of the longest part of a vector that they miss.
};

/// Takes directions until no more than `tolerance` is left of any vector, or it has the most.
PrincipalAxes principal_axes(Table vectors, double tolerance, int most);

}  // namespace pirp::numerics
