#include "host/discretize/nuisance_dimension.hpp"

#include <fmt/format.h>

#include "host/model/quadrature/prior_quadrature.hpp"

namespace pirp::model {
namespace {

constexpr int kMaxPriorNodes = 2048;
/// A prior starts with this many nodes to a unit of fineness, and each level multiplies them.
constexpr double kPriorNodes = 4, kPriorGrowth = 1.5;

Nodes fixed_nodes(const DiscreteMeasure& rule) {
  Nodes nodes;
  for (std::size_t i = 0; i < rule.points.values.size(); ++i) {
    // Nodes that crowd towards an end of the range may round to one value.
    if (i == 0 || rule.points.values[i] > nodes.positions.back()) {
      nodes.positions.push_back(rule.points.values[i]);
      nodes.log_weights.push_back(0);
    }
    nodes.log_weights.back() += rule.weights[i];
  }
  for (double& weight : nodes.log_weights) weight = std::log(weight);
  return nodes;
}

Expr look_up(std::span<const double> entries, const Expr& index) {
  return expr::look_up(std::vector<Expr>(entries.begin(), entries.end()), index);
}

/// The k breaks cut every panel into k + 1 pieces, most of which are empty. Each piece gets Gauss's rule.
void add_moving_nodes(const FreeParameter& parameter, int count, const std::vector<Expr>& breaks,
                      Dimension& into) {
  const OutputGrid grid = prior_panels(parameter);
  const std::vector<double> edges = grid.panel_edges();
  const numerics::GaussLegendre& rule = OutputGrid::panel_rule(panel_fineness(count));
  const auto order = static_cast<double>(rule.nodes.size()), pieces = static_cast<double>(breaks.size() + 1);
  for (std::size_t i = 0; i < (edges.size() - 1) * (breaks.size() + 1) * rule.nodes.size(); ++i) {
    into.nodes.add(static_cast<double>(i), rule.weights[i % rule.nodes.size()] / 2);
  }

  const Expr& number = into.variable;
  const Expr any_piece = floor((number + 0.5) / order), panel = floor((any_piece + 0.5) / pieces);
  const Expr piece = any_piece - pieces * panel,
             share = (1 + look_up(rule.nodes, number - order * any_piece)) / 2;
  const Expr low = look_up(edges, panel), high = look_up(edges, panel + 1);
  std::vector<Expr> places;
  places.reserve(breaks.size());
  for (const Expr& place : breaks)
    places.push_back(grid.position_of(clamp(place, parameter.low, parameter.high)));
  const std::vector<Expr> cuts = sorted_cuts(low, places, high);
  const Expr from = look_up(cuts, piece), length = look_up(cuts, piece + 1) - from;
  // An empty piece lies on an edge, where a law may be invalid.
  const Expr position = select(0 < length, from + share * length, low + share * (high - low));

  const Expr log_density = grid.log_mass(0) - quadrature(grid, 1).log_total;
  into.moving = {substitute(substitute(number, grid.to_position()), {{number, position}}),
                 substitute(log_density, {{number, position}}) + log(length)};
}

}  // namespace

Dimension nuisance_dimension(const FreeParameter& parameter, int variable, double fineness, int level,
                             const std::vector<Expr>& moving_breaks) {
  const double count = std::ceil(kPriorNodes * fineness * std::pow(kPriorGrowth, level));
  if (count > kMaxPriorNodes)
    throw CannotDiscretize(fmt::format("a prior needs over {} nodes", kMaxPriorNodes));
  Dimension dimension{Expr::variable(variable), parameter.role};
  if (moving_breaks.empty()) {
    dimension.nodes = fixed_nodes(prior_quadrature(parameter, static_cast<int>(count)));
  } else {
    add_moving_nodes(parameter, static_cast<int>(count), moving_breaks, dimension);
  }
  return dimension;
}

}  // namespace pirp::model
