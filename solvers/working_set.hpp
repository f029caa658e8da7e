// Newton's method on the few rows that matter, with a sweep between rounds to find the rows it lacks.
#pragma once

#include "solvers/budgets.hpp"
#include "solvers/control.hpp"

namespace pirp {

/// Scores every row under `prior`, whose mixture is given, and offers it. Returns the rows that beat it.
std::vector<Peak> certify(Channel& channel, const Budgets& budgets, const Mixture& mixture, Solution& prior,
                          Ledger& ledger);

/// Starts from the rows, weights and multipliers of `start`, whose gap is about `gap`.
/// Returns when the ledger has finished, or when it gets no further.
void working_set_newton(Channel& channel, const Budgets& budgets, Solution start, double gap, Ledger& ledger);

}  // namespace pirp
