// A prior that is a formula, in PyTensor.
#pragma once

#include <string>

#include "common/formula_program.hpp"

namespace pirp::io {

/// The functions _conditions and _information, which end in `suffix`.
std::string pymc_formula(const FormulaProgram& program, const std::string& suffix);

/// The arrays that they take, as a list.
std::string pymc_arrays(const FormulaProgram& program);

/// A float, even one that is not finite.
std::string python_number(double value);

}  // namespace pirp::io
