#pragma once

#include "cli/arguments.hpp"
#include "pirp/options.hpp"
#include "pirp/report.hpp"

namespace pirp::cli {

/// `pirp capacity`, on matrices or on lists of observations.
Report run_capacity(const Arguments& arguments, const Options& common);

}  // namespace pirp::cli
