// What a search needs of a model whose data sets it can only simulate.
//
//     I(theta; T | S) = I(theta; T, S) - I(theta; S)
//
// Each term on the right has a Simulator. With one seed they draw the same data sets, so much noise cancels.
#pragma once

#include "common/data_sets.hpp"
#include "host/numerics/domain.hpp"

namespace pirp::search {

/// Laws to draw data sets from. The `each` in a row belong to one point, and together they stand for its law.
struct Sources {
  Table coefficients;
  int each = 1;
};

class Simulator {
 public:
  virtual ~Simulator() = default;

  Simulation simulation;
  int terms = 1;  ///< The nodes of the parameters that are integrated out.
  double sign = 1;

  /// `terms` lists for each point. `slopes` gets a row for each list: the gradient of each sloped
  /// coefficient. Throws InputError where a law is invalid.
  virtual Table coefficients(const Table& points, Table* slopes) = 0;
  /// What is integrated out is drawn from the nodes, so that the rows are the true laws of the data sets.
  virtual Sources sources_on_nodes(const Table& points, std::uint64_t seed) = 0;
  /// It is drawn from its prior, so many times for each point, so that nodes which are too few will show. If
  /// there is nothing to draw, each point has one source.
  virtual Sources sources_from_prior(const Table& points, int count, std::uint64_t seed) = 0;
};

using Simulators = std::vector<std::unique_ptr<Simulator>>;

class SampledModel {
 public:
  virtual ~SampledModel() = default;

  Domain domain;
  std::vector<PointConstraint> constraints;
  /// A density jumps at a place that moves with the point, so the slope of R is not that of the likelihoods.
  bool has_moving_jumps = false;
  /// The likelihood is flat between its nodes' jumps, so a search has no scale on which to find a narrow
  /// peak.
  bool is_staircase = false;

  /// The first is that of T and S. At and around these points, log-likelihoods are right to about `accuracy`.
  /// Each level has twice the nodes for what is integrated out. Throws NotComputable past the last.
  virtual Simulators simulators(const Table& points, double accuracy, int level) = 0;
  /// Whether a level integrates without error.
  [[nodiscard]] virtual bool is_exact(int level) = 0;
  /// These throw InputError.
  [[noreturn]] virtual void explain_undefined(std::span<const double> point) const = 0;
  [[noreturn]] virtual void refuse_nodes() const = 0;
};

}  // namespace pirp::search
