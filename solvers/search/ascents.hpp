// The two local searches on sampled columns: of the information in all atoms at once, and of R from many
// starts.
#pragma once

#include "solvers/search/local_metric.hpp"
#include "solvers/search/sampled_columns.hpp"

namespace pirp::search {

/// What the constraints take off R.
struct Prices {
  std::span<const PointConstraint> constraints;
  std::vector<double> multipliers = std::vector<double>(constraints.size());

  [[nodiscard]] double operator()(std::span<const double> point) const;
  /// Takes `scale` times the gradient of the price from `gradient`.
  void subtract_slope(const Domain& domain, std::span<const double> point, double scale,
                      std::span<double> gradient) const;
};

/// A row whose coverage falls to this share has left the columns that its R can be told from.
inline constexpr double kLeastCoverage = 0.7;

struct AscentLimits {
  int steps;
  double least_gain;               ///< It ends once a few steps gain less than this,
  double most_excess = kInfinity;  ///< and no atom's R stands further above the information than this.
};

struct Ascended {
  double gain;
  std::optional<double> information;
  std::vector<double> excesses;  ///< Of each atom's R, less its price, over the information.
};

/// Moves the atoms and changes their weights. The budgets are kept only roughly.
Ascended ascend_jointly(SampledColumns& columns, const Neighbourhood& around, std::span<LocalMetric> metrics,
                        const Prices& prices, const AscentLimits& limits, const RunContext& context,
                        DiscreteMeasure& atoms);

/// Moves each point up R less its price, under the columns' prior, and returns the heights. A point that
/// cannot hope to reach `level` is given up.
std::vector<double> climb(SampledColumns& columns, const Prices& prices, double level,
                          const AscentLimits& limits, std::uint64_t seed, const RunContext& context,
                          Table& points);

}  // namespace pirp::search
