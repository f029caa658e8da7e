// What a model's variables may be, and a spread of points among them.
#pragma once

#include <functional>
#include <vector>

#include "host/model/variables.hpp"
#include "host/numerics/domain.hpp"
#include "host/numerics/even_coordinates.hpp"
#include "host/numerics/product_grid.hpp"

namespace pirp::model {

struct Extent {
  static constexpr Index kMostValues = 20'001;

  double low = 0, high = 0;
  std::vector<double> values;  ///< Ascending samples. Empty: spread evenly from low to high.
  bool exhaustive = false;     ///< The variable takes no other value.

  /// Without values, a spread follows this, and so is dense where the model has features.
  std::optional<numerics::EvenCoordinate> even;

  /// Keeps an even selection, if there are very many values.
  static Extent of(std::span<const double> values, bool exhaustive);
  /// The value at a fraction of the way through.
  [[nodiscard]] double at(double fraction) const;
};

struct Region {
  std::array<Extent, kFirstScratch> extents;
  std::vector<PointFunction> cuts;  ///< As in Domain.
  Mask cut_variables = 0;
  /// Points of the domain at which the laws are at their most extreme, which a spread of points could miss.
  std::vector<Values> landmarks;
  bool is_open = false;  ///< The parameters may lie far outside their extents, so no nodes serve them all.
};

/// About `budget` points on a lattice over some variables of a region, or scattered where they are too many.
class ProbeGrid {
 public:
  ProbeGrid(const Region& region, Mask variables, Index budget);

  [[nodiscard]] Index size() const { return size_; }
  /// How far point `i` is through each variable's extent.
  [[nodiscard]] std::vector<double> fractions(Index i) const;
  /// Sets the probe's variables. False where the region is cut away.
  bool place(std::span<const double> fractions, Values& values) const;
  /// The points that follow `i` along each axis of the lattice.
  [[nodiscard]] std::vector<Index> neighbours(Index i) const;
  /// Visits each point inside the region. Other variables keep their values in `values`.
  void for_each(const std::function<void(const Values&)>& visit, Values values = {}) const;
  /// The highest value that a local search finds from point `i`.
  [[nodiscard]] double maximize(Index i, const std::function<double(const Values&)>& height) const;

 private:
  const Region& region_;
  std::vector<int> variables_;
  std::optional<numerics::ProductGrid> lattice_;  ///< None where the points are scattered.
  Index size_ = 1;
  bool cut_;
};

}  // namespace pirp::model
