// The values that a model's other variables take while some are resolved.
#pragma once

#include "host/model/instance.hpp"
#include "host/model/resolution/argument_test.hpp"
#include "host/model/resolution/statistic_values.hpp"

namespace pirp::model {

/// A cell takes some microseconds, so a partition ends within a second or so. A scan's cells each cost a row,
/// and a quadrature's several nodes.
inline constexpr Index kMostScanCells = 100'000, kMostQuadratureCells = 40'000;
/// With other ranges enclosed, each cell takes a search, and stands for a whole slice of the model.
inline constexpr Index kMostCellsOfOneAxis = 2000;

using Axes = std::vector<std::pair<int, Axis>>;

/// What stands for a continuous variable that has no axis.
enum class Continua {
  /// One value to each of its own scales, and the edges of its own features. That serves for the parameters
  /// of interest, in which an average over it is smooth on those scales.
  kByScale,
  kWhole
};

class HeldValues {
 public:
  HeldValues() = default;
  /// `axes` has the likely range of each parameter.
  HeldValues(const Instance& instance, const std::vector<Law>& laws, const std::vector<Axis>& axes,
             const RunContext& context);

  /// Of every variable: a low, a middle and a high value.
  [[nodiscard]] std::span<const Values> typical() const;
  [[nodiscard]] const Values& middle() const { return points_[1]; }
  /// The range of every variable.
  [[nodiscard]] std::vector<numerics::Interval> bounds(const Axes& axes) const;

  /// Its cells hide nothing at any combination of the other variables that the arguments use. Where those
  /// could not all be listed, every cell is left unresolved.
  [[nodiscard]] numerics::Partition partition(const LawArguments& arguments, const Axes& axes,
                                              std::vector<Expr> cuts, Demand demand, Continua continua,
                                              Index most_cells, const RunContext& context) const;
  /// The likely range of each continuous one of these variables.
  [[nodiscard]] Axes continua_among(Mask variables) const;
  /// Adds these to the values by scale of a continuous variable.
  void add_edges(int variable, std::vector<double> edges);
  /// A copy in which these variables take all the values of these axes.
  [[nodiscard]] HeldValues with(const Axes& axes) const;

 private:
  void add_typical_points(const Instance& instance, const std::vector<Law>& laws,
                          const std::vector<Axis>& axes);
  void add_extreme_points(const Axes::value_type& range, bool is_whole, const std::vector<Expr>& formulas,
                          const RunContext& context);
  void add_edges_of_parts(Mask newest, Mask known, const std::vector<Expr>& formulas,
                          const RunContext& context);

  /// The typical ones, and then the middle one with a single variable moved to where it switches a part of
  /// some formula on or off. What a change of an argument is worth can only be told at a point.
  std::vector<Values> points_;
  /// Of each parameter, and each statistic that a law uses. A continuous one lists its values by scale.
  std::vector<ValueSet> sets_;
  Axes ranges_;  ///< The likely range of each of those, in the same order.
};

/// False for the law of a statistic that is fixed at a value.
bool is_random(const Law& law);

/// What the user wrote into the laws.
std::vector<Expr> formulas_of(const std::vector<Law>& laws);

/// Those of the points at which some output of a function is least or greatest.
class ExtremePoints {
 public:
  explicit ExtremePoints(const std::vector<Expr>& outputs)
      : function_(outputs), values_(outputs.size()), least_(2 * outputs.size(), {kInfinity, {}}) {}

  void visit(const Values& at);
  [[nodiscard]] std::vector<Values> points() const;

 private:
  Function function_;
  std::vector<double> values_;
  std::vector<std::pair<double, Values>> least_;  ///< Of each output, and of its negative.
};

}  // namespace pirp::model
