// A matrix whose rows are a few lone cells, which runs would hold badly.
#pragma once

#include "host/cpu/channel.hpp"

namespace pirp::cpu {

/// Judged from a sample of the listed rows, or of all if none are listed.
bool is_scattered(const MatrixView& matrix, std::span<const Index> list);

/// As make_channel(), but it keeps the cells both by rows and by columns, so that each pass only gathers.
std::unique_ptr<Channel> make_scattered_channel(const Kernels& simd, int threads, const GracePeriod& grace,
                                                Index count, Index outputs, Index groups,
                                                const RowAdder& add);

}  // namespace pirp::cpu
