// The methods that only sweep. Each offers its priors to the gate.
#pragma once

#include "solvers/budgets.hpp"
#include "solvers/gate.hpp"

namespace pirp {

/// The rows with positive weight.
Solution support_of(std::span<const double> weights);

/// The prior that Channel::ascend() left, with its bounds.
Solution swept_prior(std::span<const double> weights, const Ascent& ascent);

/// Blahut-Arimoto from `weights`, which are all positive, until the gate has finished or the gap stops
/// falling.
void blahut_arimoto(Channel& channel, const Budgets& budgets, bool momentum, std::vector<double> weights,
                    CertificateGate& gate);

/// Projected gradient steps of Barzilai and Borwein's length, on the rows that survive. Where rows are unlike
/// one another the support is large but well conditioned, and these steps beat factorising.
/// Stops once Newton's method looks cheaper, and leaves its prior in `weights`.
void spectral_steps(Channel& channel, std::vector<double>& weights, CertificateGate& gate);

/// Of a larger support, Newton's method starts from a sample.
inline constexpr Index kLargestStart = 1'500;

}  // namespace pirp
