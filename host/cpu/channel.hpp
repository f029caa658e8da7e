#pragma once

#include <functional>
#include <memory>

#include "host/cpu/rows.hpp"

namespace pirp::cpu {

/// Makes `count` rows, in up to `threads` parts, each by add(first, last, rows), and wraps them as a channel.
/// `cells` is a rough count of the work.
std::unique_ptr<Channel> make_channel(const Kernels& simd, int threads, const GracePeriod& grace, Index count,
                                      Index outputs, Index groups, Index cells,
                                      const std::function<void(Index, Index, Rows&)>& add);

}  // namespace pirp::cpu
