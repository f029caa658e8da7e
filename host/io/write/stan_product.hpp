// A prior that is a product of tables and formulas, in Stan.
#pragma once

#include <string>

#include "common/product_prior.hpp"

namespace pirp::io {

/// One end of an axis: the tightest of some affine functions of the parameters before it, which have these
/// names.
std::string stan_end(const std::vector<SplineTable::Line>& lines, std::string_view tightest,
                     const std::vector<std::string>& names);

/// A statement that gives the density 0 where the last of the named parameters is beyond the axis's ends.
std::string stan_range_check(const SplineTable::Axis& axis, const std::vector<std::string>& names);

/// What the function of a product's factor is called.
std::string stan_factor_name(const std::string& function, std::size_t factor);

/// The function FUNCTION_lpdf, which calls those of its factors.
std::string stan_product(const ProductPrior& product, const std::string& function);

}  // namespace pirp::io
