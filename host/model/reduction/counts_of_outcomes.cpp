// The counts of the values of S in n draws are multinomial. Given those, so are the counts of the values of T
// among the draws with each value of S.
#include <algorithm>

#include "host/model/quadrature/expectations.hpp"
#include "host/model/quadrature/output_grid.hpp"
#include "host/model/reduction/reduction.hpp"
#include "host/model/sample/sample.hpp"

namespace pirp::model {
namespace {

/// Every combination of the values of the outputs with one role. Nothing if they are not few.
std::optional<std::vector<Substitution>> outcomes_of(const Joint& draw, Role role) {
  std::vector<Substitution> all(1);
  for (const Output& output : draw.outputs) {
    if (output.role != role) continue;
    const std::optional<int> count = countable_values(output.law);
    if (!count || std::ssize(all) * *count > kMaxOutputs + 1) return {};
    std::vector<Substitution> longer;
    for (const Substitution& start : all) {
      for (int k = 0; k < *count; ++k)
        longer.emplace_back(start).emplace_back(output.law.variable,
                                                std::ceil(output.law.support.low.value()) + k);
    }
    all = std::move(longer);
  }
  return all;
}

/// With what each output may be, as a parent of later ones. Throws where a law is invalid.
Region region_with_outputs(const Joint& draw, const Instance& instance) {
  Region region = instance.region;
  Mask varying = 0;
  for (std::size_t i = 0; i < draw.outputs.size(); ++i) {
    const Output& output = draw.outputs[i];
    check_outputs(std::span(draw.outputs).first(i + 1), instance, region, varying |= output.law.parents());
    if (output.role == Role::kFixed) continue;
    region.extents[index_of(output.law.variable)] =
        OutputGrid(output.law, region, kNegligibleTail, output.guide).extent();
  }
  return region;
}

/// Of the values of the outputs that are seen, with the others integrated out from the last to the first.
Expr chance_of(const Joint& draw, const Substitution& values, const Region& region) {
  Expr chance = 1;
  for (auto output = draw.outputs.rbegin(); output != draw.outputs.rend(); ++output) {
    const Law law = normalize(output->law, region);
    if (output->role != Role::kHidden) {
      chance *= substitute(exp(law.log_density_anywhere()), values);
    } else {
      chance = expectations(law.with(values), {chance}, region)[0];
    }
  }
  return chance;
}

/// Those of the draw's laws that these values leave in the parameters alone.
void add_checks(const Joint& draw, const Substitution& values, std::vector<Check>& checks) {
  for (const Output& output : draw.outputs) {
    const Law law = output.law.with(values);
    for (const Check& check : law.checks) {
      const bool is_known =
          std::ranges::any_of(checks, [&](const Check& other) { return other.holds.same(check.holds); });
      if (!is_known && !check.holds.uses(~first_variables(kFirstOutput))) checks.push_back(check);
    }
  }
}

/// Returns the counts. One outcome has all of them, and takes no variable.
std::vector<Expr> add_counts(const Expr& trials, std::vector<Expr> chances, const Output& like,
                             Joint& joint) {
  const Expr total = reduce(Op::kAdd, chances);
  Law whole{.family = &families::multinomial(), .arguments = {trials}, .variable = joint.next_variable()};
  for (const Expr& chance : chances)
    whole.arguments.push_back(select(0 < total, chance / total, 1 / static_cast<double>(chances.size())));
  std::vector<Expr> counts;
  for (const Law& law : chances.size() > 1 ? whole.family->define_each(whole) : std::vector<Law>()) {
    counts.push_back(joint.add({"a count", law, like.role, like.source}));
    if (like.role == Role::kAveraged)
      joint.conditions.emplace_back(like.name + " count " + std::to_string(counts.size()), law.variable);
  }
  counts.push_back(counts.empty() ? trials : trials - reduce(Op::kAdd, counts));
  return counts;
}

}  // namespace

std::optional<Joint> counts_of_outcomes(const Joint& draw, double n, const Instance& instance) {
  const auto sides = outcomes_of(draw, Role::kAveraged), targets = outcomes_of(draw, Role::kTarget);
  if (!sides || !targets || std::ssize(*sides) * std::ssize(*targets) > kMaxOutputs + 1) return {};
  const auto first_with = [&](Role role) {
    const auto found = std::ranges::find(draw.outputs, role, &Output::role);
    return found == draw.outputs.end() ? draw.outputs[0] : *found;
  };
  std::vector<std::vector<Expr>> chances;
  std::vector<Expr> of_sides;
  std::vector<Check> checks;
  const Region region = region_with_outputs(draw, instance);
  for (const Substitution& side : *sides) {
    std::vector<Expr>& row = chances.emplace_back();
    for (Substitution values : *targets) {
      values.insert(values.end(), side.begin(), side.end());
      row.push_back(chance_of(draw, values, region));
      add_checks(draw, values, checks);
    }
    of_sides.push_back(reduce(Op::kAdd, row));
  }
  const Expr total = reduce(Op::kAdd, of_sides);
  checks.push_back({(0 < total) * (total < kInfinity), total,
                    "the chances of a draw's outcomes must have a positive, finite sum"});
  Joint joint;
  const std::vector<Expr> trials = add_counts(n, of_sides, first_with(Role::kAveraged), joint);
  for (std::size_t k = 0; k < trials.size(); ++k)
    add_counts(trials[k], chances[k], first_with(Role::kTarget), joint);
  joint.outputs[0].law.checks.insert(joint.outputs[0].law.checks.begin(), checks.begin(), checks.end());
  return joint;
}

}  // namespace pirp::model
