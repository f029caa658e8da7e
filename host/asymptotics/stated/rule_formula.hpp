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

struct RuleMatrix {
  model::FisherMatrix information;
  /// How far the nodes and the ends are from holding all the mass. At least 1 where the support moves.
  model::Expr mass_error;
};

/// About the first `count` variables, in a law that is then censored at these ends, which must not use them.
/// Each level has twice the nodes.
std::optional<RuleMatrix> rule_matrix(const model::Law& law,
                                      const std::optional<model::SymbolicInterval>& ends, std::size_t count,
                                      int level);

struct RuleFormula {
  std::vector<Direction> directions;
  std::vector<model::Expr> predictors;
  model::Expr mass_error;
};

/// The same for each row, about the inputs in `mask`. Nothing if there is no such rule, as where an end of
/// censoring moves with them.
std::optional<RuleFormula> rule_formula(const model::StatedLaw& stated, model::Mask mask, int level);

}  // namespace pirp::asymptotics
