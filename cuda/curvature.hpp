#pragma once

#include "cuda/rows.hpp"

namespace pirp::cuda {

/// Forms K with cuBLAS. A small one is then factored on the host, and a large one stays on the GPU.
std::unique_ptr<Curvature> form_curvature(Context& context, const Rows& rows, const Mixture& mixture);

/// Channel::score_each with cuBLAS, for rows that have a dense_stride.
void score_by_product(Context& context, const Rows& rows, std::span<const Mixture* const> mixtures,
                      std::span<double> into);

}  // namespace pirp::cuda
