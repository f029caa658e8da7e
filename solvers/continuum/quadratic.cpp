#include "solvers/continuum/quadratic.hpp"

#include <cmath>

#include "host/numerics/matrices.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::continuum {
namespace {

using namespace numerics;

/// A direction runs along a ridge if its curvature is under this share of the greatest. Where it promises
/// under the second figure times what crossing the ridge does, a step goes no further along it than the
/// third.
constexpr double kRidgeFlatness = 0.1, kSwamping = 2, kSwampedReach = 0.05;

Table metric_of(int n, std::span<const double> cosines) {
  Table metric = zeros(n, n);
  auto cosine = cosines.begin();
  for (int a = 0; a < n; ++a) {
    metric[a][a] = 1;
    for (int b = 0; b < a; ++b) metric[a][b] = metric[b][a] = *cosine++;
  }
  return metric;
}

}  // namespace

void shrink_cosines(int coordinates, std::span<double> cosines) {
  constexpr double kLeast = 1 / (kMostStretch * kMostStretch);
  if (cosines.empty()) return;
  const double least = eigensystem(metric_of(coordinates, cosines)).values[0];
  for (double& cosine : cosines) cosine *= least < kLeast ? (1 - kLeast) / (1 - least) : 1;
}

double length_of(std::span<const double> step, std::span<const double> cosines) {
  double squares = dot(step, step);
  auto cosine = cosines.begin();
  for (std::size_t a = 0; a < step.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) squares += 2 * step[a] * step[b] * *cosine++;
  }
  return std::sqrt(squares);
}

/// Along each eigenvector of the Hessian in the metric: Newton's step where that is within reach, and
/// otherwise a full step uphill.
void add_newton_step(Table hessian, std::span<const double> cosines, Quadratic& found) {
  const int n = hessian.width;
  const Table metric = metric_of(n, cosines);
  const std::optional<Table> lower = n > 1 ? cholesky(metric) : std::nullopt;
  const Eigensystem axes = lower ? eigensystem(std::move(hessian), *lower) : eigensystem(hessian);
  found.curvature.resize(static_cast<std::size_t>(n) * n);
  found.step.resize(n);
  std::vector<double> dual(n);
  double steeper_gain = 0;
  for (int k = 0; k < n; ++k) {  // The most concave first.
    const std::span<const double> direction = axes.vectors[k];
    for (int a = 0; a < n; ++a) dual[a] = dot(metric[a], direction);
    const double slope = dot(direction, found.gradient);
    const double bend = -axes.values[k];
    const auto gain_of = [&](double length) { return length * (slope - bend * length / 2); };
    const double whole =
        bend * Quadratic::kReach > std::abs(slope) ? slope / bend : std::copysign(Quadratic::kReach, slope);
    found.gain += gain_of(whole);
    found.slope_gain += std::abs(slope) * smaller(+Quadratic::kReach, std::abs(slope / (2 * bend)));

    const bool is_flat = bend < kRidgeFlatness * -axes.values[0];
    const bool is_swamped =
        is_flat && gain_of(whole) < kSwamping * steeper_gain && std::abs(whole) > kSwampedReach;
    const double length = is_swamped ? std::copysign(kSwampedReach, whole) : whole;
    if (!is_flat) steeper_gain += gain_of(whole);
    found.is_beside_ridge = found.is_beside_ridge || is_swamped;
    found.stride = std::hypot(found.stride, length);
    found.step_gain += gain_of(length);
    if (is_flat && k > 0) found.along_ridge.assign(direction.begin(), direction.end());
    for (int a = 0; a < n; ++a) {
      found.step[a] += length * direction[a];
      for (int b = 0; b < n; ++b) found.curvature[a * n + b] += std::abs(bend) * dual[a] * dual[b];
    }
  }
}

}  // namespace pirp::continuum
