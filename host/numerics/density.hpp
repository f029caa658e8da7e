// A density on a domain, which may be unbounded at its edges: its total, its marginals and its rules.
#pragma once

#include <optional>

#include "host/numerics/adaptive_quadrature.hpp"
#include "host/numerics/distribution.hpp"
#include "host/numerics/not_computable.hpp"

namespace pirp::numerics {

/// The integral is infinite, or as good as.
class DivergentIntegral : public NotComputable {
 public:
  using NotComputable::NotComputable;
};

class Density {
 public:
  /// It is a density in the domain's free axes, and keeps a reference to the context. Throws NotComputable.
  Density(Domain domain, LogDensity log_density, const RunContext& context, Lift lift = {});
  /// The same where its integral is known, so that none is taken until a rule or a marginal is wanted.
  Density(Domain domain, LogDensity log_density, double log_total, const RunContext& context);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] double log_total() const { return log_total_ + log_scale_; }
  /// The normalised density, which is 0 outside the domain. Pinned coordinates are ignored.
  [[nodiscard]] std::vector<double> at(const Table& points) const;
  [[nodiscard]] DistributionFunction marginal(int axis) const;

  /// A rule for the domain's volume, with about so many nodes along each axis. They crowd where the density
  /// is steep.
  [[nodiscard]] DiscreteMeasure volume_rule(std::span<const double> counts) const;
  /// The same nodes, weighted by their mass.
  [[nodiscard]] DiscreteMeasure rule(std::span<const double> counts) const;

 private:
  /// The integral with this axis outermost.
  const std::vector<Panel>& panels(int axis) const;
  /// `lines` has a rule for a section's parameter along each axis.
  void add_nodes(Point& point, std::span<const int> axes, double volume,
                 const std::vector<DiscreteMeasure>& lines, DiscreteMeasure& into) const;

  Domain domain_;
  LogDensity log_density_;
  const RunContext& context_;
  Lift lift_;
  std::vector<int> axes_;  ///< The free ones.
  double log_total_ = 0;
  double log_scale_ = 0;  ///< What has been taken out of log_density_.
  mutable std::vector<std::optional<std::vector<Panel>>> panels_;
};

}  // namespace pirp::numerics
