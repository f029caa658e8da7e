// Whether a cell of a model's variables hides anything from its samples.
//
// A law depends on the variables only through its arguments, and is smooth in those on the scale of a
// standard error. So a cell is resolved if, counted in standard errors, the arguments have no roughness that
// matters, pass their values at its ends by little, and, where that is asked for, do not move far.
#pragma once

#include "host/expr/roughness.hpp"
#include "host/model/resolution/combinations.hpp"
#include "host/model/resolution/law_arguments.hpp"
#include "host/model/resolution/removable_poles.hpp"
#include "host/numerics/partition.hpp"

namespace pirp::model {

/// What a partition is for.
struct Demand {
  /// A scan takes its extremes from the corners of cells, and a cut domain its islands.
  bool bounds_overhang = false;
  /// A law that is integrated over these variables must overlap itself from node to node.
  Mask integrated_out = 0;
};

class ArgumentTest final : public numerics::CellTest {
 public:
  /// Axis k is variable `variables[k]`, and `widths[k]` long. The other variables take their values from each
  /// of `contexts` in turn, and then every combination of those in `others`. The domain is where no cut is
  /// positive.
  ArgumentTest(const LawArguments& arguments, std::vector<int> variables, std::vector<double> widths,
               std::vector<Values> contexts, std::vector<ValueSet> others, const std::vector<Expr>& cuts,
               Demand demand);

  [[nodiscard]] bool is_outside(const numerics::Box& cell) const override;
  [[nodiscard]] Need need_along(const numerics::Box& cell, int axis) const override;
  [[nodiscard]] bool may_break(const numerics::Box& cell, int axis) const override;

 private:
  /// The other variables are at `context`, but for those that `ranges` has an interval for, if it has any.
  struct Others {
    Values context;
    std::span<const numerics::Interval> ranges;
  };
  /// What an enclosure shows, or cannot rule out.
  struct Findings {
    Need need = Need::kNothing;
    bool may_overhang = false, may_be_long = false;
  };

  [[nodiscard]] bool is_integrated(int axis) const {
    return (demand_.integrated_out >> variables_[axis] & 1) != 0;
  }
  /// These ranges of the sets, about their middle values.
  [[nodiscard]] Others within(const numerics::Box& ranges) const;
  /// Those middle values alone.
  [[nodiscard]] numerics::Box middles(const numerics::Box& ranges) const;
  [[nodiscard]] std::vector<Variation> variations(const Function& function, const numerics::Box& cell,
                                                  int axis, const Others& others) const;
  [[nodiscard]] const Function* without_poles(const numerics::Box& cell, Others& others) const;
  [[nodiscard]] Findings examine(const numerics::Box& cell, int axis, Others others) const;
  [[nodiscard]] Need need_of_combinations(const numerics::Box& cell, int axis) const;
  /// A point of the cell: `along` the axis, and `across` the others, which alternate so as to lie on no
  /// diagonal.
  [[nodiscard]] Values point_in(const numerics::Box& cell, int axis, double along, double across,
                                Values context) const;
  /// The cell is smooth, so a few lines through it show whether it is too long, or hangs over too far.
  [[nodiscard]] bool fails_on_lines(const numerics::Box& cell, int axis, const Values& context) const;

  const LawArguments& arguments_;
  Function values_, cuts_;
  RemovablePoles poles_;
  std::vector<int> variables_;
  std::vector<double> widths_;
  std::vector<Values> contexts_;
  Demand demand_;
  Mask moving_;                      ///< The variables that can move a feature along the axes.
  Mask discrete_ = 0, oblique_ = 0;  ///< Among the sets. See Variation::is_oblique.
  mutable CombinationSearch search_;
};

}  // namespace pirp::model
