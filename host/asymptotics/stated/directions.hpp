// The information in one draw of a law that has it in closed form.
//
// With F the law's information about its arguments a, and F = R' R, that about the parameters is
//
//     J = sum_r b_r b_r',     b_r = sum_k R[r, k] grad a_k.
//
// Each argument is a link function of an inner predictor. Far out, R is huge and the link's slope tiny, so
// their product is taken in logarithms.
#pragma once

#include "host/expr/gradient.hpp"
#include "host/model/laws/family.hpp"

namespace pirp::asymptotics {

/// b_r = weight * the sum of coefficient * grad predictor.
struct Direction {
  struct Term {
    model::Expr coefficient, predictor;
  };
  model::Expr weight;
  std::vector<Term> terms;
};

/// From the information about some arguments.
std::vector<Direction> directions_of(model::FisherMatrix matrix,
                                     const std::vector<model::Composition>& arguments);

/// About the parameters in `mask`. Nothing if that has no closed form.
std::optional<std::vector<Direction>> information_directions(const model::Law& law, model::Mask mask);

/// What a formula is a monotone function of, which tells parameters apart where the formula itself saturates.
model::Expr within_monotone_link(const model::Expr& formula, model::Mask mask);

}  // namespace pirp::asymptotics
