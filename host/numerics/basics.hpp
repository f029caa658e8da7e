// What the parts of this folder share.
#pragma once

#include <stdexcept>
#include <utility>

#include "common/run_context.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::limits {

/// The theory has no answer for this model. The message is a clause that says why.
class NoAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline Point to_point(std::span<const double> values) { return {values.begin(), values.end()}; }
inline double width(const Axis& axis) { return axis.high - axis.low; }
inline void pin(Axis& axis, double value) { axis = {value, value}; }

/// The axes that are neither pinned to one value nor listed.
inline std::vector<int> free_axes(const Domain& domain) {
  std::vector<int> found;
  for (int k = 0; k < std::ssize(domain.axes); ++k) {
    if (width(domain.axes[k]) > 0 && domain.axes[k].values.empty()) found.push_back(k);
  }
  return found;
}

/// A prior on finitely many points, or a rule that stands for a continuous one.
struct Cubature {
  Table points;
  std::vector<double> weights;
};

/// A prior's rule with about so many nodes along each axis.
using Rules = std::function<Cubature(std::span<const double> counts)>;

}  // namespace pirp::limits
