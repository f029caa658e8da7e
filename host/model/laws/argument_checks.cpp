#include "host/model/laws/argument_checks.hpp"

#include <fmt/format.h>

#include "host/model/laws/family.hpp"

namespace pirp::model {

Expr ArgumentChecks::require(int i, const Expr& holds, const char* role, const std::string& demand) const {
  law_.checks.push_back({holds, law_.arguments[i],
                         fmt::format("the {} of {} must {}", role, law_.family->traits.name, demand)});
  return law_.arguments[i];
}

Expr ArgumentChecks::finite(int i, const char* role) const {
  return require(i, is_finite(i), role, "be finite");
}

Expr ArgumentChecks::positive(int i, const char* role) const {
  return require(i, (0 < law_.arguments[i]) * is_finite(i), role, "be positive and finite");
}

Expr ArgumentChecks::not_negative(int i, const char* role) const {
  const Expr holds = (-kEdgeRounding <= law_.arguments[i]) * is_finite(i);
  return max(require(i, holds, role, "be finite and not negative"), 0);
}

Expr ArgumentChecks::above(int i, const char* role, const Expr& bound, const char* bound_role) const {
  const Expr holds = (bound < law_.arguments[i]) * is_finite(i);
  return require(i, holds, role, fmt::format("be finite and above the {}", bound_role));
}

Expr ArgumentChecks::probability(int i) const {
  const Expr holds = SymbolicInterval{-kEdgeRounding, 1 + kEdgeRounding}.contains(law_.arguments[i]);
  return clamp(require(i, holds, "probability", "lie in [0, 1]"), 0, 1);
}

Expr ArgumentChecks::count(int i, const char* role) const {
  // A count such as 0.1 * n carries a few roundings of its own size.
  constexpr double kRelativeRounding = 8 * kEpsilon;
  const Expr &given = law_.arguments[i], whole = floor(given + 0.5);
  const Expr holds = (0 <= whole) * (abs(given - whole) <= kEdgeRounding + kRelativeRounding * whole);
  require(i, holds, role, "be a whole number, 0 or more");
  return whole;
}

std::vector<Expr> ArgumentChecks::simplex(int first) const {
  // Each of several probabilities may be off by kEdgeRounding.
  constexpr double kSumRounding = 10 * kEdgeRounding;
  std::vector<Expr> chances;
  for (int i = first; i < std::ssize(law_.arguments); ++i) chances.push_back(probability(i));
  const Expr total = reduce(Op::kAdd, chances);
  law_.checks.push_back({abs(total - 1) <= kSumRounding, total,
                         fmt::format("the probabilities of {} must sum to 1", law_.family->traits.name)});
  return chances;
}

}  // namespace pirp::model
