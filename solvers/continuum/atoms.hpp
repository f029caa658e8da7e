// A prior whose atoms are free to move, merge and die. Its weights are always the best for where they stand.
#pragma once

#include <optional>

#include "solvers/continuum/stencils.hpp"
#include "solvers/fit.hpp"

namespace pirp::continuum {

/// A constraint as Newton's method takes it: the mean of excess() must not be positive.
struct Excess {
  const PointConstraint* constraint;
  double scale;

  [[nodiscard]] double operator()(std::span<const double> point) const;
};

struct Atoms {
  std::vector<Site> sites;  ///< In lexicographic order.
  Fit fit;
};

class AtomMover {
 public:
  AtomMover(const Space& space, std::vector<Excess> excesses, CertificateGate& gate)
      : space_(space), excesses_(std::move(excesses)), gate_(gate) {}

  /// Fits the weights, from those given, and drops the sites that get none. Nothing if that fails.
  std::optional<Atoms> weigh(std::vector<Site> sites, std::span<const double> weights,
                             std::span<const double> multipliers);
  /// Merges atoms within `reach` standard errors, unless that loses more information than `affordable`.
  bool merge(Atoms& atoms, double reach, double affordable);
  /// The other atoms with their weights and multipliers as they are, moved by a hair if that is needed to
  /// keep the budgets. Nothing if no atom is light, or if that fails.
  [[nodiscard]] std::optional<Atoms> without_light_atoms(Atoms atoms) const;
  /// Takes up to `steps` damped Newton steps on places and weights together. Stops once no atom stands more
  /// than `enough` below its maximum.
  void polish(Atoms& atoms, int steps, double enough);

  /// From now on, fits only as closely as the tolerance needs, and drops no site. Every site then keeps a
  /// little weight, which covers tails whose atoms weigh too little for the information to place them.
  void loosen() { loose_ = true; }
  [[nodiscard]] bool is_loose() const { return loose_; }
  [[nodiscard]] bool is_light(double weight) const { return weight < gate_.rule.allowed_gap(capacity_); }

  /// R less the price of the costs.
  [[nodiscard]] std::vector<double> priced_scores(const Fit& fit, const Table& points, Channel& rows) const;

 private:
  struct Position;

  /// Levenberg's damping starts each polish at most this high.
  static constexpr double kFirstDamping = 1e-3;

  /// Null if the step fails.
  std::unique_ptr<Position> step_from(Position& from, double damping);
  std::unique_ptr<Position> step_along_valley(Position& from, double enough);

  const Space& space_;
  std::vector<Excess> excesses_;
  CertificateGate& gate_;
  bool loose_ = false;
  double damping_ = kFirstDamping;
  double capacity_ = 0;  ///< Roughly: the tolerance is relative to it.
};

}  // namespace pirp::continuum
