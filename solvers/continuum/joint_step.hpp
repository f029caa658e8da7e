// Newton's step on weights and places together.
//
// Moving atom i by z changes the mixture as would weight u = w z on the derivative of its row. So to second
// order, the information changes by
//
//     r.dw + g.u - (dw, u)' K (dw, u) / 2 - sum_i u_i' B_i u_i / 2 w_i
//
// Here r, g and B are the value, gradient and curvature of R at the atoms, and K is minus the Hessian of the
// information, over the rows and their derivatives. The step maximises this while the weights sum to 1 and
// the budgets hold. Those conditions are few, and enter through their Schur complement.
#pragma once

#include "solvers/continuum/atoms.hpp"

namespace pirp::continuum {

class JointStep {
 public:
  /// Atoms closer than this, in standard errors, are candidates to be one.
  static constexpr double kCoincident = 0.05;

  JointStep(const Stencils& stencils, std::span<const Quadratic> around, const Fit& fit,
            std::span<const Excess> excesses);

  /// Levenberg's damping is relative to the curvature of one atom on its own. False if the system is
  /// singular.
  bool take(double damping, std::span<Site> sites, std::span<double> weights) const;
  [[nodiscard]] bool has_coincident_atoms() const { return has_coincident_atoms_; }

 private:
  /// A linear condition on the step: coefficients . step - give * multiplier = 0.
  struct Condition {
    std::vector<double> coefficients;
    double give = 0;
  };

  void form_system(const BandMatrix& k);
  void add_curvatures(std::span<const Quadratic> around, std::span<const double> weights);
  void find_coincident_atoms();
  [[nodiscard]] Condition budget_condition(const Excess& excess, double multiplier,
                                           std::span<const double> weights) const;
  [[nodiscard]] std::optional<std::vector<double>> solve(double damping) const;

  const Stencils& stencils_;
  std::vector<int> first_;  ///< Each atom's first unknown: its weight, and then its coordinates.
  BandMatrix system_;
  std::vector<double> gradient_, unit_curvature_;
  std::vector<Condition> conditions_;
  bool has_coincident_atoms_ = false;
};

}  // namespace pirp::continuum
