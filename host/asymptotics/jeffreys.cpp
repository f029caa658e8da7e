#include "host/asymptotics/jeffreys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/growing_information.hpp"
#include "host/asymptotics/stated/over_rows.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/for_integrals.hpp"
#include "host/numerics/affordable_density.hpp"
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
/// In more dimensions that do not separate, an integral that is affordable has too few digits. In more than
/// the second, the model is too dear to resolve even if they do.
constexpr std::size_t kMostNormalized = 3;
constexpr int kMostSeparated = 8;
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

/// For a test that any one point can pass.
std::vector<Point> with_central_probes(const Domain& domain, int count) {
  std::vector<Point> points = probes_of(domain, count);
  add_central_probes(domain, points);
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

/// Correlated outputs are written out as a chain, each given those before it. Beyond a few links, resolving
/// their formulas in many parameters takes minutes.
bool has_long_chain(const Instance& instance) {
  constexpr int kMostLinks = 2;
  const auto is_link = [](const Output& output) { return (output.law.parents() >> kFirstOutput) != 0; };
  return can_write_out(instance) && std::ranges::count_if(stated_law(instance).outputs, is_link) > kMostLinks;
}

/// Null if the integral is infinite, or out of reach.
std::shared_ptr<const Density> normalized(const std::shared_ptr<Jeffreys>& jeffreys) {
  const Domain& box = jeffreys->instance().domain;
  const double most_values = kMostIntegralWork / jeffreys->work();

  if (std::ssize(box.axes) > kMostSeparated ||
      (box.axes.size() >= kMostNormalized && jeffreys->work() > kDearValue))
    return nullptr;
  try {
    // The information of many rows would overflow.
    double shift = -kInfinity;
    for (const Point& probe : with_central_probes(box, 1))
      shift = std::fmax(shift, jeffreys->log_density(probe));
    const ScalarField log_density = [jeffreys, shift = std::isfinite(shift) ? shift : 0](const Point& point) {
      return jeffreys->log_density(point) - shift;
    };
    // Resolving may take seconds, and can only add to the cost, so it waits until there is hope. It
    // about doubles the nodes along each of three axes that do not separate.
    constexpr double kResolvedGrowth = 8;
    const std::vector<std::vector<int>> groups = separate_axes(box, log_density);
    const auto is_too_large = [](const std::vector<int>& group) { return group.size() > kMostNormalized; };
    const double growth =
        std::ranges::count(groups, kMostNormalized, [](const auto& group) { return group.size(); }) > 0
            ? kResolvedGrowth
            : 1;
    if (std::ranges::any_of(groups, is_too_large) || growth * values_to_integrate(box, groups) > most_values)
      return nullptr;
    if (box.axes.size() > kMostNormalized && has_long_chain(jeffreys->instance())) return nullptr;
    const std::optional<Domain> domain = jeffreys->resolved_domain();
    const auto density =
        domain ? affordable_density(*domain, log_density, most_values, jeffreys->context()) : nullptr;
    return density && std::isfinite(density->log_total()) ? density : nullptr;
  } catch (const NotComputable&) {
    return nullptr;
  }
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
  if (instance_.dimension <= static_cast<int>(kMostNormalized) && resolved_domain()) {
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
  for (const Point& probe : with_central_probes(instance_.domain, kProbes)) {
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
  if (needed.size() != 1 || sees_only_summaries(spec_) || instance_.has_dependent_priors()) return false;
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
    if (spec_.is_open)
      throw NotComputable(
          "its information has no formula, and then needs ranges on which the laws are valid to both ends");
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
  std::vector<Point> probes = probes_of(instance_.domain, kProbes);
  const auto at_level = [&](std::span<const int> levels) -> std::optional<Approximation> {
    if (levels[0] > kMostLevels) return std::nullopt;
    if (levels[0] > 0) prepare(levels[0]);
    if (work() > kCheckShare * most_work_) throw NotComputable(kTooDear);
    Approximation found;
    for (const Point& probe : probes) {
      const Table here = root(probe);
      found.values.push_back(first_dependent_column(here) ? 0 : log_root_determinant(here));
    }
    return found;
  };
  prepare(0);
  if (work() > most_work_) throw NotComputable(kTooDear);
  if (work() > kDearValue && !information_->is_exact()) probes.resize(kProbesOfDearValues);
  if (information_->is_exact() && nuisances_.size() == 1) return;
  if (std::ranges::all_of(
          probes, [&](const Point& probe) { return first_dependent_column(root(probe)).has_value(); }))
    add_central_probes(instance_.domain, probes);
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

bool Jeffreys::is_nearly_singular(const Point& point, double share) const {
  return first_dependent_column(root(point), share).has_value();
}

std::optional<Domain> Jeffreys::resolved_domain() {
  if (!is_resolved_) {
    is_resolved_ = can_write_out(instance_) ? resolve_for_integrals(instance_, false, context_)
                                            : resolve_over_rows(instance_, context_);
  }
  return *is_resolved_ ? std::optional(instance_.domain) : std::nullopt;
}

AsymptoticPrior jeffreys_prior(const std::shared_ptr<Jeffreys>& jeffreys,
                               const std::optional<AsymptoticPrior>& pirp,
                               const std::optional<AsymptoticPrior>& limit) {
  for (const auto* other : {&pirp, &limit}) {
    if (has_same_density(*jeffreys, *other)) return {.pieces = (*other)->pieces};
  }
  const Instance& instance = jeffreys->instance();
  if (auto density = normalized(jeffreys)) return {.pieces = {{1, std::move(density)}}};
  return AsymptoticPrior::up_to_constant(
      instance.domain, [jeffreys](const Point& point) { return jeffreys->log_density(point); });
}

}  // namespace pirp::asymptotics
