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
    if (!e.uses(variable) || found.size() >= kMostLandmarks || !seen.insert(e.hash()).second) return;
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

std::vector<Expr> find_breaks(const Expr& expr, const Expr& variable) {
  std::vector<Expr> breaks;
  std::unordered_set<std::uint64_t> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& e) {
    if (!e.uses(variable) || !seen.insert(e.hash()).second) return;
    if (e.is(Op::kAbs)) add_zeros(e[0], variable, kMostNestedAbs, breaks);
    if (e.is(Op::kMin) || e.is(Op::kMax) || e.is(Op::kLess) || e.is(Op::kLessEqual)) {
      add_zeros(e[0] - e[1], variable, kMostNestedAbs, breaks);
    }
    if (e.is(Op::kFloor)) breaks.emplace_back(NAN);
    std::ranges::for_each(e.operands(), std::cref(visit));
  };
  visit(expr);
  seen.clear();
  std::erase_if(breaks, [&](const Expr& place) { return !seen.insert(place.hash()).second; });
  return breaks;
}

}  // namespace pirp::expr
