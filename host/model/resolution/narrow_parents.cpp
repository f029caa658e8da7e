#include "host/model/resolution/narrow_parents.hpp"

#include <algorithm>

#include "host/model/laws/derived_law.hpp"

namespace pirp::model {
namespace {

using numerics::Interval;

/// A bump that travels fewer of its own widths than this is seen by the first points of any scan.
constexpr double kLongTravel = 16;
/// Each bump of each parent multiplies the formulas.
constexpr std::size_t kMostFormulas = 64;

bool travels_far(const Bump& bump, bool is_count, const HeldValues& held) {
  const std::vector<Interval> bounds = held.bounds({});
  // The width of a count vanishes only at the ends of its range, and its enclosure is loose.
  const double scale = is_count ? Function(bump.scale)(held.middle()) : enclosure(bump.scale, bounds).low;
  return !(enclosure(bump.centre, bounds).width() <= kLongTravel * scale);
}

/// With all its steps in these variables on, and with all off.
std::vector<Expr> without_steps(const Expr& formula, Mask variables) {
  Substitution on, off;
  for (const Expr& node : all_nodes({&formula, 1})) {
    if (!is_step(node) || !node.uses(variables)) continue;
    on.emplace_back(node, 1);
    off.emplace_back(node, 0);
  }
  return on.empty() ? std::vector{formula} : std::vector{substitute(formula, on), substitute(formula, off)};
}

}  // namespace

std::vector<Expr> formulas_at_narrow_parents(const std::vector<Law>& laws, Mask unseen, Mask interest,
                                             const HeldValues& held) {
  std::vector<Expr> formulas;
  for (const Expr& formula : unseen == 0 ? std::vector<Expr>() : formulas_of(laws)) {
    const auto shapes = [&](const Expr& node) { return has_scale(node) && node.uses(unseen); };
    for (const Expr& smooth : formula.uses(unseen) ? without_steps(formula, unseen) : std::vector<Expr>()) {
      if (std::ranges::any_of(all_nodes({&smooth, 1}), shapes)) formulas.push_back(smooth);
    }
  }
  const std::size_t own = formulas.size();
  for (auto law = laws.rbegin(); law != laws.rend(); ++law) {
    if (!is_random(*law) || !law->variable.uses(unseen)) continue;
    for (const Bump& bump : original_bumps(*law)) {
      if (!bump.centre.uses(interest | unseen) || !travels_far(bump, law->discrete, held)) continue;
      for (std::size_t i = 0, count = formulas.size(); i < count && formulas.size() < own + kMostFormulas;
           ++i) {
        if (formulas[i].uses(law->variable))
          formulas.push_back(substitute(formulas[i], {{law->variable, bump.centre}}));
      }
    }
  }
  return {formulas.begin() + static_cast<Index>(own), formulas.end()};
}

}  // namespace pirp::model
