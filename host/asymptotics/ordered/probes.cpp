#include "host/asymptotics/ordered/probes.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "host/asymptotics/stated/formula.hpp"
#include "host/asymptotics/stated/over_rows.hpp"
#include "host/model/joint.hpp"
#include "host/model/resolution/for_integrals.hpp"
#include "host/numerics/even_coordinates.hpp"

namespace pirp::asymptotics {

using namespace model;
using numerics::OpenRange;

namespace {

/// Beside an end that moves, a distance of exp(-this) still has about seven digits.
constexpr double kReachOfMovingEnd = 20;
/// Laws are checked at so many points of each scale. At the last two, rounding may take an argument to its
/// edge.
constexpr double kNearScales[] = {0.1, 1}, kFarScales[] = {3, 6, 15};
constexpr int kChecksPerScale = 8;
/// An anchor is looked for at so many points of each scale about 0, until one is well conditioned.
constexpr double kAnchorScales[] = {1, 0.1, 0.01, 1e-3, 1e-4, 1e-6, 3, 6, 12};
constexpr int kAnchorsPerScale = 4;
/// Narrow features are looked for out to this position on an unbounded range, and to the second on another.
constexpr double kFeatureReach = 8, kBoundedFeatureReach = 12;
/// An integral takes a panel for so many cells, and no more panels than the second figure.
constexpr std::size_t kCellsPerPanel = 4, kMostPanelEdges = 400;
/// Resolving takes longer than any integral beyond so many parameters.
constexpr int kMostResolved = 4;

Spec with_unknowns_of_interest(const OpenParameters& parameters, const std::vector<OpenRange>& ranges) {
  const Spec& given = parameters.spec();
  Spec spec = parameters.with_ranges(ranges, [](const OpenParameter&) { return true; });
  std::vector<int> groups(spec.parameters.size(), OpenParameter::kKnown);
  for (int k = 0; k < parameters.size(); ++k) {
    const auto place = parameters[k].source - given.parameters.data();
    Parameter& parameter = spec.parameters[place];
    groups[place] = parameters[k].group;
    parameter.role = groups[place] == OpenParameter::kKnown ? Role::kAveraged : Role::kTarget;
    if (parameter.role == Role::kTarget || parameters[k].is_listed()) continue;
    parameter.range.clear();
    parameter.values = {Formula(std::midpoint(ranges[k].low, ranges[k].high), parameter.place)};
  }
  std::vector<int> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int place) { return groups[place]; });
  const std::vector<Parameter> unsorted = std::exchange(spec.parameters, {});
  for (const int place : order) spec.parameters.push_back(unsorted[place]);
  return spec;
}

/// Whether the laws' formulas have more in them than sums, products and quotients of the parameters
/// themselves.
bool may_have_features(const Syntax& tree) {
  const bool is_power = tree.name == "^" && tree.arguments[1].kind == Syntax::kNumber &&
                        tree.arguments[0].kind == Syntax::kName;
  const bool is_quotient = tree.name == "/" && tree.arguments[1].kind != Syntax::kCall;
  const bool is_plain = tree.kind != Syntax::kCall || is_power || is_quotient || tree.name == "+" ||
                        tree.name == "-" || tree.name == "*" || tree.name == "@" || tree.name == kList ||
                        tree.name == kIndexing;
  return !is_plain ||
         std::ranges::any_of(tree.arguments, [](const Syntax& part) { return may_have_features(part); });
}

bool may_have_features(const Spec& spec) {
  const auto in_tree = [](const Syntax& tree) { return may_have_features(tree); };
  const auto in_law = [&](const Statistic& statistic) {
    const Definition& law = statistic.definition;
    return law.formulas().size() > 1 || std::ranges::any_of(law.formula.tree.arguments, in_tree);
  };
  return std::ranges::any_of(spec.statistics, in_law) || std::ranges::any_of(spec.observations, in_law) ||
         std::ranges::any_of(spec.definitions,
                             [&](const NamedFormula& one) { return in_tree(one.formula.tree); });
}

}  // namespace

double reach_of(const OpenParameter& parameter, int side, double farthest) {
  const bool is_moving_end = parameter.moves() && std::isfinite(parameter.standard.end(side));
  return is_moving_end ? side * kReachOfMovingEnd : parameter.standard.reach(side, farthest);
}

