// What a quadrature along one variable needs of a partition.
#pragma once

#include "host/model/instance.hpp"
#include "host/numerics/partition.hpp"

namespace pirp::model {

/// Along one variable.
struct Edges {
  std::vector<double> fixed;  ///< Ascending.
  /// The places of jumps and kinks that move with the parameters of interest, if the caller offered to follow
  /// them.
  std::vector<Expr> moving;
  /// Holds every cell that could not be resolved: ascending, and apart. Empty if all were.
  std::vector<numerics::Interval> unresolved;
};

Edges projection(const numerics::Partition& partition, int axis);

/// The places of the breaks in `variable` that move with the variables in `movers` alone. Each condition
/// behind them is paired with a switch, a scratch variable that stands for its truth.
std::vector<Expr> moving_breaks(const std::vector<Expr>& arguments, const Expr& variable, Mask movers,
                                Substitution& switches);

/// The prior's mass in the cells that were left unresolved.
double unresolved_mass(const Edges& edges, const FreeParameter& parameter);

}  // namespace pirp::model
