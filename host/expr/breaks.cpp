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

/// Adds the zeros of g, which is linear in y apart from absolute values.
void add_zeros(const Expr& g, const Expr& y, int depth, std::vector<Expr>& zeros) {
  const Expr slope = derivative(g, y);
  if (!slope.uses(y)) {
    if (!slope.is(0)) zeros.push_back(-substitute(g, {{y, 0}}) / slope);
    return;
  }
  Expr bent = g;
  while (!bent.is(Op::kAbs) && !bent.operands().empty()) {
    bent = Expr(*std::ranges::find_if(bent.operands(), [&](const Expr& e) { return e.uses(y); }));
  }
  if (depth == 0 || !bent.is(Op::kAbs)) return zeros.push_back(NAN);
  for (const Expr& side : {bent[0], -bent[0]}) add_zeros(substitute(g, {{bent, side}}), y, depth - 1, zeros);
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
  std::vector<Expr> breaks;
  if (node.is(Op::kAbs)) add_zeros(node[0], variable, kMostNestedAbs, breaks);
  if (node.is(Op::kMin) || node.is(Op::kMax) || node.is(Op::kLess) || node.is(Op::kLessEqual)) {
    add_zeros(node[0] - node[1], variable, kMostNestedAbs, breaks);
  }
  if (node.is(Op::kFloor) || node.is(kElement)) breaks.emplace_back(NAN);
  // Within a sum, each term has its own.
  std::ranges::replace_if(
      breaks, [](const Expr& place) { return place.indices() != 0; }, NAN);
  return breaks;
}

std::vector<Expr> find_breaks(const Expr& expr, const Expr& variable) {
  std::vector<Expr> breaks;
  std::unordered_set<std::uint64_t> seen;
  for (const Expr& node : in_order({&expr, 1}, [&](const Expr& e) { return !e.uses(variable); })) {
    for (const Expr& place : node.uses(variable) ? find_own_breaks(node, variable) : std::vector<Expr>()) {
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
