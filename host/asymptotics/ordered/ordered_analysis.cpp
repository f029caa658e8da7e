#include "host/asymptotics/ordered/ordered_analysis.hpp"

#include <algorithm>

#include "host/asymptotics/assumptions.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// Two log densities are the same if their difference varies by less than this over probes at these scales.
constexpr double kSameOpenDensity = 1e-7, kComparedScales[] = {0.1, 1, 3, 8};

void refuse_listed_interest(const OpenParameters& parameters) {
  for (const OpenParameter& parameter : std::span(parameters.all()).first(parameters.dimension())) {
    if (parameter.is_listed())
      throw NotComputable(parameter.name + " takes only listed values, so it has no density");
  }
}

void refuse_outside_theory(const OpenParameters& parameters) {
  const Spec& spec = parameters.spec();
  refuse_listed_interest(parameters);
  if (!spec.subject_to.empty())
    throw NotComputable(
        "subject_to needs finite ranges, and a stated, independent prior for each nuisance parameter");
  if (grows_with_n(spec)) return refuse_changes_with_n(spec);
  // Such an experiment is thought of as repeated only where that gives more than its Jeffreys prior.
  if (parameters.size() == parameters.dimension())
    throw NotComputable(spec.n.empty() ? "the model has no n" : "the information stays bounded as n grows");
}

bool has_same_roots(const OpenParameters& parameters, const GroupInformation& one,
                    const GroupInformation& other) {
  const auto gap_at = [&](const Point& positions) {
    return log_roots(parameters, one, positions, true)[0] - log_roots(parameters, other, positions, true)[0];
  };
  const double first = gap_at(one.anchor);
  const auto differs = [&](const Point& probe) { return std::abs(gap_at(probe) - first) > kSameOpenDensity; };
  return std::isfinite(first) &&
         std::ranges::none_of(scattered_positions(parameters, one.anchor, kComparedScales, 2), differs);
}

/// What is seen is the same whole sample or statistics, whether n is given or grows.
bool is_all_per_n(const Spec& spec) {
  return !spec.observations.empty() && !sees_only_summaries(spec) &&
         std::ranges::none_of(spec.observations, &Statistic::is_after_bar);
}

}  // namespace

OrderedAnalysis analyze_ordered(const Spec& spec, const Setting& setting, const RunContext& context) {
  OrderedAnalysis analysis{std::make_shared<const OpenParameters>(spec, setting)};
  const OpenParameters& parameters = *analysis.parameters;
  check_priors(parameters);
  attempt(analysis.reason, "No limit is claimed", [&] {
    refuse_outside_theory(parameters);
    analysis.joint = std::make_shared<const OrderedPrior>(
        analysis.parameters, limiting_information(parameters, true, context), 0, parameters.size(), context);
  });
  if (!analysis.joint) return analysis;

  analysis.is_pirp = std::ranges::all_of(analysis.joint->blocks(), [&](const Block& block) {
    return block.members[0] >= parameters.dimension() || block.averaged.empty();
  });
  if (!analysis.is_pirp)
    analysis.reason =
        "There is no PIRP: its mean needs finite ranges of interest, and stated, independent priors.";
  analysis.verdict =
      std::string(grows_with_n(spec) ? "As n grows" : "As the experiment is repeated") + ", the priors" +
      (analysis.joint->is_shown_proper(parameters.size()) ? "" : " on growing boxes") + " tend to " +
      (parameters.size() > parameters.dimension() ? "the ordered reference prior." : "the PIRP.");
  return analysis;
}

void add_open_jeffreys(OrderedAnalysis& analysis, const RunContext& context) {
  const OpenParameters& parameters = *analysis.parameters;
  const bool may_be_limit = analysis.joint && parameters.size() == parameters.dimension();
  if (may_be_limit && is_all_per_n(parameters.spec())) {
    analysis.jeffreys = analysis.joint;
    return;
  }
  attempt(analysis.why_no_jeffreys, "There is no Jeffreys prior", [&] {
    refuse_listed_interest(parameters);
    if (parameters.spec().has_conditional_parameters()) {
      throw NotComputable(
          "integrating out a conditional prior needs finite ranges; for that of all parameters, name them "
          "all in maximize");
    }
    const std::shared_ptr<const GroupInformation> information = stated_group_information(parameters, context);
    analysis.jeffreys =
        may_be_limit && has_same_roots(parameters, *information, *analysis.joint->information())
            ? analysis.joint
            : std::make_shared<const OrderedPrior>(analysis.parameters, information, 0,
                                                   parameters.dimension(), context);
  });
}

Analysis analyze_on_finite_ranges(const Spec& spec, const Setting& setting, const RunContext& context) {
  const OrderedAnalysis ordered = analyze_ordered(spec, setting, context);
  Analysis analysis{.reason = ordered.reason};
  if (!ordered.joint) return analysis;
  const Spec whole_ranges = without_grids(spec);
  Domain domain = Instance(whole_ranges, setting).domain;
  const auto dimension = static_cast<int>(domain.axes.size());
  for (int k = 0; k < dimension; ++k) {
    for (const double edge : ordered.joint->information()->edges[k])
      domain.axes[k].edges.push_back((*ordered.parameters)[k].standard.at(edge));
  }
  const auto log_density = [joint = ordered.joint](const Point& point) { return joint->log_density(point); };
  analysis.regime = Regime::kRegular;
  analysis.tendency = "tend to the ordered reference prior";
  if (!ordered.joint->is_normalized(dimension)) {
    analysis.reason =
        "The limit has no normalised density to compare with; `limit` gives it up to a constant.";
    return analysis;
  }
  analysis.limit = {
      .pieces = {{1, std::make_shared<const Density>(domain, pointwise(log_density), 0.0, context)}}};
  analysis.agree = ordered.is_pirp;
  if (analysis.agree) analysis.pirp = analysis.limit;
  return analysis;
}

std::shared_ptr<const OrderedPrior> stated_nuisance_prior(const Spec& spec, const Setting& setting,
                                                          const RunContext& context) {
  const auto parameters = std::make_shared<const OpenParameters>(spec, setting);
  return std::make_shared<const OrderedPrior>(parameters, nullptr, parameters->dimension(),
                                              parameters->size(), context);
}

}  // namespace pirp::asymptotics
