// A density on a domain, which may be unbounded at its edges: its total, its marginals and its rules.
#pragma once

#include <optional>

#include "host/numerics/distribution.hpp"
#include "host/numerics/lines.hpp"

namespace pirp::limits {

/// Unnormalised, at each of some points.
using LogDensity = std::function<std::vector<double>(const Table& points)>;
LogDensity pointwise(std::function<double(const Point&)> log_density);

/// The integral is infinite, or as good as.
class Divergent : public NoAnswer {
 public:
  using NoAnswer::NoAnswer;
};

class Density {
 public:
  /// Sets the pinned coordinates from the others, for a density on a curved surface.
  using Lift = std::function<void(std::span<double>)>;

  /// It is a density in the domain's free axes. Throws NoAnswer.
  Density(Domain domain, LogDensity log_density, Lift lift = {});

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const LogDensity& log_density() const { return log_density_; }
  [[nodiscard]] double log_total() const { return log_total_; }
  /// The normalised density, which is 0 outside the domain. Pinned coordinates are ignored.
  [[nodiscard]] std::vector<double> at(const Table& points) const;
  [[nodiscard]] Distribution marginal(int axis) const;

  /// Nodes that crowd where the density is steep, weighted by the volume that each stands for.
  [[nodiscard]] Cubature nodes(std::span<const double> counts) const;
  /// The same nodes, weighted by their mass.
  [[nodiscard]] Cubature rule(std::span<const double> counts) const;

  /// A stretch of a span's parameter, with the integrand as a series of Legendre's polynomials.
  struct Panel {
    Span span;
    double from, to;
    std::vector<double> series;
    double error = 0;       ///< The last terms of the series.
    double gain = 0;        ///< How much of that is not rounding, and so falls if the panel is halved.
    double unresolved = 0;  ///< What the integrals within it may be off by.

    [[nodiscard]] double mass() const { return series[0] * (to - from); }
  };

 private:
  /// The integral with this axis outermost.
  const std::vector<Panel>& panels(int axis) const;
  void add_nodes(Point& point, std::span<const int> axes, double volume,
                 const std::vector<std::vector<std::pair<double, double>>>& lines, Cubature& into) const;

  Domain domain_;
  LogDensity log_density_;
  Lift lift_;
  std::vector<int> axes_;
  double log_total_ = 0;
  mutable std::vector<std::optional<std::vector<Panel>>> panels_;
};

}  // namespace pirp::limits
