// A prior whose atoms are free to move, merge and die. Its weights are always the best for where they stand.
#pragma once

#include <optional>

#include "solvers/continuum/pricing.hpp"
#include "solvers/continuum/stencils.hpp"

namespace pirp::continuum {

struct Atoms {
  std::vector<Site> sites;  ///< In lexicographic order.
  Fit fit;
};

class AtomMover {
 public:
  AtomMover(const Space& space, const Pricing& pricing, CertificateGate& gate)
      : space_(space), pricing_(pricing), gate_(gate) {}

  /// Fits the weights, from those given, and drops the sites that get none. Nothing if that fails.
  std::optional<Atoms> weigh(std::vector<Site> sites, std::span<const double> weights,
                             std::span<const double> multipliers);
  /// Merges atoms within `reach` standard errors, unless that loses more information than `affordable`.
  bool merge(Atoms& atoms, double reach, double affordable);
  /// The other atoms with their weights and multipliers as they are, moved by a hair if that is needed to
  /// keep the budgets. Nothing if no atom is light, or if that fails.
  [[nodiscard]] std::optional<Atoms> without_light_atoms(Atoms atoms) const;
  /// The multipliers under which R, less its price, is as nearly level at and around the atoms as can be. A
  /// fit of the weights leaves them open where the atoms all cost the same.
  [[nodiscard]] std::vector<double> stationary_multipliers(Atoms atoms) const;
  /// Takes up to `steps` damped Newton steps on places and weights together. Stops once no atom stands more
  /// than `enough` below its maximum.
  void polish(Atoms& atoms, int steps, double enough);

  /// From now on, fits only as closely as the tolerance needs, and drops no site. Every site then keeps a
  /// little weight, which covers tails whose atoms weigh too little for the information to place them.
  void loosen() { loose_ = true; }
  [[nodiscard]] bool is_loose() const { return loose_; }
  [[nodiscard]] bool is_light(double weight) const { return weight < gate_.rule.allowed_gap(capacity_); }

 private:
  struct Position;

  /// Levenberg's damping starts each polish at most this high.
  static constexpr double kFirstDamping = 1e-3;

  /// Null if the step fails.
  std::unique_ptr<Position> step_from(Position& from, double damping);
  std::unique_ptr<Position> step_along_valley(Position& from, double enough);

  const Space& space_;
  const Pricing& pricing_;
  CertificateGate& gate_;
  bool loose_ = false;
  double damping_ = kFirstDamping;
  double capacity_ = 0;  ///< Roughly: the tolerance is relative to it.
};

}  // namespace pirp::continuum
