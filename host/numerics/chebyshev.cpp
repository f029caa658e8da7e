#include "host/numerics/chebyshev.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace pirp::numerics {
namespace {

/// Along an axis, at first and at most, and in all. The series becomes a formula that each row of a channel
/// runs.
constexpr Index kFirstTerms = 8, kMostAxisTerms = 128;
constexpr double kMostSeriesTerms = 20'000;
/// The error along an axis is read off so many last degrees, since a symmetric function lacks every other.
constexpr Index kLastDegrees = 2;

double angle_of(Index node, Index count) {
  return (static_cast<double>(node) + 0.5) * std::numbers::pi / static_cast<double>(count);
}

void transform_along(int axis, const ProductGrid& grid, std::vector<double>& values) {
  const Index count = grid.count(axis), stride = grid.stride(axis);
  const std::vector<double> given = values;
  for (Index point = 0; point < grid.size(); ++point) {
    const Index degree = grid.position(point, axis), first = point - degree * stride;
    double sum = 0;
    for (Index i = 0; i < count; ++i)
      sum += given[first + i * stride] * std::cos(static_cast<double>(degree) * angle_of(i, count));
    values[point] = (degree == 0 ? 1 : 2) * sum / static_cast<double>(count);
  }
}

double error_along(int axis, const ChebyshevSeries& series) {
  double error = 0;
  for (Index point = 0; point < series.grid.size(); ++point) {
    if (series.grid.position(point, axis) >= series.grid.count(axis) - kLastDegrees)
      error += std::abs(series.coefficients[point]);
  }
  return error;
}

}  // namespace

ChebyshevSeries fit_chebyshev(int dimension, const PointFunction& function, double tolerance,
                              const RunContext& context) {
  std::vector<Index> counts(dimension, kFirstTerms);
  while (ProductGrid::size_of(counts) > kMostSeriesTerms && counts[0] > kLastDegrees)
    counts.assign(dimension, counts[0] / 2);
  while (true) {
    ChebyshevSeries series{ProductGrid(counts)};
    Point at(dimension);
    for (Index point = 0; point < series.grid.size(); ++point) {
      context.throw_if_stopped();
      for (int d = 0; d < dimension; ++d)
        at[d] = std::cos(angle_of(series.grid.position(point, d), counts[d]));
      series.coefficients.push_back(function(at));
    }
    for (int d = 0; d < dimension; ++d) transform_along(d, series.grid, series.coefficients);

    bool is_refined = false;
    for (int d = 0; d < dimension; ++d) {
      const double error = error_along(d, series);
      series.error += error;
      if (error <= tolerance || counts[d] >= kMostAxisTerms ||
          2 * ProductGrid::size_of(counts) > kMostSeriesTerms)
        continue;
      counts[d] *= 2;
      is_refined = true;
    }
    if (is_refined) continue;
    for (double& coefficient : series.coefficients) {
      if (std::abs(coefficient) < tolerance / kMostAxisTerms)
        series.error += std::abs(std::exchange(coefficient, 0));
    }
    return series;
  }
}

}  // namespace pirp::numerics
