#include "host/model/resolution/law_arguments.hpp"

#include <algorithm>
#include <map>

#include "host/expr/saturation.hpp"
#include "host/model/laws/family.hpp"
#include "host/model/quadrature/quadrature.hpp"
#include "host/numerics/discrete_measure.hpp"

namespace pirp::model {
namespace {

/// Where a law is invalid, as it may be just outside the domain, one unit counts as so many standard errors.
constexpr double kUnknownRate = 1e3;
/// A law has at most this many arguments: the trials, and a chance for each count.
constexpr int kMostArguments = kMaxOutputs + 2;

/// The standard deviations of the scores of some parts of a density. Each takes a quadrature, and is only
/// wanted to a factor of two, so one value serves wherever the law's parents have the same signs and binary
/// exponents.
class IntegratedRates {
 public:
  IntegratedRates(const Law& law, const std::vector<Expr>& parts) : law_(law) {
    const Expr shift = Expr::variable(kTermWeight);
    std::vector<Expr> scores;
    for (const Expr& part : parts) {
      scores.push_back(
          substitute(derivative(substitute(law.log_density, {{part, part + shift}}), shift), {{shift, 0}}));
      is_end_.push_back(part.same(law.support.low) || part.same(law.support.high));
    }
    scores.push_back(law.variable);
    scores_ = Function(scores);
  }

  const std::vector<double>& at(const Values& values) {
    // Exponents below this count as one, and past so many integrals a neighbour's has to serve.
    constexpr int kLeastExponent = -40;
    constexpr std::size_t kMostIntegrals = 100;
    std::vector<int> key;
    for (Mask left = law_.parents(); left != 0; left &= left - 1) {
      const double value = values[std::countr_zero(left)];
      key.push_back((value < 0 ? -1 : 1) * (std::max(std::ilogb(value), kLeastExponent) - kLeastExponent));
    }
    const auto found = known_.lower_bound(key);
    if (found != known_.end() && found->first == key) return found->second;
    if (known_.size() >= kMostIntegrals) return (found == known_.end() ? std::prev(found) : found)->second;
    return known_[key] = integrate(values);
  }

 private:
  [[nodiscard]] std::vector<double> integrate(Values values) const {
    std::vector<double> rates(is_end_.size(), kUnknownRate);
    DiscreteMeasure rule{{1}};
    try {
      rule = quadrature(law_.at_parents(values), 1, kNegligibleTail / 2);
    } catch (const CannotDiscretize&) {
      return rates;
    }
    DiscreteMeasure scores{{scores_.outputs()}};
    std::vector<double> row(scores_.outputs());
    for (std::size_t i = 0; i < rule.points.values.size(); ++i) {
      values[index_of(law_.variable)] = rule.points.values[i];
      scores_(values, row);
      scores.add(row, rule.weights[i]);
    }
    for (int k = 0; k < std::ssize(rates); ++k) {
      // An end of the support carries the law along, whatever the density does.
      const double of_end = is_end_[k] ? 1 / scores.standard_deviation(scores.points.width - 1) : 0;
      const double rate = std::max(scores.standard_deviation(k), of_end);
      if (std::isfinite(rate)) rates[k] = rate;
    }
    return rates;
  }

