// Reduces statistics to linear combinations of a sample's summaries.
#include <algorithm>
#include <cmath>
#include <span>

#include "host/expr/derivative.hpp"
#include "host/model/sample/sample.hpp"

namespace pirp::model {
namespace {

/// Elimination leaves this much rounding: relative to the largest coefficient, and beside a whole number.
constexpr double kZeroRounding = 1e-14, kWholeRounding = 1e-12;
/// A fixed value that follows from others may be given to six digits. Near 0, it may carry their rounding.
constexpr double kPrintedRounding = 1e-5, kRoundingNearZero = 1e-9;

/// Whether a formula may keep one value over a stretch of its variables.
bool has_level_parts(const Expr& formula) {
  return std::ranges::any_of(all_nodes({&formula, 1}), [](const Expr& node) {
    return is_step(node) || node.is(Op::kMin) || node.is(Op::kMax) || node.is(Op::kSelect);
  });
}

/// Whether a function of the summaries may be 0 with a positive chance.
bool may_vanish(const Expr& function, const Sample& sample) {
  if (sample.draw.discrete) return true;
  bool may_have_atoms = has_level_parts(function);
  for (std::size_t i = 0; i < sample.summaries.size(); ++i)
    may_have_atoms |= function.uses(summary_variable(i)) && has_level_parts(sample.summaries[i].feature);
  if (!may_have_atoms) return false;
  const numerics::Interval range = range_over_samples(function, sample);
  return !(range.low > 0 || range.high < 0);
}

void refuse_fixed_value(const SampleStatistic& statistic) {
  statistic.source->fail(statistic.name + " cannot take the value that it is fixed at");
}

/// Finds the form behind each statistic, by peeling one-to-one functions off it.
class FormFinder {
 public:
  explicit FormFinder(const Sample& sample) : sample_(sample) {}

  std::optional<std::vector<Form>> run() {
    std::vector<const SampleStatistic*> waiting;
    for (const SampleStatistic& statistic : sample_.statistics) waiting.push_back(&statistic);
    while (!waiting.empty()) {
      const auto found = std::ranges::find_if(waiting, [&](const SampleStatistic* statistic) {
        return statistic->role == waiting[0]->role && peel(statistic->value, statistic->fixed, *statistic);
      });
      if (found == waiting.end()) return {};
      if ((*found)->role == Role::kFixed) refuse_contradiction(**found);
      waiting.erase(found);
    }
    return forms_;
  }

 private:
  /// The part of a linear expression that these forms leave open. `value` is what it is fixed at.
  [[nodiscard]] std::optional<Form> remainder(const Expr& expr, double value,
                                              std::span<const Form> given) const {
    Form form{.fixed =
                  value - substitute(expr, particular_summaries({}, {}, sample_.summaries.size())).value()};
    double size = 0;
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      form.coefficients.push_back(derivative(expr, summary_variable(i)).value());
      if (!std::isfinite(form.coefficients[i])) return {};
      size = std::max(size, std::abs(form.coefficients[i]));
    }
    for (const Form& known : given) subtract(known, form);
    for (double& c : form.coefficients) c = std::abs(c) <= kZeroRounding * size ? 0 : c;
    return is_arithmetic(expr) ? std::optional(form) : std::nullopt;
  }

  /// Only then does a constant derivative show that it is linear. A step has the derivative 0.
  static bool is_arithmetic(const Expr& e) {
    if (e.operands().empty()) return true;
    return (e.op() <= Op::kDivide || e.is(Op::kNegate)) && std::ranges::all_of(e.operands(), is_arithmetic);
  }

  static void subtract(const Form& known, Form& form) {
    const double share = form.coefficients[known.pivot];
    for (std::size_t i = 0; i < form.coefficients.size(); ++i)
      form.coefficients[i] -= share * known.coefficients[i];
    form.fixed -= share * known.fixed;
  }

  [[nodiscard]] bool follows_from(const Expr& expr, std::span<const Form> given) const {
    if (const auto form = remainder(expr, 0, given))
      return std::ranges::all_of(form->coefficients, [](double c) { return c == 0; });
    return !expr.operands().empty() &&
           std::ranges::all_of(expr.operands(), [&](const Expr& e) { return follows_from(e, given); });
  }

  [[nodiscard]] bool is_known(const Expr& expr) const { return follows_from(expr, forms_); }

