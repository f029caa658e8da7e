// Distribution functions on the line, and the distances between them.
#pragma once

#include "host/numerics/basics.hpp"

namespace pirp::limits {

/// Linear between its corners, which are pairs of a place and the mass up to it. A place may come twice.
struct Distribution {
  std::vector<std::pair<double, double>> corners;

  /// The marginal of a discrete prior.
  static Distribution of(const Cubature& atoms, int axis);
  /// The mass up to `place`, with or without any atom there.
  [[nodiscard]] double up_to(double place, bool inclusive) const;
};

struct Separation {
  double w1 = 0, kolmogorov = 0;
};

/// Between one distribution and a weighted mixture of others.
Separation separation(const Distribution& one, const std::vector<std::pair<double, Distribution>>& mixture);

}  // namespace pirp::limits
