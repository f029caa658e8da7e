#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pirp::expr {

/// The end of a message about an unknown word: the nearest choice, or all of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

}  // namespace pirp::expr
