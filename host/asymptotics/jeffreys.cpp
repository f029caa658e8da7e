#include "host/asymptotics/jeffreys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/growing_information.hpp"
#include "host/asymptotics/stated/over_rows.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/for_integrals.hpp"
#include "host/numerics/refinement.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {

using namespace model;

namespace {

/// Errors in the log density. It is wanted to the first, and beyond the second it is not given.
constexpr double kTolerance = 1e-7, kUsableError = 1e-5;
constexpr int kMostLevels = 5, kProbes = 5;
/// A finer level that only checks the one in use, at a few points, may cost this many times as much.
constexpr double kCheckShare = 16;
/// Gauss's rule for a nuisance parameter starts with this many nodes, and each level doubles them.
constexpr int kFirstGaussNodes = 4;
/// In more dimensions, an integral that is affordable has too few digits.
constexpr int kMostNormalized = 3;
/// Of the integral, in the units of StatedInformation::work(). It usually takes so many nodes to an axis, or
/// to each of its cells.
constexpr double kMostIntegralWork = 4e9, kLeastNodes = 24, kNodesPerCell = 3;
/// Two log densities are the same if their difference varies by less than this over so many points.
constexpr double kSameDensity = 1e-6;
constexpr int kDensityProbes = 12;

constexpr const char* kTooDear =
    "its information takes too long to compute at so many points; name a few with `at`";

/// A function of statistics that are seen adds nothing to them.
Spec without_redundant_functions(Spec spec) {
  const auto is_seen = [](const Statistic& one) {
    return one.role == Role::kTarget || one.role == Role::kAveraged;
  };
  for (auto user = spec.statistics.rbegin(); spec.observations.empty() && user != spec.statistics.rend();
       ++user) {
    const auto is_known = [&](const Statistic& other) {
      return is_seen(other) || !spec.mentions(user->definition, other.name);
    };
    if (is_seen(*user) && !states_law(user->definition) && std::ranges::all_of(spec.statistics, is_known))
      user->role = Role::kHidden;
  }
  return spec;
}

std::vector<Point> probes_of(const Domain& domain, int count) {
  std::vector<Point> points = generic_points(domain, count);
  add_probes_in_features(domain, points);
  return points;
}

bool has_same_density(const Jeffreys& jeffreys, const std::optional<AsymptoticPrior>& other) {
  if (!other || other->pieces.size() != 1 || other->set_axes != 0) return false;
  const Density& density = *other->pieces[0].density;
  std::optional<double> first;
  for (const Point& point : probes_of(density.domain(), kDensityProbes)) {
    const double own = jeffreys.log_density(point),
                 others = std::log(density.at({static_cast<int>(point.size()), point})[0]);
    if (others == -kInfinity && (!first || std::exp(own - *first) == 0)) continue;
    if (!first) first = own - others;
    if (!(std::abs(own - others - *first) < kSameDensity)) return false;
  }
  return first.has_value();
}

}  // namespace

Jeffreys::Jeffreys(const Spec& spec, const Setting& setting, const Discretizer& discretize, double most_work,
                   const RunContext& context)
    : spec_(without_grids(without_redundant_functions(spec))),
      setting_(setting),
      instance_(spec_, setting),
      discretize_(discretize),
      most_work_(most_work),
      context_(context) {
  refuse_listed_parameters(instance_);
  check_laws(instance_);
  const bool is_sample = !spec_.observations.empty();
  is_used_ =
      parameters_behind(instance_, [&](const Statistic& s) { return is_sample || s.role != Role::kHidden; });

  refine();
  std::optional<Index> dependent = parameter_without_effect();
  if (!dependent) return;
  if (const auto formula = information_formula(instance_, {}))
    refuse_deficient_design(*formula, instance_, context_);
  // All of the information may lie in narrow features, which get probes once they are resolved.
  if (instance_.dimension <= kMostNormalized && resolved_domain()) {
    refine();
    if (!(dependent = parameter_without_effect())) return;
  }
  throw NotComputable(
      fmt::format("the Fisher information is singular, or too nearly so for its digits: given the parameters "
                  "before it, {} has no effect",
                  instance_.parameters[*dependent].name));
}

