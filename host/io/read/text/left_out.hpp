// What a reader passed over, in words.
#pragma once

#include <string>
#include <vector>

#include "pirp/matrix.hpp"

namespace pirp::io {

/// Such as "lines 1, 2 and 7 to 9" for the noun "line", or nothing. Long lists are cut short.
std::string numbered(std::string_view noun, const std::vector<Index>& ascending);

/// The sentence "Left out: ...", of those parts that are not empty. Empty if all are.
std::string left_out(std::vector<std::string> parts);

}  // namespace pirp::io
