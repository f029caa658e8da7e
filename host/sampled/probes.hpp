// What formulas come to at points spread over the domain, and for typical data. They may miss the extremes.
#pragma once

#include <map>

#include "host/sampled/chain.hpp"

namespace pirp::sampled {

class Probes {
 public:
  /// Keeps references to the chain and the prior of its hidden parameters.
  Probes(Chain& chain, Table points, std::span<const int> hidden, const ProductPrior& prior);

  [[nodiscard]] const Table& points() const { return points_; }
  /// From now on, formulas may use this link's values.
  void add(const Link& link);
  /// A list for each point with the data low, high, some low and some high, and in the middle.
  [[nodiscard]] Table values(const std::vector<MapEntry>& entries) const;
  /// Over the points, the data and the rows. What is not finite is passed over.
  [[nodiscard]] double largest(const Expr& formula, Index rows) const;
  /// 1 where the data that a formula uses lie between their low and high values.
  [[nodiscard]] Expr has_typical_data(const Expr& formula) const;
  /// Over the whole domain, any data and the rows, by interval arithmetic. It may be infinite.
  [[nodiscard]] double upper_bound(const Expr& formula, Index rows) const;

 private:
  enum Side { kLow, kHigh, kMiddle, kSides };

  /// `side_of` takes the number of a random vector.
  [[nodiscard]] Expr with_typical_data(const Expr& formula, const std::function<int(Index)>& side_of) const;

  const Chain& chain_;
  Table points_, inputs_;
  std::map<Index, std::array<Expr, kSides>> typical_;  ///< Of each random vector.
};

/// The inputs for each of `nodes` at each point in turn. The nodes give values to the hidden parameters.
Table inputs_of(const Table& points, std::span<const int> hidden, const DiscreteMeasure& nodes,
                const InputLayout& layout);

}  // namespace pirp::sampled
