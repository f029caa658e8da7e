#include "host/model/resolution/held_values.hpp"

#include <algorithm>

#include "host/model/quadrature/prior_quadrature.hpp"

namespace pirp::model {
namespace {

using numerics::Interval;
using numerics::Partition;

constexpr double kTypicalShares[] = {0.21, 0.53, 0.82};

double value_at_share(const Axis& axis, double share) {
  if (axis.values.empty()) return std::lerp(axis.low, axis.high, share);
  return axis.values[static_cast<std::size_t>(share * static_cast<double>(axis.values.size()))];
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

/// A parameter of interest only shows here where the statistics lie.
ValueSet parameter_values(int variable, const FreeParameter& parameter, const Axis& axis) {
  if (!axis.values.empty()) return {variable, listing(axis.values), true};
  if (parameter.role != Role::kTarget) return {variable, listing(likely_values(parameter, kMovingTail))};
  std::vector<double> values = {axis.low, axis.high};
  for (const double share : kTypicalShares) values.push_back(value_at_share(axis, share));
  return {variable, listing(values)};
}

/// Those of the parts that are not linear in a variable.
LawArguments curved_in(int variable, const std::vector<Expr>& parts, std::span<const Interval> bounds) {
  const Expr v = Expr::variable(variable);
  LawArguments curved(v.mask(), bounds);
  for (const Expr& part : parts) {
    if (derivative(part, v).uses(v) || !find_breaks(part, v).empty()) curved.add(part, 1);
  }
  return curved;
}

}  // namespace

bool is_random(const Law& law) {
  return law.variable.operands().empty() && law.variable.uses(~first_variables(kFirstOutput));
}

std::vector<Expr> formulas_of(const std::vector<Law>& laws) {
  std::vector<Expr> formulas;
  for (const Law& law : laws) {
    formulas.insert(formulas.end(), law.arguments.begin(), law.arguments.end());
    if (law.family == nullptr) formulas.push_back(law.log_density);
    std::ranges::copy(formulas_of(law.components), std::back_inserter(formulas));
  }
  return formulas;
}

void ExtremePoints::visit(const Values& at) {
  function_(at, values_);
  for (std::size_t j = 0; j < least_.size(); ++j) {
    const double value = j % 2 == 0 ? values_[j / 2] : -values_[j / 2];
    if (value < least_[j].first) least_[j] = {value, at};
  }
}

std::vector<Values> ExtremePoints::points() const {
  std::vector<Values> found;
  for (const auto& [value, point] : least_) {
    if (value < kInfinity && std::ranges::count(found, point) == 0) found.push_back(point);
  }
  return found;
}

HeldValues::HeldValues(const Instance& instance, const std::vector<Law>& laws, const std::vector<Axis>& axes,
                       const RunContext& context) {
  const std::vector<Expr> formulas = formulas_of(laws);
  const Mask interest = first_variables(instance.dimension);
  const bool features_move = (moving_variables(formulas, interest) & ~interest) != 0;
  Mask used = 0, moving = moving_variables(formulas, ~Mask{0});
  for (auto law = laws.rbegin(); law != laws.rend(); ++law) {
    used |= law->parents();
    if (is_random(*law) && law->variable.uses(moving)) moving |= law->parents();
  }
  add_typical_points(instance, laws, axes);

  for (int i = 0; i < std::ssize(axes); ++i) {
    sets_.push_back(parameter_values(i, instance.parameters[i], axes[i]));
    ranges_.emplace_back(i, axes[i]);
    if (i >= instance.dimension) add_extreme_points(ranges_.back(), false, formulas, context);
  }
  Mask known = first_variables(static_cast<int>(axes.size())) & ~interest;
  if (features_move) add_edges_of_parts(known, known, formulas, context);

  for (const Law& law : laws) {
    if (!is_random(law) || !law.variable.uses(used)) continue;
    const ValueSet& set =
        sets_.emplace_back(statistic_values(law, sets_, law.variable.uses(moving), context));
    ranges_.emplace_back(set.variable, Axis{set.axis.low, set.axis.high});
    add_extreme_points(ranges_.back(), law.discrete, formulas, context);
    for (const double share : {0.0, 1.0}) {
      if (!law.variable.uses(moving)) break;
      const double end = value_in_bulk(law, share, kLikelyTail, middle());
      points_.emplace_back(Values(middle()))[set.variable] = end;
    }
    known |= law.variable.mask();
    if (features_move) add_edges_of_parts(law.variable.mask(), known, formulas, context);
  }
}

std::span<const Values> HeldValues::typical() const {
  return std::span(points_).first(std::size(kTypicalShares));
}

void HeldValues::add_typical_points(const Instance& instance, const std::vector<Law>& laws,
                                    const std::vector<Axis>& axes) {
  for (const double share : kTypicalShares) {
    Values& at = points_.emplace_back();
    for (std::size_t i = 0; i < axes.size(); ++i) at[i] = value_at_share(axes[i], share);
    for (std::size_t i = instance.dimension; i < axes.size(); ++i) {
      const FreeParameter& parameter = instance.parameters[i];
      if (!parameter.is_continuous()) continue;
      const std::vector<double> likely = likely_values(parameter, 2);
      at[i] = value_at_share({0, 0, likely}, share);
    }
    for (const Law& law : laws) {
      if (is_random(law)) at[index_of(law.variable)] = value_in_bulk(law, share, 1, at);
    }
  }
}

void HeldValues::add_extreme_points(const Axes::value_type& range, bool is_whole,
                                    const std::vector<Expr>& formulas, const RunContext& context) {
  const int variable = range.first;
  const std::vector<Interval> all = bounds({});
  const LawArguments parts = curved_in(variable, parts_within(formulas, mask_of(variable)), all);
  if (parts.expressions().empty()) return;
  const Partition cells = partition(parts, {range}, {}, {.bounds_overhang = true}, Continua::kWhole,
                                    kMostQuadratureCells, context);
  ExtremePoints extremes(parts.expressions());
  Values at = middle();
  for (const double edge : cells.edges(0)) {
    at[variable] = is_whole ? std::round(edge) : edge;
    extremes.visit(at);
  }
  std::ranges::copy(extremes.points(), std::back_inserter(points_));
}

/// A part of a formula that is free of the parameters of interest may switch a feature on, or hold it still,
/// in a stretch far shorter than a variable's own scale.
void HeldValues::add_edges_of_parts(Mask newest, Mask known, const std::vector<Expr>& formulas,
                                    const RunContext& context) {
  std::vector<Expr> parts = parts_within(formulas, known);
  std::erase_if(parts, [&](const Expr& part) { return !part.uses(newest); });
  const std::vector<Interval> all = bounds({});
  for (std::size_t k = 0; k < sets_.size(); ++k) {
    ValueSet& set = sets_[k];
    const LawArguments curved = curved_in(set.variable, parts, all);
    if (set.is_discrete || curved.expressions().empty()) continue;
    const Partition cells =
        partition(curved, {ranges_[k]}, {}, {}, Continua::kWhole, kMostCellsOfOneAxis, context);
    set.is_complete &= cells.unresolved.empty();
    add_edges(set.variable, cells.edges(0));
  }
}

Axes HeldValues::continua_among(Mask variables) const {
  Axes found;
  for (std::size_t k = 0; k < sets_.size(); ++k) {
    if (!sets_[k].is_discrete && (variables & mask_of(sets_[k].variable)) != 0) found.push_back(ranges_[k]);
  }
  return found;
}

void HeldValues::add_edges(int variable, std::vector<double> edges) {
  Axis& axis = std::ranges::find(sets_, variable, &ValueSet::variable)->axis;
  edges.insert(edges.end(), axis.values.begin(), axis.values.end());
  axis = listing(std::move(edges));
}

std::vector<Interval> HeldValues::bounds(const Axes& axes) const {
  std::vector<Interval> all(kVariables);
  for (int i = 0; i < kVariables; ++i) {
    all[i] = points_[0][i];
    for (const Values& at : points_) all[i] = hull(all[i], at[i]);
  }
  for (const auto& [variable, axis] : ranges_) all[variable] = hull(all[variable], {axis.low, axis.high});
  for (const auto& [variable, axis] : axes) all[variable] = {axis.low, axis.high};
  return all;
}

HeldValues HeldValues::with(const Axes& axes) const {
  HeldValues copy = *this;
  for (const auto& [variable, axis] : axes) {
    std::erase_if(copy.sets_, [held = variable](const ValueSet& set) { return set.variable == held; });
    copy.sets_.push_back({variable, axis, !axis.values.empty()});
  }
  return copy;
}

Partition HeldValues::partition(const LawArguments& arguments, const Axes& axes, std::vector<Expr> cuts,
                                Demand demand, Continua continua, Index most_cells,
                                const RunContext& context) const {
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
  std::erase_if(cuts, [&](const Expr& excess) { return excess.uses(~covered); });

  const Mask moving = moving_variables(arguments.expressions(), covered);
  std::vector<ValueSet> others;
  bool has_all_values = true;
  for (const ValueSet& set : sets_) {
    if ((used & ~covered & mask_of(set.variable)) == 0) continue;
    has_all_values &= set.is_complete || (moving & mask_of(set.variable)) == 0;
    others.push_back(set);
    if (continua == Continua::kWhole && !set.is_discrete && !set.axis.values.empty())
      others.back().axis = std::ranges::find(ranges_, set.variable, &Axes::value_type::first)->second;
  }
  const ArgumentTest test(arguments, variables, widths,
                          (used & ~covered) != 0 ? points_ : std::vector{middle()}, std::move(others), cuts,
                          demand);
  Partition found = adaptive_partition(ranges, test, most_cells, context);
  if (!has_all_values)
    std::ranges::move(std::exchange(found.cells, {}), std::back_inserter(found.unresolved));
  return found;
}

}  // namespace pirp::model
