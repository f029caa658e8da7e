#include "host/model/quadrature/formula_rule.hpp"

#include <algorithm>
#include <limits>

#include "host/model/laws/formulas.hpp"
#include "host/model/laws/opened_law.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

/// The midpoint rule of cells is only of the second order, so it takes this many cells for a node.
constexpr double kCellsForFormulaNode = 16;
/// An integral to which the outermost nodes contribute more than this share diverges, or as good as.
constexpr double kLargestFringe = 1e-9;

/// Even near 0, and ever sparser out to where the square of a value is still a double.
Nodes nodes_on_line(double fineness) {
  constexpr double kEvenStretch = 4, kFurthest = 300;
  const auto half = static_cast<int>(fineness * kEvenStretch * std::asinh(kFurthest / kEvenStretch));
  Nodes nodes;
  for (int k = -half; k <= half; ++k) {
    const double t = k / (fineness * kEvenStretch);
    nodes.add(kEvenStretch * std::sinh(t), std::cosh(t) / fineness);
  }
  return nodes;
}

Expr finite_or(const Expr& place, const Expr& otherwise) {
  return select(abs(place) < kInfinity, place, otherwise);
}

/// An end that is infinite only for some parents, as that of gev is, cannot be opened.
Expr end_to_open(const Expr& end, const Expr& reach) {
  return end.is_constant() ? end : finite_or(end, substitute(reach, {{tail_depth(), kNegligibleTail}}));
}

}  // namespace

FormulaRule::FormulaRule(const OutputGrid& grid, const Law& law, double fineness)
    : variable_(law.variable), is_normalized_(law.normalized) {
  const bool is_smooth = grid.kind() == OutputGrid::kSmooth, has_cells = grid.kind() == OutputGrid::kCells;
  const Expr log_mass = grid.log_mass(Expr::variable(kColumnWeight));
  pieces_.push_back(
      {grid.nodes(has_cells ? kCellsForFormulaNode * fineness : fineness),
       is_smooth || has_cells ? log_mass : select(law.support.contains(variable_), log_mass, -kInfinity),
       grid.to_position(), is_smooth || law.support.low.is(-kInfinity),
       is_smooth || law.support.high.is(kInfinity)});
}

FormulaRule::FormulaRule(const Law& law, std::vector<Expr> cuts, double fineness)
    : variable_(law.variable), is_normalized_(law.normalized) {
  for (Expr& cut : cuts) cut = finite_or(cut, 0);
  const std::vector<Expr> ends = sorted_cuts(end_to_open(law.support.low, law.reach.low), cuts,
                                             end_to_open(law.support.high, law.reach.high));
  for (std::size_t i = 1; i < ends.size(); ++i) {
    const LineTransform line{{ends[i - 1], ends[i]}};
    const Expr has_room = ends[i - 1] < ends[i];
    if (has_room.is(0)) continue;
    pieces_.push_back({nodes_on_line(fineness), select(has_room, log_density_on_line(law, line), -kInfinity),
                       line.opening(variable_), true, true});
  }
}

Index FormulaRule::size() const {
  Index count = 0;
  for (const Piece& piece : pieces_) count += std::ssize(piece.nodes.positions);
  return count;
}

std::vector<Expr> FormulaRule::written_log_masses() const {
  std::vector<Expr> all;
  for (const Piece& piece : pieces_) {
    const Nodes& nodes = piece.nodes;
    for (std::size_t i = 0; i < nodes.positions.size(); ++i) {
      const Substitution at = {{variable_, nodes.positions[i]},
                               {Expr::variable(kColumnWeight), nodes.widths[i]}};
      all.push_back(substitute(piece.log_mass, at) + nodes.log_weights[i]);
    }
  }
  return all;
}

std::vector<Index> FormulaRule::outermost() const {
  std::vector<Index> numbers;
  Index passed = 0;
  for (const Piece& piece : pieces_) {
    if (piece.goes_on_below) numbers.push_back(passed);
    passed += std::ssize(piece.nodes.positions);
    if (piece.goes_on_above) numbers.push_back(passed - 1);
  }
  return numbers;
}

Expr FormulaRule::log_total() const { return log_sum_exp(written_log_masses()); }

// Guards are left out where they are not needed, since an integral over a parent would take them for breaks.
std::vector<Expr> FormulaRule::means(const std::vector<Expr>& functions) const {
  std::vector<Expr> masses = written_log_masses(), means;
  const Expr log_scale = is_normalized_ ? 0 : log_sum_exp(masses);
  for (Expr& mass : masses) mass = exp(mass - log_scale);
  // A parent in its own far tail may leave the nodes no mass.
  const Expr total = reduce(Op::kAdd, masses) + std::numeric_limits<double>::min();
  for (const Expr& function : functions) {
    std::vector<Expr> terms;
    for (const Piece& piece : pieces_) {
      const Expr at_position = substitute(function, piece.to_position);
      for (const double position : piece.nodes.positions)
        terms.push_back(times(masses[terms.size()], substitute(at_position, {{variable_, position}})));
    }
    Expr& mean = means.emplace_back(reduce(Op::kAdd, terms) / total);
    if (is_normalized_ && enclosure(function).magnitude() < kInfinity) continue;
    for (Expr& term : terms) term = abs(term);
    Expr fringe = 0;
    for (const Index i : outermost()) fringe += terms[i];
    mean = select(fringe <= kLargestFringe * reduce(Op::kAdd, terms), mean, NAN);
  }
  return means;
}

std::vector<FormulaRule::Estimate> FormulaRule::estimates(const std::vector<Expr>& functions,
                                                          std::span<const Values> parents) const {
  std::vector<Function> compiled;
  for (const Piece& piece : pieces_) {
    std::vector<Expr> outputs = {piece.log_mass};
    for (const Expr& function : functions) outputs.push_back(substitute(function, piece.to_position));
    compiled.emplace_back(outputs);
  }
  const std::size_t width = 1 + functions.size();
  std::vector<Estimate> all;
  for (Values at : parents) {
    std::vector<double> shares, values(size() * width);
    for (std::size_t k = 0; k < pieces_.size(); ++k) {
      const Nodes& nodes = pieces_[k].nodes;
      for (std::size_t i = 0; i < nodes.positions.size(); ++i) {
        at[index_of(variable_)] = nodes.positions[i];
        at[kColumnWeight] = nodes.widths[i];
        const std::span here = std::span(values).subspan(shares.size() * width, width);
        compiled[k](at, here);
        shares.push_back(here[0] + nodes.log_weights[i]);
      }
    }
    Estimate& estimate = all.emplace_back(Estimate{numerics::normalize_log_weights(shares)});
    for (std::size_t f = 1; f < width; ++f) {
      const auto term = [&](Index i) { return shares[i] == 0 ? 0 : shares[i] * values[i * width + f]; };
      double mean = 0, size = 0, peak = 0, fringe = 0;
      for (Index i = 0; i < std::ssize(shares); ++i) {
        mean += term(i);
        size += std::abs(term(i));
        peak = std::fmax(peak, std::abs(values[i * width + f]));
      }
      for (const Index i : outermost()) fringe += std::abs(term(i));
      estimate.means.push_back(fringe <= kLargestFringe * size ? mean : NAN);
      estimate.sizes.push_back(size);
      estimate.peaks.push_back(peak);
    }
  }
  return all;
}

}  // namespace pirp::model
