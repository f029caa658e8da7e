// Puts an experiment on nodes.
#include <fmt/format.h>

#include <algorithm>

#include "host/discretize/experiment.hpp"
#include "host/discretize/nuisance_dimension.hpp"
#include "host/discretize/sum_rows.hpp"

namespace pirp::model {
namespace {

/// A formula may hold a copy of itself for so many nodes.
constexpr std::size_t kMostCopies = 2048;
/// For a smooth law, a unit of fineness gains about this much in the logarithm of the error.
constexpr double kLogErrorPerFineness = 7, kMostFineness = 5;
/// The window of a sum leaves out exp(-log_odds). Past this, that is below the rounding of its transform.
constexpr double kMostLogOdds = 34;

/// Moves each point inwards by a hair, so that a row on which the evidence is impossible becomes its limit.
Table nudged(Table points, const Instance& instance) {
  // Towards a place with no symmetry, which lies inside a simplex too.
  constexpr double kHair = 1e-13, kInnerPlace = 0.4321;
  for (Index i = 0; i < points.size(); ++i) {
    for (int k = 0; k < points.width; ++k) {
      const FreeParameter& p = instance.parameters[k];
      if (p.is_range)
        points[i][k] += kHair * (std::lerp(p.low, p.high, kInnerPlace / points.width) - points[i][k]);
    }
  }
  return points;
}

Table mapped(const Table& points, const Function& features) {
  Table table{features.outputs(), std::vector<double>(points.size() * features.outputs())};
  for (Index i = 0; i < points.size(); ++i) features(points[i], table[i]);
  return table;
}

/// The greatest value of `expr` over the nodes of the hidden parameters, if those are not too many.
Expr highest_over_terms(Expr expr, const std::vector<Dimension>& dimensions) {
  std::size_t copies = 1;
  for (const Dimension& d : dimensions) {
    if (d.role != Role::kHidden || !expr.uses(d.variable)) continue;
    if (!d.is_parameter() || d.moving || (copies *= d.nodes.positions.size()) > kMostCopies) return 0;
    std::vector<Expr> each;
    for (const double value : d.nodes.positions) each.push_back(substitute(expr, {{d.variable, value}}));
    expr = reduce(Op::kMax, each);
  }
  return expr;
}

/// Turns each parameter whose nodes move into its value at a node.
Substitution moving_values(const std::vector<Dimension>& dimensions) {
  Substitution values;
  for (const Dimension& d : dimensions) {
    if (d.moving) values.emplace_back(d.variable, d.moving->value);
  }
  return values;
}

/// A named value for each group. `place` sets the variables that the values are in.
Coordinates label_groups(const Named<Expr>& labels, Index groups,
                         const std::function<void(Index, Values&)>& place) {
  Coordinates all;
  for (const auto& [name, label] : labels) {
    const Function value(label);
    std::vector<double>& values = all.emplace_back(name, std::vector<double>()).second;
    Values at{};
    for (Index group = 0; group < groups; ++group) {
      place(group, at);
      values.push_back(value(at));
    }
  }
  return all;
}

/// Sets the variables of the averaged dimensions, which come first among those that are given.
void place_group(const std::vector<Dimension>& dimensions, std::span<const double> positions, Values& at) {
  auto position = positions.begin();
  for (const Dimension& d : dimensions) {
    if (d.role == Role::kAveraged) at[index_of(d.variable)] = *position++;
  }
}

}  // namespace

Resolution Resolution::for_tolerance(double tolerance) {
  return {std::clamp(-std::log(tolerance) / kLogErrorPerFineness, 1.0, kMostFineness)};
}

Resolution Resolution::refined(int variable, int steps) const {
  Resolution finer = *this;
  finer.levels.resize(std::max<std::size_t>(levels.size(), variable + 1));
  finer.levels[variable] += steps;
  return finer;
}

std::vector<Factor> Experiment::factors(const OutputGrids& grids,
                                        const std::vector<Dimension>& dimensions) const {
  std::vector<Factor> all;
  Substitution to_positions = moving_values(dimensions);
  for (const Dimension& d : dimensions) {
    if (d.moving) all.push_back({.valid = 1, .log_mass = d.moving->log_weight});
  }
  for (const int variable : nuisances_) {
    if (const std::optional<Expr>& tilt = instance_.parameters[variable].dependence.log_tilt)
      all.push_back({.valid = 1, .log_mass = substitute(*tilt, to_positions)});
  }
  auto dimension = dimensions.begin() + std::ssize(nuisances_);
  for (std::size_t i = 0; i < joint_.outputs.size(); ++i) {
    const Law& law = joint_.outputs[i].law;
    Factor factor{law.variable, law.valid()};
    if (grids[i]) {
      factor.log_mass = grids[i]->log_mass(dimension->width());
      factor.band = grids[i]->band(std::ranges::max(dimension->nodes.widths));
      ++dimension;
    } else if (!is_constant_in_block(law.parents() | law.variable.mask())) {
      factor.log_mass = law.log_density_anywhere();
      if ((factor.log_mass.mask() >> kFirstOutput) == 0)
        factor.log_mass += -highest_over_terms(factor.log_mass, dimensions);
    }
    for (Expr* part : {&factor.valid, &factor.log_mass, &factor.band.low, &factor.band.high}) {
      *part = substitute(*part, to_positions);
    }
    if (grids[i]) std::ranges::copy(grids[i]->to_position(), std::back_inserter(to_positions));
    all.push_back(factor);
  }
  return all;
}

std::vector<Dimension> Experiment::nuisance_dimensions(const Resolution& resolution, int& next,
                                                       Named<Expr>& labels) const {
  std::vector<Dimension> dimensions;
  for (const int variable : nuisances_) {
    const FreeParameter& parameter = instance_.parameters[variable];
    const int level = parameter.is_continuous() ? resolution.level(next++) : 0;
    const auto moving = moving_breaks_.find(variable);
    dimensions.push_back(
        nuisance_dimension(parameter, variable, resolution.fineness, level,
                           moving == moving_breaks_.end() ? std::vector<Expr>() : moving->second));
    if (parameter.role == Role::kAveraged) labels.emplace_back(parameter.name, dimensions.back().variable);
  }
  return dimensions;
}

double Experiment::fineness_of(const OutputGrid& grid, const Resolution& resolution, int& next) {
  const int level = grid.kind() == OutputGrid::kCounts ? 0 : resolution.level(next++);
  return resolution.fineness * std::exp2(grid.kind() == OutputGrid::kCells ? level + 2 : level / 2.0);
}

Discretized::Rows Experiment::rows_of(Assembly assembly) const {
  return [this, shared = std::make_shared<const Assembly>(std::move(assembly))](Backend& backend,
                                                                                const Table& points) {
    check_coverage(points);
    const Table moved = tilted_ ? nudged(points, instance_) : Table{};
    const Table& inner = tilted_ ? moved : points;
    try {
      if (shared->row_features.outputs() == 0) return backend.build(shared->program, inner);
      return backend.build(shared->program, mapped(inner, shared->row_features));
    } catch (const InvalidRow& invalid) {
      explain_invalid_row(points[invalid.row]);
    }
  };
}

Discretized Experiment::discretize_chain(const Resolution& resolution) const {
  int next = 0;
  Named<Expr> labels;
  std::vector<Dimension> dimensions = nuisance_dimensions(resolution, next, labels);
  OutputGrids grids = grids_;
  Region anchored = region();
  if (!resolution.anchors.empty()) anchored.extents[0] = Extent::of(resolution.anchors, true);
  Substitution to_positions = moving_values(dimensions);
  for (std::size_t i = 0; i < joint_.outputs.size(); ++i) {
    std::optional<OutputGrid>& grid = grids[i];
    if (!grid) continue;
    if (!resolution.anchors.empty()) grid->pin(anchored);
    const Law& law = joint_.outputs[i].law;
    Dimension dimension{law.variable, joint_.outputs[i].role,
                        grid->nodes(fineness_of(*grid, resolution, next))};
    const SymbolicInterval band = grid->band(std::ranges::max(dimension.nodes.widths));
    const auto tightest = [&](const Expr& reach, const Expr& support, double beyond) {
      if (!reach.uses(first_variables(instance_.dimension))) return substitute(reach, to_positions);
      return law.discrete ? substitute(support, to_positions) + beyond * kEdgeRounding : beyond * kInfinity;
    };
    dimension.support = {tightest(band.low, law.support.low, -1), tightest(band.high, law.support.high, 1)};
    dimensions.push_back(std::move(dimension));
    std::ranges::copy(grid->to_position(), std::back_inserter(to_positions));
  }
  for (const auto& [name, value] : joint_.conditions)
    labels.emplace_back(name, substitute(value, to_positions));
  Assembly assembly = assemble(dimensions, factors(grids, dimensions), instance_.dimension);
  Discretized result{.columns = assembly.program.outputs()};
  result.work_per_cell = assembly.program.terms * (1 + std::ssize(assembly.program.cell.code) / 4);
  result.groups = label_groups(labels, assembly.groups.size(), [&](Index group, Values& at) {
    place_group(dimensions, assembly.groups[group], at);
  });
  for (const Segment& segment : assembly.program.segments) {
    result.group_ends.resize(segment.group + 1);
    result.group_ends.back() = segment.first_column + segment.length;
  }
  result.rows = rows_of(std::move(assembly));
  result.is_one_program = true;
  return result;
}

Discretized Experiment::discretize_sums(const Sums& sums, const OutputGrid& grid,
                                        const Resolution& resolution) const {
  int next = 0;
  Named<Expr> labels;
  std::vector<Dimension> dimensions = nuisance_dimensions(resolution, next, labels);
  for (const FreeParameter& parameter : instance_.parameters) {
    if (!parameter.dependence.log_tilt) continue;
    throw CannotDiscretize(
        fmt::format("the prior of {} changes its shape with other parameters, and sums of a sample that have "
                    "no named law need one that does not",
                    parameter.name));
  }
  // The draws are independent only given the nuisance parameters, so each value gets a law of its own.
  std::stable_partition(dimensions.begin(), dimensions.end(),
                        [](const Dimension& d) { return d.role == Role::kAveraged; });
  Index blocks = 1, terms = 1;
  for (Dimension& d : dimensions) {
    Index& count = d.role == Role::kAveraged ? blocks : terms;
    count *= std::ssize(d.nodes.positions);
    d.role = Role::kAveraged;
    refuse_wide(static_cast<double>(blocks * terms));
  }
  const Law& draw = joint_.outputs[0].law;
  const double fineness = fineness_of(grid, resolution, next);
  const SumLattice lattice(
      sums, draw, grid, region(), resolution.fineness * std::exp2(resolution.level(next) / 2.0),
      std::min(4 + kLogErrorPerFineness * resolution.fineness + resolution.level(next), kMostLogOdds));
  const double detail_scale = std::sqrt(fineness / resolution.fineness);
  dimensions.push_back({draw.variable, Role::kTarget, grid.nodes(fineness, [&](double a, double b) {
                          return detail_scale * lattice.cells_between(a, b);
                        })});
  const SumProgram program = lattice.program(dimensions.back().nodes);
  const auto convolved = std::make_shared<const SumRows>(lattice.axes(), program, blocks, terms);
  Assembly assembly = assemble(dimensions, factors(grids_, dimensions), instance_.dimension);

  const Table values = convolved->group_values();
  std::ranges::copy(joint_.conditions, std::back_inserter(labels));
  Discretized result{.columns = convolved->columns()};
  result.work_per_row = blocks * terms * std::ssize(program.counts) * program.nodes * program.frequencies();
  result.groups = label_groups(labels, blocks * values.size(), [&](Index group, Values& at) {
    place_group(dimensions, assembly.groups[group / values.size() * terms], at);
    std::ranges::copy(values[group % values.size()].last(sums.components.size()), &at[kFirstScratch]);
  });
  for (Index group = 1, groups = blocks * values.size(); group <= groups; ++group)
    result.group_ends.push_back(result.columns / groups * group);
  result.rows = [this, convolved, draws = rows_of(std::move(assembly)), source = sums.components[0].source](
                    Backend& backend, const Table& points) {
    try {
      return (*convolved)(backend, *draws(backend, points));
    } catch (const RareCondition& rare) {
      source->fail(
          fmt::format("the value that it is fixed at is too rare for Fourier inversion at {}; narrow the "
                      "range, or set approximation = \"normal\"",
                      instance_.describe(points[rare.row])));
    }
  };
  return result;
}

Discretized Experiment::discretize(const Resolution& resolution) const {
  try {
    return joint_.sums && grids_[0] ? discretize_sums(*joint_.sums, *grids_[0], resolution)
                                    : discretize_chain(resolution);
  } catch (const CannotDiscretize& error) {
    const std::string member = instance_.describe({}, 0);
    throw CannotDiscretize(fmt::format("{}: {}{}{}{}", instance_.spec.file, member.empty() ? "" : "at ",
                                       member, member.empty() ? "" : ", ", error.what()));
  }
}

}  // namespace pirp::model
