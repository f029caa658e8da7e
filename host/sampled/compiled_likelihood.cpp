#include "host/sampled/compiled_likelihood.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/numerics/vectors.hpp"
#include "pirp/error.hpp"

namespace pirp::sampled {
namespace {

/// Of the terms of a log-likelihood, where they cancel. That leaves it right to 1e-7.
constexpr double kLargestProduct = 1e9;

/// The laws that a point can make invalid, each with its number of rows.
std::vector<std::tuple<const Law*, Index, const Formula*>> checked_laws(const Chain& chain) {
  std::vector<std::tuple<const Law*, Index, const Formula*>> laws;
  for (const Link& link : chain.links) laws.emplace_back(&link.law, link.plate.rows, link.source);
  for (const Condition& condition : chain.conditions) laws.emplace_back(&condition.law, 0, condition.source);
  return laws;
}

/// Whether an end of its support does, or one at which it is truncated or censored.
bool moves_with_point(const Link& link, const Chain& chain) {
  const Law& law = link.law;
  const std::function<bool(const Law&)> end_moves = [&](const Law& part) {
    return chain.uses_interest(part.support.low) || chain.uses_interest(part.support.high) ||
           std::ranges::any_of(part.components, std::cref(end_moves));
  };
  return end_moves(law) || (!law.origin.empty() &&
                            (chain.uses_interest(law.arguments[0]) || chain.uses_interest(law.arguments[1])));
}

/// The formulas that the user wrote into a law. A named law's own density compares only to choose a method.
std::vector<Expr> stated_formulas(const Law& law) {
  std::vector<Expr> formulas = law.arguments;
  if (formulas.empty()) formulas.push_back(law.log_density);
  for (const Law& part : law.components)
    std::ranges::copy(stated_formulas(part), std::back_inserter(formulas));
  return formulas;
}

/// Whether a child's law jumps in a continuous value that is integrated out. The nodes of that move with the
/// point, so the likelihood is then a staircase.
bool jumps_in_child(const Link& hidden, const Chain& chain) {
  if (hidden.law.discrete || !chain.uses_interest(all_of_law(hidden.law))) return false;
  const auto is_step_in_it = [&](const Expr& node) {
    const auto is_it = [&](const Expr& element) {
      return element.source()->hash == hidden.drawn.source()->hash;
    };
    return (node.is(Op::kLess) || node.is(Op::kLessEqual) || node.is(Op::kFloor)) &&
           std::ranges::any_of(elements_in(node, kDataSide), is_it);
  };
  return std::ranges::any_of(chain.links, [&](const Link& child) {
    return &child != &hidden && std::ranges::any_of(all_nodes(stated_formulas(child.law)), is_step_in_it);
  });
}

}  // namespace

CompiledLikelihood::CompiledLikelihood(Chain& chain, const Probes& probes, std::span<const Factor> factors,
                                       const Expr& log_evidence)
    : chain_(chain) {
  for (const Link& link : chain.links) {
    if (link.role == Role::kHidden) {
      is_staircase |= jumps_in_child(link, chain);
    } else {
      has_moving_jumps |= moves_with_point(link, chain);
    }
  }
  const auto is_logarithm = [](const Expr& node) {
    return (node.is(Op::kLog) || node.is(Op::kLog1p)) && node.uses(kPointSide);
  };
  for (const Factor& factor : factors)
    has_logarithms |= std::ranges::any_of(all_nodes({&factor.log_density, 1}), is_logarithm);
  if (!compile(probes, factors, log_evidence, true)) compile(probes, factors, log_evidence, false);
}

bool CompiledLikelihood::compile(const Probes& probes, std::span<const Factor> factors,
                                 const Expr& log_evidence, bool separates) {
  ProgramBuilder builder(chain_.vectors);
  for (const Factor& factor : factors) builder.add_term(factor.log_density, factor.plate, separates);
  const Index features = builder.vectors.size_of(RandomVector::kFeature);
  if (!log_evidence.is(0)) evidence = features + builder.point_slot(log_evidence, 0);
  normals = add_draws(chain_, probes, builder);
  for (NormalNoise& noise : normals) noise.mean_slot += features;
  program = std::make_shared<const SampledProgram>(builder.finish());

  std::vector<MapEntry> entries = builder.point_entries();
  width_ = PointMap(entries, 0, {}).size();
  entries.push_back({0, 0, width_});
  for (const auto& [law, rows, source] : checked_laws(chain_)) {
    for (const Check& check : law->checks) {
      if (!check.holds.uses(kDataSide)) entries.push_back({1 - check.holds, rows, width_, true});
    }
  }
  map_.emplace(std::move(entries), features + program->sloped_inputs, chain_.calls.layout());
  measure_features(probes, builder);

  const Table coefficients = probes.values(builder.coefficients());
  for (Index i = 0; i < coefficients.size(); ++i) {
    double size = 0;
    for (Index k = 1; k < features; ++k)
      size += std::abs(coefficients[i][k]) * (std::abs(centres[k]) + spreads[k]);
    if (size > kLargestProduct) return false;
  }
  return true;
}

void CompiledLikelihood::measure_features(const Probes& probes, const ProgramBuilder& builder) {
  centres.assign(program->features, 0);
  spreads.assign(program->features, 1);
  if (program->features == 1) return;
  const Table values = probes.values(builder.features());
  for (int k = 1; k < program->features; ++k) {
    double low = kInfinity, high = -kInfinity;
    for (Index i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values[i][k])) continue;
      low = smaller(low, values[i][k]);
      high = larger(high, values[i][k]);
    }
    if (low <= high) centres[k] = (low + high) / 2;
    if (low < high) spreads[k] = (high - low) / 4;
  }
}

