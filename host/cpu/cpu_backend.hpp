#pragma once

#include <memory>

#include "common/backend.hpp"
#include "common/grace_period.hpp"

namespace pirp::cpu {

/// `threads` = 0 takes one per core. Making rows and K throws Stopped once `grace` is over, which must
/// outlive the back end and its channels. Under a small `memory_limit_bytes` it gives up some speed to waste
/// less.
std::unique_ptr<Backend> make_backend(int threads, const GracePeriod& grace = GracePeriod::endless(),
                                      Index memory_limit_bytes = 0);

}  // namespace pirp::cpu
