// Newton's step on weights and places together.
//
// Moving atom i by z changes the mixture as would weight u = w z on the derivative of its row. So in (dw, u)
// the information is r.dw + g.u - (K over rows and derivatives) / 2 - u B u / 2w, with g and B from R's
// quadratic.
#pragma once

#include "solvers/continuum/atoms.hpp"

namespace pirp::continuum {

class JointStep {
 public:
  /// Atoms closer than this, in standard errors, are candidates to be one.
  static constexpr double kTwins = 0.05;

  JointStep(const Stencils& stencils, std::span<const Quadratic> around, const Fit& fit,
            std::span<const Excess> excesses);

  /// Levenberg's damping is relative to the curvature of one atom on its own. False if the system is
  /// singular.
  bool take(double damping, std::span<Site> sites, std::span<double> weights) const;
  [[nodiscard]] bool has_twins() const { return has_twins_; }

 private:
  /// A linear condition on the step: coefficients . step - give * multiplier = 0.
  struct Condition {
    std::vector<double> coefficients;
    double give = 0;
  };

  void form_system(const BandMatrix& k);

  const Stencils& stencils_;
  std::vector<int> first_;  ///< Each atom's first unknown: its weight, and then its coordinates.
  BandMatrix system_;
  std::vector<double> gradient_, unit_curvature_;
  std::vector<Condition> conditions_;
  bool has_twins_ = false;
};

}  // namespace pirp::continuum
