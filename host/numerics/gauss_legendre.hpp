// The Gauss-Legendre rule on [-1, 1], and expansions in the Legendre polynomials P_k.
//
// With n nodes, the x_i are the zeros of P_n, and w_i = 2 / ((1 - x_i^2) P_n'(x_i)^2). The rule is exact up
// to degree 2n - 1, so the polynomial through values f_i at the nodes is the sum of c_k P_k, where
//
//     c_k = (k + 1/2) sum_i w_i P_k(x_i) f_i,   k < n.
#pragma once

#include "common/table.hpp"

namespace pirp::numerics {

struct GaussLegendre {
  /// Longer rules are made of several panels.
  static constexpr int kMostNodes = 24;

  std::vector<double> nodes, weights;  ///< The nodes ascend.
  Table transform;                     ///< Row k takes the values at the nodes to c_k.

  /// Each rule is computed once.
  static const GaussLegendre& of(int count);
};

/// Sets values[k] to P_k(x).
void legendre_polynomials(double x, std::span<double> values);

}  // namespace pirp::numerics
