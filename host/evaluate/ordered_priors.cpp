#include "host/evaluate/ordered_priors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/evaluate/continuous_priors.hpp"
#include "host/expr/suggestion.hpp"
#include "host/numerics/product_grid.hpp"
#include "pirp/error.hpp"

namespace pirp::evaluation {
namespace {

using namespace asymptotics;

/// In nanoseconds, roughly: of a grid that nobody asked for, and of Jeffreys' prior from a channel.
constexpr double kMostGridWork = 2e9, kMostChannelWork = 2e10;

/// The middles of a grid's cells in the first `count` parameters. An unbounded range shows about -10 to 10,
/// or 0.05 to 20 from its end.
Table grid_of(const OpenParameters& parameters, int count, double work) {
  const int per_axis = default_points_per_axis(count);
  std::vector<Index> counts;
  counts.reserve(count);
  for (int k = 0; k < count; ++k)
    counts.push_back(parameters[k].is_listed() ? smaller<Index>(per_axis, std::ssize(parameters[k].values))
                                               : per_axis);
  std::vector<Point> positions;
  if (per_axis == 0 || ProductGrid::size_of(counts) * work > kMostGridWork) {
    constexpr double kScale[] = {1};
    positions = scattered_positions(parameters, parameters.centre(), kScale, kScatteredPoints - 1);
    positions.push_back(parameters.centre());
  }
  const ProductGrid grid(positions.empty() ? counts : std::vector<Index>{0});
  for (Index i = 0; i < grid.size(); ++i) {
    Point& point = positions.emplace_back(parameters.centre());
    for (int k = 0; k < count; ++k) {
      const OpenParameter& parameter = parameters[k];
      const double share = (static_cast<double>(grid.position(i, k)) + 0.5) / static_cast<double>(counts[k]);
      point[k] =
          parameter.is_listed()
              ? parameter.values[static_cast<Index>(share * static_cast<double>(parameter.values.size()))]
              : std::log(share / (1 - share)) / (parameter.standard.is_bounded() ? 1 : 2);
    }
  }
  Table points{count};
  for (const Point& point : positions) {
    const Point values = parameters.values_at(point);
    if (parameters.satisfies_where(values)) points.push_back(std::span(values).first(count));
  }
  return points;
}

std::vector<std::string> names_of(const OpenParameters& parameters, int count) {
  std::vector<std::string> names(count);
  for (int k = 0; k < count; ++k) names[k] = parameters[k].name;
  return names;
}

/// How many parameters the points are in: those of interest, or all.
int count_named(const OpenParameters& parameters, const Coordinates& at) {
  const auto is_named = [&](const OpenParameter& nuisance) {
    return std::ranges::any_of(at, [&](const auto& axis) {
      return axis.first == nuisance.name || axis.first == nuisance.source->name;
    });
  };
  return std::ranges::any_of(std::span(parameters.all()).subspan(parameters.dimension()), is_named)
             ? parameters.size()
             : parameters.dimension();
}

Coordinates named_points(const OpenParameters& parameters, const Coordinates& at) {
  const std::vector<std::string> known = names_of(parameters, parameters.size());
  for (const auto& [name, values] : parameters.size() > parameters.dimension() ? at : Coordinates()) {
    if (std::ranges::count(known, name) == 0 && std::ranges::count(known, name + "[1]") == 0)
      throw InputError(
          fmt::format("`at`: \"{}\" is no parameter that varies{}", name, expr::suggestion(name, known)));
  }
  const std::vector<std::string> names = names_of(parameters, count_named(parameters, at));
  return model::coordinates_of(model::points_of(at, names, "`at`"), names);
}

Coordinates of_interest(const OpenParameters& parameters, const Coordinates& points) {
  return {points.begin(), points.begin() + smaller<Index>(parameters.dimension(), std::ssize(points))};
}

std::vector<double> log_densities(const OrderedPrior& prior, const Coordinates& points) {
  std::vector<double> logs;
  Point values(points.size());
  for (std::size_t i = 0; !points.empty() && i < points[0].second.size(); ++i) {
    std::ranges::transform(points, values.begin(), [&](const auto& axis) { return axis.second[i]; });
    logs.push_back(prior.log_density(values));
  }
  return logs;
}

ContinuousPrior with_densities(std::vector<double> logs, bool is_normalized, std::optional<bool> is_proper) {
  ContinuousPrior found{.normalized = is_normalized, .proper = is_proper};
  for (const double value : logs) found.density.push_back(std::exp(value));
  if (!is_normalized) found.log_density = std::move(logs);
  return found;
}

/// Of the first `count` parameters, at no points or at points in just those.
std::optional<ContinuousPrior> shown_at(const OrderedPrior& prior, int count, const Coordinates& points,
                                        std::string& reason) {
  std::optional<ContinuousPrior> found;
  attempt(reason, "A density is left out", [&] {
    found = with_densities(log_densities(prior, points), prior.is_normalized(count), prior.is_proper(count));
  });
  return found;
}

/// A grid that nobody asked for leaves out the points that are too far out for the prior.
Coordinates grid_for(const OpenParameters& parameters, int count,
                     std::initializer_list<const OrderedPrior*> priors) {
  double work = 0;
  for (const OrderedPrior* prior : priors) work = std::max(work, prior != nullptr ? prior->work(count) : 0);
  const Table grid = grid_of(parameters, count, work);
  Table kept{count};
  for (Index i = 0; i < grid.size(); ++i) {
    try {
      for (const OrderedPrior* prior : priors) {
        if (prior != nullptr) std::ignore = prior->log_density(grid[i]);
      }
      kept.push_back(grid[i]);
    } catch (const NotComputable&) {
      // If that is so everywhere, the whole grid stays, and the report gives the cause.
    }
  }
  return model::coordinates_of(kept.size() > 0 ? kept : grid, names_of(parameters, count));
}

/// The named points if they have the nuisance parameters, none if they have not, and otherwise a grid.
Coordinates joint_points(const OrderedPrior& prior, const Coordinates& named) {
  const OpenParameters& parameters = prior.parameters();
  const int count = parameters.size();
  if (!named.empty()) return std::ssize(named) == count ? named : Coordinates();
  return grid_for(parameters, count, {&prior});
}

/// On finite ranges, the law that is left once a conditional prior is integrated out has an information too.
void add_jeffreys_of_channel(const OrderedAnalysis& ordered, const Coordinates& points, JeffreysWanted wanted,
                             const RunContext& context, Limit& into) {
  const OpenParameters& parameters = *ordered.parameters;
  const auto is_finite = [](const OpenParameter& one) { return one.law || one.standard.is_bounded(); };
  if (!std::ranges::all_of(parameters.all(), is_finite)) return;
  into.jeffreys_reason.clear();
  if (ordered.joint && wanted != JeffreysWanted::kYes) {
    into.jeffreys_reason = "Jeffreys' prior would take long beside the others. Export it by name to get it.";
    return;
  }
  Analysis analysis;
  attempt(into.jeffreys_reason, "There is no Jeffreys prior", [&] {
    try {
      const auto jeffreys = std::make_shared<Jeffreys>(
          with_fitted_priors(parameters.spec(), context), parameters.setting(), discretizer(context),
          kMostChannelWork /
              static_cast<double>(larger<Index>(kScatteredPoints, std::ssize(points[0].second))),
          context);
      analysis.jeffreys = jeffreys_prior(jeffreys, {}, {});
      const Limit found = describe(analysis, jeffreys->instance(), points);
      std::tie(into.jeffreys, into.jeffreys_reason) = std::tie(found.jeffreys, found.jeffreys_reason);
    } catch (const InputError& error) {
      throw NotComputable(error.what());
    }
  });
}

Limit describe_ordered(const OrderedAnalysis& analysis, const Coordinates& at, JeffreysWanted jeffreys,
                       const RunContext& context) {
  const OpenParameters& parameters = *analysis.parameters;
  const int dimension = parameters.dimension();
  Limit found{given_of(parameters), analysis.joint ? Regime::kRegular : Regime::kNone, analysis.reason};
  found.verdict = analysis.verdict;
  found.jeffreys_reason = analysis.why_no_jeffreys;
  const Coordinates named = found.at = named_points(parameters, at);
  if (at.empty()) found.at = grid_for(parameters, dimension, {analysis.joint.get(), analysis.jeffreys.get()});
  const Coordinates points = of_interest(parameters, found.at);
  if (analysis.joint) found.limit = shown_at(*analysis.joint, dimension, points, found.reason);
  if (analysis.is_pirp) found.pirp = found.limit;
  if (analysis.jeffreys) {
    found.jeffreys = analysis.jeffreys == analysis.joint && found.limit
                         ? found.limit
                         : shown_at(*analysis.jeffreys, dimension, points, found.jeffreys_reason);
  } else if (jeffreys != JeffreysWanted::kNo && parameters.spec().has_conditional_parameters() &&
             !points.empty()) {
    add_jeffreys_of_channel(analysis, points, jeffreys, context, found);
  }
  if (found.jeffreys) found.n = parameters.setting().n;
  if (found.limit && parameters.size() > dimension) {
    const Coordinates all = joint_points(*analysis.joint, named);
    if ((found.joint = shown_at(*analysis.joint, parameters.size(), all, found.reason)))
      found.joint->at = all;
  }
  if (!found.limit && !found.jeffreys) found.at.clear();
  return found;
}

/// Where the nuisance parameters are independent, and the limit is a density.
void add_joint(const Analysis& analysis, const model::Instance& instance, const OrderedPrior& nuisances,
               const Coordinates& named, Limit& into) {
  const Coordinates points = joint_points(nuisances, named);
  std::vector<double> logs = log_densities(nuisances, points);
  const Table interest = instance.points_of(of_interest(nuisances.parameters(), points), "`at`");
  // A grid has each point of interest many times in a row.
  double log_limit = 0;
  for (Index i = 0; i < interest.size(); ++i) {
    const Point point = to_point(interest[i]);
    if (i == 0 || !std::ranges::equal(point, interest[i - 1])) {
      log_limit = analysis.limit->unnormalized
                      ? analysis.limit->unnormalized(point)
                      : std::log(analysis.limit->density({interest.width, point}, instance.domain)[0]);
    }
    logs[i] = logs[i] == -kInfinity ? logs[i] : logs[i] + log_limit;
  }
  const bool is_normalized =
      into.limit->normalized == true && nuisances.is_normalized(nuisances.parameters().size());
  into.joint = with_densities(std::move(logs), is_normalized, into.limit->proper);
  into.joint->at = points;
}

Limit closed_limit(const model::Instance& instance, const model::Setting& setting, const Coordinates& at,
                   const RunContext& context, bool& diverges) {
  const model::Spec& spec = instance.spec;
  Coordinates named = at, points = at;
  if (has_nuisances(spec) && !at.empty()) {
    const OpenParameters parameters(spec, setting);
    points = of_interest(parameters, named = named_points(parameters, at));
  }
  const Analysis analysis = all_continuous_priors(instance, setting, points, context);
  diverges = analysis.diverges;
  Limit found = describe(analysis, instance, points);
  if (named.size() > points.size() && !found.at.empty()) found.at = named;
  if (has_nuisances(spec) && found.limit && !found.limit->density.empty() && found.limit->atoms.empty()) {
    attempt(found.reason, "There is no joint prior", [&] {
      add_joint(analysis, instance, *stated_nuisance_prior(spec, setting, context), named, found);
    });
  }
  return found;
}

/// A wrong name should not wait for the work.
void check_names(const model::Instance& instance, const model::Setting& setting, const Coordinates& at) {
  if (!has_nuisances(instance.spec)) std::ignore = instance.points_of(at, "`at`");
  if (has_nuisances(instance.spec) && !at.empty()) named_points(OpenParameters(instance.spec, setting), at);
}

}  // namespace

bool has_nuisances(const model::Spec& spec) {
  return std::ranges::any_of(spec.parameters, [](const model::Parameter& parameter) {
    return parameter.role == model::Role::kHidden || parameter.role == model::Role::kAveraged;
  });
}

Named<double> given_of(const OpenParameters& parameters) {
  return StandIn(parameters, parameters.core()).instance().given;
}

std::optional<OrderedAnalysis> with_open_ends(const model::Spec& spec, const model::Setting& setting,
                                              const RunContext& context) {
  try {
    OrderedAnalysis analysis = analyze_ordered(spec, setting, context);
    add_open_jeffreys(analysis, context);
    if (analysis.joint || analysis.jeffreys) return analysis;
  } catch (const InputError&) {
    // The fault is not only at the ends. The caller has its own words for it.
  }
  return {};
}

Limit limit_of(const model::Spec& spec, const model::Setting& setting, const Coordinates& at,
               const RunContext& context, JeffreysWanted jeffreys) {
  if (has_open_parameters(spec, setting)) {
    if (!at.empty()) named_points(OpenParameters(spec, setting), at);
    OrderedAnalysis analysis = analyze_ordered(spec, setting, context);
    if (jeffreys != JeffreysWanted::kNo) add_open_jeffreys(analysis, context);
    return describe_ordered(analysis, at, jeffreys, context);
  }
  const model::Instance instance(spec, setting);
  check_names(instance, setting, at);
  bool diverges = false;
  Limit closed;
  try {
    closed = closed_limit(instance, setting, at, context, diverges);
  } catch (const InputError&) {
    const std::optional<OrderedAnalysis> open = with_open_ends(spec, setting, context);
    if (!open) throw;
    return describe_ordered(*open, at, jeffreys, context);
  }
  const std::optional<OrderedAnalysis> open =
      diverges ? with_open_ends(spec, setting, context) : std::nullopt;
  return open && open->joint ? describe_ordered(*open, at, jeffreys, context) : closed;
}

}  // namespace pirp::evaluation
