// Quadrature under a law, at any values of what the law depends on.
#pragma once

#include <optional>

#include "host/model/quadrature/output_grid.hpp"
#include "host/numerics/basics.hpp"

namespace pirp::limits {

/// The centre of a law that is a shift and a stretch of one fixed, symmetric law.
std::optional<model::Expr> centre_of_symmetry(const model::Law& law);

class LawRule {
 public:
  struct Nodes {
    std::vector<double> weights;  ///< They sum to 1.
    Table values;                 ///< Of the integrands: one row per node, in order along the line.
    double log_total = 0;         ///< Of the density as it is written.

    [[nodiscard]] double mean(int integrand) const;
    /// The first integrand at the node where the mass so far reaches `level`.
    [[nodiscard]] double quantile(double level) const;
  };

  /// Each level is finer, and reaches further into the tails, than the one before. Throws
  /// model::CannotDiscretize.
  LawRule(const model::Law& law, std::vector<model::Expr> integrands, const model::Region& region, int level);

  [[nodiscard]] Nodes at(model::Values values) const;

 private:
  /// Places nodes that serve throughout the region. False if they would be too many.
  bool place(const model::Law& law, std::vector<model::Expr> integrands, const model::Region& region);

  model::Law law_;
  std::vector<model::Expr> integrands_;
  int level_;
  model::Nodes nodes_;  ///< Empty where each point needs its own.
  model::Function band_, cell_;
};

}  // namespace pirp::limits
