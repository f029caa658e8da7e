// Interior-point steps that never form K, for supports too large to factor.
#pragma once

#include "solvers/budgets.hpp"
#include "solvers/gate.hpp"

namespace pirp {

/// Whether the steps are worth a try, if about so many rows keep weight.
bool matrix_free_pays_off(const Shape& shape, double support, const RunContext& context);

/// Goes on from `weights`, over all rows, until the gate has finished, the steps stall, or they have cost
/// what factoring K would. It leaves its prior in `weights`, and does nothing where the channel has no
/// products.
void matrix_free_steps(Channel& channel, const Budgets& budgets, std::vector<double>& weights,
                       CertificateGate& gate);

}  // namespace pirp
