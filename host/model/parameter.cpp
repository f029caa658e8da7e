#include "host/model/parameter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/numerics/weights.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

/// A typed value names a listed one if they agree to the digits that pirp prints.
constexpr double kSameValue = 1e-12;

void read_values(const Parameter& parameter, const Scope& scope, FreeParameter& into) {
  std::map<double, double> listed;
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    const double value = scope.number(parameter.values[i]);
    if (std::isinf(value)) parameter.values[i].fail("a value must be finite");
    listed[value] += parameter.weights.empty() ? 1 : parameter.weights[i];
  }
  for (const auto& [value, weight] : listed) {
    into.values.push_back(value);
    into.weights.push_back(weight);
  }
  numerics::normalize_weights(into.weights);
  into.low = into.values.front();
  into.high = into.values.back();
}

double grid_point(const FreeParameter& range, bool is_logarithmic, double i, double last) {
  if (i == 0 || i == last) return i == 0 ? range.low : range.high;
  // In base 10, whole decades come out exactly.
  if (is_logarithmic) {
    const double from = std::log10(range.low), to = std::log10(range.high);
    return std::clamp(std::pow(10, from + (to - from) * i / last), range.low, range.high);
  }
  // Multiplying first is exact for whole numbers, and a share such as 16 / 49 is not.
  const double offset = range.width() * i / last;
  return std::isfinite(offset) ? range.low + offset : std::lerp(range.low, range.high, i / last);
}

void read_range(const Parameter& parameter, double low, double high, FreeParameter& into) {
  into.low = low;
  into.high = high;
  const auto fail = [&](const std::string& cause) {
    throw InputError(
        fmt::format("{}: the range of {}, [{}, {}], {}", parameter.place, into.name, low, high, cause));
  };
  if (low > high) fail("ends before it starts");
  if (!std::isfinite(high - low) &&
      (parameter.role == Role::kTarget || parameter.points > 0 || parameter.is_whole || low == high)) {
    fail(parameter.role == Role::kTarget && !parameter.is_whole && low < high
             ? "is unbounded, so the capacity may be infinite; pick a finite range, or ask for the `limit`"
             : "is unbounded, so the capacity may be infinite; pick a finite range");
  }
  if (parameter.is_logarithmic && low <= 0) fail("must be positive, since its scale is logarithmic");
  if (parameter.is_whole && (low != std::floor(low) || high != std::floor(high)))
    fail("must end at whole numbers");
  if (parameter.is_whole && high - low >= kMaxGridPoints)
    fail(fmt::format("has over {} values", kMaxGridPoints));
  into.is_range = low < high && !parameter.is_whole;
  const Index count = low == high          ? 1
                      : parameter.is_whole ? static_cast<Index>(high - low) + 1
                                           : parameter.points;
  for (Index i = 0; i < count; ++i)
    into.values.push_back(
        grid_point(into, parameter.is_logarithmic, static_cast<double>(i), static_cast<double>(count - 1)));
  if (!into.is_range) into.weights.assign(count, 1 / static_cast<double>(count));
}

}  // namespace

Law stated_prior(const Parameter& parameter, const Scope& scope, Index component, int variable) {
  const StatedLaw stated(*parameter.prior, scope, parameter.name);
  const Formula& source = parameter.prior->formula;
  if (stated.width() > 0) source.fail("a prior is the law of one number");
  if (stated.rows() > 0 && stated.rows() != length_of(parameter, scope))
    source.fail(fmt::format("the prior has {} elements, but {} has {}", stated.rows(), parameter.name,
                            larger(length_of(parameter, scope), Index{1})));
  Law law = stated.laws(static_cast<double>(component), variable)[0];
  for (const Check& check : law.checks) {
    if (check.holds.is(0)) source.fail(check.demand);
  }
  return law;
}

