// The fixed values that tell the members of a batch apart.
#pragma once

#include "pirp/report.hpp"

namespace pirp::io {

/// Whether no name has two different values.
bool agree(const Named<double>& a, const Named<double>& b);
/// Such as " at n = 10, A = 2", or nothing.
std::string at_settings(const Named<double>& given, std::optional<Index> n = {});

}  // namespace pirp::io
