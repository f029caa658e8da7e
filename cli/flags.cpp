#include "cli/flags.hpp"

#include <algorithm>

#include "pirp/error.hpp"

namespace pirp::cli {

std::string with_flags(const std::string& message) {
  return spell_options(message, [](std::string name, const std::string& value) {
    std::ranges::replace(name, '_', '-');
    if (value == "false") return "--no-" + name;
    return "--" + name + (value.empty() ? "" : " " + value);
  });
}

}  // namespace pirp::cli
