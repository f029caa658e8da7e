#include "host/evaluate/prior.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/model/quadrature/quadrature.hpp"

namespace pirp::limits {
namespace {

using namespace model;

Cubature rule_of(const FreeParameter& parameter, double count) {
  // Gauss's rule needs the fewest nodes, but finding them costs their number squared.
  const Quadrature rule = count > 200 && parameter.is_continuous()
                              ? quadrature(*parameter.prior, count / 8, 32)
                              : prior_quadrature(parameter, static_cast<int>(count));
  return {{1, rule.values}, rule.weights};
}

/// Leaves out what the domain cuts away, and returns the mass that was left.
double keep_inside(Cubature& rule, const Domain& domain) {
  Cubature kept{{rule.points.width}};
  for (Index i = 0; i < rule.points.size(); ++i) {
    if (!domain.contains(rule.points[i])) continue;
    kept.points.push_back(rule.points[i]);
    kept.weights.push_back(rule.weights[i]);
  }
  const double total = std::accumulate(kept.weights.begin(), kept.weights.end(), 0.0);
  if (!(total > 0)) throw InputError("the stated prior has no mass where `where` holds");
  for (double& weight : kept.weights) weight /= total;
  rule = std::move(kept);
  return total;
}

/// The normalised log density of one parameter, or its log mass.
PointFunction log_density_of(const FreeParameter& parameter, int k) {
  if (parameter.is_continuous()) {
    return Function(parameter.prior->log_density_anywhere() - quadrature(*parameter.prior).log_normalizer);
  }
  return [k, rule = prior_quadrature(parameter, 1),
          near = 1e-9 * width(parameter)](std::span<const double> point) {
    const auto found = std::ranges::lower_bound(rule.values, point[k] - near);
    const bool listed = found != rule.values.end() && *found <= point[k] + near;
    return listed ? std::log(rule.weights[found - rule.values.begin()]) : -kInfinity;
  };
}

}  // namespace

AnyPrior AnyPrior::stated(const Instance& instance) {
  AnyPrior prior;
  std::vector<PointFunction> factors;
  Domain likely{{}, instance.domain.cuts};
  for (int k = 0; k < instance.dimension; ++k) {
    const FreeParameter& parameter = instance.parameters[k];
    if (parameter.weights.empty() && !parameter.prior) {
      throw InputError(
          fmt::format("{}: {} states no prior to evaluate. Give it one, such as prior = \"uniform({}, {})\", "
                      "or pass `prior=optimal`, `prior=limit` or `prior=pirp`",
                      parameter.place, parameter.name, parameter.low, parameter.high));
    }
    const std::vector<double> values = prior_quadrature(parameter, 64).values;
    factors.push_back(log_density_of(parameter, k));
    if (parameter.is_continuous()) prior.axes.push_back(k);
    const double reach = (values.back() - values.front()) / 4;
    const SymbolicInterval support = parameter.prior ? parameter.prior->support : SymbolicInterval{};
    likely.axes.push_back({std::max(support.low.value(), values.front() - reach),
                           std::min(support.high.value(), values.back() + reach)});
  }
  const auto log_product = [factors](std::span<const double> point) {
    double total = 0;
    for (const PointFunction& factor : factors) total += factor(point);
    return total;
  };
  const auto uncut = [&instance](std::span<const double> counts) {
    std::vector<Cubature> rules(instance.dimension);
    for (int k = 0; k < instance.dimension; ++k) rules[k] = rule_of(instance.parameters[k], counts[k]);
    return product(rules);
  };
  double log_total = 0;
  if (!likely.cuts.empty() && std::ssize(prior.axes) == instance.dimension) {
    const auto density = std::make_shared<const Density>(likely, pointwise(log_product));
    prior.rule = [density](std::span<const double> counts) { return density->rule(counts); };
    log_total = density->log_total();
  } else {
    prior.rule = [uncut, &instance](std::span<const double> counts) {
      Cubature rule = uncut(counts);
      keep_inside(rule, instance.domain);
      return rule;
    };
    if (!likely.cuts.empty()) {
      Cubature fine = uncut(Point(instance.dimension, 64));
      log_total = std::log(keep_inside(fine, likely));
    }
  }
  prior.log_density = [log_product, log_total, &instance](std::span<const double> point) {
    return instance.domain.contains(point) ? log_product(point) - log_total : -kInfinity;
  };
  prior.density = [log_density = prior.log_density](const Table& points) {
    std::vector<double> values;
    for (Index i = 0; i < points.size(); ++i)
      values.push_back(std::fmax(0, std::exp(log_density(points[i]))));
    return values;
  };
  return prior;
}

AnyPrior AnyPrior::of_atoms(Cubature atoms, const Domain& domain) {
  const auto shared = std::make_shared<const Cubature>(std::move(atoms));
  return {.rule = [shared](std::span<const double>) { return *shared; },
          .density =
              [shared, domain](const Table& points) {
                std::vector<double> masses(points.size());
                for (Index i = 0; i < points.size(); ++i) {
                  for (Index j = 0; j < shared->points.size(); ++j) {
                    if (distance(domain, points[i], shared->points[j]) < 1e-6)
                      masses[i] += shared->weights[j];
                  }
                }
                return masses;
              }};
}

AnyPrior AnyPrior::of(const Continuous& prior, const Domain& domain) {
  if (prior.pieces.empty()) {
    Cubature atoms{{static_cast<int>(domain.axes.size())}, prior.set_weights};
    for (const Point& point : prior.set) atoms.points.push_back(point);
    return of_atoms(std::move(atoms), domain);
  }
  return {.rule = [prior](std::span<const double> counts) { return prior.rule(counts); },
          .axes = free_axes(prior.pieces[0].density->domain()),
          .density =
              [prior, domain](const Table& points) {
                return prior.set.empty() ? prior.density(points, domain) : std::vector<double>();
              }};
}

}  // namespace pirp::limits
