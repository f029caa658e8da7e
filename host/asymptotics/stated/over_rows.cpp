#include "host/asymptotics/stated/over_rows.hpp"

#include <algorithm>
#include <map>

#include "host/asymptotics/stated/information.hpp"
#include "host/expr/roughness.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/numerics/partition.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;
using numerics::Box;
using numerics::Interval;

/// The checks stop after about so many operations, once each end of the domain has had its turn.
constexpr double kMostCheckWork = 2e8;
constexpr Index kLeastChecks = 3;
/// Along one axis. An integral takes three nodes for each.
constexpr Index kMostCells = 2000;
/// Each is one more enclosure of every cell.
constexpr Index kMostGroups = 128;
/// A chance that moves by less has no information that matters.
constexpr double kNegligibleRoughness = 1e-20;
/// A prior's mass beyond exp(-this) changes no result.
constexpr double kLikelyTail = 22;

/// The laws that use no other statistic.
std::vector<StatedLaw> unconditional_laws(const Instance& instance, const Scope& scope) {
  const Spec& spec = instance.spec;
  const std::vector<const Statistic*> needed = spec.needed(laws_of(spec));
  std::vector<StatedLaw> laws;
  for (const Statistic* statistic : needed) {
    const auto is_used = [&](const Statistic* other) {
      return other != statistic && spec.mentions(statistic->definition, other->name);
    };
    if (states_law(statistic->definition) && std::ranges::none_of(needed, is_used))
      laws.emplace_back(statistic->definition, scope, statistic->name);
  }
  return laws;
}

bool is_saturated(double value) {
  return !std::isfinite(value) || std::abs(value) < kEdgeRounding || std::abs(value - 1) < kEdgeRounding;
}

void check_law(const StatedLaw& stated, const Instance& instance, const Table& parameters, bool are_far_out) {
  const Law law = stated.outline();
  const Index rows = larger(stated.rows(), Index{1});
  const Array faults{Expr::sum(row_index(), rows, 1 - law.valid())};
  ArrayFunction count_faults({&faults, 1});
  const auto affordable = static_cast<Index>(kMostCheckWork / (1 + count_faults.work()));
  for (Index probe = 0; probe < smaller(parameters.size(), kLeastChecks + affordable); ++probe) {
    const std::span<const double> at = parameters[probe];
    for (const Check& check : count_faults(at)[0](0) == 0 ? std::vector<Check>() : law.checks) {
      const std::vector<double> holds = values_of({check.holds, {rows}}, at);
      const Index row = std::ranges::find_if(holds, [](double truth) { return truth != 1; }) - holds.begin();
      if (row == rows) continue;
      const double value = values_of({check.value, {rows}}, at)[row];
      if (are_far_out && is_saturated(value)) continue;
      const std::string where = check.holds.uses(kAnyInput) ? instance.describe(at, check.holds.mask()) : "";
      stated.source().fail(
          check.complaint(value, check.holds.indices() != 0 ? std::optional(row) : std::nullopt, where));
    }
  }
}

/// One law's formulas, in which each part that depends on the row alone has become a variable.
struct EnclosedRows {
  Function formulas;
  /// For each group of rows, the range of every variable over it.
  std::vector<Box> groups;
};

/// Few rows are enclosed one by one. Many are grouped by which parts are 0 or infinite, since a curve at a
/// dose of 0 is nothing like one at a tiny dose.
std::vector<Box> group_rows(const std::vector<Expr>& parts, Index rows, const Box& parameters) {
  std::vector<std::vector<double>> columns;
  columns.reserve(parts.size());
  for (const Expr& part : parts) columns.push_back(values_of({part, {rows}}));
  std::map<Index, Box> groups;
  for (Index row = 0; row < rows; ++row) {
    std::uint64_t pattern = 0;
    for (const std::vector<double>& column : columns)
      pattern = 2 * pattern + (column[row] == 0 || std::isinf(column[row]) ? 1 : 0);
    const auto [group, is_new] =
        groups.try_emplace(rows <= kMostGroups ? row : static_cast<Index>(pattern % kMostGroups), parameters);
    if (is_new) group->second.resize(parameters.size() + parts.size(), NAN);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      Interval& range = group->second[parameters.size() + k];
      range = is_new ? columns[k][row] : hull(range, columns[k][row]);
    }
  }
  std::vector<Box> boxes;
  boxes.reserve(groups.size());
  for (auto& group : groups) boxes.push_back(std::move(group.second));
  return boxes;
}

