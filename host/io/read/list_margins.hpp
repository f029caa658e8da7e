#pragma once

#include "pirp/observations.hpp"

namespace pirp::io {

/// Throws InputError for rows with "Total" or the like in some columns, whose counts add up to those of the
/// rows without. The list must be valid.
void refuse_margins(const Observations& list);

}  // namespace pirp::io
