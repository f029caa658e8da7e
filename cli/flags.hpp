#pragma once

#include <string>

namespace pirp::cli {

/// The library's messages name options, as in `normalize` or `prior=pirp`. This writes them as flags.
std::string with_flags(const std::string& message);

}  // namespace pirp::cli
