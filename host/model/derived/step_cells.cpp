#include "host/model/derived/step_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "host/model/laws/derived_law.hpp"
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/restriction.hpp"
#include "host/model/quadrature/steps.hpp"

namespace pirp::model {
namespace {

using numerics::Interval;

/// No double holds a mass beyond a reach of this depth.
constexpr double kDeepestTail = 745;
/// Each is an entry in a formula.
constexpr std::size_t kMostCells = 1024;

/// A partition of the values of a continuous law, in the variable that numbers its cells.
struct Cells {
  SymbolicInterval ends;            ///< Of a cell.
  SymbolicInterval support, reach;  ///< Of the number.
  Expr number;                      ///< In the law's variable.
  Substitution steps;               ///< Parts of the function, and their values in the cell.
  std::vector<Expr> cuts;           ///< Where cells meet. If they are endless, one place that they move with.
  std::optional<Expr> rounded;      ///< If they are endless, the function that is whole where they meet.
  Expr is_defined = 1;              ///< Whether the steps are, wherever the law has mass.
};

/// Even steps give a linear formula, which eliminate_summands() can see through.
Expr value_in_cell(const std::vector<double>& values, const Expr& cell) {
  const double step = values.size() > 1 ? values[1] - values[0] : 0;
  const auto is_uneven = [&](double a, double b) { return b - a != step; };
  if (std::isfinite(step) && std::ranges::adjacent_find(values, is_uneven) == values.end())
    return values[0] + step * cell;
  return look_up(std::vector<Expr>(values.begin(), values.end()), cell);
}

std::optional<Cells> listed_cells(const std::vector<Expr>& parts, const Expr& y, const Interval& range,
                                  const Expr& cell) {
  const std::optional<StepTable> table =
      parts.empty() ? std::nullopt : tabulate_steps(parts, y, range, kMostCells);
  if (!table) return {};
  std::vector<Expr> edges = {-kInfinity};
  Cells cells;
  for (const double cut : table->cuts) {
    edges.emplace_back(cut);
    cells.cuts.emplace_back(cut);
    cells.number += cut < y;
  }
  edges.emplace_back(kInfinity);
  cells.ends = {look_up(edges, cell), look_up(edges, cell + 1)};
  cells.support = cells.reach = {0, static_cast<double>(table->cuts.size())};
  for (std::size_t i = 0; i < parts.size(); ++i)
    cells.steps.emplace_back(parts[i], value_in_cell(table->values[i], cell));
  return cells;
}

/// For one rounding or comparison of a monotone function, which may use other statistics too.
std::optional<Cells> cells_of_step(const Expr& step, const Law& law, const Expr& cell) {
  const Expr& y = law.variable;
  const bool rounds = step.is(Op::kFloor);
  const Expr inner = rounds ? step[0] : step[1] - step[0];
  const std::optional<Crossing> zero = crossing(inner, y, 0);
  if (!zero || step.is(Op::kEqual)) return {};
  const auto place = [&](const Expr& level) { return crossing(inner, y, level).value_or(Crossing{}).place; };
  const auto ascending = [&](const Expr& a, const Expr& b) {
    return zero->rises ? SymbolicInterval{a, b} : SymbolicInterval{b, a};
  };
  const SymbolicInterval likely =
      ascending(substitute(inner, {{y, law.reach.low}}), substitute(inner, {{y, law.reach.high}}));
  Cells cells{.number = step, .steps = {{step, cell}}, .cuts = {zero->place}};
  cells.is_defined = substitute(likely.low <= likely.high, {{tail_depth(), kNegligibleTail}});
  if (rounds) {
    cells.rounded = inner;
    cells.ends = ascending(place(cell), place(cell + 1));
    cells.reach = {floor(likely.low), max(-floor(-likely.high) - 1, floor(likely.low))};
  } else {
    const double far = zero->rises ? kInfinity : -kInfinity;
    cells.ends = ascending(select(cell, zero->place, -far), select(cell, far, zero->place));
    cells.support = cells.reach = {0, 1};
  }
  return cells;
}

/// Where the law may have mass, at any values of the parameters in the region.
Interval likely_range(const Law& law, const Region& region) {
  std::vector<Interval> ranges;
  for (const Extent& extent : std::span(region.extents).first(kFirstOutput))
    ranges.emplace_back(extent.low, extent.high);
  const auto bounds = [&](const Expr& end) {
    return enclosure(substitute(end, {{tail_depth(), kDeepestTail}}), ranges);
  };
  return {std::max(bounds(law.support.low).low, bounds(law.reach.low).low),
          std::min(bounds(law.support.high).high, bounds(law.reach.high).high)};
}

bool is_flat(const Expr& function, const Expr& y) { return derivative(function, y).is(0); }

/// Cells for some or all of the function's steps in the law's variable.
std::optional<Cells> find_cells(const Expr& function, const Law& law, const Region& region,
                                const Expr& cell) {
  const Expr& y = law.variable;
  std::vector<Expr> parts = parts_within({&function, 1}, y.mask());
  std::erase_if(parts, [&](const Expr& part) { return !is_flat(part, y); });
  const std::vector<Expr> nodes = in_order({&function, 1}, [&](const Expr& e) { return !e.uses(y); });
  const auto innermost = std::ranges::find_if(nodes, [&](const Expr& e) { return is_step(e) && e.uses(y); });
  std::optional<Cells> of_step =
      innermost != nodes.end() && tails_of(law) ? cells_of_step(*innermost, law, cell) : std::nullopt;
  // A list is the shorter where a function levels off, as a quantiser does.
  const auto is_unbounded = [](const Expr& part) { return std::isinf(enclosure(part).magnitude()); };
  if (of_step && std::ranges::any_of(parts, is_unbounded)) return of_step;
  const std::optional<Cells> listed = listed_cells(parts, y, likely_range(law, region), cell);
  return listed ? listed : of_step;
}

/// A narrow law leaves the masses of the cells level, but for a step as each bump passes each cut.
std::vector<Expr> transitions_of(const Cells& cells, const Law& law) {
  if (!cells.rounded) return transitions_at(cells.cuts, law);
  std::vector<Expr> transitions;
  for (const Bump& bump : original_bumps(law)) {
    const Substitution at_centre = {{law.variable, bump.centre}};
    const Expr phase = std::numbers::pi * substitute(*cells.rounded, at_centre);
    const Expr blur =
        std::numbers::pi * bump.scale * substitute(derivative(*cells.rounded, law.variable), at_centre);
    // A bump that spans several cells smooths their steps away.
    transitions.push_back(atan(sin(phase) / blur) * exp(-square(blur) / 2));
  }
  return transitions;
}

Law law_of_cell(const Cells& cells, const Law& law, const Tails& tails, const Expr& cell) {
  const Expr& y = law.variable;
  Law count{.variable = cell,
            .discrete = true,
            .support = cells.support,
            .reach = cells.reach,
            .checks = law.checks};
  count.log_density = log(mass_between(tails.at(y, cells.ends.low), tails.at(y, cells.ends.high)));
  count.checks.push_back({cells.is_defined, NAN, "a function of statistics must be finite"});
  derive_from(count, law, {0, 0}, transitions_of(cells, law));
  return count;
}

/// The transitions in a continuous statistic are met as its own bumps pass them.
void hand_to_parents(std::vector<Expr> transitions, std::span<Output> outputs) {
  for (auto parent = outputs.rbegin(); parent != outputs.rend(); ++parent) {
    Law& law = parent->law;
    if (parent->role == Role::kFixed) continue;
    for (std::size_t i = 0, count = transitions.size(); i < count; ++i) {
      if (!transitions[i].uses(law.variable)) continue;
      for (const Bump& bump : law.bumps) {
        law.transitions.push_back(substitute(transitions[i], {{law.variable, bump.centre}}));
        transitions.push_back(law.transitions.back());
      }
    }
  }
}

/// Makes the output at `position` follow those in `needed`, and returns its new position. None if one of
/// those on the way depends on it.
std::optional<Index> placed_after(Joint& joint, Index position, Mask needed) {
  std::vector<Output>& outputs = joint.outputs;
  const auto is_needed = [&](const Output& output) { return output.law.variable.uses(needed); };
  for (; std::any_of(outputs.begin() + position + 1, outputs.end(), is_needed); ++position) {
    if (outputs[position].law.variable.uses(outputs[position + 1].law.parents())) return {};
    std::swap(outputs[position], outputs[position + 1]);
  }
  return position;
}

/// False if the number of the cell has no place in the chain.
bool add_cells(Joint& joint, Index position, const Cells& cells, Output number) {
  const Law law = joint.outputs[position].law;
  const Expr cell = joint.next_variable();
  const std::optional<Tails> tails = tails_of(law);
  if (!tails) {
    // The masses have to come from the law's own nodes, so its panels end at the steps.
    joint.outputs[position].law.add_breaks_of(cells.number);
    number.law = {.variable = cell,
                  .discrete = true,
                  .support = cells.support,
                  .log_density = log(equal(cell, cells.number)),
                  .reach = cells.reach};
    joint.add(std::move(number));
    return true;
  }
  const std::optional<Index> place =
      placed_after(joint, position, cells.cuts.empty() ? 0 : cells.cuts[0].mask());
  if (!place) return false;
  joint.outputs[*place].law = conditioned(law, *tails, cells.ends);
  number.law = law_of_cell(cells, law, *tails, cell);
  hand_to_parents(number.law.transitions, std::span(joint.outputs).first(*place));
  joint.add(std::move(number));
  std::rotate(joint.outputs.begin() + *place, joint.outputs.end() - 1, joint.outputs.end());
  return true;
}

/// The constants that a function compares a count with.
std::vector<Expr> thresholds_of(const Expr& function, const Expr& count) {
  std::vector<Expr> thresholds;
  for (const Expr& node : in_order({&function, 1}, [&](const Expr& e) { return !e.uses(count); })) {
    if (!node.uses(count)) continue;
    for (const Expr& place : find_own_breaks(node.is(Op::kEqual) ? node[0] < node[1] : node, count)) {
      if (std::isfinite(place.value())) thresholds.push_back(place);
    }
  }
  return thresholds;
}

}  // namespace

void note_steps(Joint& joint, const Expr& function, const Region& region) {
  for (std::size_t i = 0; i < joint.outputs.size(); ++i) {
    Law& law = joint.outputs[i].law;
    if (!law.variable.uses(function) || joint.outputs[i].is_function) continue;
    const std::optional<Cells> cells = law.discrete
                                           ? Cells{.cuts = thresholds_of(function, law.variable)}
                                           : find_cells(function, law, region, joint.next_variable());
    if (!cells) continue;
    const std::vector<Expr> transitions = transitions_of(*cells, law);
    std::ranges::copy(transitions, std::back_inserter(law.transitions));
    hand_to_parents(transitions, std::span(joint.outputs).first(i));
  }
}

Expr with_cells(Joint& joint, const Statistic& statistic, Expr function, const Region& region) {
  const Formula& source = statistic.definition.formula;
  const auto is_continuous_input = [&](const Output& output) {
    return !output.law.discrete && output.law.variable.uses(function);
  };
  for (const Output& output : joint.outputs) {
    if (!is_continuous_input(output) || is_flat(function, output.law.variable)) continue;
    source.fail(fmt::format(
        "{0} is continuous, so a function of it that is named in maximize must be a step function, "
        "such as floor({0}) or {0} > 0; state the law of {1} instead",
        output.name, statistic.name));
  }
  // Steps that move with a symbolic n have no place, and need none: they have no limit.
  while (true) {
    const auto last = std::find_if(joint.outputs.rbegin(), joint.outputs.rend(), is_continuous_input);
    if (last == joint.outputs.rend() || (function.mask() | last->law.parents()) >> kFirstScratch != 0)
      return function;
    const std::string name = last->name;
    const std::optional<Cells> cells = find_cells(function, last->law, region, joint.next_variable());
    const Output number{
        .name = statistic.name, .role = Role::kHidden, .source = &source, .is_function = true};
    if (!cells || !add_cells(joint, joint.outputs.rend() - last - 1, *cells, number)) {
      source.fail(
          fmt::format("its steps in {0} cannot be listed; bound them with min and max, or compare {0} itself "
                      "with a statistic that does not depend on it",
                      name));
    }
    function = substitute(function, cells->steps);
  }
}

}  // namespace pirp::model
