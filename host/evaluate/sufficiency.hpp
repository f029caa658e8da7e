// The index of sufficiency of functions T of a sample X (Clarke and Yuan, 2004, section 4.3):
//
//     index = exp 2 (I(theta; T) - I(theta; X)),   which tends to   exp E log(|J_T| / |J_X|).
//
// An averaged S counts as part of T, since I(T | S) - I(X | S) = I(T, S) - I(X), and the second needs no law
// of the sample given S.
#pragma once

#include "host/evaluate/any_prior.hpp"

namespace pirp::evaluation {

/// A quadrature that is off by more than this gives no index.
inline constexpr double kRoughSufficiency = 1e-3;

bool has_statistic(const model::Spec& spec, model::Role role);
/// Whether T is a function of a sample, and no statistic is fixed.
bool has_sufficiency_index(const model::Spec& spec);

/// The model in which every averaged statistic joins T.
model::Spec with_side_in_target(model::Spec spec);
/// The model in which the whole sample takes the place of every statistic.
model::Spec with_whole_sample(model::Spec spec);

/// From the information in T less that in X, which only error can make positive.
inline double sufficiency_index(double difference) { return std::min(1.0, std::exp(2 * difference)); }

/// Throws NotComputable.
double sufficiency_limit(const model::Spec& spec, const model::Setting& setting, const AnyPrior& prior,
                         const RunContext& context);

}  // namespace pirp::evaluation
