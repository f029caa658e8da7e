// Partitions a model's variables until its formulas hide nothing between the edges. The scan of a continuum,
// every quadrature over a parameter or a statistic, and the knots of an export all start from these edges.
#pragma once

#include "host/model/instance.hpp"
#include "host/model/resolution/argument_test.hpp"
#include "host/model/resolution/sole_argument.hpp"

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

class Resolver {
 public:
  /// Keeps a reference. A model without n is taken at a usual one. Throws InputError.
  explicit Resolver(const Instance& instance);

  /// Where several ranges act through one number alone, and nothing else binds them.
  [[nodiscard]] std::optional<SoleArgument> sole_argument() const;
  /// With the partition, the edges and the breaks that a scan needs.
  [[nodiscard]] Domain partitioned_domain() const;
  /// The corners of a partition of the domain at which each argument is least and greatest.
  [[nodiscard]] std::vector<Values> extremes(const numerics::Partition& partition) const;

  /// For an integral over the parameters of interest: one for each.
  [[nodiscard]] std::vector<Edges> edges_of_interest() const;
  /// For an average over a nuisance parameter, or over a statistic that later laws use. `mixes` says that the
  /// laws themselves are averaged, and `follows_breaks` that the caller can use Edges::moving.
  [[nodiscard]] Edges edges_of(int variable, const Axis& range, bool mixes,
                               bool follows_breaks = false) const;

  [[nodiscard]] const Values& typical() const { return typical_[1]; }
  /// Whether some law depends on a variable.
  [[nodiscard]] bool is_used(int variable) const;
  /// Where a nuisance parameter's prior has all the mass that matters.
  [[nodiscard]] const Axis& likely_range(int parameter) const { return axes_[parameter]; }

 private:
  using Axes = std::vector<std::pair<int, Axis>>;

  void add_typical_values();
  void add_extreme_values(int variable, const Axis& range, bool is_whole);
  [[nodiscard]] std::vector<numerics::Interval> bounds(const Axes& axes) const;
  [[nodiscard]] LawArguments arguments_of(const std::vector<Law>& laws, Mask wanted,
                                          std::span<const numerics::Interval> bounds) const;
  [[nodiscard]] numerics::Partition partition(const LawArguments& arguments, const Axes& axes, Demand demand,
                                              Index most_cells) const;
  /// The first `count` axes get edges. The others are those that the laws use beside them.
  [[nodiscard]] std::vector<Edges> edges_along(const std::vector<Law>& laws, Axes axes, int count,
                                               Demand demand) const;

  const Instance& instance_;
  std::vector<Law> laws_;
  double draws_ = 1;
  std::vector<Axis> axes_;  ///< Of each parameter.
  /// A low, a middle and a high value of every variable. Then come the middle ones with one variable moved to
  /// where it switches a part of some formula on or off.
  std::vector<Values> typical_;
};

/// The prior's mass in the cells that were left unresolved.
double unresolved_mass(const Edges& edges, const FreeParameter& parameter);

/// Gives the parameters of interest their edges, for integrals over them. False if some cells are left
/// unresolved.
bool resolve_for_interest(Instance& instance);

/// Gives every parameter its edges, for integrals over them. With `mixes`, the laws themselves are averaged
/// over those that are integrated out. False if cells that matter are left unresolved.
bool resolve_for_integrals(Instance& instance, bool mixes);

}  // namespace pirp::model
