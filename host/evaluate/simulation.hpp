// The information in a whole sample, by simulation, where it has no statistic to put on nodes.
//
//     R(theta) = E log(p(x | theta) / m(x)),   over samples x from theta,   and   I = E R over the prior.
//
// The mean over x is by Monte Carlo, and the evidence m(x) of each sample by quadrature.
#pragma once

#include <random>

#include "host/evaluate/any_prior.hpp"
#include "solvers/search/estimate.hpp"

namespace pirp::evaluation {

using Random = std::mt19937_64;

/// For a source, which is a value of the parameters: draws a sample x, and returns log p(x | theta) / m(x).
using Trial = std::function<double(Random&)>;

struct Simulation {
  /// A rule for the prior. Its sources come first, and then one for each point at which R is wanted.
  std::vector<double> weights;
  /// May be called from several threads at once. Each trial is used by one.
  std::function<Trial(Index source)> trial;
};

/// Whether simulate_edges() serves: one parameter, and a continuous law whose support moves with it.
bool has_moving_edges(const model::Instance& instance);
// Both may keep a reference to the prior, and throw NotComputable.
Simulation simulate_edges(model::Instance instance, const AnyPrior& prior, const Table& at);
Simulation simulate_on_nodes(model::Instance instance, const AnyPrior& prior, const Table& at,
                             const RunContext& context);

using search::Estimate;

/// The result does not depend on the number of threads, since each block of draws has a seed of its own.
struct Simulator {
  Index draws;
  std::uint64_t seed;
  const RunContext& context;

  [[nodiscard]] Estimate information(const Simulation& simulation) const;
  /// R at one of the points. All points share their random numbers, which steadies their differences.
  [[nodiscard]] Estimate score(const Simulation& simulation, Index point) const;

 private:
  using SourceOfDraw = std::function<Index(Index draw)>;

  /// Runs the draws from `first` on, which must start a block.
  void run_block(const Simulation& simulation, const SourceOfDraw& source_of, Index first,
                 std::span<double> values) const;
  [[nodiscard]] Estimate average(const Simulation& simulation, const SourceOfDraw& source_of) const;
};

}  // namespace pirp::evaluation
