// Jeffreys' prior as a program for a sampler.
#pragma once

#include "common/formula_program.hpp"
#include "host/asymptotics/jeffreys.hpp"

namespace pirp::lowering {

/// The prior must have a formula. Throws InputError if that is too large for a sampler.
FormulaProgram jeffreys_program(const asymptotics::Jeffreys& jeffreys);

}  // namespace pirp::lowering