  /// Whether a known factor leaves the other one to be read off their product, as 0 would not.
  [[nodiscard]] bool can_be_divided_out(const Expr& factor) const {
    // The fixed forms come first.
    const auto fixed = std::span(forms_).first(std::ranges::count(forms_, Role::kFixed, &Form::role));
    if (!follows_from(factor, fixed)) return !may_vanish(factor, sample_);
    const double value = fixed_value(factor);
    return value != 0 && std::isfinite(value);
  }

  [[nodiscard]] double fixed_value(const Expr& known) const {
    return substitute(known, particular_summaries(forms_, std::vector<Expr>(forms_.size()),
                                                  sample_.summaries.size()))
        .value();
  }

  /// A statistic that follows from those fixed before it has only one value left.
  void refuse_contradiction(const SampleStatistic& statistic) const {
    if (!forms_.empty() && forms_.back().statistic == &statistic) return;
    const double value = fixed_value(statistic.value);
    if (std::abs(value - statistic.fixed) <= kPrintedRounding * std::abs(statistic.fixed) + kRoundingNearZero)
      return;
    refuse_fixed_value(statistic);
  }

  void add(Form form, const SampleStatistic& statistic) {
    // The smallest coefficient leads, so that whole numbers stay whole.
    const auto size = [](double c) { return c == 0 ? kInfinity : std::abs(c); };
    form.pivot = std::ranges::min_element(form.coefficients, {}, size) - form.coefficients.begin();
    const double lead = form.coefficients[form.pivot];
    for (double& c : form.coefficients) {
      c /= lead;
      if (std::abs(c - std::round(c)) < kWholeRounding) c = std::round(c);
    }
    form.fixed /= lead;
    form.role = statistic.role;
    form.statistic = &statistic;
    if (form.role == Role::kFixed && !std::isfinite(form.fixed)) refuse_fixed_value(statistic);
    forms_.push_back(form);
  }

  bool peel(const Expr& e, double value, const SampleStatistic& statistic) {
    if (is_known(e)) return true;
    if (const auto form = remainder(e, value, forms_)) {
      add(*form, statistic);
      return true;
    }
    if (e.is(Op::kAdd) || e.is(Op::kSubtract)) {
      Expr known = 0, open = 0;
      for (const Expr& term : summands(e)) (is_known(term) ? known : open) += term;
      return !known.is(0) && peel(open, value - fixed_value(known), statistic);
    }
    const auto inside = [&](double inverse) { return peel(e[0], inverse, statistic); };
    if (e.is(Op::kNegate)) return inside(-value);
    if (e.is(Op::kSqrt)) return inside(value < 0 ? NAN : value * value);
    if (e.is(Op::kLog)) return inside(std::exp(value));
    if (e.is(Op::kLog1p)) return inside(std::expm1(value));
    if (e.is(Op::kExp)) return inside(std::log(value));
    if (e.is(Op::kPow) && e[1].is_constant() && std::fmod(e[1].value(), 2) != 0)
      return inside(std::pow(value, 1 / e[1].value()));
    if (!e.is(Op::kMultiply) && !e.is(Op::kDivide)) return false;
    const int side = is_known(e[0]) ? 0 : 1;
    if (!is_known(e[side]) || !can_be_divided_out(e[side])) return false;
    const double other = fixed_value(e[side]);
    return peel(e[1 - side],
                e.is(Op::kMultiply) ? value / other
                : side == 1         ? value * other
                                    : other / value,
                statistic);
  }

  const Sample& sample_;
  std::vector<Form> forms_;
};

}  // namespace

std::optional<std::vector<Form>> linear_forms(const Sample& sample) { return FormFinder(sample).run(); }

Substitution particular_summaries(const std::vector<Form>& forms, const std::vector<Expr>& values,
                                  std::size_t summaries) {
  Substitution solution;
  for (std::size_t i = 0; i < summaries; ++i) solution.emplace_back(summary_variable(i), 0);
  for (std::size_t k = forms.size(); k-- > 0;) {
    if (forms[k].role == Role::kTarget) continue;
    Expr rest = forms[k].role == Role::kFixed ? forms[k].fixed : values[k];
    for (std::size_t i = 0; i < summaries; ++i) rest = rest - forms[k].coefficients[i] * solution[i].second;
    solution[forms[k].pivot].second = rest;
  }
  return solution;
}

}  // namespace pirp::model
