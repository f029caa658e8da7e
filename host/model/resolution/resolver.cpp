#include "host/model/resolution/resolver.hpp"

#include <algorithm>

#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"

namespace pirp::model {
namespace {

using numerics::Box;
using numerics::Interval;
using numerics::Partition;

/// A cell takes some microseconds, so a partition ends within a second. A scan's cells each cost a row, and a
/// quadrature's several nodes.
constexpr Index kMostScanCells = 100'000, kMostQuadratureCells = 40'000;
/// In more dimensions than this, even a smooth model can take more cells than that.
constexpr std::size_t kMostJointAxes = 3;
constexpr double kUsualSize = 100;
/// A prior's mass beyond exp(-this) changes no result.
constexpr double kLikelyTail = 22;
constexpr double kTypicalShares[] = {0.21, 0.53, 0.82};
/// Extremes are found to a tenth of the inverse of this.
constexpr double kIslandRate = 1e8;
/// Each value is one more test of every cell. A continuous variable gets one to each of its own scales, out
/// to tails of this depth, since an average over it is smooth on those.
constexpr std::size_t kMostMovingValues = 256;
constexpr double kMovingTail = 8, kValuesOfContinuousStatistic = 12;

Mask mask_of(int variable) { return Mask{1} << variable; }

double value_at_share(const Axis& axis, double share) {
  if (axis.values.empty()) return std::lerp(axis.low, axis.high, share);
  return axis.values[static_cast<std::size_t>(share * static_cast<double>(axis.values.size()))];
}

/// False for the law of a statistic that is fixed at a value.
bool is_random(const Law& law) {
  return law.variable.operands().empty() && law.variable.uses(~first_variables(kFirstOutput));
}

/// What the user wrote into the laws.
std::vector<Expr> formulas_of(const std::vector<Law>& laws) {
  std::vector<Expr> formulas;
  for (const Law& law : laws) {
    formulas.insert(formulas.end(), law.arguments.begin(), law.arguments.end());
    if (law.family == nullptr) formulas.push_back(law.log_density);
    std::ranges::copy(formulas_of(law.components), std::back_inserter(formulas));
  }
  return formulas;
}

/// Those of the points at which some output of the function is least or greatest.
class ExtremePoints {
 public:
  explicit ExtremePoints(const std::vector<Expr>& outputs)
      : function_(outputs), values_(outputs.size()), least_(2 * outputs.size(), {kInfinity, {}}) {}

  void visit(const Values& at) {
    function_(at, values_);
    for (std::size_t j = 0; j < least_.size(); ++j) {
      const double value = j % 2 == 0 ? values_[j / 2] : -values_[j / 2];
      if (value < least_[j].first) least_[j] = {value, at};
    }
  }

  [[nodiscard]] std::vector<Values> points() const {
    std::vector<Values> found;
    for (const auto& [value, point] : least_) {
      if (value < kInfinity && std::ranges::count(found, point) == 0) found.push_back(point);
    }
    return found;
  }

