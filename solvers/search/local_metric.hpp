// Distance near one point, in standard errors, and steps that keep to the domain.
//
// It is Fisher's metric, from the scores of the point's own data sets, plus a damping term. A model of many
// parameters is flat to first order in most directions, and there its own curvature is what limits a step.
#pragma once

#include <random>

#include "common/band.hpp"
#include "solvers/search/pilot.hpp"

namespace pirp::search {

using Random = std::mt19937_64;

class LocalMetric {
 public:
  /// One for each point. They refer to the model.
  static std::vector<LocalMetric> at(const Table& points, SampledModel& model, Simulator& simulator,
                                     std::uint64_t seed, const RunContext& context);

  [[nodiscard]] double length(std::span<const double> step) const;
  /// The step along one axis that has length 1.
  [[nodiscard]] double unit(int axis) const;

  /// Holds the borders that an ascent along this gradient would cross.
  void hold_borders(std::span<const double> point, std::span<const double> gradient);
  /// Turns a gradient into a step along the borders that are held.
  void solve(std::span<double> vector) const;
  /// Where a step leads, once it is cut to a safe length, kept near the metric's own point, and brought back
  /// into the domain.
  [[nodiscard]] Point advance(std::span<const double> from, std::span<const double> step) const;
  /// Whether a point is as far from the metric's own as advance() lets it go.
  [[nodiscard]] bool is_far(std::span<const double> point) const;
  /// A point about so far from the metric's own, in a random direction. It may keep to the same face.
  [[nodiscard]] Point random_neighbour(double distance, bool keeps_face, Random& random);

 private:
  /// `scores` has a row for each data set, in shares of the axes' widths.
  LocalMetric(const SampledModel& model, std::span<const double> point, Table scores);

  void factor();
  [[nodiscard]] Point within_domain(std::span<const double> from, Point to) const;

  const SampledModel* model_;
  Point origin_;
  Table
      roots_;  ///< The metric is the sum of their squares, and the damping. Held cuts follow the first rank_.
  Index rank_ = 0;
  std::vector<double> damping_;
  std::vector<double> freedom_;  ///< 1 over the damping, or 0 where an axis is held.
  BandMatrix woodbury_;
};

/// Whether the slope of R along an axis is known, and can be followed.
inline bool is_smooth(const SampledModel& model, int axis) {
  return model.domain.axes[axis].is_free() && !model.has_moving_jumps;
}

}  // namespace pirp::search