Table CompiledLikelihood::coefficients(Table inputs, Table* slopes) {
  Table tangents;
  if (slopes != nullptr) tangents = chain_.calls.complete_with_tangents(inputs);
  if (slopes == nullptr) chain_.calls.complete(inputs);
  const int sloped = program->features + program->sloped_inputs;
  if (slopes != nullptr) *slopes = numerics::zeros(inputs.size(), Index{sloped} * chain_.instance.dimension);
  Table found{static_cast<int>(width_)};
  std::vector<double> list(width_ + 1);
  for (Index i = 0; i < inputs.size(); ++i) {
    if (slopes != nullptr) {
      (*map_)(inputs[i], tangents[i], list, (*slopes)[i]);
    } else {
      (*map_)(inputs[i], list);
    }
    const bool is_finite = std::all_of(list.begin(), list.begin() + program->features,
                                       [](double value) { return std::isfinite(value); });
    if (list.back() != 0 || !is_finite) explain_invalid(inputs[i]);
    found.push_back(std::span(list).first(width_));
  }
  return found;
}

void CompiledLikelihood::explain_invalid(std::span<const double> inputs) const {
  const model::Instance& instance = chain_.instance;
  const std::string where = instance.describe(inputs, chain_.averaged.empty() ? kAnyInput : kInterestInput);
  for (const auto& [law, rows, source] : checked_laws(chain_)) {
    for (const Check& check : law->checks) {
      if (check.holds.uses(kDataSide)) continue;
      const std::vector<double> holds = values_of({check.holds, {rows}}, inputs);
      const Index row = std::ranges::find_if(holds, [](double value) { return value != 1; }) - holds.begin();
      if (row == std::ssize(holds)) continue;
      const double value = values_of({check.value, {rows}}, inputs)[row];
      source->fail(check.complaint(value, rows > 0 ? std::optional(row) : std::nullopt, where));
    }
  }
  throw InputError(
      fmt::format("{}: the density is undefined or infinite at {}; narrow the range, or cut it with where",
                  instance.spec.file, where));
}

}  // namespace pirp::sampled
