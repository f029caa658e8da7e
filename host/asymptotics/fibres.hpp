// Where S has information of order n, it fixes a fibre: the parameters that give it one law. These are the
// fibres, each with the density (|J_TS| / |J_S|)^(1/2) along it. Where S identifies every parameter, a fibre
// is a point, or a few.
#pragma once

#include "host/asymptotics/asymptotic_model.hpp"
#include "host/asymptotics/asymptotic_prior.hpp"
#include "host/numerics/boundary_limit.hpp"

namespace pirp::asymptotics {

/// The connected parts of one fibre.
using Fibre = std::vector<AsymptoticPrior::Piece>;

/// Where S sees some of the parameters and not the others.
class FlatFibres {
 public:
  explicit FlatFibres(const AsymptoticModel& model);

  /// The parameters that S sees, with the others pinned.
  [[nodiscard]] const Domain& base() const { return base_; }
  /// From now on a fibre has a piece at each point that gives S the same law. False if there are none such.
  /// Throws NotComputable.
  bool join_separate_pieces();
  [[nodiscard]] Fibre through(const Point& point) const;

 private:
  [[nodiscard]] std::shared_ptr<const Density> piece_at(const Point& point) const;

  const AsymptoticModel& model_;
  Domain base_;
  std::optional<PreimageSearch> preimages_;
};

/// Where S sees one number, its level, that several parameters move. The level must be monotone along some
/// axis, so that a fibre is the graph of a function of the other axes.
class CurvedFibres {
 public:
  /// Throws NotComputable if there is no such axis.
  explicit CurvedFibres(const AsymptoticModel& model);

  /// By its level, from 0 at the lowest to 1 at the highest.
  [[nodiscard]] Fibre at(double share) const;

 private:
  [[nodiscard]] bool is_monotone(const SearchGrid& grid) const;
  /// False if the level is unbounded.
  bool find_range();

  const AsymptoticModel& model_;
  ScalarField level_;
  int axis_ = 0;
  double lowest_ = 0, highest_ = 0;
};

}  // namespace pirp::asymptotics
