#include "host/discretize/experiment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/quadrature/expectations.hpp"
#include "host/model/quadrature/feature_edges.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"

namespace pirp::model {
namespace {

/// A fixed statistic may lie far in a tail of its parents, which then keep every mass a double can hold.
constexpr double kWholeTail = 700;
/// So many nodes of a nuisance parameter's prior show where it lies.
constexpr int kExtentNodes = 64;
/// Points that are tried for possible evidence.
constexpr Index kEvidenceProbes = 4000;

}  // namespace

Experiment::Experiment(const Spec& spec, const Setting& setting, const RunContext& context)
    : instance_(spec, setting) {
  const Resolver resolver(instance_, context);
  resolve_domain(resolver);
  for (int i = instance_.dimension; i < std::ssize(instance_.parameters); ++i) resolve_nuisance(i, resolver);
  joint_ = joint_law(instance_);
  condition_on_fixed_statistics();
  make_output_grids(resolver);
  if (joint_.sums) discretized_variables_.push_back({"the sums"});
}

/// The grids of the outputs are sized at probes, which have to visit every feature.
void Experiment::resolve_domain(const Resolver& resolver) {
  sole_argument_ = resolver.sole_argument();
  if (sole_argument_) {
    const Axis range = sole_argument_->range();
    for (const double value : {range.low, range.high}) {
      std::ranges::copy(sole_argument_->preimage(value).value_or(Point()),
                        instance_.region.landmarks.emplace_back(resolver.typical()).begin());
    }
    return;
  }
  instance_.domain = resolver.partitioned_domain();
  const numerics::Partition& partition = *instance_.domain.partition;
  if (partition.cells.size() <= 1) return;
  instance_.region.landmarks = resolver.extremes(partition);
  for (int k = 0; k < instance_.dimension; ++k) {
    const Axis& axis = instance_.domain.axes[k];
    if (numerics::has_features(axis)) instance_.region.extents[k].even.emplace(axis);
  }
}

Domain Experiment::partitioned_domain(const RunContext& context) const {
  if (instance_.domain.partition) return instance_.domain;
  return Resolver(instance_, context).partitioned_domain();
}

void Experiment::resolve_nuisance(int variable, const Resolver& resolver) {
  FreeParameter& parameter = instance_.parameters[variable];
  const bool is_used = resolver.is_used(variable);
  if (is_used) nuisances_.push_back(variable);
  if (is_used && parameter.is_continuous()) {
    // The sums of a sample take each node of a parameter as a law of its own, with a fixed weight.
    const bool mixes = parameter.role == Role::kHidden, follows_breaks = mixes && !instance_.observation;
    Edges edges = resolver.edges_of(variable, resolver.likely_range(variable), mixes, follows_breaks);
    discretized_variables_.push_back(
        {parameter.name, false, unresolved_mass(edges, parameter) + parameter.dependence.error});
    parameter.edges = std::move(edges.fixed);
    if (!edges.moving.empty()) moving_breaks_[variable] = std::move(edges.moving);
  }
  instance_.region.extents[variable] =
      Extent::of(prior_quadrature(parameter, kExtentNodes).points.values, !parameter.is_continuous());
}

/// A statistic that later laws or sums use needs nodes for their features too.
void Experiment::resolve_parent(const Output& output, OutputGrid& grid, const Resolver& resolver) {
  const int variable = index_of(output.law.variable);
  for (const Sums::Part& part : joint_.sums ? joint_.sums->parts : std::vector<Sums::Part>())
    grid.add_edges(feature_edges(grid, part.features));
  if (instance_.observation || !resolver.is_used(variable)) return;
  const Extent extent = grid.extent();
  const Edges edges = resolver.edges_of(variable, {extent.low, extent.high}, output.role == Role::kHidden);
  discretized_variables_.back().unresolved = edges.unresolved.empty() ? 0 : 1;
  if (!sees_cells(grid, edges.fixed)) grid.add_edges(edges.fixed);
}

bool Experiment::is_constant_in_block(Mask variables) const {
  for (int i = 0; i < std::ssize(instance_.parameters); ++i) {
    if (instance_.parameters[i].role != Role::kHidden) variables &= ~(Mask{1} << i);
  }
  return variables == 0;
}

void Experiment::condition_on_fixed_statistics() {
  const Mask interest = first_variables(instance_.dimension);
  Expr log_evidence = 0;
  for (const Output& output : joint_.outputs) {
    if (output.role != Role::kFixed) continue;
    const Law& law = output.law;
    tilted_ |= !is_constant_in_block(law.parents() | law.variable.mask());
    if (((law.parents() | law.variable.mask()) & ~interest) == 0) log_evidence += law.log_density_anywhere();
    for (const Expr& excess : {law.support.low - law.variable, law.variable - law.support.high}) {
      if (excess.uses(~interest) || excess.value() <= 0) continue;
      instance_.cut(excess);
      if (instance_.spread(1).size() > 0) continue;
      output.source->fail(fmt::format("{} cannot take the value that it is fixed at", output.name));
    }
  }
  for (const Output& output : joint_.outputs) log_evidence += tilted_ ? output.law.log_density_anywhere() : 0;
  log_evidence_ = log_evidence;
}

bool Experiment::is_limiting(std::span<const double> point) const {
  if (log_evidence_.is_constant()) return false;
  const Function log_chance(log_evidence_);
  const ProbeGrid others(region(), log_evidence_.mask() & ~first_variables(instance_.dimension),
                         kEvidenceProbes);
  Values at{};
  std::ranges::copy(point, at.begin());
  for (Index i = 0; i < others.size(); ++i) {
    if (others.place(others.fractions(i), at) && log_chance(at) > -kInfinity) return false;
  }
  return true;
}

void Experiment::make_output_grids(const Resolver& resolver) {
  Mask tilted = 0;
  for (auto output = joint_.outputs.rbegin(); output != joint_.outputs.rend(); ++output) {
    if (output->role == Role::kFixed || output->law.variable.uses(tilted)) {
      tilted |= output->law.parents() | output->law.variable.mask();
    }
  }
  Mask varying = 0;
  for (Output& output : joint_.outputs) {
    Law& law = output.law;
    check_outputs(std::span(joint_.outputs).first(grids_.size() + 1), instance_, region(),
                  varying |= law.parents());
    std::optional<OutputGrid>& grid = grids_.emplace_back();
    if (output.role == Role::kFixed) continue;
    try {
      if (!joint_.sums && !is_constant_in_block(law.parents())) law = normalize(law, region());
      grid.emplace(law, region(), law.variable.uses(tilted) ? kWholeTail : kNegligibleTail, output.guide);
      if (!law.normalized) grid->rescale(overflow_guard(law, *grid, region()));
      if (!law.discrete) {
        discretized_variables_.push_back({output.name, grid->kind() == OutputGrid::kCells});
        resolve_parent(output, *grid, resolver);
      }
      instance_.region.extents[index_of(law.variable)] = grid->extent();
    } catch (const CannotDiscretize& error) {
      output.source->fail(error.what());
    }
    if (const Expr past = grid->overflows();
        !past.is_constant() && !past.uses(~first_variables(instance_.dimension))) {
      overflows_.emplace_back(Function(past), output.source);
    }
  }
}

std::vector<Expr> Experiment::jumps() const {
  if (instance_.dimension > 1 || instance_.domain.is_grid() || !instance_.domain.cuts.empty() || joint_.sums)
    return {};
  const std::function<bool(const Law&)> end_moves = [&](const Law& law) {
    return !law.support.low.is_constant() || !law.support.high.is_constant() ||
           std::ranges::any_of(law.components, std::cref(end_moves));
  };
  std::vector<Expr> places;
  bool jumps = false;
  for (const Output& output : joint_.outputs) {
    if (output.role == Role::kFixed || output.law.discrete) continue;
    jumps |= end_moves(output.law);
    std::ranges::copy(output.law.all_breaks(), std::back_inserter(places));
  }
  const auto is_loose = [](const Expr& place) { return place.uses(~first_variables(1)); };
  return jumps && std::ranges::none_of(places, is_loose) ? places : std::vector<Expr>();
}

void Experiment::check_coverage(const Table& points) const {
  if (overflows_.empty() || points.size() == 0) return;
  std::vector<numerics::Interval> hull(points[0].begin(), points[0].end());
  for (Index i = 1; i < points.size(); ++i) {
    for (int k = 0; k < points.width; ++k)
      hull[k] = {smaller(hull[k].low, points[i][k]), larger(hull[k].high, points[i][k])};
  }
  for (const auto& [overflows, source] : overflows_) {
    numerics::Interval anywhere;
    overflows.evaluate<numerics::Interval>(hull, {&anywhere, 1});
    if (anywhere.high < 1) continue;
    for (Index i = 0; i < points.size(); ++i) {
      if (overflows(points[i]) != 1) continue;
      source->fail(fmt::format("the law makes too sudden an excursion at {}; split the range, or narrow it",
                               instance_.describe(points[i])));
    }
  }
}

void Experiment::explain_invalid_row(std::span<const double> point) const {
  Values at{};
  std::ranges::copy(point, at.begin());
  const Mask interest = first_variables(instance_.dimension);
  Mask varying = 0;
  const Output* suspect = &joint_.outputs.back();
  for (const Output& output : joint_.outputs) {
    varying |= output.law.parents();
    if (output.law.family == nullptr || output.role == Role::kFixed) suspect = &output;
  }
  check_outputs(joint_.outputs, instance_, region(), varying & ~interest, at);
  suspect->source->fail(fmt::format("{} at {}; narrow the range, or cut it with where",
                                    suspect->role == Role::kFixed
                                        ? "the value that " + suspect->name + " is fixed at is impossible"
                                        : "the density is undefined, infinite or without mass",
                                    instance_.describe(point, interest)));
}

}  // namespace pirp::model
