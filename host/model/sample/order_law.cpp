// The joint law of a sample's order statistics (David and Nagaraja, Order Statistics, 2.2). At ranks r_i,
// with g_i = r_i - r_(i-1) - 1 draws between one and the next,
//
//     p(y_1, ..., y_k) = n! prod_i f(y_i) prod_i (F(y_i) - F(y_(i-1)))^(g_i) / g_i!,
//
// where the second product also has a factor for the draws below y_1, and one for those above y_k.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "host/model/quadrature/expectations.hpp"
#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
namespace {

/// The logarithm of a chance, from it or from its complement, whichever is the more accurate.
Expr log_tail(const Expr& tail, const Expr& rest) { return select(tail < 0.5, log(tail), log1p(-rest)); }

/// The order statistics of `size` continuous draws.
struct Ordering {
  Law draw;
  Tails tails;
  double size;

  [[nodiscard]] Expr at(const Expr& formula, const Expr& y) const {
    return substitute(formula, {{draw.variable, y}});
  }

  /// The log chance that the other draws fall between these, less the densities at them.
  [[nodiscard]] Expr log_between(const std::vector<double>& ranks, const std::vector<Expr>& values) const {
    const auto term = [](double count, const Expr& log_chance) {
      return count * log_chance - std::lgamma(count + 1);
    };
    const Expr &first = values.front(), &last = values.back();
    Expr total = std::lgamma(size + 1) +
                 term(ranks.front() - 1, log_tail(at(tails.below, first), at(tails.above, first))) +
                 term(size - ranks.back(), log_tail(at(tails.above, last), at(tails.below, last)));
    for (std::size_t i = 1; i < ranks.size(); ++i) {
      const Expr &a = values[i - 1], &b = values[i];
      const Expr chance = tails.mass_between(draw.variable, a, b);
      total += select(a < b, term(ranks[i] - ranks[i - 1] - 1, log(chance)), -kInfinity);
    }
    return total;
  }

  /// Like a draw, but with the reach of the most extreme of them, and with no density yet.
  [[nodiscard]] Law without_density(const Expr& y) const {
    const Expr tail = Expr::variable(kTail);
    Law law = draw.with({{draw.variable, y}, {tail, tail + std::log(size)}});
    law.forget_family();
    law.bumps.clear();
    law.tails.reset();
    return law;
  }

