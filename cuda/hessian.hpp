#pragma once

#include "cuda/rows.hpp"

namespace pirp::cuda {

/// Forms K densely with cuBLAS, for cuSOLVER to factor. Small or banded rows are better left to the host, and
/// Channel::select_for_newton sees to that.
std::unique_ptr<Hessian> form_hessian(Context& context, const Rows& rows, const Mixture& mixture);

/// Channel::score_each with cuBLAS, for rows that have a dense_stride.
void score_by_product(Context& context, const Rows& rows, std::span<const Mixture* const> mixtures,
                      std::span<double> into);

}  // namespace pirp::cuda
