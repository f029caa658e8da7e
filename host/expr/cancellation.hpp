// Sums that cancel as the curves in them level off, such as 1 - (g + (1 - g) Phi(u)) or Phi(u) - Phi(v).
//
// If a sum is linear in each curve f_i, and is 0 where they all have reached their limits L_i, it telescopes:
//
//     sum = the sum over i of (its slope in f_i, with the earlier curves at their limits) * (f_i - L_i),
//
// and each f_i - L_i has a formula that keeps its digits.
#pragma once

#include "host/expr/expr.hpp"

namespace pirp::expr {

struct Telescoped {
  std::vector<Expr> terms;  ///< They add up to the sum everywhere.
  Expr is_better;           ///< 1 where they cancel less than it does.
};

std::optional<Telescoped> telescoped(const Expr& sum);

}  // namespace pirp::expr
