#include "host/expr/breaks.hpp"

#include <algorithm>
#include <unordered_set>

#include "host/expr/derivative.hpp"

namespace pirp::expr {
namespace {

/// Each absolute value doubles the cases.
constexpr int kMostNestedAbs = 2;
/// Each landmark starts a search for a peak, and differentiating every large sum would take quadratic time.
constexpr std::size_t kMostLandmarks = 32;
constexpr double kLargestPart = 100;

bool has_steps(const Expr& g, const Expr& y) {
  return std::ranges::any_of(all_nodes({&g, 1}), [&](const Expr& e) { return is_step(e) && e.uses(y); });
}

/// Adds the zeros of g. False unless it is linear in y apart from absolute values.
bool add_zeros(const Expr& g, const Expr& y, int depth, std::vector<Expr>& zeros) {
  const Expr slope = derivative(g, y);
  if (slope.is(0)) return true;  // It changes only at the steps within it.
  if (!slope.uses(y)) {
    zeros.push_back(-substitute(g, {{y, 0}}) / slope);
    // Within a sum, each term has its own.
    return !has_steps(g, y) && zeros.back().indices() == 0;
  }
  Expr bent = g;
  while (!bent.is(Op::kAbs) && !bent.operands().empty()) {
    bent = Expr(*std::ranges::find_if(bent.operands(), [&](const Expr& e) { return e.uses(y); }));
  }
  if (depth == 0 || !bent.is(Op::kAbs)) return false;
  return add_zeros(substitute(g, {{bent, bent[0]}}), y, depth - 1, zeros) &&
         add_zeros(substitute(g, {{bent, -bent[0]}}), y, depth - 1, zeros);
}

/// The hashes of the parts in y alone that are level between steps, some of which have no formula for their
/// place.
std::unordered_set<std::uint64_t> unplaced_step_functions(const Expr& expr, const Expr& y) {
  std::unordered_set<std::uint64_t> level, unplaced;
  const auto is_level = [&](const Expr& e) { return e.is_constant() || level.contains(e.hash()); };
  const auto has_unplaced = [&](const Expr& e) { return unplaced.contains(e.hash()); };
  for (const Expr& node : in_order({&expr, 1}, [&](const Expr& e) { return !e.uses(y); })) {
    if (node.mask() != y.mask() || node.operands().empty()) continue;
    if (!is_step(node) && !std::ranges::all_of(node.operands(), is_level)) continue;
    level.insert(node.hash());
    const std::vector<Expr> own = find_own_breaks(node, y);
    if ((!own.empty() && is_unplaced(own[0], y)) || std::ranges::any_of(node.operands(), has_unplaced))
      unplaced.insert(node.hash());
  }
  return unplaced;
}

}  // namespace

std::vector<Expr> find_landmarks(const Expr& expr, const Expr& variable) {
  std::vector<Expr> found;
  std::unordered_set<std::uint64_t> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& e) {
    if (!e.uses(variable) || e.indices() != 0 || found.size() >= kMostLandmarks ||
        !seen.insert(e.hash()).second)
      return;
    if ((e.is(Op::kAdd) || e.is(Op::kSubtract)) && e.size() < kLargestPart) {
      for (const bool logged : {false, true}) {
        const Expr line = logged ? substitute(e, {{variable, exp(variable)}}) : e,
                   slope = derivative(line, variable);
        if (slope.uses(variable) || slope.is(0)) continue;
        const Expr zero = -substitute(line, {{variable, 0}}) / slope;
        return found.push_back(logged ? exp(zero) : zero);
      }
    }
    std::ranges::for_each(e.operands(), std::cref(visit));
  };
  visit(expr);
  return found;
}

std::vector<Expr> find_own_breaks(const Expr& node, const Expr& variable) {
  if (node.is(Op::kFloor) || node.is(kElement)) return {node};
  const bool compares = node.is(Op::kLess) || node.is(Op::kLessEqual);
  if (!compares && !node.is(Op::kAbs) && !node.is(Op::kMin) && !node.is(Op::kMax)) return {};
  const Expr other = node.is(Op::kAbs) ? 0 : node[1];
  std::vector<Expr> zeros;
  if (add_zeros(node[0] - other, variable, kMostNestedAbs, zeros)) return zeros;
  return {compares ? node : node[0] < other};
}

std::vector<Expr> find_breaks(const Expr& expr, const Expr& variable) {
  // A whole step function stands for the steps within it, since it may have far fewer, as a quantiser does.
  const std::unordered_set<std::uint64_t> whole = unplaced_step_functions(expr, variable);
  const auto is_leaf = [&](const Expr& e) { return !e.uses(variable) || whole.contains(e.hash()); };
  std::vector<Expr> breaks;
  std::unordered_set<std::uint64_t> seen;
  for (const Expr& node : in_order({&expr, 1}, is_leaf)) {
    if (!node.uses(variable)) continue;
    for (const Expr& place :
         whole.contains(node.hash()) ? std::vector{node} : find_own_breaks(node, variable)) {
      if (seen.insert(place.hash()).second) breaks.push_back(place);
    }
  }
  return breaks;
}

std::vector<Expr> sorted_cuts(const Expr& low, const std::vector<Expr>& places, const Expr& high) {
  std::vector<Expr> cuts = {low};
  for (const Expr& given : places) {
    Expr place = select(low < given, min(given, high), low);
    for (std::size_t i = 1; i < cuts.size(); ++i)
      place = max(std::exchange(cuts[i], min(cuts[i], place)), place);
    cuts.push_back(place);
  }
  cuts.push_back(high);
  return cuts;
}

}  // namespace pirp::expr
