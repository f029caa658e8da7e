#include "host/numerics/product_grid.hpp"

#include "common/invariant.hpp"

namespace pirp::numerics {

ProductGrid::ProductGrid(std::vector<Index> counts, Order order)
    : counts_(std::move(counts)), strides_(counts_.size()) {
  invariant(size_of(counts_) < 0x1p62, "a grid's points can be numbered");
  for (int k = 0; k < axes(); ++k) {
    const int axis = order == Order::kFirstAxisFastest ? k : axes() - 1 - k;
    strides_[axis] = size_;
    size_ *= counts_[axis];
  }
}

double ProductGrid::size_of(const std::vector<Index>& counts) {
  double size = 1;
  for (const Index count : counts) size *= static_cast<double>(count);
  return size;
}

double ProductGrid::fraction(Index point, int axis) const {
  return static_cast<double>(position(point, axis)) / static_cast<double>(larger<Index>(count(axis) - 1, 1));
}

std::optional<Index> ProductGrid::neighbour(Index point, int axis, Index steps) const {
  const Index reached = position(point, axis) + steps;
  if (reached < 0 || reached >= count(axis)) return std::nullopt;
  return point + steps * stride(axis);
}

}  // namespace pirp::numerics
