#include "host/model/resolution/resolver.hpp"

#include <algorithm>

#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/narrow_parents.hpp"

namespace pirp::model {
namespace {

using numerics::Box;
using numerics::Interval;
using numerics::Partition;

/// With more cells on each of two axes, a product rule would have millions of nodes.
constexpr Index kMostCellsInProduct = 100;
constexpr double kUsualSize = 100, kLeastShareOfCosts = 1e-2;
/// Extremes are found to a tenth of the inverse of this.
constexpr double kIslandRate = 1e8;

}  // namespace

Resolver::Resolver(const Instance& instance, const RunContext& context, std::vector<Law> some_rows)
    : instance_(instance), context_(context) {
  if (instance.observation) {
    laws_ = {*instance.observation};
    draws_ = instance.n ? static_cast<double>(*instance.n) : kUsualSize;
  } else if (!some_rows.empty()) {
    laws_ = std::move(some_rows);
  } else {
    Instance sized = instance;
    sized.scope.names.try_emplace("n", kUsualSize);
    const bool is_stated = can_write_out(sized);
    for (const Output& output : (is_stated ? stated_law : joint_law)(sized).outputs) {
      laws_.push_back(output.law);
      if (output.role == Role::kHidden) unseen_ |= output.law.variable.mask();
    }
    if (is_stated && !instance.spec.observations.empty()) draws_ = sized.scope.names["n"].value();
  }
  for (const FreeParameter& parameter : instance.parameters) {
    // A tilt weighs the rows as a fixed statistic does.
    if (parameter.dependence.log_tilt) laws_.push_back({.log_density = parameter.dependence.guide});
    Axis& axis = axes_.emplace_back(Axis{parameter.low, parameter.high, parameter.values});
    if (parameter.role == Role::kTarget || !axis.values.empty()) continue;
    const std::vector<double> likely = likely_values(parameter, kLikelyTail);
    axis = {likely.front(), likely.back(), parameter.is_continuous() ? Point() : likely};
  }
  held_ = HeldValues(instance, laws_, axes_, context);
}

LawArguments Resolver::arguments_of(const std::vector<Law>& laws, Mask wanted,
                                    std::span<const Interval> bounds) const {
  LawArguments arguments(wanted, bounds);
  for (const Law& law : laws) {
    arguments.add(law, draws_);
    if (law.family != nullptr || !is_random(law)) continue;
    for (const Values& at : held_.typical()) arguments.add_density_at_likely_values(law, draws_, at);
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
  if ((wanted & ~interest) == 0) {
    for (const Expr& formula : formulas_at_narrow_parents(laws, unseen_, interest, held_))
      arguments.add(formula, 1);
  }
  for (std::size_t c = 0; c < instance_.costs.size(); ++c) {
    double unit = std::abs(instance_.constraints[c].budget);
    // The least cost may lie along a whole curve, which cells cannot follow as finely as a tiny budget would
    // ask.
    if (instance_.dimension > 1 && !instance_.is_wide())
      unit =
          std::max(unit, std::min(1.0, kLeastShareOfCosts * enclosure(instance_.costs[c], bounds).width()));
    arguments.add(instance_.costs[c], unit > 0 ? 1 / unit : 1);
  }
  // The ends of a cut along one axis are breaks, so no piece of the domain is too short to be seen.
  for (const Expr& excess : instance_.cuts) {
    arguments.add(std::has_single_bit(excess.mask()) ? excess <= Domain::kCutSlack / 2 : excess, 1);
    // One part of a union may be an island. Its middle is an extreme of its own excess, which a corner will
    // be near.
    for (const Expr& node :
         std::has_single_bit(excess.mask()) ? std::vector<Expr>() : all_nodes({&excess, 1})) {
      for (const Expr& part : node.is(Op::kMin) ? node.operands() : std::span<const Expr>()) {
        if (!part.is(Op::kMin) && !part.is(Op::kMax)) arguments.add(part, kIslandRate);
      }
    }
  }
  return arguments;
}

std::optional<SoleArgument> Resolver::sole_argument() const {
  const Domain& domain = instance_.domain;
  if (instance_.dimension < 2 || std::ssize(domain.free_axes()) < instance_.dimension ||
      !domain.cuts.empty() || !instance_.costs.empty()) {
    return {};
  }
  const Mask interest = first_variables(instance_.dimension);
  const std::vector<Interval> ranges = held_.bounds({});
  // Its distances outlive the bounds, which only adding needs.
  const auto arguments = std::make_shared<LawArguments>(interest, ranges);
  for (const Law& law : laws_) {
    if (!is_random(law) && (law.parents() & interest) != 0) return {};
    arguments->add(law, draws_);
  }
  const std::vector<Expr>& all = arguments->expressions();
  if (all.size() != 1 || all[0].uses(~interest)) return {};
  return SoleArgument::of(all[0], domain.axes,
                          [arguments, middle = typical()](double amount, const Point& point) {
                            Values at = middle;
                            std::ranges::copy(point, at.begin());
                            return arguments->distance(0, amount, at);
                          });
}

/// A feature may exist only where a continuous variable that moves it is within a short stretch, as where two
/// ridges cross. Between the edges of that variable's quadrature none can, at any parameters.
HeldValues Resolver::held_for_interest(Mask others) const {
  HeldValues held = held_;
  const Mask interest = first_variables(instance_.dimension);
  for (const auto& [variable, range] :
       held_.continua_among(moving_variables(formulas_of(laws_), interest) & others & ~interest))
    held.add_edges(variable, edges_of(variable, range, false, true).fixed);
  return held;
}

/// Two jumps that move may part over a short stretch alone, and by less than the variable's scale. The gap
/// has a kink where they cross, and an extreme where it is widest.
void Resolver::add_gaps_between_moving_breaks(LawArguments& arguments) const {
  const Mask interest = first_variables(instance_.dimension);
  for (const auto& [variable, range] : held_.continua_among(~interest)) {
    Substitution switches;
    const std::vector<Expr> places =
        moving_breaks(formulas_of(laws_), Expr::variable(variable), interest, switches);
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (const Expr& earlier : std::span(places).first(i)) {
        // Across several ranges, the crossing is a curve that no cells follow. The extreme within it will do.
        const Expr gap = places[i] - earlier;
        arguments.add(std::has_single_bit(gap.mask()) ? abs(gap) : gap, kIslandRate / range.width());
      }
    }
  }
}

Domain Resolver::partitioned_domain() const {
  Axes axes;
  for (int k = 0; k < instance_.dimension; ++k) axes.emplace_back(k, axes_[k]);
  const std::vector<Interval> ranges = held_.bounds(axes);
  LawArguments arguments = arguments_of(laws_, first_variables(instance_.dimension), ranges);
  add_gaps_between_moving_breaks(arguments);
  Domain domain = instance_.domain;
  domain.partition = std::make_shared<const Partition>(
      held_for_interest(~Mask{0}).partition(arguments, axes, instance_.cuts, {.bounds_overhang = true},
                                            Continua::kByScale, kMostScanCells, context_));
  for (int k = 0; k < instance_.dimension; ++k)
    numerics::set_edges(domain.axes[k], domain.partition->edges(k));
  return domain;
}

std::vector<Values> Resolver::extremes(const Partition& partition) const {
  const int dimension = instance_.dimension;
  const std::vector<Interval> ranges = held_.bounds({});
  ExtremePoints extremes(arguments_of(laws_, first_variables(dimension), ranges).expressions());
  Values at = typical();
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
  const std::vector<Interval> ranges = held_.bounds(axes);
  const LawArguments arguments = arguments_of(laws, wanted, ranges);
  for (const Expr& argument : arguments.expressions()) used |= argument.mask();
  // Whether a move is long depends on the other arguments too.
  for (const Law& law : laws) used |= (law.parents() & demand.integrated_out) != 0 ? law.parents() : 0;
  for (int i = 0; i < std::ssize(axes_); ++i) {
    if ((used & ~wanted & ~listed & mask_of(i)) != 0) axes.emplace_back(i, axes_[i]);
  }

  const Continua continua =
      (wanted & first_variables(instance_.dimension)) != 0 ? Continua::kByScale : Continua::kWhole;
  const HeldValues held =
      continua == Continua::kByScale ? held_for_interest(~first_variables(kFirstOutput)) : held_;
  const Partition joint =
      held.partition(arguments, axes, instance_.cuts, demand, continua, kMostQuadratureCells, context_);
  const auto averaged_ranges = std::ranges::count_if(
      axes, [&](const auto& entry) { return entry.first >= instance_.dimension && entry.second.is_free(); });
  const Index most_alone =
      continua == Continua::kWhole && averaged_ranges > 1 ? kMostCellsInProduct : kMostCellsOfOneAxis;
  std::vector<Edges> all;
  for (int k = 0; k < count; ++k) {
    all.push_back(projection(joint, k));
    if (joint.unresolved.empty() || axes.size() == 1) continue;
    // In several dimensions even a smooth model can run out of cells. One axis, with the others enclosed,
    // needs few.
    const Partition alone = held.with(axes).partition(arguments, {axes[k]}, instance_.cuts, demand, continua,
                                                      most_alone, context_);
    if (alone.unresolved.empty()) all.back() = projection(alone, 0);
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
