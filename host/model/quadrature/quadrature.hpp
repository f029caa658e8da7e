// Nodes and weights for one law, and draws from it.
#pragma once

#include <random>
#include <vector>

#include "host/model/instance.hpp"
#include "host/model/quadrature/output_grid.hpp"
#include "host/numerics/discrete_measure.hpp"

namespace pirp::model {

using numerics::DiscreteMeasure;

/// Enough nodes for smooth integrands to come out right to about 1e-12.
inline constexpr double kFine = 4;

/// Ascending values with positive weights. Its log_total is that of the density as it is written.
/// For a law without parents: set them with law.with(at_point(...)), and add the integrand's find_breaks()
/// to law.breaks. A larger `tail` reaches further out, for integrands that grow. Throws CannotDiscretize.
DiscreteMeasure quadrature(const Law& law, double fineness = kFine, double tail = kNegligibleTail);
DiscreteMeasure quadrature(const OutputGrid& grid, double fineness);

/// What to take from an unnormalised log density, so that its exponential is a double throughout the region.
/// It is 0 where nothing is needed, and otherwise about its peak, as an expression in the law's parents.
Expr overflow_guard(const Law& law, const OutputGrid& grid, const Region& region);

/// Draws from a law without parents.
class Sampler {
 public:
  explicit Sampler(const Law& law);
  double operator()(std::mt19937_64& random) const { return draw_(random); }

 private:
  std::function<double(std::mt19937_64&)> draw_;
};

}  // namespace pirp::model
