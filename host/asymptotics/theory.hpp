// The two continuous priors of a model: the paper's, and the true limit of the finite-n priors.
#pragma once

#include "common/backend.hpp"
#include "host/asymptotics/asymptotics.hpp"
#include "host/numerics/density.hpp"

namespace pirp::limits {

struct Continuous {
  struct Piece {
    double weight;
    std::shared_ptr<const Density> density;
  };
  /// Empty where the prior collapses to points, or where only its place is known.
  std::vector<Piece> pieces;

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

  [[nodiscard]] bool is_placed() const { return !pieces.empty() || !set.empty(); }
  [[nodiscard]] Cubature rule(std::span<const double> counts) const;
  /// Of the piece nearest to each point. Empty where there is no density to give.
  [[nodiscard]] std::vector<double> density(const Table& points, const Domain& domain) const;
};

struct Theory {
  std::shared_ptr<const Asymptotics> asymptotics;  ///< The priors refer to it.
  Regime regime = Regime::kNone;
  std::optional<Continuous> pirp, limit;
  bool agree = false;    ///< The two are the same.
  std::string tendency;  ///< A clause on what the finite-n priors tend to.
  std::string reason;    ///< Sentences on why a prior is missing.
};

/// A model's rows at any points, discretised finely enough to stand for the model. Throws InputError.
using Discretizer = std::function<Family(const model::Spec& spec, const model::Setting& setting)>;

/// A model outside the theory gives a reason, and no exception. Throws InputError if it is invalid.
Theory theory(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
              const RunContext& context);

// The parts of theory(). They throw NoAnswer.

/// For a model where S has no information of order n. Sets the regime, the limit and the tendency.
void find_smooth_limit(const model::Setting& setting, const Discretizer& discretize,
                       const RunContext& context, Theory& theory);
/// The same where it has some.
void find_collapsed_limit(Theory& theory);

}  // namespace pirp::limits
