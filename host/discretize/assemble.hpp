// Turns a chain of laws, and nodes for each of its variables, into a ChannelProgram.
#pragma once

#include <vector>

#include "common/channel_program.hpp"
#include "host/model/file/spec.hpp"
#include "host/model/quadrature/output_grid.hpp"

namespace pirp::model {

inline constexpr Index kMaxColumns = 50'000'000, kMaxTerms = 1'000'000;

/// Throws CannotDiscretize if a channel cannot have so many columns.
void refuse_wide(double columns);

/// A variable that the columns or the terms run over: a nuisance parameter, or an output.
struct Dimension {
  Expr variable;
  Role role = Role::kTarget;  ///< kTarget, kAveraged or kHidden.
  Nodes nodes;
  /// Nodes outside it are left out, if it depends only on dimensions that vary slower.
  SymbolicInterval support;
  /// Where the nodes move with the row, their positions only number them. These are in that number and the
  /// row.
  struct Moving {
    Expr value, log_weight;
  };
  std::optional<Moving> moving;

  [[nodiscard]] bool is_parameter() const { return index_of(variable) < kFirstOutput; }
  /// The variable for a cell's width.
  [[nodiscard]] Expr width() const { return Expr::variable(index_of(variable) + kMaxOutputs); }
};

/// One law of the chain, in terms of positions.
struct Factor {
  Expr variable, valid, log_mass;
  SymbolicInterval band;  ///< Outside it the mass counts as 0.
};

struct Assembly {
  ChannelProgram program;
  /// If it has outputs, the program takes these in place of the parameters.
  Function row_features;
  /// For each group, the position of each averaged dimension, in their order.
  Table groups;
};

/// `dimensions` list parameters before outputs, and `factors` are in the chain's order. Throws
/// CannotDiscretize.
Assembly assemble(const std::vector<Dimension>& dimensions, const std::vector<Factor>& factors,
                  int parameters);

}  // namespace pirp::model
