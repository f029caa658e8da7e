// Partitions a model's variables until its formulas hide nothing between the edges. The scan of a continuum,
// every quadrature over a parameter or a statistic, and the knots of an export all start from these edges.
#pragma once

#include "host/model/instance.hpp"
#include "host/model/resolution/edges.hpp"
#include "host/model/resolution/held_values.hpp"
#include "host/model/resolution/sole_argument.hpp"

namespace pirp::model {

class Resolver {
 public:
  /// Keeps references. A model without n is taken at a usual one. Throws InputError. Some rows, if any
  /// are given, stand for vectors that are too long to write out.
  Resolver(const Instance& instance, const RunContext& context, std::vector<Law> some_rows = {});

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

  [[nodiscard]] const Values& typical() const { return held_.middle(); }
  /// Whether some law depends on a variable.
  [[nodiscard]] bool is_used(int variable) const;
  /// Where a nuisance parameter's prior has all the mass that matters.
  [[nodiscard]] const Axis& likely_range(int parameter) const { return axes_[parameter]; }

 private:
  [[nodiscard]] LawArguments arguments_of(const std::vector<Law>& laws, Mask wanted,
                                          std::span<const numerics::Interval> bounds) const;
  /// For resolving the parameters of interest, beside these variables that have no axis.
  [[nodiscard]] HeldValues held_for_interest(Mask others) const;
  void add_gaps_between_moving_breaks(LawArguments& arguments) const;
  /// The first `count` axes get edges. The others are those that the laws use beside them.
  [[nodiscard]] std::vector<Edges> edges_along(const std::vector<Law>& laws, Axes axes, int count,
                                               Demand demand) const;

  const Instance& instance_;
  const RunContext& context_;
  std::vector<Law> laws_;
  Mask unseen_ = 0;  ///< The statistics that are integrated out.
  double draws_ = 1;
  std::vector<Axis> axes_;  ///< Of each parameter.
  HeldValues held_;
};

}  // namespace pirp::model