std::optional<Index> Jeffreys::parameter_without_effect() const {
  std::optional<Index> dependent = 0;
  for (const Point& probe : probes_of(instance_.domain, kProbes)) {
    const Table found = root(probe);
    if (std::isnan(log_root_determinant(found)))
      throw NotComputable("the Fisher information is undefined at " + instance_.describe(probe));
    if (!(dependent = first_dependent_column(found))) break;
  }
  return dependent;
}

/// A vector of independent, symmetric errors with one unknown scale has an information about its location
/// that is a multiple of the identity. So integrating that scale out changes only the constant.
bool Jeffreys::hides_only_common_scale() const {
  const std::vector<const Statistic*> needed = spec_.needed(laws_of(spec_));
  if (needed.size() != 1 || sees_only_summaries(spec_)) return false;
  const auto is_averaged = [](const FreeParameter& parameter) { return parameter.role == Role::kAveraged; };
  const Law law = StatedLaw(needed[0]->definition, instance_.vector_scope(), needed[0]->name).outline();
  const std::optional<LocationScale> form = symmetric_location_scale(law);
  if (!form || std::ranges::any_of(instance_.parameters, is_averaged)) return false;
  Expr common = form->scale;
  while (common.indices() != 0 && (common.is(Op::kMultiply) || common.is(Op::kDivide)) &&
         common[0].uses(kAnyInput) != common[1].uses(kAnyInput))
    common = Expr(common[common[0].uses(kAnyInput) ? 0 : 1]);
  return common.indices() == 0 && !common.uses(kInterestInput) && !form->location.uses(kOtherInput);
}

DiscreteMeasure Jeffreys::nuisance_rule(int level) {
  std::vector<DiscreteMeasure> rules;
  const Table typical = generic_parameters(instance_);
  for (int i = instance_.dimension; i < std::ssize(instance_.parameters); ++i) {
    const bool is_averaged = instance_.parameters[i].role == Role::kAveraged && is_used_[i];
    if (is_averaged && instance_.parameters[i].is_continuous() && !resolved_domain())
      throw NotComputable(kTooRough);
    rules.push_back(is_averaged ? prior_quadrature(instance_.parameters[i], kFirstGaussNodes << level)
                                : DiscreteMeasure::on_line({typical[0][i]}, {1}));
  }
  return product_measure(rules);
}

void Jeffreys::prepare(int level) {
  bool hides_parameter = false;
  for (int i = instance_.dimension; i < std::ssize(instance_.parameters); ++i)
    hides_parameter |= instance_.parameters[i].role == Role::kHidden && is_used_[i];
  try {
    information_ = hides_parameter && !hides_only_common_scale()
                       ? nullptr
                       : summed_information(instance_, {.level = level}, context_);
    if (information_) {
      nuisances_ = nuisance_rule(level);
      return;
    }
    // Given the parameters, every draw of a whole sample has the same information.
    const bool is_per_draw = !spec_.observations.empty() && !sees_only_summaries(spec_) && !hides_parameter;
    Setting setting = setting_;
    if (is_per_draw) setting.n = 1;
    Values typical{};
    const Joint stated = stated_law(instance_);
    std::ranges::copy(generic_parameters(instance_)[0], typical.begin());
    for (const Output& output : stated.outputs) {
      if (!output.is_function) refuse_moving_support(output.law, instance_, typical, output.name);
    }
    const std::optional<Domain> domain = resolved_domain();
    if (!domain) throw NotComputable(kTooRough);
    information_ = channel_information(discretize_(spec_, setting, level), *domain);
    nuisances_ = product_measure({});
  } catch (const TooManyOutcomes&) {
    throw NotComputable("its information has no formula, and the outcomes are too many to sum over");
  } catch (const InputError& error) {
    throw NotComputable(std::string("the law of the statistics is out of reach: ") + error.what());
  }
}