  Law law_;
  Function scores_;
  std::vector<bool> is_end_;
  std::map<std::vector<int>, std::vector<double>> known_;
};

}  // namespace

void LawArguments::keep(const Expr& expr, Distance distance) {
  if (!expr.uses(wanted_) || expr.indices() != 0) return;
  expressions_.push_back(with_single_uses(expr, bounds_));
  distances_.push_back(std::move(distance));
}

void LawArguments::add(const Expr& quantity, double rate) {
  keep(quantity, [rate](double amount, const Values&) { return rate * amount; });
}

void LawArguments::add(const Law& law, double draws) {
  if ((law.parents() & wanted_) == 0) return;
  for (const Expr& transition : law.transitions) add(transition, std::sqrt(draws));
  if (!law.origin.empty()) return add_through_origin(law, draws);
  if (add_with_closed_information(law, draws)) return;
  // A fixed statistic has no law left, only a likelihood.
  if (law.variable.is_constant() || !law.variable.operands().empty()) return add(law.log_density, 1);
  add_with_integrated_information(law, draws);
}

void LawArguments::add_through_origin(const Law& law, double draws) {
  const Law& origin = law.origin[0];
  add(origin, draws);
  Expr finest = origin.bumps.empty() ? 1 : kInfinity;
  for (const Bump& bump : origin.bumps) finest = min(finest, bump.scale);
  for (const Expr& place : std::span(law.arguments).first(2)) {
    keep(place, [rate = Function(std::sqrt(draws) / finest)](double amount, const Values& at) {
      return amount * (rate(at) < kInfinity ? rate(at) : kUnknownRate);
    });
  }
}

void LawArguments::add_density_at_likely_values(const Law& law, double draws, const Values& at) {
  const Expr& y = law.variable;
  // Steps in the variable are the grid's affair.
  Substitution steps;
  bool is_entangled = false;
  for (const Expr& node : in_order({&law.log_density, 1}, [&](const Expr& e) { return !e.uses(y); })) {
    if (!node.uses(y) || !node.uses(wanted_)) continue;
    if (is_step(node)) steps.emplace_back(node, 1);
    const bool is_reciprocal = node.is(Op::kDivide) && node[1].uses(y) && node[1].uses(wanted_);
    is_entangled |= is_reciprocal ||
                    (node.op() >= Op::kExp && !node.is(Op::kLog) && !node.is(Op::kLog1p) && !is_step(node));
  }
  if (!is_entangled) return;
  try {
    const DiscreteMeasure rule = quadrature(law.at_parents(at), 1, kNegligibleTail / 2);
    for (const double level : {0.15, 0.85}) {
      const Expr log_density = substitute(substitute(law.log_density, steps), {{y, rule.quantile(level)}});
      add(exp((log_density - Function(log_density)(at)) / 2), std::sqrt(draws));
    }
  } catch (const CannotDiscretize&) {
    return;  // Making the law's grid will say why.
  }
}

bool LawArguments::add_with_closed_information(const Law& law, double draws) {
  const int count = static_cast<int>(law.arguments.size());
  if (law.family == nullptr || count > kMostArguments) return false;
  std::vector<Expr> placeholders(count);
  for (int i = 0; i < count; ++i) placeholders[i] = Expr::variable(i);
  const std::optional<FisherMatrix> information = law.family->fisher_information(placeholders);
  if (!information) return false;
  for (int i = 0; i < count; ++i) {
    const Expr& entry = (*information)[i][i];
    if (law.arguments[i].uses(wanted_) && entry.is_constant() && std::isnan(entry.value())) return false;
  }
  const auto arguments = std::make_shared<const Function>(law.arguments);
  for (int i = 0; i < count; ++i) {
    if (!law.arguments[i].uses(wanted_)) continue;
    const Function rate(sqrt(draws * (*information)[i][i]));
    // The rate may be infinite on the edge of the argument's range, so it is taken half way along the move.
    keep(law.arguments[i], [arguments, rate, i, count](double amount, const Values& at) {
      std::array<double, kMostArguments> values{};
      (*arguments)(at, std::span(values).first(count));
      const double here = std::exchange(values[i], values[i] + amount / 2), upwards = rate(values);
      values[i] = here - amount / 2;
      const double least = std::fmin(upwards, rate(values));
      return amount * (least > 0 && least < kInfinity ? least : kUnknownRate);
    });
  }
  return true;
}

void LawArguments::add_with_integrated_information(const Law& law, double draws) {
  std::vector<Expr> parts =
      parts_within(std::vector{law.log_density, law.support.low, law.support.high}, ~law.variable.mask());
  std::erase_if(parts, [&](const Expr& part) { return !part.uses(wanted_); });
  const auto rates = std::make_shared<IntegratedRates>(law, parts);
  for (std::size_t k = 0; k < parts.size(); ++k) {
    keep(parts[k], [rates, k, draws](double amount, const Values& at) {
      return on_doubles::times(std::sqrt(draws) * rates->at(at)[k], amount);
    });
  }
}

}  // namespace pirp::model
