// Where a model on open ranges is tried out.
#pragma once

#include "common/run_context.hpp"
#include "host/asymptotics/ordered/open_parameters.hpp"

namespace pirp::asymptotics {

/// `count` lists of positions for each scale, each position within that of the origin's, and within reach.
/// They are the same on every call, and may fail `where`.
std::vector<Point> scattered_positions(const OpenParameters& parameters, const Point& origin,
                                       std::span<const double> scales, int count);

/// Positions of 0, where those are within reach and nothing cuts the domain.
Point origin_of(const OpenParameters& parameters);

/// The centre, and then positions ever nearer to the origin and some further out. All satisfy `where`.
std::vector<Point> anchor_candidates(const OpenParameters& parameters);

/// How far a parameter's position can go towards an end, if not further than `farthest`.
double reach_of(const OpenParameter& parameter, int side, double farthest);

/// Throws InputError if a range is empty or a stated prior invalid at some probe.
void check_priors(const OpenParameters& parameters);

/// The model with every unknown parameter of interest, on finite ranges that stand in for the open ones.
class StandIn {
 public:
  /// The last group comes first in it. Throws InputError.
  StandIn(const OpenParameters& parameters, const std::vector<numerics::OpenRange>& ranges);
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn() = default;

  [[nodiscard]] const model::Instance& instance() const { return instance_; }
  [[nodiscard]] model::Instance& instance() { return instance_; }
  /// Which of the open parameters each of the instance's is.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  /// From the order of the open parameters to that of the instance.
  [[nodiscard]] Point reordered(std::span<const double> values) const;

 private:
  model::Spec spec_;
  model::Instance instance_;
  std::vector<int> order_;
};

/// Throws InputError if a law is invalid at some probe within the ranges.
void check_open_laws(const OpenParameters& parameters, const StandIn& model);

/// For each parameter, positions between which the laws hide no narrow feature, where they have any.
std::vector<std::vector<double>> feature_edges(const OpenParameters& parameters, const RunContext& context);

}  // namespace pirp::asymptotics
