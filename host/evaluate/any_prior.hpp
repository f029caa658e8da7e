// A prior to be evaluated, whether it is stated in the model, given by its atoms, or continuous.
#pragma once

#include "host/asymptotics/asymptotic_prior.hpp"
#include "pirp/report.hpp"

namespace pirp::evaluation {

using namespace numerics;

struct AnyPrior {
  /// A quadrature rule for the prior, with about so many nodes along each axis.
  std::function<DiscreteMeasure(std::span<const double> counts)> rule;
  std::vector<int> axes;  ///< Those along which the rule's count matters.
  /// The density at each point, or the mass for a discrete prior. Empty where there is neither.
  std::function<std::vector<double>(const Table& points)> density;
  /// For a stated prior alone: the same in logarithms, cheap, and safe to call from several threads.
  PointFunction log_density;
  /// Likewise: about so many draws, with equal weights.
  std::function<DiscreteMeasure(Index count, std::uint64_t seed)> draws;

  [[nodiscard]] bool is_discrete() const { return axes.empty(); }

  /// The product of the parameters' priors, cut to the domain. It refers to its arguments. Throws InputError.
  static AnyPrior stated(const model::Instance& instance, const RunContext& context);
  /// The user's own atoms. Throws InputError.
  static AnyPrior given(const Prior& prior, const model::Instance& instance);
  static AnyPrior of_atoms(DiscreteMeasure atoms, const Domain& domain);
  /// It must have pieces, or a set with weights.
  static AnyPrior of(const asymptotics::AsymptoticPrior& prior, const Domain& domain);
};

}  // namespace pirp::evaluation
