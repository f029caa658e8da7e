// An ordered prior as a product of tables and formulas for a sampler.
#pragma once

#include "common/product_prior.hpp"
#include "host/asymptotics/ordered/ordered_prior.hpp"

namespace pirp::lowering {

/// In the parameters before `end`, but for those with listed values. It has the factors of as many of them as
/// the prior covers. Throws InputError if it cannot be put in this form.
ProductPrior product_program(const asymptotics::OrderedPrior& prior, int end, const RunContext& context);

}  // namespace pirp::lowering