 private:
  Function function_;
  std::vector<double> values_;
  std::vector<std::pair<double, Values>> least_;  ///< Of each output, and of its negative.
};

std::vector<double> values_in(const Axis& range, bool is_whole) {
  const double steps =
      is_whole ? std::clamp(range.width(), 1.0, double{kMostMovingValues - 2}) : kValuesOfContinuousStatistic;
  std::vector<double> values;
  for (int i = 0; i <= steps; ++i) {
    const double value = std::lerp(range.low, range.high, i / steps);
    values.push_back(is_whole ? std::round(value) : value);
  }
  return values;
}

/// A value in the bulk of a law, or in its support where its formulas do not tell.
double value_in_bulk(const Law& law, double share, double tail, Values at) {
  at[kTail] = tail;
  std::array<double, 2> ends{};
  Function({law.reach.low, law.reach.high})(at, ends);
  const double low = std::isfinite(ends[0]) ? ends[0] : std::fmin(ends[1], 1) - 2;
  const double value = std::lerp(low, std::isfinite(ends[1]) ? ends[1] : low + 2, share);
  return law.discrete ? std::round(value) : value;
}

}  // namespace

Resolver::Resolver(const Instance& instance, const RunContext& context)
    : instance_(instance), context_(context) {
  if (instance.observation) {
    laws_ = {*instance.observation};
    draws_ = instance.n ? static_cast<double>(*instance.n) : kUsualSize;
  } else {
    Instance sized = instance;
    sized.scope.names.try_emplace("n", kUsualSize);
    const bool is_stated = can_write_out(sized);
    for (const Output& output : (is_stated ? stated_law : joint_law)(sized).outputs)
      laws_.push_back(output.law);
    if (is_stated && !instance.spec.observations.empty()) draws_ = sized.scope.names["n"].value();
  }
  for (const FreeParameter& parameter : instance.parameters) {
    Axis& axis = axes_.emplace_back(Axis{parameter.low, parameter.high, parameter.values});
    if (parameter.role == Role::kTarget || !axis.values.empty()) continue;
    const std::vector<double> likely = likely_values(parameter, kLikelyTail);
    axis = {likely.front(), likely.back(), parameter.is_continuous() ? Point() : likely};
  }
  add_typical_values();
  for (int i = instance.dimension; i < std::ssize(axes_); ++i) {
    add_extreme_values(i, axes_[i], false);
    add_moving_values(i, [&] {
      return axes_[i].values.empty() ? likely_values(instance.parameters[i], kMovingTail) : axes_[i].values;
    });
  }
  for (const Law& law : laws_) {
    if (!is_random(law) || !is_used(index_of(law.variable))) continue;
    const Axis range{value_in_bulk(law, 0, kLikelyTail, typical_[1]),
                     value_in_bulk(law, 1, kLikelyTail, typical_[1])};
    add_extreme_values(index_of(law.variable), range, law.discrete);
    add_moving_values(index_of(law.variable), [&] { return values_in(range, law.discrete); });
  }
}

/// Inside a function together with a parameter of interest, a variable may put a feature elsewhere at each
/// value.
void Resolver::add_moving_values(int variable, const std::function<std::vector<double>()>& list_values) {
  const Mask interest = first_variables(instance_.dimension);
  const auto joins = [&](const Expr& node) { return node.uses(interest) && node.uses(mask_of(variable)); };
  const auto moves_feature = [&](const Expr& node) {
    return has_scale(node) && joins(node.is(Op::kDivide) ? node[1] : node);
  };
  if (std::ranges::none_of(in_order(formulas_of(laws_), std::not_fn(joins)), moves_feature)) return;
  const std::vector<double> values = list_values();
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / kMostMovingValues) {
    typical_.push_back(typical_[1]);
    typical_.back()[variable] = values[i];
  }
}

void Resolver::add_extreme_values(int variable, const Axis& range, bool is_whole) {
  const Axes axes = {{variable, range}};
  const std::vector<Interval> ranges = bounds(axes);
  LawArguments parts(mask_of(variable), ranges);
  for (const Expr& part : parts_within(formulas_of(laws_), mask_of(variable))) {
    if (derivative(part, Expr::variable(variable)).uses(part) ||
        !find_breaks(part, Expr::variable(variable)).empty())
      parts.add(part, 1);
  }
  if (parts.expressions().empty()) return;
  ExtremePoints extremes(parts.expressions());
  Values at = typical_[1];
  for (const double edge : partition(parts, axes, {.bounds_overhang = true}, kMostQuadratureCells).edges(0)) {
    at[variable] = is_whole ? std::round(edge) : edge;
    extremes.visit(at);
  }
  std::ranges::copy(extremes.points(), std::back_inserter(typical_));
}

void Resolver::add_typical_values() {
  for (const double share : kTypicalShares) {
    Values& at = typical_.emplace_back();
    for (std::size_t i = 0; i < axes_.size(); ++i) at[i] = value_at_share(axes_[i], share);
    for (std::size_t i = instance_.dimension; i < axes_.size(); ++i) {
      const FreeParameter& parameter = instance_.parameters[i];
      if (!parameter.is_continuous()) continue;
      const std::vector<double> likely = likely_values(parameter, 2);
      at[i] = value_at_share({0, 0, likely}, share);
    }
    for (const Law& law : laws_) {
      if (is_random(law)) at[index_of(law.variable)] = value_in_bulk(law, share, 1, at);
    }
  }
}

std::vector<Interval> Resolver::bounds(const Axes& axes) const {
  std::vector<Interval> all(kVariables);
  for (int i = 0; i < kVariables; ++i) {
    all[i] = typical_[0][i];
    for (const Values& at : typical_) all[i] = hull(all[i], at[i]);
  }
  for (std::size_t i = 0; i < axes_.size(); ++i) all[i] = {axes_[i].low, axes_[i].high};
  for (const auto& [variable, axis] : axes) all[variable] = {axis.low, axis.high};
  return all;
}

