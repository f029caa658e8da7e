#pragma once

#include "host/model/sample/sample.hpp"

namespace pirp::model {

/// A logarithm or a root is taken to be one-to-one, which it is only where it is defined. This throws
/// InputError if its argument is a sum or an order statistic that is negative with more than a trace of a
/// chance.
void refuse_undefined_statistics(const Sample& sample, const Region& region);

}  // namespace pirp::model
