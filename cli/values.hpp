// From the text of flags to the library's options. A bad value is an InputError that names its flag.
#pragma once

#include "cli/arguments.hpp"
#include "pirp/pirp.hpp"

namespace pirp::cli {

double positive(std::string_view flag, std::string_view text);
Index whole_number(std::string_view flag, std::string_view text, Index least, Index most);
std::vector<double> number_list(std::string_view flag, std::string_view text);

Options solver_options(const Arguments& arguments);
/// The model file, with --n and --set applied.
Model read_model(const Arguments& arguments);
Coordinates points(const std::vector<std::string>& at);
Exported exported_prior(const Arguments& arguments);

}  // namespace pirp::cli
