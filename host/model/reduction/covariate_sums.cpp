// Under its canonical link, a count has log p(y) = y u + log b(y) - A(u). With u = offset + sum c_m f_m, all
// the rows together have
//
//     log p(T) = sum c_m T_m + log B(T) - sum A(u_row),     T_m = sum f_m(row) y_row,
//
// where B is the convolution of the rows' b(y) exp(offset y). Where the features lie on a lattice, so does T,
// and B is worked out once, one group of rows after another (as in Hirji, Mehta and Patel, 1987).
#include <algorithm>
#include <numeric>

#include "host/expr/array_function.hpp"
#include "host/expr/saturation.hpp"
#include "host/model/laws/formulas.hpp"
#include "host/model/reduction/reduction.hpp"

namespace pirp::model {
namespace {

using numerics::Interval;

/// Of the convolution, which then takes about a second.
constexpr double kMostMerges = 2e8;
/// Data lie on a lattice if they are within this share of their size from it, and it has this few steps.
constexpr double kOnLattice = 1e-13, kMostSteps = 1e5;

constexpr double kLargestExponent = 700;

/// B spans far more than the range of a double.
using Weight = long double;

/// Ascending values of T, each as one number in a mixed radix.
using Measure = std::vector<std::pair<Index, Weight>>;

/// The u for which a law's argument is inv_logit(u), or exp(u).
std::optional<Expr> canonical_predictor(const Law& law) {
  if (law.family != &families::poisson() && law.family != &families::bernoulli()) return {};
  const Expr& argument = law.arguments[0];
  if (law.family == &families::poisson())
    return argument.is(Op::kExp) ? std::optional(argument[0]) : std::nullopt;
  return log_odds_of(argument);
}

/// The longest step of which the distances from the origin are all multiples, by Euclid's algorithm.
std::optional<double> lattice_step(std::span<const double> values, double origin) {
  double span = 0, size = std::abs(origin);
  for (const double value : values) {
    span = std::max(span, std::abs(value - origin));
    size = std::max(size, std::abs(value));
  }
  if (span == 0) return 1;
  double step = span;
  for (const double value : values) {
    for (double rest = std::abs(std::remainder(value - origin, step)); rest > span / kMostSteps / 2;)
      rest = std::abs(std::remainder(std::exchange(step, rest), rest));
    step = span / std::round(span / step);
  }
  const auto is_on = [&](double value) {
    return std::abs(std::remainder(value - origin, step)) <= kOnLattice * size;
  };
  return std::ranges::all_of(values, is_on) ? std::optional(step) : std::nullopt;
}

/// One component of T: the sum over the groups of a whole number, from 0 up, times the count.
struct LatticeAxis {
  Expr coefficient;
  std::vector<Index> steps;
  Index stride = 0, size = 1;
};

/// The last is the plain total of the counts, which takes up where each feature starts.
std::optional<std::vector<LatticeAxis>> lattice_axes(const LinearForm& form) {
  std::vector<LatticeAxis> axes;
  Expr of_total = 0;
  for (Index m = 0; m < form.features.size(); ++m) {
    const double origin = std::ranges::min(form.features[m]);
    const std::optional<double> step = lattice_step(form.features[m], origin);
    if (!step) return {};
    LatticeAxis& axis = axes.emplace_back(LatticeAxis{*step * form.coefficients[m]});
    for (const double value : form.features[m]) axis.steps.push_back(std::llround((value - origin) / *step));
    of_total += origin * form.coefficients[m];
  }
  if (!of_total.is(0)) axes.push_back({of_total, std::vector<Index>(form.features.width, 1)});
  return axes;
}

/// b(y) exp(offset y) for the total of one group, up to where a mean of `most_mean` reaches.
std::vector<Weight> base_measure(bool is_poisson, double count, double offset, double most_mean) {
  const double last =
      is_poisson
          ? substitute(poisson_reach({0, count * most_mean}).high, {{tail_depth(), kNegligibleTail}}).value()
          : count;
  if (!(last < kMostTabulated)) return {};
  std::vector<Weight> weights = {1};
  for (int y = 0; y < last; ++y)
    weights.push_back(weights.back() * (is_poisson ? count : count - y) / (y + 1) * std::exp(Weight{offset}));
  return weights;
}

/// measure + weight * other, with the other moved along.
Measure merged(const Measure& measure, const Measure& other, Index shift, Weight weight) {
  Measure sum;
  sum.reserve(measure.size() + other.size());
  auto next = measure.begin();
  for (const auto& [value, mass] : other) {
    for (; next != measure.end() && next->first < value + shift; ++next) sum.push_back(*next);
    const bool is_shared = next != measure.end() && next->first == value + shift;
    sum.emplace_back(value + shift, weight * mass + (is_shared ? next++->second : 0));
  }
  sum.insert(sum.end(), next, measure.end());
  return sum;
}

/// Sets the strides. Nothing if T has too many values.
std::optional<Measure> convolve(const std::vector<std::vector<Weight>>& bases,
                                std::vector<LatticeAxis>& axes) {
  double stride = 1;
  for (LatticeAxis& axis : axes) {
    for (std::size_t group = 0; group < bases.size(); ++group)
      axis.size += axis.steps[group] * (std::ssize(bases[group]) - 1);
    axis.stride = static_cast<Index>(stride);
    if ((stride *= static_cast<double>(axis.size)) > 0x1p53) return {};
  }
  Measure measure = {{0, 1}};
  double merges = 0;
  for (std::size_t group = 0; group < bases.size(); ++group) {
    Index shift = 0;
    for (const LatticeAxis& axis : axes) shift += axis.steps[group] * axis.stride;
    Measure next;
    for (Index y = 0; y < std::ssize(bases[group]); ++y) {
      next = merged(next, measure, y * shift, bases[group][y]);
      if (std::ssize(next) > kMostTabulated || (merges += static_cast<double>(next.size())) > kMostMerges)
        return {};
    }
    measure = std::move(next);
  }
  const bool is_in_range =
      std::ranges::all_of(measure, [](const auto& entry) { return std::isnormal(entry.second); });
  return is_in_range ? std::optional(std::move(measure)) : std::nullopt;
}

}  // namespace

std::optional<Law> law_of_covariate_sums(const RowGroups& groups, const Instance& instance, int variable) {
  const std::optional<Expr> predictor = canonical_predictor(groups.law);
  const std::optional<LinearForm> form = predictor ? linear_form(*predictor, groups.size()) : std::nullopt;
  std::optional<std::vector<LatticeAxis>> axes = form ? lattice_axes(*form) : std::nullopt;
  if (!predictor || !form || !axes) return {};

  std::vector<Interval> bounds, coefficients(form->coefficients.size());
  for (const FreeParameter& parameter : instance.parameters)
    bounds.emplace_back(parameter.low, parameter.high);
  Function(form->coefficients).evaluate<Interval>(bounds, coefficients);
  const bool is_poisson = groups.law.family == &families::poisson();
  std::vector<std::vector<Weight>> bases;
  for (Index group = 0; group < groups.size(); ++group) {
    Interval range = form->offsets[group];
    for (Index m = 0; m < form->features.size(); ++m)
      range = range + times(form->features[m][group], coefficients[m]);
    if (!is_poisson && range.high > kLargestExponent) return {};
    if (bases
            .emplace_back(
                base_measure(is_poisson, groups.counts[group], form->offsets[group], std::exp(range.high)))
            .empty())
      return {};
  }
  const std::optional<Measure> measure = convolve(bases, *axes);
  if (!measure) return {};

  Law law = numbered_outcomes(std::ssize(*measure), variable);
  const auto tabulated = [&](const auto& value_of) {
    std::vector<double> values(measure->size());
    std::ranges::transform(*measure, values.begin(),
                           [&](const auto& entry) { return static_cast<double>(value_of(entry)); });
    return Array::of_values(std::move(values)).at(law.variable);
  };
  // The usual form of log(1 + exp u) has kinks that cancel, and each would get cells of its own.
  const Expr cumulant = is_poisson ? exp(*predictor) : log1p(exp(*predictor));
  law.log_density = tabulated([](const auto& entry) { return std::log(entry.second); }) -
                    Expr::sum(row_index(), groups.size(), Array::of_values(groups.counts).element * cumulant);
  for (const LatticeAxis& axis : *axes)
    law.log_density += axis.coefficient *
                       tabulated([&](const auto& entry) { return entry.first / axis.stride % axis.size; });

  return law;
}

}  // namespace pirp::model