std::optional<EnclosedRows> enclose(const StatedLaw& stated, const Box& parameters) {
  if (stated.multi_normal()) return {};
  const Law law = stated.outline();
  // As a law passes an end, the information takes a step, which no adaptive rule can miss.
  std::vector<Expr> formulas = law.arguments;
  formulas.resize(formulas.size() - (law.origin.empty() ? 0 : law.transitions.size()));
  if (law.origin.empty() && (law.family == nullptr || !law.components.empty()))
    formulas =
        parts_within(std::vector{law.log_density, law.support.low, law.support.high}, ~law.variable.mask());
  std::erase_if(formulas, [](const Expr& formula) { return !formula.uses(~kAnyIndex); });
  std::vector<Expr> parts = parts_within(formulas, kAnyIndex);
  std::erase_if(parts, [](const Expr& part) { return part.indices() != row_index().indices(); });
  if (parameters.size() + parts.size() > kVariables) return {};
  Substitution as_variables;
  for (const Expr& part : parts)
    as_variables.emplace_back(part,
                              Expr::variable(static_cast<int>(parameters.size() + as_variables.size())));
  for (Expr& formula : formulas) {
    if ((formula = substitute(formula, as_variables)).indices() != 0) return {};
  }
  return EnclosedRows{Function(formulas), group_rows(parts, larger(stated.rows(), Index{1}), parameters)};
}

/// Along one parameter, with the others over their whole ranges.
class RowTest final : public numerics::CellTest {
 public:
  RowTest(const std::vector<EnclosedRows>& laws, int parameter) : laws_(laws), parameter_(parameter) {}

  [[nodiscard]] bool is_outside(const Box&) const override { return false; }
  [[nodiscard]] bool may_break(const Box&, int) const override { return false; }

  [[nodiscard]] Need need_along(const Box& cell, int) const override {
    for (const EnclosedRows& law : laws_) {
      for (const Box& group : law.groups) {
        if (is_rough(law.formulas, group, cell[0])) return Need::kHalving;
      }
    }
    return Need::kNothing;
  }

 private:
  [[nodiscard]] bool is_rough(const Function& formulas, const Box& group, const Interval& along) const {
    std::vector<Variation> inputs(group.size()), found(formulas.outputs());
    for (std::size_t i = 0; i < group.size(); ++i) inputs[i] = {.value = group[i]};
    inputs[parameter_] = {.value = along, .slope = along.width()};
    formulas.evaluate<Variation>(inputs, found);
    return std::ranges::any_of(found, [](const Variation& formula) {
      return std::max(formula.roughness[Variation::kHidden], formula.roughness[Variation::kBreak]) >
             kNegligibleRoughness;
    });
  }

  const std::vector<EnclosedRows>& laws_;
  int parameter_;
};

}  // namespace

void check_rows(const Instance& instance, const Table& parameters, bool are_far_out) {
  for (const StatedLaw& law : unconditional_laws(instance, instance.vector_scope()))
    check_law(law, instance, parameters, are_far_out);
}

bool resolve_over_rows(Instance& instance, const RunContext& context) {
  if (instance.is_wide()) return false;
  std::vector<Axis> axes;
  for (const FreeParameter& parameter : instance.parameters) {
    const bool has_tails = parameter.role != Role::kTarget && parameter.is_continuous();
    const std::vector<double> ends =
        has_tails ? likely_values(parameter, kLikelyTail) : Point{parameter.low, parameter.high};
    axes.push_back({ends.front(), ends.back()});
  }
  Box ranges;
  for (const Axis& axis : axes) ranges.emplace_back(axis.low, axis.high);
  std::vector<EnclosedRows> laws;
  for (const StatedLaw& stated : unconditional_laws(instance, instance.scope)) {
    std::optional<EnclosedRows> enclosed = enclose(stated, ranges);
    if (!enclosed) return false;
    laws.push_back(std::move(*enclosed));
  }
  for (int k = 0; k < std::ssize(axes); ++k) {
    FreeParameter& parameter = instance.parameters[k];
    if (!parameter.is_free()) continue;

    const numerics::Partition partition =
        adaptive_partition({&axes[k], 1}, RowTest(laws, k), kMostCells, context);
    context.throw_if_stopped();
    if (!partition.unresolved.empty()) return false;
    parameter.edges = partition.edges(0);
    if (k < instance.dimension) instance.domain.axes[k].edges = parameter.edges;
  }
  return true;
}

}  // namespace pirp::asymptotics
