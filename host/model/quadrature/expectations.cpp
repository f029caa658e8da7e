#include "host/model/quadrature/expectations.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "host/expr/derivative.hpp"
#include "host/model/quadrature/feature_edges.hpp"
#include "host/model/quadrature/formula_rule.hpp"
#include "host/model/quadrature/quadrature.hpp"
#include "host/model/quadrature/steps.hpp"

namespace pirp::model {
namespace {

using Estimate = FormulaRule::Estimate;

/// Shares of the mean of a function's absolute value, and of its highest value.
constexpr double kTolerance = 1e-8, kTrace = 1e-15;
/// Of a log density that is far from 0.
constexpr double kLogRounding = 64 * kEpsilon;
/// An integrand may grow in the tails.
constexpr double kIntegrandTail = 1.5 * kNegligibleTail;
/// Each node is a term of the formula, with a copy of the integrands.
constexpr Index kMostTerms = 16'000, kMostOperations = 1'500'000;
/// An integrand of more operations is a sum itself. Only a few values of a count can each have a copy.
constexpr Index kLargestPlainIntegrand = 4000, kMostNestedOperations = 300'000;
constexpr const char* kTooManyNodes = "an integral over the law needs too many nodes; narrow the ranges";
/// Sorting them takes the square of their number.
constexpr std::size_t kMostCuts = 12;

bool holds(const std::vector<Expr>& list, const Expr& formula) {
  return std::ranges::any_of(list, [&](const Expr& known) { return known.same(formula); });
}

std::optional<Expr> closed_expectation(const Law& law, const Expr& function) {
  const auto terms = separate(function, law.variable);
  if (!terms) return {};
  Expr total = 0;
  for (const Term& term : *terms) {
    const std::optional<int> power = power_of(term.feature, law.variable);
    const auto moment = power ? law.moment(*power) : std::nullopt;
    if (!moment) return {};
    total += term.coefficient * *moment;
  }
  return total;
}

/// A law with the breaks of some integrands, each as a place where it can be.
struct CutLaw {
  Law law;
  /// A kink with no place is left to the check. Most are of clamps against rounding, and never come about.
  std::vector<Expr> ignored_kinks;  ///< Each lies where one of these is 0.

  CutLaw(Law uncut, const std::vector<Expr>& functions, const Region& region) : law(std::move(uncut)) {
    if (law.discrete) return;
    for (const Expr& function : functions) law.add_breaks_of(function);
    std::vector<Expr> roots = functions;
    roots.push_back(law.log_density);
    const std::vector<Expr> nodes = all_nodes(roots);
    const Expr& y = law.variable;
    for (Expr& place : law.breaks) {
      if (!is_unplaced(place, y) || !(place.is(Op::kLess) || place.is(Op::kLessEqual))) continue;
      if (const std::optional<Crossing> zero = crossing(place[0] - place[1], y, 0)) place = zero->place;
    }
    std::erase_if(law.breaks, [&](const Expr& place) {
      if (!is_unplaced(place, y))
        return place.value() <= law.support.low.value() || place.value() >= law.support.high.value();
      const bool is_jump = !place.is(Op::kLess) || holds(nodes, place);
      if (is_jump || has_places(place, region)) return false;
      ignored_kinks.push_back(place[0] - place[1]);
      return true;
    });
    law.singular |= !law.breaks.empty();
  }