  [[nodiscard]] Law marginal(double rank, const Expr& y) const {
    Law law = without_density(y);
    law.log_density += log_between({rank}, {y});
    const Expr below = at(tails.below, y), above = at(tails.above, y);
    const Expr all_below = size * log_tail(below, above), all_above = size * log_tail(above, below);
    if (rank == size) law.tails = {exp(all_below), -expm1(all_below)};
    if (rank == 1) law.tails = {-expm1(all_above), exp(all_above)};
    return law;
  }
};

/// Each form is one order statistic. Each output bears its own density, and the last bears the rest.
Joint direct_law(const Sample& sample, const std::vector<Form>& forms, const Ordering& ordering) {
  Joint joint;
  std::vector<Expr> values;
  std::map<double, Expr> by_rank;
  for (const Form& form : forms) {
    const auto rank = static_cast<double>(sample.summaries[form.pivot].rank);
    const Expr y = joint.next_variable();
    Output output{form.statistic->name, ordering.marginal(rank, y), form.role, sample.source};
    if (forms.size() > 1) output.guide = std::exchange(output.law, ordering.without_density(y));
    values.push_back(by_rank[rank] = joint.add(std::move(output), form.fixed));
  }
  std::vector<double> ranks;
  std::vector<Expr> ordered;
  for (const auto& [rank, value] : by_rank) {
    ranks.push_back(rank);
    ordered.push_back(value);
  }
  if (forms.size() > 1) joint.outputs.back().law.log_density += ordering.log_between(ranks, ordered);
  label_conditions(sample, forms, values, joint);
  return joint;
}

/// One form of two order statistics, in terms of their gap and a point between them.
std::optional<Joint> gap_law(const Sample& sample, const std::vector<Form>& forms, const Ordering& ordering) {
  const std::size_t lower = sample.summaries[0].rank < sample.summaries[1].rank ? 0 : 1;
  const std::vector<double> ranks = {static_cast<double>(sample.summaries[lower].rank),
                                     static_cast<double>(sample.summaries[1 - lower].rank)};
  const Form& form = forms[0];
  const double low = form.coefficients[lower], high = form.coefficients[1 - lower];
  const bool is_range = low + high == 0;
  if (!is_range && low * high < 0) return {};
  const Role other = forms.size() == 2 ? forms[1].role : Role::kHidden;
  if (other == Role::kFixed || other == Role::kAveraged) return {};
  const double factor = is_range ? high : low + high, share = is_range ? 0 : high / factor;

  Joint joint;
  const Law& draw = ordering.draw;
  Law spread = make_density(0, {0, kInfinity}, false, joint.next_variable());
  const SymbolicInterval extremes = ordering.without_density(draw.variable).reach;
  // For a normal law, a share of the ranks near the median spans about this many scales for each unit.
  constexpr double kScalesPerShare = 2.5;
  // A gap of g ranks is then about gamma(g). Its lower reach gets a margin in the logarithm, and its width is
  // a share of 1 / sqrt(g), with a floor.
  constexpr double kLogMargin = 3, kWidthShare = 0.7, kLeastWidth = 0.25;
  const double apart = ranks[1] - ranks[0];
  const Expr typical = draw.bumps[0].scale * (kScalesPerShare * apart / ordering.size);
  spread.normalized = true;
  spread.checks = draw.checks;
  spread.reach = {typical * exp(-Expr::variable(kTail) / apart - kLogMargin), extremes.high - extremes.low};
  spread.bumps = {{typical, typical * std::max(kLeastWidth, kWidthShare / std::sqrt(apart))}};
  const Expr gap = joint.add({form.statistic->name, spread, is_range ? form.role : other, sample.source},
                             form.fixed / factor);

  const Expr y = joint.next_variable(), a = y - share * gap, b = y + (1 - share) * gap;
  Output between{form.statistic->name, ordering.without_density(y), is_range ? other : form.role,
                 sample.source, ordering.without_density(y)};
  const Expr anywhere = draw.log_density_anywhere();
  const Expr densities = ordering.at(anywhere, a) + ordering.at(anywhere, b);
  between.law.log_density =
      select(abs(densities) < kInfinity, densities + ordering.log_between(ranks, {a, b}), -kInfinity);
  // Neighbouring ranks hold the point between them. Extremes leave it anywhere in the bulk.
  const std::vector<Expr> ends = {
      ordering.marginal(ranks[0], y).log_density, ordering.marginal(ranks[1], y).log_density,
      apart > 1 ? ordering.marginal(std::ceil(ordering.size / 2), y).log_density : -kInfinity};
  between.guide->log_density = is_range ? ends[0] : log_sum_exp(ends);
  const Expr point = joint.add(std::move(between), form.fixed / factor);
  label_conditions(sample, forms, {factor * (is_range ? gap : point), 0}, joint);
  return joint;
}

/// One order statistic of discrete draws: the chance that enough draws lie at or below y, and not y - 1.
std::optional<Joint> discrete_law(const Sample& sample, const std::vector<Form>& forms,
                                  const Region& region) {
  constexpr Index kMostTerms = 100;
  const Summary& summary = sample.summaries[0];
  const Index size = summary.last - summary.first;
  const bool from_top = 2 * summary.rank > size;
  const Index spare = from_top ? size - summary.rank : summary.rank - 1;
  if (sample.summaries.size() > 1 || spare >= kMostTerms) return {};
  Joint joint;
  const Expr &x = sample.draw.variable, y = joint.next_variable();
  const auto within = [&](const Expr& beyond) {
    const Expr chance = min(expectations(sample.draw, {beyond}, region)[0], 1);
    std::vector<Expr> terms;
    for (Index k = 0; k <= spare; ++k) {
      const auto few = static_cast<double>(k), rest = static_cast<double>(size - k);
      terms.push_back(exp(std::lgamma(few + rest + 1) - std::lgamma(few + 1) - std::lgamma(rest + 1) +
                          few * log(chance) + rest * log1p(-chance)));
    }
    return reduce(Op::kAdd, terms);
  };
  Law law = Ordering{sample.draw, {}, summary.count()}.without_density(y);
  const Law guide = law;
  law.normalized = true;
  law.log_density = log(max(from_top ? within(y < x) - within(y <= x) : within(x < y) - within(x <= y), 0));
  const Expr value =
      joint.add({forms[0].statistic->name, law, forms[0].role, sample.source, guide}, forms[0].fixed);
  label_conditions(sample, forms, {value}, joint);
  return joint;
}

}  // namespace

std::optional<Joint> order_law(const Sample& sample, const std::vector<Form>& forms, const Region& region) {
  const Summary& first = sample.summaries[0];
  const auto elsewhere = [&](const Summary& s) { return s.first != first.first || s.last != first.last; };
  if (forms.empty()) return Joint{};
  if (std::ranges::any_of(sample.summaries, elsewhere)) return {};
  if (sample.draw.discrete) return discrete_law(sample, forms, region);
  const std::optional<Tails> tails = tails_of(sample.draw);
  if (!tails) return {};
  const Ordering ordering{sample.draw, *tails, first.count()};

  // A form may drop its share of the later pivots that have its role, since those are known with it.
  std::vector<Form> plain = forms;
  bool direct = true;
  for (Form& form : plain) {
    for (const Form& other : forms) {
      if (other.pivot != form.pivot && other.role == form.role && form.role == Role::kTarget)
        form.coefficients[other.pivot] = 0;
    }
    direct &= std::ranges::count(form.coefficients, 0) + 1 == std::ssize(form.coefficients);
  }
  if (direct) return direct_law(sample, plain, ordering);
  return sample.summaries.size() == 2 ? gap_law(sample, forms, ordering) : std::nullopt;
}

}  // namespace pirp::model
