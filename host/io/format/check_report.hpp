#pragma once

#include <string_view>

#include "pirp/report.hpp"

namespace pirp::io {

/// Everything that uses a report relies on lists that belong together being of one length, and on rows lying
/// within their matrix. Throws InputError, which starts with `name`, if that is not so.
void check_report(const Report& report, std::string_view name = "the report");

}  // namespace pirp::io
