// The nodes that stand for the values of one output, under every member of its family of laws.
//
// A continuous output is first given knots, one local scale apart. Blurring their steps gives a smooth map
// u(k) from the knot number to the line, and the trapezoid rule in k,
//
//     integral of f  =  h sum_i f(u(i h)) u'(i h),
//
// has an error that falls geometrically in 1 / h for an analytic f (Trefethen and Weideman 2014). Where the
// density has jumps or kinks, the same points are the edges of panels or cells.
#pragma once

#include <vector>

#include "host/model/quadrature/mass_profile.hpp"
#include "host/numerics/gauss_legendre.hpp"

namespace pirp::model {

inline constexpr Index kMaxNodes = 20'000'000;

struct Nodes {
  std::vector<double> positions;    ///< Ascending. Of a cell, the middle.
  std::vector<double> log_weights;  ///< As many.
  std::vector<double> widths;       ///< As many: 0, except for cells.

  void add(double position, double weight, double width = 0);
};

/// The nodes' masses in logarithms. `log_mass` is OutputGrid::log_mass() with the width kColumnWeight, in the
/// position `variable`; the law's parents are as in `at`.
std::vector<double> log_masses(const Nodes& nodes, const Function& log_mass, int variable, Values at);

class OutputGrid {
 public:
  enum Kind {
    kCounts,  ///< The whole numbers, or the values of a function of counts.
    kSmooth,  ///< The trapezoid rule, on a smoothly stretched line. Its error falls geometrically.
    kPanels,  ///< Gauss's rule between the jumps and kinks, where these are finitely many.
    kCells,   ///< The mass of each cell, where the jumps or kinks move continuously.
  };

  /// Counts the features of an integrand between two positions, which are to be resolved too.
  using Detail = std::function<double(double, double)>;

  /// `law.breaks` should hold the breaks of any integrand too. Throws CannotDiscretize, as does nodes().
  OutputGrid(const Law& law, const Region& region, double tail = kNegligibleTail,
             const std::optional<Law>& guide = {});

  /// Takes a function of the parents alone from the log density.
  void rescale(const Expr& log_scale) { law_.log_density = law_.log_density - log_scale; }

  /// Trades cells for panels, if the breaks are finitely many in this part of the region.
  void pin(const Region& part);

  /// From now on the nodes are those of Gauss's rule on panels that end at these values of the output too. A
  /// greater fineness raises the rule's order.
  void add_edges(std::span<const double> edges);
  [[nodiscard]] bool has_added_edges() const { return !added_edges_.empty(); }
  /// The positions of the ends of those panels, and their rule.
  [[nodiscard]] std::vector<double> panel_edges() const { return edges(kPanelSpacing); }
  static const numerics::GaussLegendre& panel_rule(double fineness);

  [[nodiscard]] int variable() const { return index_of(law_.variable); }
  [[nodiscard]] Kind kind() const { return kind_; }
  /// How many breaks are edges of its panels or cells.
  [[nodiscard]] Index listed_breaks() const { return std::ssize(breaks_); }
  /// About `fineness` nodes to each standard deviation of the narrowest law.
  [[nodiscard]] Nodes nodes(double fineness, const Detail& detail = {}) const;

  // Below, the law's variable stands for a node's position, and `width` for its width.
  /// Turns an expression in the output's value into one in its position.
  [[nodiscard]] Substitution to_position() const { return transform_.opening(law_.variable); }
  /// The position of a value.
  [[nodiscard]] Expr position_of(const Expr& value) const { return transform_.to_line(value); }
  /// The logarithm of a node's mass, less its log weight. It holds within band().
  [[nodiscard]] Expr log_mass(const Expr& width) const;
  /// The positions that matter, if `widest` is the greatest width.
  [[nodiscard]] SymbolicInterval band(double widest) const;
  /// 1 where the law's formulas put more than a trace of its mass beyond the nodes.
  [[nodiscard]] Expr overflows() const { return overflows_; }
  /// The output's values at some positions.
  [[nodiscard]] std::vector<double> values(std::span<const double> positions) const;
  [[nodiscard]] Extent extent() const;

 private:
  /// Between added edges, a panel spans this many knots at most.
  static constexpr double kPanelSpacing = 2;

  void place_knots();
  void list_steps(const Law& guide, const Region& region);
  bool list_breaks(const Region& region);
  /// Points from the low end to the high, `spacing` knots apart, and the distance that each stands for.
  [[nodiscard]] std::vector<std::pair<double, double>> stretched(double spacing) const;
  [[nodiscard]] std::vector<double> edges(double spacing) const;
  [[nodiscard]] Nodes nodes_between_edges(double fineness, const Detail& detail) const;

  Law law_;
  Kind kind_ = kCounts;
  LineTransform transform_;
  MassProfile profile_;
  Expr overflows_;
  std::vector<double> knots_;   ///< One local scale apart.
  std::vector<double> breaks_;  ///< Those that are known in advance.
  bool has_unlisted_steps_ = false;
  std::vector<double> added_edges_;
  std::vector<double> listed_;  ///< The values of a function of counts.
};

}  // namespace pirp::model
