// Distribution functions on the line, and the distances between them.
#pragma once

#include <utility>

#include "host/numerics/discrete_measure.hpp"

namespace pirp::numerics {

/// Linear between its corners.
struct DistributionFunction {
  struct Corner {
    double place, mass_below;
  };
  std::vector<Corner> corners;  ///< In order. The place of an atom comes twice.

  /// The marginal of a discrete prior.
  static DistributionFunction of(const DiscreteMeasure& atoms, int axis);
  /// The mass up to `place`, with or without any atom there.
  [[nodiscard]] double up_to(double place, bool inclusive) const;
};

/// Distribution functions with their weights.
using DistributionMixture = std::vector<std::pair<double, DistributionFunction>>;

struct DistributionDistances {
  double wasserstein = 0;  ///< The integral of |F - G|.
  double kolmogorov = 0;   ///< The supremum of |F - G|.
};

DistributionDistances distances_between(const DistributionFunction& one, const DistributionMixture& mixture);

}  // namespace pirp::numerics
