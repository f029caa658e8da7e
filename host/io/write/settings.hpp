#pragma once

#include <optional>
#include <string>

#include "pirp/report.hpp"

namespace pirp::io {

/// What tells a member of a batch from the others: " at n = 10, A = 2", or nothing.
std::string at_settings(const Named<double>& given, std::optional<Index> n = {});

}  // namespace pirp::io
