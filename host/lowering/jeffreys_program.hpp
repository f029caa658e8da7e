// Jeffreys' prior as a program for a sampler.
#pragma once

#include "common/formula_program.hpp"
#include "host/asymptotics/ordered/group_information.hpp"

namespace pirp::lowering {

/// The prior must have a formula. Throws InputError if that is too large for a sampler.
FormulaProgram jeffreys_program(const asymptotics::Jeffreys& jeffreys);

/// Half the log determinant of the information's first `columns` rows and columns. `parameters` are the
/// instance's of interest.
FormulaProgram information_program(const asymptotics::PrintableInformation& information,
                                   std::vector<FormulaProgram::Parameter> parameters, Index columns);

}  // namespace pirp::lowering