std::vector<Point> scattered_positions(const OpenParameters& parameters, const Point& origin,
                                       std::span<const double> scales, int count) {
  std::mt19937 random(2);
  std::vector<Point> points;
  for (const double scale : scales) {
    for (int i = 0; i < count; ++i) {
      Point& point = points.emplace_back(origin);
      for (int k = 0; k < parameters.size(); ++k) {
        const OpenParameter& parameter = parameters[k];
        const double moved = point[k] + scale * (std::ldexp(random(), -31) - 1);
        // Where two ranges are nested, the distances from their ends multiply.
        const double share = parameter.moves() ? 0.5 : 0.75;
        point[k] = parameter.is_listed()
                       ? parameter.values[random() % parameter.values.size()]
                       : std::clamp(moved, std::lerp(point[k], reach_of(parameter, -1, 2 * scale + 2), share),
                                    std::lerp(point[k], reach_of(parameter, 1, 2 * scale + 2), share));
      }
    }
  }
  return points;
}

Point origin_of(const OpenParameters& parameters) {
  Point zero = parameters.centre();
  for (int k = 0; k < parameters.size(); ++k) {
    if (!parameters[k].is_listed() && std::abs(zero[k]) < 1 && parameters.conditions().empty()) zero[k] = 0;
  }
  return zero;
}

std::vector<Point> anchor_candidates(const OpenParameters& parameters) {
  std::vector<Point> candidates =
      scattered_positions(parameters, origin_of(parameters), kAnchorScales, kAnchorsPerScale);
  candidates.insert(candidates.begin(), parameters.centre());
  std::erase_if(candidates,
                [&](const Point& at) { return !parameters.satisfies_where(parameters.values_at(at)); });
  return candidates;
}

void check_priors(const OpenParameters& parameters) {
  constexpr double kScales[] = {1, 3, 6};
  for (const Point& probe : scattered_positions(parameters, parameters.centre(), kScales, kChecksPerScale)) {
    const Point values = parameters.values_at(probe);
    if (parameters.satisfies_where(values)) parameters.check(values);
  }
}

StandIn::StandIn(const OpenParameters& parameters, const std::vector<OpenRange>& ranges)
    : spec_(with_unknowns_of_interest(parameters, ranges)), instance_(spec_, parameters.setting()) {
  std::map<std::string, int> places;
  for (int k = 0; k < parameters.size(); ++k) places[parameters[k].name] = k;
  for (const FreeParameter& parameter : instance_.parameters) order_.push_back(places.at(parameter.name));
}

Point StandIn::reordered(std::span<const double> values) const {
  Point point(order_.size());
  std::ranges::transform(order_, point.begin(), [&](int k) { return values[k]; });
  return point;
}

void check_open_laws(const OpenParameters& parameters, const StandIn& model) {
  for (const bool are_far_out : {false, true}) {
    Table points{parameters.size()};
    const auto scales = are_far_out ? std::span<const double>(kFarScales) : kNearScales;
    for (const Point& probe : scattered_positions(parameters, parameters.centre(), scales, kChecksPerScale)) {
      const Point values = parameters.values_at(probe);
      if (parameters.satisfies_where(values)) points.push_back(model.reordered(values));
    }
    // With covariates in the hundreds, even a coefficient of 1 is far out.
    check_rows(model.instance(), points, are_far_out || !parameters.spec().data.empty());
  }
}

std::vector<std::vector<double>> feature_edges(const OpenParameters& parameters, const RunContext& context) {
  std::vector<std::vector<double>> edges(parameters.size());
  if (parameters.size() > kMostResolved || !may_have_features(parameters.spec())) return edges;
  const Point centre = parameters.values_at(parameters.centre());
  std::vector<OpenRange> box = parameters.core();
  for (int k = 0; k < parameters.size(); ++k) {
    const OpenRange range = parameters.range(k, centre);
    const auto end = [&](int side) {
      const double farthest = std::isinf(range.end(side)) ? kFeatureReach : kBoundedFeatureReach;
      return range.at(side * std::min(farthest, side * range.reach(side, farthest)));
    };
    if (!parameters[k].is_listed() && end(-1) < end(1)) box[k] = {end(-1), end(1)};
  }
  StandIn wide(parameters, box);
  Instance& instance = wide.instance();
  // Behind a monotone link, a linear predictor has one step, which its logarithm shows from afar.
  if (const auto formula = information_formula(instance, {}); formula && formula->is_linear()) return edges;
  std::ignore = can_write_out(instance) ? resolve_for_interest(instance, context)
                                        : resolve_over_rows(instance, context);
  for (int i = 0; i < instance.dimension; ++i) {
    const Axis& axis = instance.domain.axes[i];
    if (!numerics::has_features(axis)) continue;
    const int k = wide.order()[i];
    const std::size_t stride = std::max(kCellsPerPanel, axis.edges.size() / kMostPanelEdges);
    for (std::size_t e = 1; e + 1 < axis.edges.size(); e += stride)
      edges[k].push_back(parameters.position_of(k, axis.edges[e], centre));
  }
  return edges;
}

}  // namespace pirp::asymptotics
