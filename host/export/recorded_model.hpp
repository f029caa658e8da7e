// What an export must compute anew, from the model that a report records.
#pragma once

#include "host/export/density_table.hpp"
#include "pirp/export.hpp"

namespace pirp::io {

/// The report's own continuous priors, or else fresh ones.
std::vector<Limit> limits_of(const Report& report, const Options& options);

/// The density of one member's PIRP or limit.
DensityTable tabulate(const Report& report, const Limit& member, Exported prior, const Options& options);

}  // namespace pirp::io
