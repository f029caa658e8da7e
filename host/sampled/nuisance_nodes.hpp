// The priors of nuisance parameters, as nodes and as draws.
#pragma once

#include "host/model/quadrature/quadrature.hpp"
#include "host/sampled/random_vectors.hpp"

namespace pirp::sampled {

using numerics::DiscreteMeasure;

class PriorQuantiles {
 public:
  /// Throws InputError if the parameter has no valid prior.
  explicit PriorQuantiles(const model::FreeParameter& parameter);

  double operator()(double level) const;
  /// A draw, as a formula in a standard normal number.
  [[nodiscard]] Expr of_normal(const Expr& score) const;

 private:
  bool is_continuous_;
  std::vector<double> values_;
  /// The mass up to each value. For a continuous prior, that holds half of the value's own.
  std::vector<double> levels_;
};

/// The joint prior of some parameters.
class ProductPrior {
 public:
  /// Keeps the pointers.
  explicit ProductPrior(std::vector<const model::FreeParameter*> parameters);

  [[nodiscard]] int dimension() const { return static_cast<int>(parameters_.size()); }
  /// Each level has about twice the nodes. They are Gauss's where the parameters are few, and else Sobol's.
  [[nodiscard]] DiscreteMeasure rule(int level) const;
  /// Whether that is the prior itself.
  [[nodiscard]] bool is_exact(int level) const;
  /// Each is a draw from the prior, though they are spread more evenly than independent ones. They ascend in
  /// the first parameter, so that a regular choice among them is even too.
  [[nodiscard]] DiscreteMeasure draws(Index count, std::uint64_t seed) const;
  /// The same with many of them far in the tails, and with weights that make up for that.
  [[nodiscard]] DiscreteMeasure wide_draws(Index count, std::uint64_t seed) const;

 private:
  /// The odds of each level are those of a uniform number to this power.
  [[nodiscard]] DiscreteMeasure stretched_draws(Index count, std::uint64_t seed, double power) const;
  /// Nothing if their product is too large for the level.
  [[nodiscard]] std::optional<std::vector<DiscreteMeasure>> factors(int level) const;

  std::vector<const model::FreeParameter*> parameters_;
  std::vector<PriorQuantiles> quantiles_;
};

/// The z below which a standard normal law has this mass, to 1e-9.
Expr normal_quantile(const Expr& level);

}  // namespace pirp::sampled
