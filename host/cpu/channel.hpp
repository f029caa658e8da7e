#pragma once

#include <functional>
#include <memory>

#include "host/cpu/rows.hpp"

namespace pirp::cpu {

using RowAdder = std::function<void(Index first, Index last, Rows& into)>;

/// Makes `count` rows, in up to `threads` parts, each by add(first, last, rows), and wraps them as a channel.
/// `cells` is a rough count of the work.
std::unique_ptr<Channel> make_channel(const Kernels& simd, int threads, const GracePeriod& grace, Index count,
                                      Index outputs, Index groups, Index cells, const RowAdder& add);

/// Channel::ascend(), where `sweep` updates the rows, the ascent and the mixture once.
void ascend_by(Channel& channel, std::span<double> weights, Ascent& ascent,
               const std::function<bool()>& go_on,
               const std::function<void(std::vector<RowAscent>&, Mixture&)>& sweep);

/// sign / mass, by which K weighs each column.
std::vector<double> column_curvatures(const Shape& shape, const Mixture& mixture);

}  // namespace pirp::cpu
