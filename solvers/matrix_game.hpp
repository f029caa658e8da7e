// A zero-sum matrix game, as a linear program.
//
// With a = cost + 2 > 0, the mixture w that minimises max_c (cost w)[c] is x / sum x, where x maximises sum x
// subject to a x <= 1 and x >= 0. The value is 1 / sum x - 2. The simplex method can start that at x = 0.
#pragma once

#include <functional>
#include <map>

#include "common/portable.hpp"

namespace pirp {

struct MinimaxMixture {
  std::map<Index, double> weights;  ///< Of the choices that it uses.
  double value = 0;                 ///< Its largest mean cost.
};

/// Costs lie in [-1, 1]. A choice whose costs are NaN is not allowed, and at least one must be.
/// Throws std::runtime_error if it cannot reach the optimum.
MinimaxMixture minimax_mixture(int criteria, Index choices, const std::function<double(int, Index)>& cost);

}  // namespace pirp
