#include "host/evaluate/any_prior.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/numerics/geometry.hpp"
#include "host/sampled/nuisance_nodes.hpp"

namespace pirp::evaluation {
namespace {

using namespace model;

/// A rule of this size shows where a prior lies, and how much of it a cut removes.
constexpr int kFineCount = 64;
/// In shares of the width: a listed value is matched to within rounding, and an atom to its printed digits.
constexpr double kSameValue = 1e-9, kSameAtom = 1e-6;

DiscreteMeasure rule_of(const FreeParameter& parameter, double count) {
  return prior_quadrature(parameter, static_cast<int>(count));
}

/// The product of the parameters' rules, less what the domain cuts away. Its log_total is of the mass left.
DiscreteMeasure product_rule(const Instance& instance, std::span<const double> counts) {
  std::vector<DiscreteMeasure> factors(instance.dimension);
  for (int k = 0; k < instance.dimension; ++k) factors[k] = rule_of(instance.parameters[k], counts[k]);
  DiscreteMeasure rule = product_measure(factors).restricted(
      [&](std::span<const double> point, double) { return instance.domain.contains(point); });
  rule.normalize();
  if (!std::isfinite(rule.log_total)) throw InputError("the stated prior has no mass where `where` holds");
  return rule;
}

/// The normalised log density of parameter `k`, or its log mass.
PointFunction log_density_of(const FreeParameter& parameter, int k) {
  if (parameter.is_continuous()) {
    const Law& law = *parameter.prior;
    const Function log_density(substitute(law.log_density_anywhere(), {{law.variable, Expr::variable(0)}}) -
                               quadrature(law).log_total);
    return [log_density, k](std::span<const double> point) { return log_density(point.subspan(k)); };
  }
  return [k, rule = rule_of(parameter, 1),
          near = kSameValue * parameter.width()](std::span<const double> point) {
    const std::vector<double>& values = rule.points.values;
    const auto found = std::ranges::lower_bound(values, point[k] - near);
    const bool listed = found != values.end() && *found <= point[k] + near;
    return listed ? std::log(rule.weights[found - values.begin()]) : -kInfinity;
  };
}

/// The sum of each parameter's own log density.
PointFunction log_product_density(const Instance& instance) {
  std::vector<PointFunction> factors;
  for (int k = 0; k < instance.dimension; ++k) {
    const FreeParameter& parameter = instance.parameters[k];
    if (parameter.weights.empty() && !parameter.prior) {
      throw InputError(
          fmt::format("{}: {} states no prior to evaluate. Give it one, such as prior = \"uniform({}, {})\", "
                      "or pass `prior=optimal`, `prior=limit` or `prior=pirp`",
                      parameter.place, parameter.name, parameter.low, parameter.high));
    }
    std::ignore =
        plain_prior_quadrature(parameter, kFineCount);  // It names the parameter, if its prior is invalid.
    factors.push_back(log_density_of(parameter, k));
  }
  return [factors](std::span<const double> point) {
    double total = 0;
    for (const PointFunction& factor : factors) total += factor(point);
    return total;
  };
}

/// The domain, narrowed to where the continuous priors have mass: their nodes, and a quarter as far again.
Domain likely_domain(const Instance& instance) {
  Domain likely{{}, instance.domain.cuts};
  for (const FreeParameter& parameter : std::span(instance.parameters).first(instance.dimension)) {
    const std::vector<double> values = plain_prior_quadrature(parameter, kFineCount).points.values;
    const double reach = (values.back() - values.front()) / 4;
    const SymbolicInterval support = parameter.prior ? parameter.prior->support : SymbolicInterval{};
    likely.axes.push_back({std::max(support.low.value(), values.front() - reach),
                           std::min(support.high.value(), values.back() + reach),
                           {},
                           parameter.edges});
  }
  return likely;
}

std::vector<double> masses_at(const Table& points, const DiscreteMeasure& atoms, const Domain& domain) {
  std::vector<double> masses(points.size());
  for (Index i = 0; i < points.size(); ++i) {
    for (Index j = 0; j < atoms.size(); ++j) {
      if (scaled_distance(domain, points[i], atoms.points[j]) < kSameAtom) masses[i] += atoms.weights[j];
    }
  }
  return masses;
}

}  // namespace

AnyPrior AnyPrior::stated(const Instance& instance, const RunContext& context) {
  const PointFunction log_product = log_product_density(instance);
  AnyPrior prior;
  for (int k = 0; k < instance.dimension; ++k) {
    if (instance.parameters[k].is_continuous()) prior.axes.push_back(k);
  }

  // A product rule converges slowly across a cut, so where it can, the rule follows the cut's edge.
  const bool is_cut = !instance.domain.cuts.empty();
  double log_total = 0;
  if (is_cut && std::ssize(prior.axes) == instance.dimension) {
    const auto density =
        std::make_shared<const Density>(likely_domain(instance), pointwise(log_product), context);
    prior.rule = [density](std::span<const double> counts) { return density->rule(counts); };
    log_total = density->log_total();
  } else {
    prior.rule = [&instance](std::span<const double> counts) { return product_rule(instance, counts); };
    if (is_cut) log_total = prior.rule(Point(instance.dimension, kFineCount)).log_total;
  }

  prior.log_density = [log_product, log_total, &instance](std::span<const double> point) {
    return instance.domain.contains(point) ? log_product(point) - log_total : -kInfinity;
  };
  prior.draws = [&instance](Index count, std::uint64_t seed) {
    std::vector<const FreeParameter*> parameters;
    for (const FreeParameter& parameter : std::span(instance.parameters).first(instance.dimension))
      parameters.push_back(&parameter);
    DiscreteMeasure inside = sampled::ProductPrior(parameters)
                                 .draws(count, seed)
                                 .restricted([&](std::span<const double> point, double) {
                                   return instance.domain.contains(point);
                                 });
    inside.normalize();
    return inside;
  };
  prior.density = [log_density = prior.log_density](const Table& points) {
    std::vector<double> values(points.size());
    for (Index i = 0; i < points.size(); ++i) values[i] = std::fmax(0, std::exp(log_density(points[i])));
    return values;
  };
  return prior;
}

AnyPrior AnyPrior::given(const Prior& prior, const Instance& instance) {
  DiscreteMeasure atoms{instance.points_of(prior.atoms, "`prior`"), prior.weights};
  atoms.normalize();
  if (atoms.points.size() != atoms.size() || !std::isfinite(atoms.log_total) ||
      std::ranges::min(atoms.weights) < 0)
    throw InputError("`prior`: each atom needs one weight, none may be negative, and some must be positive");
  for (Index i = 0; i < atoms.size(); ++i) {
    if (instance.domain.covers(atoms.points[i])) continue;
    throw InputError(fmt::format("`prior`: the atom at {} lies outside the model's domain",
                                 instance.describe(atoms.points[i])));
  }
  return of_atoms(std::move(atoms), instance.domain);
}

AnyPrior AnyPrior::of_atoms(DiscreteMeasure atoms, const Domain& domain) {
  const auto shared = std::make_shared<const DiscreteMeasure>(std::move(atoms));
  return {.rule = [shared](std::span<const double>) { return *shared; },
          .density = [shared, domain](const Table& points) { return masses_at(points, *shared, domain); }};
}

AnyPrior AnyPrior::of(const asymptotics::AsymptoticPrior& prior, const Domain& domain) {
  if (prior.pieces.empty()) return of_atoms(prior.rule(Point(domain.axes.size())), domain);
  const auto density = [prior, domain](const Table& points) {
    return prior.set.empty() ? prior.density(points, domain) : std::vector<double>();
  };
  return {.rule = [prior](std::span<const double> counts) { return prior.rule(counts); },
          .axes = prior.smooth_axes(),
          .density = density};
}

}  // namespace pirp::evaluation
