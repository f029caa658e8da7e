// The integral of a density over a cut domain, as nested integrals along its axes.
//
// Each line is covered by panels. On a panel the integrand is interpolated at the Gauss-Legendre nodes by a
// series of Legendre polynomials, whose first term gives the integral, and whose last two estimate the error.
// The panel with the largest error is halved until the errors add up to less than the tolerance. This is the
// globally adaptive strategy of QUADPACK (Piessens et al., 1983).
#pragma once

#include "common/run_context.hpp"
#include "host/numerics/sections.hpp"

namespace pirp::numerics {

/// Unnormalised, at each of some points.
using LogDensity = std::function<std::vector<double>(const Table& points)>;
LogDensity pointwise(std::function<double(const Point&)> log_density);

/// Sets a point's pinned coordinates from its free ones, for a density on a curved surface.
using Lift = std::function<void(std::span<double>)>;

struct Panel {
  Section section;
  double from, to;             ///< Values of the section's parameter u.
  std::vector<double> series;  ///< Of the integrand in u.
  double error = 0;
  double reducible_error = 0;  ///< How much of that is not rounding, and so falls if the panel is halved.
  double unresolved = 0;       ///< What the integrals within it may be off by, where they did not converge.

  [[nodiscard]] double mass() const { return series[0] * (to - from); }
};

/// The sum of one field, or of mass(), over the panels.
double sum_over(const auto& panels, const auto& part) {
  double total = 0;
  for (const auto& panel : panels) total += std::invoke(part, panel);
  return total;
}

/// The panels along the first of `axes`, in order, of the integral over the others. The remaining
/// coordinates stay at their low ends, unless there is a lift. Throws NotComputable.
std::vector<Panel> integrate_along(std::span<const int> axes, const Domain& domain,
                                   const LogDensity& log_density, const Lift& lift,
                                   const RunContext& context);

}  // namespace pirp::numerics
