#include "host/model/experiment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/quadrature.hpp"

namespace pirp::model {
namespace {

/// A fixed statistic may lie far in a tail of its parents, which then keep every mass a double can hold.
constexpr double kWholeTail = 700;
constexpr int kMaxPriorNodes = 2048;

/// Moves each point inwards by a hair, so that a row on which the evidence is impossible becomes its limit.
Table nudged(Table points, const Instance& instance) {
  for (Index i = 0; i < points.size(); ++i) {
    for (int k = 0; k < points.width; ++k) {
      const FreeParameter& p = instance.parameters[k];
      if (p.is_range)
        points[i][k] += 1e-13 * (std::lerp(p.low, p.high, 0.4321 / points.width) - points[i][k]);
    }
  }
  return points;
}

Table mapped(const Table& points, const Function& features) {
  Table table{features.outputs(), std::vector<double>(points.size() * features.outputs())};
  for (Index i = 0; i < points.size(); ++i) features(points[i], table[i]);
  return table;
}

Dimension nuisance_dimension(const Instance& instance, int variable, double fineness, int level) {
  const double count = std::ceil(4 * fineness * std::pow(1.5, level));
  if (count > kMaxPriorNodes) throw TooHard(fmt::format("a prior needs over {} nodes", kMaxPriorNodes));
  const FreeParameter& parameter = instance.parameters[variable];
  const Quadrature rule = prior_quadrature(parameter, static_cast<int>(count));
  Dimension dimension{Expr::variable(variable), parameter.role};
  Nodes& nodes = dimension.nodes;
  for (std::size_t i = 0; i < rule.values.size(); ++i) {
    // Nodes that crowd towards an end of the range may round to one value.
    if (i == 0 || rule.values[i] > nodes.positions.back()) {
      nodes.positions.push_back(rule.values[i]);
      nodes.log_weights.push_back(0);
    }
    nodes.log_weights.back() += rule.weights[i];
  }
  for (double& weight : nodes.log_weights) weight = std::log(weight);
  return dimension;
}

bool needs_nodes(const FreeParameter& parameter) {
  return parameter.weights.empty() && !(parameter.prior && parameter.prior->discrete);
}

/// The greatest value of `expr` over the nodes of the hidden parameters, if those are not too many.
Expr highest_over_terms(Expr expr, const std::vector<Dimension>& dimensions) {
  std::size_t copies = 1;
  for (const Dimension& d : dimensions) {
    if (d.role != Role::kHidden || !expr.uses(d.variable)) continue;
    if (!d.is_parameter() || (copies *= d.nodes.positions.size()) > kMaxPriorNodes) return 0;
    std::vector<Expr> each;
    for (const double value : d.nodes.positions) each.push_back(substitute(expr, {{d.variable, value}}));
    expr = reduce(Op::kMax, each);
  }
  return expr;
}

}  // namespace

Resolution Resolution::for_tolerance(double tolerance) {
  return {std::clamp(-std::log(tolerance) / 7, 1.0, 5.0)};
}

Resolution Resolution::turned(int dial, int steps) const {
  Resolution next = *this;
  next.levels.resize(std::max<std::size_t>(levels.size(), dial + 1));
  next.levels[dial] += steps;
  return next;
}

Experiment::Experiment(const Spec& spec, const Setting& setting) : instance_(spec, setting) {
  for (int i = instance_.dimension; i < std::ssize(instance_.parameters); ++i) {
    const FreeParameter& parameter = instance_.parameters[i];
    const Quadrature rule = prior_quadrature(parameter, 64);
    instance_.region.extents[i] = Extent::of(rule.values, !needs_nodes(parameter));
  }
  joint_ = joint_law(instance_);
  Mask used = 0;
  for (const Output& output : joint_.outputs) used |= output.law.parents();
  for (int i = instance_.dimension; i < std::ssize(instance_.parameters); ++i) {
    if ((used >> i & 1) == 0) continue;
    nuisances_.push_back(i);
    if (needs_nodes(instance_.parameters[i])) dials_.push_back({instance_.parameters[i].name});
  }
  weigh_evidence();
  measure_outputs();
}

bool Experiment::is_constant_in_block(Mask variables) const {
  for (int i = 0; i < std::ssize(instance_.parameters); ++i) {
    if (instance_.parameters[i].role != Role::kHidden) variables &= ~(Mask{1} << i);
  }
  return variables == 0;
}

void Experiment::weigh_evidence() {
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
  log_evidence_ = Function(log_evidence);
}

bool Experiment::is_limiting(std::span<const double> point) const {
  return log_evidence_(point) == -kInfinity;
}

void Experiment::measure_outputs() {
  Mask tilted = 0;
  for (auto output = joint_.outputs.rbegin(); output != joint_.outputs.rend(); ++output) {
    if (output->role == Role::kFixed || output->law.variable.uses(tilted)) {
      tilted |= output->law.parents() | output->law.variable.mask();
    }
  }
  Mask roaming = 0;
  for (Output& output : joint_.outputs) {
    Law& law = output.law;
    check_laws(rulers_.size() + 1, roaming |= law.parents(), {});
    std::optional<Ruler>& ruler = rulers_.emplace_back();
    if (output.role == Role::kFixed) continue;
    try {
      if (!is_constant_in_block(law.parents())) law = normalize(law, region());
      ruler.emplace(law, region(), law.variable.uses(tilted) ? kWholeTail : kNegligibleTail);
      instance_.region.extents[index_of(law.variable)] = ruler->extent();
    } catch (const TooHard& error) {
      output.source->fail(error.what());
    }
    if (!law.discrete) dials_.push_back({output.name, ruler->kind() == Ruler::kCells});
  }
}

void Experiment::check_laws(std::size_t outputs, Mask roaming, const Values& at) const {
  std::vector<Function> valid, possible;
  for (const Output& output : std::span(joint_.outputs).first(outputs)) {
    const Law& law = output.law;
    const bool placed = output.role != Role::kFixed && law.variable.uses(roaming);
    valid.emplace_back(law.valid());
    possible.emplace_back(
        placed ? substitute(law.reach.contains(law.variable), {{Expr::variable(kTail), kNegligibleTail}})
               : 1);
  }
  const auto check = [&](const Values& values) {
    for (std::size_t i = 0; i < outputs; ++i) {
      const Output& output = joint_.outputs[i];
      for (const Check& check : valid[i](values) == 1 ? std::vector<Check>() : output.law.checks) {
        if (Function(check.holds)(values) == 1) continue;
        std::string where = instance_.describe(values, output.law.parents());
        for (const Output& parent : std::span(joint_.outputs).first(i)) {
          if (parent.role == Role::kFixed || !parent.law.variable.uses(check.holds)) continue;
          where = fmt::format("{} = {:.10g}{}{}", parent.name, values[index_of(parent.law.variable)],
                              where.empty() ? "" : ", ", where);
        }
        const double value = Function(check.value)(values);
        output.source->fail(fmt::format("{}, but it is {}{}{}", check.demand,
                                        std::isnan(value) ? "undefined" : fmt::format("{:.10g}", value),
                                        where.empty() ? "" : " at ", where));
      }
      if (possible[i](values) == 0) return;
    }
  };
  Probe(region(), roaming, std::popcount(roaming) > 1 ? 1000 : 129).for_each(check, at);
}

void Experiment::explain(std::span<const double> point) const {
  Values at{};
  std::ranges::copy(point, at.begin());
  const Mask interest = first_variables(instance_.dimension);
  Mask roaming = 0;
  const Output* suspect = &joint_.outputs.back();
  for (const Output& output : joint_.outputs) {
    roaming |= output.law.parents();
    if (output.law.family.empty() || output.role == Role::kFixed) suspect = &output;
  }
  check_laws(joint_.outputs.size(), roaming & ~interest, at);
  suspect->source->fail(fmt::format("{} at {}; narrow the range, or cut it with where",
                                    suspect->role == Role::kFixed
                                        ? "the value that " + suspect->name + " is fixed at is impossible"
                                        : "the density is undefined, infinite or without mass",
                                    instance_.describe(point, interest)));
}

std::vector<Factor> Experiment::factors(const std::vector<Dimension>& dimensions) const {
  std::vector<Factor> all;
  Substitution to_positions;
  auto dimension = dimensions.begin() + std::ssize(nuisances_);
  for (std::size_t i = 0; i < joint_.outputs.size(); ++i) {
    const Law& law = joint_.outputs[i].law;
    Factor factor{law.variable, law.valid()};
    if (rulers_[i]) {
      factor.log_mass = rulers_[i]->log_mass(dimension->width());
      factor.band = rulers_[i]->band(std::ranges::max(dimension->nodes.widths));
      ++dimension;
    } else if (!is_constant_in_block(law.parents() | law.variable.mask())) {
      factor.log_mass = law.log_density_anywhere();
      if ((factor.log_mass.mask() >> kFirstOutput) == 0)
        factor.log_mass += -highest_over_terms(factor.log_mass, dimensions);
    }
    for (Expr* part : {&factor.valid, &factor.log_mass, &factor.band.low, &factor.band.high}) {
      *part = substitute(*part, to_positions);
    }
    if (rulers_[i]) std::ranges::copy(rulers_[i]->to_position(), std::back_inserter(to_positions));
    all.push_back(factor);
  }
  return all;
}

Discretized Experiment::discretize_chain(const Resolution& resolution) const {
  std::vector<Dimension> dimensions;
  int dial = 0;
  for (const int variable : nuisances_) {
    const int level = needs_nodes(instance_.parameters[variable]) ? resolution.level(dial++) : 0;
    dimensions.push_back(nuisance_dimension(instance_, variable, resolution.fineness, level));
  }
  Substitution to_positions;
  for (std::size_t i = 0; i < joint_.outputs.size(); ++i) {
    if (!rulers_[i]) continue;
    const Law& law = joint_.outputs[i].law;
    const int level = law.discrete ? 0 : resolution.level(dial++);
    const double factor = std::exp2(rulers_[i]->kind() == Ruler::kCells ? level + 2 : level / 2.0);
    Dimension dimension{law.variable, joint_.outputs[i].role,
                        rulers_[i]->nodes(resolution.fineness * factor)};
    const Interval band = rulers_[i]->band(std::ranges::max(dimension.nodes.widths));
    const auto tightest = [&](const Expr& reach, const Expr& support, double beyond) {
      if (!reach.uses(first_variables(instance_.dimension))) return substitute(reach, to_positions);
      return law.discrete ? substitute(support, to_positions) + beyond * kEdgeRounding : beyond * kInfinity;
    };
    dimension.support = {tightest(band.low, law.support.low, -1), tightest(band.high, law.support.high, 1)};
    dimensions.push_back(std::move(dimension));
    std::ranges::copy(rulers_[i]->to_position(), std::back_inserter(to_positions));
  }
  const auto assembly =
      std::make_shared<const Assembly>(assemble(dimensions, factors(dimensions), instance_.dimension));

  Discretized result{.columns = assembly->program.outputs()};
  result.rows = [this, assembly](Backend& backend, const Table& points) {
    const Table moved = tilted_ ? nudged(points, instance_) : Table{};
    const Table& inner = tilted_ ? moved : points;
    try {
      if (assembly->row_features.outputs() == 0) return backend.build(assembly->program, inner);
      return backend.build(assembly->program, mapped(inner, assembly->row_features));
    } catch (const InvalidRow& invalid) {
      explain(points[invalid.row]);
    }
  };

  std::vector<Expr> labels;
  std::vector<int> averaged;
  for (const Dimension& d : dimensions) {
    if (d.role != Role::kAveraged) continue;
    averaged.push_back(index_of(d.variable));
    if (!d.is_parameter()) continue;
    result.groups.push_back({instance_.parameters[averaged.back()].name, {}});
    labels.push_back(d.variable);
  }
  for (const auto& [name, value] : joint_.conditions) {
    result.groups.push_back({name, {}});
    labels.push_back(substitute(value, to_positions));
  }
  const Function label(labels);
  std::vector<double> row(labels.size());
  Values at{};
  for (Index group = 0; group < assembly->groups.size(); ++group) {
    for (std::size_t k = 0; k < averaged.size(); ++k) at[averaged[k]] = assembly->groups[group][k];
    label(at, row);
    for (std::size_t k = 0; k < row.size(); ++k) result.groups[k].second.push_back(row[k]);
  }
  return result;
}

Discretized Experiment::discretize(const Resolution& resolution) const {
  try {
    return discretize_chain(resolution);
  } catch (const TooHard& error) {
    const std::string member = instance_.describe({}, 0);
    throw TooHard(fmt::format("{}: {}{}{}{}", instance_.spec.file, member.empty() ? "" : "at ", member,
                              member.empty() ? "" : ", ", error.what()));
  }
}

}  // namespace pirp::model
