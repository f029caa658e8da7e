// The members of a batch, which their fixed values tell apart.
#pragma once

#include "pirp/report.hpp"

namespace pirp {

/// Whether no name has two different values.
bool agree(const Named<double>& a, const Named<double>& b);

/// The device, the model and its data.
Report without_members(const Report& report);

}  // namespace pirp
