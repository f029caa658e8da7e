// Quadrature under a law, at any values of what the law depends on.
#pragma once

#include <optional>

#include "host/model/quadrature/output_grid.hpp"
#include "host/numerics/discrete_measure.hpp"

namespace pirp::asymptotics {

/// The centre of a law that is a shift and a stretch of one fixed, symmetric law.
std::optional<model::Expr> centre_of_symmetry(const model::Law& law);

class LawRule {
 public:
  /// Each level is finer, and reaches further into the tails, than the one before. The law must hold those
  /// breaks of the integrands that are unplaced. Throws model::CannotDiscretize.
  LawRule(const model::Law& law, std::vector<model::Expr> integrands, const model::Region& region, int level,
          std::vector<double> edges = {});

  /// One point for each node, in order along the line, whose coordinates are the integrands' values there.
  /// Its log_total is that of the density as it is written.
  [[nodiscard]] numerics::DiscreteMeasure at(model::Values values) const;

 private:
  /// Places nodes that serve throughout the region. False if they would be too many.
  bool place(const model::Law& law, std::vector<model::Expr> integrands, const model::Region& region);

  /// A shift and a stretch of one law can take that law's nodes. False if this is none, or breaks elsewhere.
  bool place_for_standard_law();
  [[nodiscard]] numerics::DiscreteMeasure on_own_nodes(const model::Values& values) const;

  model::Law law_;
  std::vector<model::Expr> integrands_;
  int level_;
  std::vector<double> edges_;  ///< Values at which panels must end.
  model::Nodes nodes_;         ///< Empty where each point needs its own.
  model::Function band_;       ///< The ends of the nodes that have mass.
  model::Function shared_;     ///< The parts of the formulas that are the same at every node.
  /// From a node's position, its width and those parts, to the integrands and then the node's log mass.
  Program cell_;
};

}  // namespace pirp::asymptotics
