// A report as one tidy table: a row per atom, per point of a continuous prior, or per evaluated quantity.
#pragma once

#include <string>

#include "pirp/report.hpp"

namespace pirp::io {

std::string to_csv(const Report& report);
/// The table's columns, and the model, the version and the format.
std::string to_npz(const Report& report);

}  // namespace pirp::io
