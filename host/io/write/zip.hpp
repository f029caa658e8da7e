#pragma once

#include <string>

#include "pirp/report.hpp"

namespace pirp::io {

/// An archive of these files, without compression. The same files always give the same bytes.
std::string zip(const Named<std::string>& files);

}  // namespace pirp::io