LawArguments Resolver::arguments_of(const std::vector<Law>& laws, Mask wanted,
                                    std::span<const Interval> bounds) const {
  LawArguments arguments(wanted, bounds);
  for (const Law& law : laws) {
    arguments.add(law, draws_);
    if (law.family != nullptr || !is_random(law)) continue;
    for (const Values& at : std::span(typical_).first(std::size(kTypicalShares)))
      arguments.add_density_at_likely_values(law, draws_, at);
  }
  // As another variable sweeps through its values, it shows all of a part that a step or a tail hides at any
  // one.
  const Mask interest = first_variables(instance_.dimension);
  for (const Expr& formula : (wanted & ~interest) == 0 ? formulas_of(laws_) : std::vector<Expr>()) {
    if (!formula.uses(first_variables(kFirstScratch) & ~interest)) continue;
    for (const Expr& part : parts_within({&formula, 1}, interest)) {
      Interval range;
      Function(part).evaluate(bounds, {&range, 1});
      if (!part.operands().empty()) arguments.add(part, std::max(1.0, 1 / range.width()));
    }
  }
  for (std::size_t c = 0; c < instance_.costs.size(); ++c) {
    const double budget = std::abs(instance_.constraints[c].budget);
    arguments.add(instance_.costs[c], budget > 0 ? 1 / budget : 1);
  }
  // The ends of a cut along one axis are breaks, so no piece of the domain is too short to be seen.
  for (const Expr& excess : instance_.cuts) {
    arguments.add(std::has_single_bit(excess.mask()) ? excess <= Domain::kCutSlack / 2 : excess, 1);
    // One part of a union may be an island. Its middle is an extreme of its own excess, which a corner will
    // be near.
    for (const Expr& node : std::has_single_bit(excess.mask())
                                ? std::vector<Expr>()
                                : in_order({&excess, 1}, [](const Expr&) { return false; })) {
      for (const Expr& part : node.is(Op::kMin) ? node.operands() : std::span<const Expr>()) {
        if (!part.is(Op::kMin) && !part.is(Op::kMax)) arguments.add(part, kIslandRate);
      }
    }
  }
  return arguments;
}

Partition Resolver::partition(const LawArguments& arguments, const Axes& axes, Demand demand,
                              Index most_cells) const {
  std::vector<int> variables;
  std::vector<Axis> ranges;
  std::vector<double> widths;
  Mask covered = 0, used = 0;
  for (const auto& [variable, axis] : axes) {
    variables.push_back(variable);
    widths.push_back(ranges.emplace_back(axis).width());
    covered |= mask_of(variable);
  }
  for (const Expr& argument : arguments.expressions()) used |= argument.mask();
  std::vector<Expr> cuts = instance_.cuts;
  std::erase_if(cuts, [&](const Expr& excess) { return excess.uses(~covered); });
  const std::vector<Values> contexts = (used & ~covered) != 0 ? typical_ : std::vector{typical_[1]};
  return adaptive_partition(ranges, ArgumentTest(arguments, variables, widths, contexts, cuts, demand),
                            most_cells, context_);
}

std::optional<SoleArgument> Resolver::sole_argument() const {
  const Domain& domain = instance_.domain;
  if (instance_.dimension < 2 || std::ssize(domain.free_axes()) < instance_.dimension ||
      !domain.cuts.empty() || !instance_.costs.empty()) {
    return {};
  }
  const Mask interest = first_variables(instance_.dimension);
  const std::vector<Interval> ranges = bounds({});
  // Its distances outlive the bounds, which only adding needs.
  const auto arguments = std::make_shared<LawArguments>(interest, ranges);
  for (const Law& law : laws_) {
    if (!is_random(law) && (law.parents() & interest) != 0) return {};
    arguments->add(law, draws_);
  }
  const std::vector<Expr>& all = arguments->expressions();
  if (all.size() != 1 || all[0].uses(~interest)) return {};
  return SoleArgument::of(all[0], domain.axes,
                          [arguments, typical = typical_[1]](double amount, const Point& point) {
                            Values at = typical;
                            std::ranges::copy(point, at.begin());
                            return arguments->distance(0, amount, at);
                          });
}

