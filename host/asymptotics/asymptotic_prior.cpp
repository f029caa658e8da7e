#include "host/asymptotics/asymptotic_prior.hpp"

#include <numbers>
#include <numeric>

#include "common/invariant.hpp"
#include "host/numerics/geometry.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::asymptotics {
namespace {

/// A mean cost is integrated on this many nodes to an axis, and may pass its budget by this share for that.
constexpr double kCostNodes = 16, kCostError = 1e-6;

}  // namespace

AsymptoticPrior AsymptoticPrior::smooth(std::shared_ptr<const Density> density, double constant) {
  const int dimension = static_cast<int>(density->domain().axes.size());
  return {.pieces = {{1, std::move(density)}}, .degrees = dimension, .constant = constant};
}

AsymptoticPrior AsymptoticPrior::up_to_constant(const Domain& domain, const ScalarField& log_density) {
  Point middle;
  for (const Axis& axis : domain.axes) middle.push_back(std::midpoint(axis.low, axis.high));
  // On a line of symmetry the information is often singular, and then its logarithm is only rounding.
  constexpr double kRounding = -25;
  std::vector<Point> others = generic_points(domain, 1);
  add_central_probes(domain, others);
  double elsewhere = NAN;
  for (auto other = others.begin(); other != others.end() && !std::isfinite(elsewhere); ++other)
    elsewhere = log_density(*other);
  const double central = domain.contains(middle) ? log_density(middle) : NAN;
  const double constant = std::isfinite(central) && !(central - elsewhere < kRounding) ? central : elsewhere;
  if (!std::isfinite(constant)) throw NotComputable("the Fisher information is singular or undefined");
  return {.unnormalized = [=](const Point& point) {
    const double value =
        domain.covers(point) ? value_or_boundary_limit(domain, log_density, point) : -kInfinity;
    if (std::isnan(value)) throw NotComputable("the Fisher information is undefined at one of the points");
    return value - constant;
  }};
}

std::vector<int> AsymptoticPrior::smooth_axes() const {
  invariant(!pieces.empty(), "a prior with smooth axes has a piece");
  return pieces[0].density->domain().free_axes();
}

std::optional<double> AsymptoticPrior::capacity_expansion(Index n) const {
  if (!constant) return std::nullopt;
  const double per_degree = std::log(static_cast<double>(n) / (2 * std::numbers::pi * std::numbers::e)) / 2;
  return degrees * per_degree + *constant;
}

DiscreteMeasure AsymptoticPrior::rule(std::span<const double> counts) const {
  const int dimension = static_cast<int>(counts.size());
  if (pieces.empty()) {
    invariant(set_weights.size() == set.size(), "a prior that is integrated over has weights");
    return {table_of(set, dimension), set_weights};
  }
  DiscreteMeasure all{{dimension}};
  for (const Piece& piece : pieces) {
    const DiscreteMeasure part = piece.density->rule(counts);
    for (Index i = 0; i < part.size(); ++i) all.add(part.points[i], piece.weight * part.weights[i]);
  }
  return all;
}

std::vector<double> AsymptoticPrior::density(const Table& points, const Domain& domain) const {
  if (pieces.empty() || curved) return {};
  if (pieces.size() == 1) return pieces[0].density->at(points);
  std::vector<double> values;
  for (Index i = 0; i < points.size(); ++i) {
    const auto distance_to = [&](const Piece& piece) {
      Point foot = to_point(points[i]);
      for (int k = 0; k < points.width; ++k) {
        if (collapses_along(k)) foot[k] = piece.density->domain().axes[k].low;
      }
      return scaled_distance(domain, foot, points[i]);
    };
    const Piece& nearest = *std::ranges::min_element(pieces, {}, distance_to);
    values.push_back(nearest.density->at({points.width, to_point(points[i])})[0]);
  }
  return values;
}

bool AsymptoticPrior::meets_constraints(const model::Instance& instance) const {
  if (instance.constraints.empty()) return true;
  const auto all_within = [&](const DiscreteMeasure& prior) {
    return prior.size() > 0 &&
           std::ranges::all_of(instance.constraints, [&](const PointConstraint& constraint) {
             double cost = 0;
             for (Index i = 0; i < prior.size(); ++i)
               cost += prior.weights[i] * constraint.cost(prior.points[i]);
             return cost <= constraint.budget + kCostError * std::abs(constraint.budget);
           });
  };
  if (!pieces.empty() || !set_weights.empty()) return all_within(rule(Point(instance.dimension, kCostNodes)));
  // Where the weights are open, any point might get all the mass.
  return !set.empty() && std::ranges::all_of(set, [&](const Point& point) {
    return all_within({{instance.dimension, point}, {1}});
  });
}

double weigh_pieces(std::vector<AsymptoticPrior::Piece>& pieces) {
  std::vector<double> shares(pieces.size());
  std::ranges::transform(pieces, shares.begin(),
                         [](const auto& piece) { return piece.density->log_total(); });
  const double log_total = normalize_log_weights(shares);
  for (std::size_t i = 0; i < pieces.size() && std::isfinite(log_total); ++i) pieces[i].weight = shares[i];
  return log_total;
}

}  // namespace pirp::asymptotics
