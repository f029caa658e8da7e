// A smooth function on the cube [-1, 1]^d as a sum of products of Chebyshev polynomials.
//
// Along an axis with n nodes x_i = cos((i + 1/2) pi / n), the coefficient of T_k is the mean of 2 f_i
// T_k(x_i), and half that for k = 0. An axis gets twice the nodes while its last coefficients are large.
#pragma once

#include "common/run_context.hpp"
#include "host/numerics/domain.hpp"
#include "host/numerics/product_grid.hpp"

namespace pirp::numerics {

struct ChebyshevSeries {
  ProductGrid grid;  ///< Numbers the coefficients by their degrees.
  std::vector<double> coefficients;
  double error = 0;  ///< An estimate, which is above the tolerance if that took too many terms.
};

/// The function is never asked for on the cube's faces.
ChebyshevSeries fit_chebyshev(int dimension, const PointFunction& function, double tolerance,
                              const RunContext& context);

}  // namespace pirp::numerics
