// How far the finite-n priors are from one continuous prior, and what that prior achieves at each n.
#pragma once

#include "host/asymptotics/asymptotic_prior.hpp"
#include "host/evaluate/host_channel.hpp"
#include "host/evaluate/simulation.hpp"
#include "pirp/report.hpp"

namespace pirp::evaluation {

class PriorComparison {
 public:
  /// Keeps a reference to the prior.
  PriorComparison(const asymptotics::AsymptoticPrior& prior, int dimension);

  /// Everything but the regret.
  [[nodiscard]] Distance distances(const numerics::DiscreteMeasure& atoms,
                                   const model::Instance& instance) const;

  /// A point mass has none, and nor has a prior that breaks a constraint.
  [[nodiscard]] bool has_regret() const { return !prior_.pieces.empty() && prior_.feasible; }
  /// I_n of the prior. Each n starts from the rule of the one before. Throws NotComputable.
  double information(const HostChannel& channel, Index n, const RunContext& context);
  /// The same on sampled columns, to within the tolerance of a search.
  double information(search::SampledModel& model, double tolerance, const Simulator& simulator) const;

 private:
  const asymptotics::AsymptoticPrior& prior_;
  std::vector<numerics::DistributionMixture> marginals_;
  Point counts_;  ///< Of the rule that served at last_n_.
  Index last_n_ = 0;
};

}  // namespace pirp::evaluation
