// A sum over nodes that stands for an integral under a law, as a formula in the law's parents.
//
// Its nodes are those of one grid for all the parents, or else they move. Then the support is cut wherever
// something happens, each piece is opened onto the line, and the trapezoid rule there converges
// geometrically, even beside a pole (Takahasi and Mori 1974). With y(u) the opening, and h = 1 / fineness,
//
//     integral of f over a piece  =  h sum_k f(y(u_k)) y'(u_k) cosh(k h / 4),   u_k = 4 sinh(k h / 4).
#pragma once

#include "host/model/quadrature/output_grid.hpp"

namespace pirp::model {

class FormulaRule {
 public:
  /// The law's breaks should hold those of the integrands.
  FormulaRule(const OutputGrid& grid, const Law& law, double fineness);
  /// The cuts may use the law's parents, and come in any order.
  FormulaRule(const Law& law, std::vector<Expr> cuts, double fineness);

  [[nodiscard]] Index size() const;
  /// Of the density as it is written.
  [[nodiscard]] Expr log_total() const;
  /// Each is NaN where its integral diverges.
  [[nodiscard]] std::vector<Expr> means(const std::vector<Expr>& functions) const;

  struct Estimate {
    double log_total;
    /// Of each function, of its absolute value, and the most that the latter is at a node.
    std::vector<double> means, sizes, peaks;
  };
  /// The same numbers at some parents, without writing the formulas out.
  [[nodiscard]] std::vector<Estimate> estimates(const std::vector<Expr>& functions,
                                                std::span<const Values> parents) const;

 private:
  struct Piece {
    Nodes nodes;
    Expr log_mass;  ///< As OutputGrid::log_mass().
    Substitution to_position;
    bool goes_on_below, goes_on_above;
  };

  [[nodiscard]] std::vector<Expr> written_log_masses() const;
  /// The numbers of the nodes beyond which the support goes on.
  [[nodiscard]] std::vector<Index> outermost() const;

  Expr variable_;
  bool is_normalized_;
  std::vector<Piece> pieces_;
};

}  // namespace pirp::model