Domain Resolver::partitioned_domain() const {
  Axes axes;
  for (int k = 0; k < instance_.dimension; ++k) axes.emplace_back(k, axes_[k]);
  const std::vector<Interval> ranges = bounds(axes);
  const LawArguments arguments = arguments_of(laws_, first_variables(instance_.dimension), ranges);
  Domain domain = instance_.domain;
  domain.partition = std::make_shared<const Partition>(
      partition(arguments, axes, {.bounds_overhang = true}, kMostScanCells));
  for (int k = 0; k < instance_.dimension; ++k)
    numerics::set_edges(domain.axes[k], domain.partition->edges(k));
  return domain;
}

std::vector<Values> Resolver::extremes(const Partition& partition) const {
  const int dimension = instance_.dimension;
  const std::vector<Interval> ranges = bounds({});
  ExtremePoints extremes(arguments_of(laws_, first_variables(dimension), ranges).expressions());
  Values at = typical_[1];
  for (const Box& cell : partition.cells) {
    for (int corner = 0; corner < 1 << dimension; ++corner) {
      for (int k = 0; k < dimension; ++k) at[k] = (corner >> k & 1) != 0 ? cell[k].high : cell[k].low;
      if (instance_.domain.contains(at)) extremes.visit(at);
    }
  }
  return extremes.points();
}

std::vector<Edges> Resolver::edges_along(const std::vector<Law>& laws, Axes axes, int count,
                                         Demand demand) const {
  Mask wanted = 0, listed = 0, used = 0;
  for (int k = 0; k < std::ssize(axes); ++k) (k < count ? wanted : listed) |= mask_of(axes[k].first);
  const std::vector<Interval> ranges = bounds(axes);
  const LawArguments arguments = arguments_of(laws, wanted, ranges);
  for (const Expr& argument : arguments.expressions()) used |= argument.mask();
  // Whether a move is long depends on the other arguments too.
  for (const Law& law : laws) used |= (law.parents() & demand.integrated_out) != 0 ? law.parents() : 0;
  for (int i = 0; i < std::ssize(axes_); ++i) {
    if ((used & ~wanted & ~listed & mask_of(i)) != 0) axes.emplace_back(i, axes_[i]);
  }

  const Partition joint = partition(arguments, axes, demand, kMostQuadratureCells);
  const auto free_axes =
      std::ranges::count_if(axes, [](const auto& entry) { return entry.second.is_free(); });
  const bool by_lines = !joint.unresolved.empty() && std::cmp_greater(free_axes, kMostJointAxes);
  std::vector<Edges> all;
  for (int k = 0; k < count; ++k) {
    const Partition line =
        by_lines ? partition(arguments, {axes[k]}, demand, kMostQuadratureCells) : Partition{};
    const Partition& used_partition = by_lines ? line : joint;
    const int axis = by_lines ? 0 : k;
    all.push_back(projection(used_partition, axis));
  }
  return all;
}

std::vector<Edges> Resolver::edges_of_interest() const {
  Axes axes;
  for (int k = 0; k < instance_.dimension; ++k) axes.emplace_back(k, axes_[k]);
  return edges_along(laws_, axes, instance_.dimension, {.bounds_overhang = !instance_.cuts.empty()});
}

Edges Resolver::edges_of(int variable, const Axis& range, bool mixes, bool follows_breaks) const {
  Axes axes = {{variable, range}};
  std::vector<Law> laws = laws_;
  std::erase_if(laws, [&](const Law& law) { return (law.parents() & mask_of(variable)) == 0; });
  std::vector<Expr> moving;
  if (follows_breaks) {
    Substitution switches;
    moving = moving_breaks(formulas_of(laws), Expr::variable(variable), first_variables(instance_.dimension),
                           switches);
    for (Law& law : laws) law = law.with(switches);
    for (const auto& entry : switches) axes.emplace_back(index_of(entry.second), Axis{0, 1, {0, 1}});
  }
  Edges edges = edges_along(laws, axes, 1, {.integrated_out = mixes ? mask_of(variable) : 0})[0];
  edges.moving = std::move(moving);
  return edges;
}

bool Resolver::is_used(int variable) const {
  return std::ranges::any_of(laws_, [&](const Law& law) { return (law.parents() & mask_of(variable)) != 0; });
}

}  // namespace pirp::model
