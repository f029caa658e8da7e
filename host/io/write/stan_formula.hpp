// A prior that is a formula, in Stan.
#pragma once

#include <string>

#include "common/formula_program.hpp"

namespace pirp::io {

/// The functions FUNCTION_lpdf and FUNCTION_formula.
std::string stan_formula(const FormulaProgram& program, const std::string& function);

/// Whether the data are too long for the code. They are then arguments of FUNCTION_lpdf.
bool has_data_file(const FormulaProgram& program);

/// What a program that uses the prior needs for such data.
struct StanData {
  std::string declarations;  ///< A line for each array.
  std::string arguments;
  std::string json;  ///< Members of an object, each after a comma.
};
StanData stan_data(const FormulaProgram& program, const std::string& function);

/// A real number, even one that is not finite.
std::string stan_number(double value);

}  // namespace pirp::io
