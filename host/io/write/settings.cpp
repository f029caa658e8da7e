#include "host/io/write/settings.hpp"

#include <fmt/core.h>

namespace pirp::io {

std::string at_settings(const Named<double>& given, std::optional<Index> n) {
  std::string text = n ? fmt::format(", n = {}", *n) : "";
  for (const auto& [name, value] : given) text += fmt::format(", {} = {}", name, value);
  return text.empty() ? "" : " at" + text.substr(1);
}

}  // namespace pirp::io
