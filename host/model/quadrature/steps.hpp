// Where a step function of one variable steps.
#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// The cells on which some step functions are constant. The outer two have no outer end.
struct StepTable {
  std::vector<double> cuts;                 ///< Ascending.
  std::vector<std::vector<double>> values;  ///< Of each function, on each cell.
};

/// For functions of `variable` alone, within a range. Interval arithmetic makes sure that no step is missed.
/// None if there are over `most_cells`.
std::optional<StepTable> tabulate_steps(const std::vector<Expr>& functions, const Expr& variable,
                                        numerics::Interval range, std::size_t most_cells);

/// The places of an unplaced break of a law without parents, within a range. None if they are too many.
std::optional<std::vector<double>> place_steps(const Expr& steps, const Expr& variable,
                                               numerics::Interval range);

/// Where a monotone function reaches a level.
struct Crossing {
  Expr place;
  bool rises = true;
};

/// For a chain of shifts, constant factors, logarithms, exponentials and roots of `variable`.
std::optional<Crossing> crossing(const Expr& function, const Expr& variable, const Expr& level);

}  // namespace pirp::model
