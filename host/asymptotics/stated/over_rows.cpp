#include "host/asymptotics/stated/over_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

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
/// Of a formula's own size.
constexpr double kNegligibleRoughness = 1e-10;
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
    if (std::ranges::none_of(needed, is_used))
      laws.emplace_back(statistic->definition, scope, statistic->name);
  }
  return laws;
}

void check_law(const StatedLaw& stated, const Instance& instance, const Table& parameters) {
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
      const std::string where =
          check.holds.uses(kAnyInput) ? " at " + instance.describe(at, check.holds.mask()) : "";
      stated.source().fail(fmt::format("{}, but it is {}{}{}", check.demand,
                                       std::isnan(value) ? "undefined" : fmt::format("{:.10g}", value),
                                       check.holds.indices() != 0 ? fmt::format(" in row {}", row + 1) : "",
                                       where));
    }
  }
}

/// Formulas in which each part that depends on the row alone is a variable, with its range over the rows.
class RowEnclosure final : public numerics::CellTest {
 public:
  RowEnclosure(const Instance& instance, const std::vector<StatedLaw>& laws, const std::vector<Axis>& axes) {
    for (const Axis& axis : axes) ranges_.emplace_back(axis.low, axis.high);
    ranges_.resize(kMaxScalarParameters);
    std::vector<Expr> formulas;
    for (const StatedLaw& stated : laws) {
      const Law law = stated.outline();
      is_complete_ &= !stated.multi_normal();
      for (const Expr& formula : parts_within(std::vector{law.log_density, law.support.low, law.support.high},
                                              ~law.variable.mask())) {
        if (law.family == nullptr || !law.components.empty())
          formulas.push_back(over_rows(formula, stated.rows()));
      }
      for (const Expr& argument : law.arguments) formulas.push_back(over_rows(argument, stated.rows()));
    }
    std::erase_if(formulas, [&](const Expr& formula) {
      return !formula.uses(first_variables(static_cast<int>(instance.parameters.size())));
    });
    if (is_complete_) function_ = Function(formulas);
  }

  /// False if some formula could not be put so.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  void move_along(int parameter) { parameter_ = parameter; }

  [[nodiscard]] bool is_outside(const Box&) const override { return false; }
  [[nodiscard]] bool may_break(const Box&, int) const override { return false; }

  [[nodiscard]] Need need_along(const Box& cell, int) const override {
    std::vector<Variation> inputs(ranges_.size()), found(function_.outputs());
    for (std::size_t i = 0; i < ranges_.size(); ++i) inputs[i] = {.value = ranges_[i]};
    inputs[parameter_] = {.value = cell[0], .slope = cell[0].width()};
    function_.evaluate<Variation>(inputs, found);
    const auto is_rough = [](const Variation& formula) {
      const double allowed = kNegligibleRoughness * std::min(formula.value.magnitude(), 1.0);
      return formula.roughness[Variation::kHidden] > allowed ||
             formula.roughness[Variation::kBreak] > allowed;
    };
    return std::ranges::any_of(found, is_rough) ? Need::kHalving : Need::kNothing;
  }

 private:
  Expr over_rows(const Expr& formula, Index rows) {
    Substitution ranges;
    for (const Expr& part : parts_within({&formula, 1}, kAnyIndex)) {
      if (part.indices() != row_index().indices()) continue;
      if (std::ssize(ranges_) == kVariables) break;
      Interval range = NAN;
      for (const double value : values_of({part, {rows}})) range = hull(range, value);
      ranges.emplace_back(part, Expr::variable(static_cast<int>(ranges_.size())));
      ranges_.push_back(range);
    }
    const Expr enclosed = substitute(formula, ranges);
    is_complete_ &= enclosed.indices() == 0;
    return enclosed;
  }

  std::vector<Interval> ranges_;
  Function function_;
  int parameter_ = 0;
  bool is_complete_ = true;
};

}  // namespace

void check_rows(const Instance& instance, const Table& parameters) {
  for (const StatedLaw& law : unconditional_laws(instance, instance.vector_scope()))
    check_law(law, instance, parameters);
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
  RowEnclosure enclosure(instance, unconditional_laws(instance, instance.scope), axes);
  if (!enclosure.is_complete()) return false;
  for (int k = 0; k < std::ssize(axes); ++k) {
    FreeParameter& parameter = instance.parameters[k];
    if (!parameter.is_free()) continue;
    enclosure.move_along(k);
    const numerics::Partition partition = adaptive_partition({&axes[k], 1}, enclosure, kMostCells, context);
    context.throw_if_stopped();
    if (!partition.unresolved.empty()) return false;
    parameter.edges = partition.edges(0);
    if (k < instance.dimension) instance.domain.axes[k].edges = parameter.edges;
  }
  return true;
}

}  // namespace pirp::asymptotics
