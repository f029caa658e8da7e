// The numbering of the points of a Cartesian product. What stands at each position is the caller's affair.
#pragma once

#include <optional>
#include <vector>

#include "common/portable.hpp"

namespace pirp::numerics {

class ProductGrid {
 public:
  enum class Order {
    kLastAxisFastest,  ///< Lexicographic, or row-major.
    kFirstAxisFastest
  };

  /// `counts` has the number of positions along each axis. Without axes there is one point.
  explicit ProductGrid(std::vector<Index> counts = {}, Order order = Order::kLastAxisFastest);

  /// The size that such a grid would have. It cannot overflow, so a limit can be tested on it first.
  static double size_of(const std::vector<Index>& counts);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] int axes() const { return static_cast<int>(counts_.size()); }
  [[nodiscard]] Index count(int axis) const { return counts_[axis]; }
  /// The difference between the numbers of two neighbours along the axis.
  [[nodiscard]] Index stride(int axis) const { return strides_[axis]; }

  [[nodiscard]] Index position(Index point, int axis) const { return point / strides_[axis] % counts_[axis]; }
  /// The position, from 0 at the first to 1 at the last.
  [[nodiscard]] double fraction(Index point, int axis) const;
  /// The point that is `steps` positions further along the axis, if the grid reaches there.
  [[nodiscard]] std::optional<Index> neighbour(Index point, int axis, Index steps) const;

 private:
  std::vector<Index> counts_, strides_;
  Index size_ = 1;
};

}  // namespace pirp::numerics
