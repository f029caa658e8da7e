#pragma once

#include "host/model/sample/sample.hpp"

namespace pirp::model {

/// A logarithm or a root is taken to be one-to-one, which it is only where it is defined. This throws
/// InputError if its argument may be negative.
void refuse_undefined_statistics(const Sample& sample, const Region& region);

}  // namespace pirp::model
