// A prior for large n: a density, or a set that the finite-n priors collapse onto, or a density on such a
// set.
#pragma once

#include <memory>

#include "host/asymptotics/fisher.hpp"
#include "host/numerics/boundary_limit.hpp"
#include "host/numerics/density.hpp"

namespace pirp::asymptotics {

/// Of normalising a density that can be given without, in the units of StatedInformation::work().
inline constexpr double kMostIntegralWork = 4e9;
/// A quadrature that takes longer than this for one value is checked at so few points.
inline constexpr double kDearValue = 4e6;
inline constexpr std::size_t kProbesOfDearValues = 2;

struct AsymptoticPrior {
  struct Piece {
    double weight;
    std::shared_ptr<const Density> density;
  };
  /// Empty where the prior collapses to points, or where only its place is known.
  std::vector<Piece> pieces;

  /// In place of pieces, where its integral is out of reach: the log density up to a constant, which is minus
  /// infinity outside the domain.
  ScalarField unnormalized;

  /// Where it collapses: points on the limiting set, and the axes on which they have a meaning.
  std::vector<Point> set;
  std::vector<double> set_weights;  ///< Empty where the limit does not settle them.
  model::Mask set_axes = 0;
  int set_dimension = 0;  ///< Within those axes.
  bool curved = false;    ///< The pieces lie on a surface that follows no axis, and `set` samples them.

  /// The capacity is about degrees * log(n / 2 pi e) / 2 + constant. No constant: it is not claimed.
  int degrees = 0;
  std::optional<double> constant;
  bool feasible = true;  ///< It meets the model's constraints.

  /// One density over the whole domain.
  static AsymptoticPrior smooth(std::shared_ptr<const Density> density, double constant);

  /// The constant makes it 1 in the middle of the domain, or else at some other point inside.
  static AsymptoticPrior up_to_constant(const Domain& domain, const ScalarField& log_density);

  [[nodiscard]] bool is_placed() const { return !pieces.empty() || !set.empty() || unnormalized; }
  [[nodiscard]] bool collapses_along(Index axis) const { return has_variable(set_axes, axis); }
  /// The axes along which the pieces have a density. There must be a piece.
  [[nodiscard]] std::vector<int> smooth_axes() const;
  [[nodiscard]] std::optional<double> capacity_expansion(Index n) const;

  /// With about so many nodes along each axis. A prior without pieces gives its set, which must have weights.
  [[nodiscard]] DiscreteMeasure rule(std::span<const double> counts) const;
  /// Of the piece nearest to each point. Empty where there is no density to give.
  [[nodiscard]] std::vector<double> density(const Table& points, const Domain& domain) const;
  [[nodiscard]] bool meets_constraints(const model::Instance& instance) const;
};

/// Sets each piece's weight to its share of the total mass, and returns the logarithm of that total.
double weigh_pieces(std::vector<AsymptoticPrior::Piece>& pieces);

}  // namespace pirp::asymptotics
