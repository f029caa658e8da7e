#include "host/sampled/nuisance_nodes.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/numerics/sobol.hpp"

namespace pirp::sampled {
namespace {

/// Of a rule whose nodes are so close that a straight line between them follows the quantiles.
constexpr int kFineCount = 512;
/// A formula's knots lie evenly in the normal score, this far to either side.
constexpr int kKnots = 256;
constexpr double kFarthestScore = 5;
/// At level 0, of one parameter's rule, and of a rule over several.
constexpr double kFirstGaussNodes = 6;
constexpr Index kFirstNodes = 32;

Expr polynomial(const Expr& x, std::initializer_list<double> from_highest) {
  Expr sum = 0;
  for (const double coefficient : from_highest) sum = sum * x + coefficient;
  return sum;
}

/// The entry whose stretch of the ascending `ends` holds x.
Expr entry_at(const Expr& x, std::span<const double> entries, std::span<const double> ends) {
  const std::size_t half = entries.size() / 2;
  if (half == 0) return entries[0];
  return select(x < ends[half - 1], entry_at(x, entries.first(half), ends),
                entry_at(x, entries.subspan(half), ends.subspan(half)));
}

}  // namespace

/// Acklam's rational approximations, in the middle and in the tails.
Expr normal_quantile(const Expr& level) {
  constexpr double kTail = 0.02425;
  const Expr offset = level - 0.5, square_offset = square(offset), outer = min(level, 1 - level);
  const Expr depth = sqrt(-2 * log(outer)), is_tail = outer < kTail;
  const Expr above =
      select(is_tail,
             polynomial(depth, {-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838,
                                -2.549732539343734, 4.374664141464968, 2.938163982698783}) *
                 select(offset < 0, 1, -1),
             polynomial(square_offset, {-3.969683028665376e+01, 2.209460984245205e+02, -2.759285104469687e+02,
                                        1.383577518672690e+02, -3.066479806614716e+01, 2.506628277459239}) *
                 offset);
  return above / select(is_tail,
                        polynomial(depth, {7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996,
                                           3.754408661907416, 1}),
                        polynomial(square_offset,
                                   {-5.447609879822406e+01, 1.615858368580409e+02, -1.556989798598866e+02,
                                    6.680131188771972e+01, -1.328068155288572e+01, 1}));
}

PriorQuantiles::PriorQuantiles(const model::FreeParameter& parameter)
    : is_continuous_(parameter.is_continuous()) {
  const DiscreteMeasure rule = model::plain_prior_quadrature(parameter, kFineCount);
  values_ = rule.points.values;
  std::partial_sum(rule.weights.begin(), rule.weights.end(), std::back_inserter(levels_));
  for (std::size_t i = 0; is_continuous_ && i < levels_.size(); ++i) levels_[i] -= rule.weights[i] / 2;
}

double PriorQuantiles::operator()(double level) const {
  const auto above = std::upper_bound(levels_.begin(), levels_.end() - 1, level) - levels_.begin();
  if (!is_continuous_ || above == 0 || level >= levels_[above]) return values_[above];
  return std::lerp(values_[above - 1], values_[above],
                   (level - levels_[above - 1]) / (levels_[above] - levels_[above - 1]));
}

Expr PriorQuantiles::of_normal(const Expr& score) const {
  if (!is_continuous_) return entry_at(erfc(-score / std::numbers::sqrt2) / 2, values_, levels_);
  constexpr double kStep = 2 * kFarthestScore / kKnots;
  const auto at_knot = [&](int k) {
    return (*this)(std::erfc((kFarthestScore - k * kStep) / std::numbers::sqrt2) / 2);
  };
  std::vector<Expr> starts, rises;
  for (int k = 0; k < kKnots; ++k) {
    starts.emplace_back(at_knot(k));
    rises.emplace_back(at_knot(k + 1) - at_knot(k));
  }
  const Expr place = clamp((score + kFarthestScore) / kStep, 0, kKnots), knot = min(floor(place), kKnots - 1);
  return look_up(starts, knot) + look_up(rises, knot) * (place - knot);
}

ProductPrior::ProductPrior(std::vector<const model::FreeParameter*> parameters)
    : parameters_(std::move(parameters)) {
  for (const model::FreeParameter* parameter : parameters_) quantiles_.emplace_back(*parameter);
}

std::optional<std::vector<DiscreteMeasure>> ProductPrior::factors(int level) const {
  const auto smooth =
      static_cast<double>(std::ranges::count_if(parameters_, &model::FreeParameter::is_continuous));
  const auto count = static_cast<int>(std::round(kFirstGaussNodes * std::exp2(level / larger(smooth, 1.0))));
  std::vector<DiscreteMeasure> rules;
  Index size = 1;
  for (const model::FreeParameter* parameter : parameters_) {
    size *= rules.emplace_back(model::plain_prior_quadrature(*parameter, count)).size();
    if (size > 2 * kFirstNodes << level) return std::nullopt;
  }
  return rules;
}

DiscreteMeasure ProductPrior::rule(int level) const {
  if (parameters_.empty()) return {{}, {1}};
  const std::optional<std::vector<DiscreteMeasure>> rules = factors(level);
  return rules ? numerics::product_measure(*rules) : draws(kFirstNodes << level, level);
}

bool ProductPrior::is_exact(int level) const {
  return std::ranges::none_of(parameters_, &model::FreeParameter::is_continuous) && factors(level);
}

DiscreteMeasure ProductPrior::draws(Index count, std::uint64_t seed) const {
  return stretched_draws(count, seed, 1);
}

DiscreteMeasure ProductPrior::wide_draws(Index count, std::uint64_t seed) const {
  // One draw in a hundred then lies in a tail of mass 1e-8.
  constexpr double kPower = 4;
  return stretched_draws(count, seed, kPower);
}

DiscreteMeasure ProductPrior::stretched_draws(Index count, std::uint64_t seed, double power) const {
  std::vector<std::pair<double, Index>> order;
  for (Index i = 0; i < count; ++i) order.emplace_back(numerics::sobol_uniform(seed, i, 0), i);
  std::ranges::sort(order);
  DiscreteMeasure found{{dimension()}};
  for (const auto& [first, i] : order) {
    double& weight = found.weights.emplace_back(1 / static_cast<double>(count));
    for (int k = 0; k < dimension(); ++k) {
      double level = numerics::sobol_uniform(seed, i, k);
      if (power != 1) {
        const double below = std::pow(level, power), above = std::pow(1 - level, power),
                     total = below + above;
        weight *= power * below * above / (level * (1 - level) * total * total);
        level = below / total;
      }
      found.points.values.push_back(quantiles_[k](level));
    }
  }
  return found;
}

}  // namespace pirp::sampled
