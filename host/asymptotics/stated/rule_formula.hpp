// The information in a law that has no closed form for it, as a formula all the same: a sum over nodes that
// move with the law. So it runs on a whole vector of rows at once, and can be printed for a sampler.
//
// With s the score, and P the mass beyond an end at which the law is censored,
//
//     F = sum over the nodes of (weight p s s')  +  sum over the ends of (P grad log P grad log P').
#pragma once

#include "host/asymptotics/stated/directions.hpp"
#include "host/model/laws/read_law.hpp"

namespace pirp::asymptotics {

struct RuleFormula {
  std::vector<Direction> directions;
  std::vector<model::Expr> predictors;
  model::Expr mass_error;  ///< How far the nodes and the ends are from holding all the mass.
};

/// Each level has twice the nodes. Nothing if there is no such rule, as where an end moves with the
/// parameters.
std::optional<RuleFormula> rule_formula(const model::StatedLaw& stated, model::Mask mask, int level);

}  // namespace pirp::asymptotics