 private:
  [[nodiscard]] bool has_places(const Expr& steps, const Region& region) const {
    if (steps.uses(~law.variable.mask())) return false;
    const MassProfile mass = mass_profile(law, region, false, kIntegrandTail);
    const auto places = place_steps(steps, law.variable, {mass.low, mass.high});
    return places && !places->empty();
  }
};

/// The sums and differences of a parent and a curve in `y`. A feature may move with their zeros, which have
/// no formula.
std::vector<Expr> curved_differences(const std::vector<Expr>& functions, const Expr& y) {
  // Larger ones add up the terms of an inner integral.
  constexpr double kLargestDifference = 100;
  std::vector<Expr> found = all_nodes(functions);
  std::erase_if(found, [&](const Expr& node) {
    return !(node.is(Op::kAdd) || node.is(Op::kSubtract)) || node.size() > kLargestDifference ||
           !node.uses(y) || !node.uses(~y.mask()) || !derivative(node, y).uses(y);
  });
  return found;
}

OutputGrid grid_for(const Law& law, const std::vector<Expr>& functions, const Region& region) {
  OutputGrid grid(law, region, functions.empty() ? kNegligibleTail : kIntegrandTail);
  grid.add_edges(feature_edges(grid, functions));
  return grid;
}

/// Nothing where the law is invalid.
std::optional<Estimate> of_member(const Law& law, std::vector<Expr> functions, const Values& at) {
  const Substitution parents = law.parents_at(at);
  for (Expr& function : functions) function = substitute(function, parents);
  if (!substitute(law.valid(), parents).is(1)) return {};
  const Law member = CutLaw(law.with(parents), functions, {}).law;
  return FormulaRule(grid_for(member, functions, {}), member, 2 * kFine).estimates(functions, {&at, 1})[0];
}

/// Finds the shortest rule that serves some integrands throughout a region.
class RuleChoice {
 public:
  RuleChoice(const Law& law, const std::vector<Expr>& functions, const Region& region)
      : stated_(law), functions_(functions), region_(region) {
    const Index copied = std::ranges::count_if(all_nodes(functions),
                                               [&](const Expr& node) { return node.uses(law.variable); });
    const bool is_nested = copied > kLargestPlainIntegrand;
    if (is_nested && !law.discrete) throw CannotDiscretize(kTooManyNodes);
    most_terms_ = std::min(kMostTerms, (is_nested ? kMostNestedOperations : kMostOperations) / (1 + copied));
    const CutLaw cut(law, functions, region);
    law_ = cut.law;
    places_ = law_.breaks;
    differences_ = cut.ignored_kinks;
    std::ranges::copy(curved_differences(functions, law.variable), std::back_inserter(differences_));
    for (const Expr& function : functions) {
      parents_ |= function.mask() & ~law.variable.mask();
      if (law.coding || !may_have_features(function)) continue;
      for (const Expr& place : find_landmarks(function, law.variable)) {
        if (place.is_constant() || holds(places_, place)) continue;
        places_.push_back(place);
        // On a bounded support, a climb of the density has no slope to follow.
        differences_.push_back(law.variable - place);
      }
    }
    const auto moves = [&](const Expr& place) { return place.uses(~law.variable.mask()); };
    is_checked_ = !law.discrete && (parents_ != 0 || !cut.ignored_kinks.empty() ||
                                    std::ranges::any_of(law_.all_breaks(), moves));
  }

  FormulaRule choose() {
    std::vector<FormulaRule> rules = rules_on_grid();
    if (is_checked_) std::ranges::move(moving_rules(), std::back_inserter(rules));
    if (rules.empty()) throw CannotDiscretize(kTooManyNodes);
    if (!is_checked_) return rules[0];

    find_truths();
    std::ranges::stable_sort(rules, {}, &FormulaRule::size);
    for (const FormulaRule& rule : rules) {
      if (std::ranges::equal(rule.estimates(functions_, probes_), truths_,
                             std::bind_front(&RuleChoice::agrees, this)))
        return rule;
    }
    throw CannotDiscretize("no one rule integrates over the law accurately throughout the ranges");
  }

 private:
  /// From the usual fineness up.
  [[nodiscard]] std::vector<FormulaRule> ladder(const std::function<FormulaRule(double)>& make) const {
    constexpr int kLevels = 12;
    std::vector<FormulaRule> rules;
    for (int level = 0; level < (is_checked_ ? kLevels : 1); ++level) {
      FormulaRule rule = make(kFine * std::exp2(level / 2.0));
      if (rule.size() > most_terms_) break;
      rules.push_back(std::move(rule));
    }
    return rules;
  }

  [[nodiscard]] std::vector<FormulaRule> rules_on_grid() const {
    const OutputGrid grid = grid_for(law_, functions_, region_);
    return ladder([&](double fineness) { return FormulaRule(grid, law_, fineness); });
  }

  [[nodiscard]] std::vector<FormulaRule> moving_rules() const {
    std::vector<Expr> cuts = places_;
    for (const Bump& bump : law_.bumps) {
      if (!holds(cuts, bump.centre)) cuts.push_back(bump.centre);
    }
    const auto has_no_formula = [&](const Expr& cut) { return is_unplaced(cut, law_.variable); };
    const bool has_no_end = is_open(law_.support.low) && is_open(law_.support.high);
    if (cuts.size() > kMostCuts || std::ranges::any_of(cuts, has_no_formula) || (cuts.empty() && has_no_end))
      return {};
    return ladder([&](double fineness) { return FormulaRule(law_, cuts, fineness); });
  }

