// Coordinates in which a model's features all have about the same width.
//
// Searches measure their steps and margins in shares of an axis. On a range of many decades, or around a
// narrow step, no one share suits. So they run in these coordinates, piecewise linear in the given ones,
// where half of [0, 1] is spread evenly over the axis, and half evenly over the cells of its partition.
#pragma once

#include "host/numerics/domain.hpp"

namespace pirp::numerics {

class EvenCoordinate {
 public:
  explicit EvenCoordinate(const Axis& axis);

  [[nodiscard]] double to_axis(double share) const;
  [[nodiscard]] double to_share(double x) const;
  /// The length that the whole axis would have, if it were stretched everywhere as it is at x.
  [[nodiscard]] double local_width(double x) const;

 private:
  [[nodiscard]] std::size_t piece_of(double x) const;
  [[nodiscard]] double pieces() const { return static_cast<double>(knots_.size() - 1); }

  std::vector<double> knots_;  ///< Evenly spaced in the share.
};

/// Whether an axis has too many cells for evenly spread points to fall into each.
bool has_features(const Axis& axis);

/// A domain, with an even coordinate in place of each axis that has features.
class EvenDomain {
 public:
  explicit EvenDomain(const Domain& given);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] Point to_given(std::span<const double> point) const { return to_given_(point); }
  [[nodiscard]] Point from_given(Point point) const;

 private:
  std::vector<std::pair<int, EvenCoordinate>> changed_;
  std::function<Point(std::span<const double>)> to_given_;
  Domain domain_;
};

}  // namespace pirp::numerics
