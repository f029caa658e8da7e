// Newton's system by preconditioned conjugate gradients, from products with K alone.
#pragma once

#include "common/backend.hpp"
#include "common/newton.hpp"

namespace pirp {

/// Overwrites the right-hand side in `d_weights`, and sets `d_dual`. It asks `go_on` before each product, and
/// returns false on a no, or if it breaks down.
bool conjugate_gradients(HessianOperator& hessian, const NewtonSystem& system, std::span<double> d_weights,
                         std::span<double> d_dual, const std::function<bool()>& go_on);

}  // namespace pirp