  /// Each is highest where something that moves lies within the mass.
  [[nodiscard]] std::vector<Expr> heights_to_climb() const {
    const Expr& y = law_.variable;
    std::vector<Expr> heights;
    for (const Expr& place : places_) {
      if (!place.uses(~y.mask())) continue;
      if (is_unplaced(place, y))
        throw CannotDiscretize(
            "an integral over the law has a step that moves, and whose place has no formula");
      heights.push_back(substitute(law_.log_density_anywhere(), {{y, place}}));
    }
    for (const Expr& difference : differences_) {
      if (!difference.uses(~y.mask())) continue;
      for (const Expr& value : likely_values()) heights.push_back(-abs(substitute(difference, {{y, value}})));
    }
    return heights;
  }

  [[nodiscard]] std::vector<Expr> likely_values() const {
    std::vector<Expr> values;
    for (const Bump& bump : law_.bumps) values.push_back(bump.centre);
    if (values.empty()) values.emplace_back(OutputGrid(law_, region_).extent().at(0.5));
    return values;
  }

  /// A spread of points, and the summit of each height.
  [[nodiscard]] std::vector<Values> spread_probes() const {
    constexpr Index kAlongOne = 13, kOverSeveral = 27;
    const Mask parents = parents_ | law_.parents();
    const ProbeGrid grid(region_, parents, std::popcount(parents) > 1 ? kOverSeveral : kAlongOne);
    std::vector<Values> probes;
    grid.for_each([&](const Values& at) { probes.push_back(at); });
    for (const Expr& formula : heights_to_climb()) {
      const Function height(formula);
      double highest = -kInfinity;
      Values summit{};
      const auto record = [&](const Values& at) {
        const double here = height(at);
        if (here > highest) std::tie(highest, summit) = std::pair(here, at);
        return here;
      };
      for (Index i = 0; i < grid.size(); ++i) static_cast<void>(grid.maximize(i, record));
      if (highest > -kInfinity && std::ranges::count(probes, summit) == 0) probes.push_back(summit);
    }
    return probes;
  }

  void find_truths() {
    traces_.assign(functions_.size(), 0);
    for (const Values& at : spread_probes()) {
      if (!std::ranges::all_of(at, [](double value) { return std::isfinite(value); }))
        throw CannotDiscretize("an integral over the law depends on a parameter that has no finite range");
      std::optional<Estimate> truth = of_member(stated_, functions_, at);
      if (!truth) continue;
      for (std::size_t k = 0; k < traces_.size(); ++k)
        traces_[k] = std::max(traces_[k], kTrace * std::min(1.0, truth->peaks[k]));
      probes_.push_back(at);
      truths_.push_back(std::move(*truth));
    }
  }

  [[nodiscard]] bool agrees(const Estimate& found, const Estimate& truth) const {
    const auto is_near = [](double value, double true_value, double allowed) {
      return !std::isfinite(true_value) || std::abs(value - true_value) <= allowed;
    };
    for (std::size_t k = 0; k < functions_.size(); ++k) {
      if (!is_near(found.means[k], truth.means[k], kTolerance * truth.sizes[k] + traces_[k])) return false;
    }
    return !functions_.empty() ||
           is_near(found.log_total, truth.log_total, kTolerance + kLogRounding * std::abs(truth.log_total));
  }

  const Law& stated_;
  Law law_;  ///< With the breaks of the integrands.
  const std::vector<Expr>& functions_;
  const Region& region_;
  std::vector<Expr> places_;       ///< The breaks, and where an integrand may have a feature that moves.
  std::vector<Expr> differences_;  ///< An integrand may have a feature where one of these is 0.
  Mask parents_ = 0;               ///< Of the integrands.
  bool is_checked_;                ///< Otherwise the grid has followed all that happens.
  Index most_terms_;
  std::vector<Values> probes_;
  std::vector<Estimate> truths_;
  std::vector<double> traces_;  ///< Of each function, what its own rounding may come to.
};

}  // namespace

std::vector<Expr> expectations(const Law& law, const std::vector<Expr>& functions, const Region& region) {
  std::vector<std::optional<Expr>> closed;
  std::vector<Expr> others, means;
  for (const Expr& function : functions) {
    if (!closed.emplace_back(closed_expectation(law, function))) others.push_back(function);
  }
  if (!others.empty()) others = RuleChoice(law, others, region).choose().means(others);
  auto summed = others.begin();
  for (const std::optional<Expr>& mean : closed) means.push_back(mean ? *mean : *summed++);
  return means;
}

Law normalize(const Law& law, const Region& region) {
  Law scaled = law;
  scaled.normalized = true;
  if (!law.normalized)
    scaled.log_density = law.log_density - RuleChoice(law, {}, region).choose().log_total();
  return scaled;
}

}  // namespace pirp::model