void Jeffreys::refine() {
  const auto at_level = [&](std::span<const int> levels) -> std::optional<Approximation> {
    if (levels[0] > kMostLevels) return std::nullopt;
    if (levels[0] > 0) prepare(levels[0]);
    if (work() > kCheckShare * most_work_) throw NotComputable(kTooDear);
    Approximation found;
    for (const Point& probe : probes_of(instance_.domain, kProbes)) {
      const Table here = root(probe);
      found.values.push_back(first_dependent_column(here) ? 0 : log_root_determinant(here));
    }
    return found;
  };
  prepare(0);
  if (work() > most_work_) throw NotComputable(kTooDear);
  if (information_->is_exact() && nuisances_.size() == 1) return;
  const Refinement found = refine_until_stable(1, {kTolerance}, at_level, context_);
  if (!(found.error <= kUsableError))
    throw NotComputable("its information is infinite, or cannot be resolved");
  if (found.error <= kTolerance) prepare(found.levels[0] - 1);  // It is as good, and cheaper.
  if (work() > most_work_) throw NotComputable(kTooDear);
}

Table Jeffreys::root(const Point& point) const {
  context_.throw_if_stopped();
  const auto gather = [&](InformationSum& sum) {
    Point parameters = point;
    for (Index node = 0; node < nuisances_.size(); ++node) {
      parameters.resize(point.size());
      std::ranges::copy(nuisances_.points[node], std::back_inserter(parameters));
      information_->add(parameters, nuisances_.weights[node], sum);
    }
  };
  return InformationSum::root(instance_.dimension, gather, context_);
}

double Jeffreys::log_density(const Point& point) const { return log_root_determinant(root(point)); }

std::optional<Domain> Jeffreys::resolved_domain() {
  if (!is_resolved_) {
    is_resolved_ = can_write_out(instance_) ? resolve_for_integrals(instance_, false, context_)
                                            : resolve_over_rows(instance_, context_);
  }
  return *is_resolved_ ? std::optional(instance_.domain) : std::nullopt;
}

std::shared_ptr<const Density> Jeffreys::normalized(std::shared_ptr<const Jeffreys> self,
                                                    Domain domain) const {
  // The information of many rows would overflow.
  const double shift = log_density(generic_points(domain, 1)[0]);
  const auto budget = std::make_shared<double>(kMostIntegralWork);
  const auto shifted = [self = std::move(self), shift = std::isfinite(shift) ? shift : 0,
                        budget](const Point& point) {
    if ((*budget -= self->work()) < 0) throw NotComputable("the integral takes too long");
    return self->log_density(point) - shift;
  };
  try {
    double nodes = 1;
    for (const Axis& axis : domain.axes)
      nodes *= std::max(kLeastNodes, kNodesPerCell * static_cast<double>(axis.edges.size()));
    if (nodes * work() > *budget) return nullptr;
    auto density = std::make_shared<const Density>(std::move(domain), pointwise(shifted), context_);
    *budget = kInfinity;
    return std::isfinite(density->log_total()) ? density : nullptr;
  } catch (const NotComputable&) {
    return nullptr;
  }
}

AsymptoticPrior jeffreys_prior(const std::shared_ptr<Jeffreys>& jeffreys,
                               const std::optional<AsymptoticPrior>& pirp,
                               const std::optional<AsymptoticPrior>& limit) {
  for (const auto* other : {&pirp, &limit}) {
    if (has_same_density(*jeffreys, *other)) return {.pieces = (*other)->pieces};
  }
  const Instance& instance = jeffreys->instance();
  const std::optional<Domain> domain =
      instance.dimension <= kMostNormalized ? jeffreys->resolved_domain() : std::nullopt;
  if (auto density = domain ? jeffreys->normalized(jeffreys, *domain) : nullptr)
    return {.pieces = {{1, std::move(density)}}};
  return AsymptoticPrior::up_to_constant(
      instance.domain, [jeffreys](const Point& point) { return jeffreys->log_density(point); });
}

}  // namespace pirp::asymptotics
