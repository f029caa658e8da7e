// The sections of a report's text. Each shows at most `most_rows` members of the batch.
#pragma once

#include <string>

#include "pirp/report.hpp"

namespace pirp::io {

std::string results_text(const Report& report, Index most_rows);
std::string evaluations_text(const Report& report, Index most_rows);
std::string limits_text(const Report& report, Index most_rows);

/// Both are empty where the report has none.
std::string estimates_text(const Report& report, Index most_rows);
std::string readings_text(const Report& report);

}  // namespace pirp::io