void read_prior(const Parameter& parameter, const Scope& scope, Index component, int variable,
                FreeParameter& into) {
  if (!parameter.prior || into.low == into.high) return;
  const Formula& source = parameter.prior->formula;
  Law law = stated_prior(parameter, scope, component, variable);
  law.support = {max(law.support.low, into.low), min(law.support.high, into.high)};
  const double low = law.support.low.value(), high = law.support.high.value();
  if (law.discrete ? std::ceil(low) > high : low >= high) source.fail("the prior has no mass on the range");
  // Cutting may leave only a far tail, so where the mass lies has to be found again.
  law.reach = law.support;
  law.bumps.clear();
  law.tails.reset();
  law.forget_family();
  law.normalized = false;
  std::erase_if(law.breaks, [&](const Expr& at) { return at.value() <= low || at.value() >= high; });
  into.prior = law;
  if (into.values.empty()) return;

  const Function log_density(law.log_density_anywhere());
  Values at{};
  into.weights.clear();
  for (const double value : into.values) {
    at[variable] = value;
    const bool between_counts = law.discrete && std::abs(value - std::round(value)) > kEdgeRounding;
    // A point of a logarithmic grid stands for a length in proportion to itself.
    const double log_length = parameter.is_logarithmic && !law.discrete ? std::log(value) : 0;
    into.weights.push_back(between_counts ? -kInfinity : log_density(at) + log_length);
    if (!(into.weights.back() < kInfinity)) {
      source.fail(fmt::format("the density is not finite at the grid point {}; leave out points", value));
    }
  }
  if (std::isinf(numerics::normalize_log_weights(into.weights)))
    source.fail("the prior has no mass on the grid");
}

void check_fixed(const FreeParameter& parameter, double value) {
  const auto matches = [&](double listed) {
    return std::abs(listed - value) <= kSameValue * std::abs(value);
  };
  if (parameter.is_range ? value >= parameter.low && value <= parameter.high && std::isfinite(value)
                         : std::ranges::any_of(parameter.values, matches)) {
    return;
  }
  throw InputError(fmt::format("{}: {} = {} is not in its {}", parameter.place, parameter.name, value,
                               parameter.is_range ? "range" : "values"));
}

Index length_of(const Parameter& parameter, const Scope& scope) {
  if (!parameter.size) return 0;
  const double size = scope.number(*parameter.size);
  if (size < 1 || size > kMaxParameters || size != std::floor(size))
    parameter.size->fail(fmt::format("the size must be a whole number from 1 to {}", kMaxParameters));
  return static_cast<Index>(size);
}

std::string component_name(const Parameter& parameter, Index length, Index component) {
  return length == 0 ? parameter.name : fmt::format("{}[{}]", parameter.name, component + 1);
}

std::vector<FreeParameter> fitted_parameter(const Parameter& parameter, const Scope& scope,
                                            const FittedPriors& priors) {
  const Index length = length_of(parameter, scope);
  std::vector<FreeParameter> components;
  for (Index i = 0; i < larger(length, Index{1}); ++i) {
    const std::string name = component_name(parameter, length, i);
    const auto& [prior, dependence] = priors.at(name);
    const Axis range{prior.support.low.value(), prior.support.high.value()};
    components.push_back({range, name, parameter.place, parameter.role, true, false, {}, prior, dependence});
  }
  return components;
}

std::vector<FreeParameter> read_parameter(const Parameter& parameter, const Scope& scope) {
  const Index length = length_of(parameter, scope);
  FreeParameter common{{}, parameter.name, parameter.place, parameter.role};
  common.is_whole = parameter.is_whole;
  std::vector<double> lows, highs;
  if (parameter.range.empty()) {
    read_values(parameter, scope, common);
  } else {
    lows = scope.numbers(parameter.range[0], length);
    highs = scope.numbers(parameter.range[1], length);
  }
  std::vector<FreeParameter> components;
  double listed = 0;
  for (Index i = 0; i < larger(length, Index{1}); ++i) {
    FreeParameter& component = components.emplace_back(common);
    component.name = component_name(parameter, length, i);
    if (!parameter.range.empty()) read_range(parameter, lows[i], highs[i], component);
    if ((listed += static_cast<double>(component.values.size())) > kMaxGridPoints)
      throw InputError(fmt::format("{}: the grid has over {} points", parameter.place, kMaxGridPoints));
  }
  return components;
}

}  // namespace pirp::model
