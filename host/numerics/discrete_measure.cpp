#include "host/numerics/discrete_measure.hpp"

#include "common/invariant.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/product_grid.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::numerics {

DiscreteMeasure DiscreteMeasure::on_line(std::vector<double> places, std::vector<double> weights) {
  invariant(places.size() == weights.size(), "each place has one weight");
  return {{1, std::move(places)}, std::move(weights)};
}

void DiscreteMeasure::add(std::span<const double> point, double weight) {
  invariant(std::ssize(point) == points.width, "a measure's points have one dimension");
  points.push_back(point);
  weights.push_back(weight);
}

void DiscreteMeasure::normalize() { log_total = std::log(normalize_weights(weights)); }

DiscreteMeasure DiscreteMeasure::selected(std::span<const Index> rows) const {
  DiscreteMeasure some{{points.width}};
  for (const Index row : rows) some.add(points[row], weights[row]);
  return some;
}

DiscreteMeasure DiscreteMeasure::restricted(
    const std::function<bool(std::span<const double>, double)>& keeps) const {
  DiscreteMeasure kept{{points.width}, {}, log_total};
  for (Index i = 0; i < size(); ++i) {
    if (keeps(points[i], weights[i])) kept.add(points[i], weights[i]);
  }
  return kept;
}

double DiscreteMeasure::mean(int coordinate) const {
  double total = 0;
  for (Index i = 0; i < size(); ++i) total += weights[i] * points[i][coordinate];
  return total;
}

double DiscreteMeasure::standard_deviation(int coordinate) const {
  const double centre = mean(coordinate);
  double variance = 0;
  for (Index i = 0; i < size(); ++i) variance += weights[i] * std::pow(points[i][coordinate] - centre, 2);
  return std::sqrt(variance);
}

double DiscreteMeasure::quantile(double level) const {
  for (Index i = 0; i < size(); ++i) {
    level -= weights[i];
    if (!(level > 0) || i + 1 == size()) return points[i][0];
  }
  return NAN;
}

DiscreteMeasure product_measure(std::span<const DiscreteMeasure> factors) {
  DiscreteMeasure product;
  std::vector<Index> counts;
  for (const DiscreteMeasure& factor : factors) {
    counts.push_back(factor.size());
    product.points.width += factor.points.width;
    product.log_total += factor.log_total;
  }
  if (ProductGrid::size_of(counts) > kMostNodes) throw NotComputable("the prior needs too many nodes");

  const ProductGrid grid(counts);
  for (Index node = 0; node < grid.size(); ++node) {
    double& weight = product.weights.emplace_back(1);
    for (int k = 0; k < grid.axes(); ++k) {
      const Index i = grid.position(node, k);
      product.points.push_back(factors[k].points[i]);
      weight *= factors[k].weights[i];
    }
  }
  return product;
}

}  // namespace pirp::numerics
