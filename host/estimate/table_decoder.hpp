#pragma once

#include "host/estimate/cross_validation.hpp"

namespace pirp::estimate {

/// Cross-validates a decoder that smooths the table's counts, by as much as the data call for.
std::vector<Scores> score_table(const CountTable& table, const Workspace& workspace);

}  // namespace pirp::estimate
