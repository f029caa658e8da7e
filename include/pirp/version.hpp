#pragma once

#include <string_view>

namespace pirp {

/// CMake and the Python package read the version from this line.
inline constexpr std::string_view kVersion = "0.2.0";
/// The layout of JSON results and other exports.
inline constexpr int kFormat = 1;

}  // namespace pirp
