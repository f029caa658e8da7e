// Sums of a sample whose laws have names. For normal draws, Cochran's theorem adds the sums of squares.
#include <algorithm>

#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
namespace {

/// Whether an expression is a polynomial in `total`, whose coefficients cancel but for the constant one. Its
/// terms are measured against the rounding of `squares`, which has taken total^2 / count away.
bool cancels(const Expr& e, const Expr& total, const Expr& squares, double count) {
  constexpr double kRounding = 1e-12;
  const std::optional<std::vector<Term>> terms = separate(e, total);
  if (!terms) return false;
  const double size = std::abs(derivative(e, squares).value()) / count;
  return std::ranges::all_of(*terms, [&](const Term& term) {
    return term.feature.is_constant() ||
           (term.feature.same(square(total)) && std::abs(term.coefficient.value()) <= kRounding * size);
  });
}

/// Drops `total` from each part of an expression in which it cancels.
Expr without_cancelled(const Expr& e, const Expr& total, const Expr& squares, double count) {
  if (!e.uses(total) || e.operands().empty()) return e;
  if (cancels(e, total, squares, count)) return substitute(e, {{total, 0}});
  Substitution parts;
  for (const Expr& operand : e.operands())
    parts.emplace_back(operand, without_cancelled(operand, total, squares, count));
  return substitute(e, parts);
}

/// For normal draws, rereads each sum of squares as one about the mean, which is independent of the mean.
Sample centred(Sample sample) {
  const Expr x = sample.draw.variable;
  for (std::size_t i = 0; i < sample.summaries.size(); ++i) {
    const Summary squares = sample.summaries[i];
    if (!squares.feature.same(square(x))) continue;
    const Expr total = sample.variable_for({squares.first, squares.last, x});
    const Expr raw = (squares.count() > 1 ? summary_variable(i) : 0) + square(total) / squares.count();
    for (SampleStatistic& statistic : sample.statistics) {
      statistic.value = without_cancelled(substitute(statistic.value, {{summary_variable(i), raw}}), total,
                                          summary_variable(i), squares.count());
    }
  }
  return sample;
}

/// The sums as independent variables with named laws. Each form is its pivot, shifted by the others.
std::optional<Joint> closed_law(const Sample& sample, const std::vector<Form>& forms, bool is_centred) {
  const std::size_t size = sample.summaries.size();
  const auto alike = [&](std::size_t i, std::size_t j) {
    return sample.summaries[i].feature.same(sample.summaries[j].feature) &&
           std::ranges::all_of(forms, [&](const Form& f) { return f.coefficients[i] == f.coefficients[j]; });
  };
  const auto is_used = [&](std::size_t i) {
    return std::ranges::any_of(forms, [&](const Form& f) { return f.coefficients[i] != 0; });
  };
  Joint joint;
  std::vector<std::optional<Expr>> terms(size);  // Of alike sums, one stands for their total.
  const auto add = [&](std::size_t i, const Form* form) -> std::optional<Expr> {
    const Summary& summary = sample.summaries[i];
    const bool about_mean = is_centred && summary.feature.same(square(sample.draw.variable));
    double count = 0;
    Expr offset = 0;
    for (std::size_t j = 0; j < size; ++j) {
      if (!is_centred && j != i && is_used(j) && sample.summaries[j].first == summary.first) return {};
      if (alike(i, j)) {
        count += sample.summaries[j].count() - (about_mean ? 1 : 0);
        terms[j] = 0;
      }
      const double c = form == nullptr ? 0 : form->coefficients[j];
      if (sample.draw.discrete && c != std::round(c)) return {};
      offset += c * terms[j].value_or(0);
    }
    Law draw = sample.draw;
    if (about_mean) draw.arguments[0] = 0;
    const std::optional<Law> law = law_of_sum(draw, summary.feature, count, joint.next_variable());
    if (!law) return {};
    Output output{form == nullptr ? "a sum" : form->statistic->name, law->shifted(offset),
                  form == nullptr ? Role::kHidden : form->role, sample.source};
    const Expr value = joint.add(std::move(output), form == nullptr ? 0 : form->fixed);
    terms[i] = value - offset;
    return value;
  };
  for (std::size_t i = 0; i < size; ++i) {
    const bool leads = std::ranges::any_of(forms, [&](const Form& f) { return alike(i, f.pivot); });
    if (is_used(i) && !leads && !terms[i] && !add(i, nullptr)) return {};
  }
  std::vector<Expr> values(forms.size());
  for (std::size_t k = forms.size(); k-- > 0;) {
    const std::optional<Expr> value = add(forms[k].pivot, &forms[k]);
    if (!value) return {};
    values[k] = *value;
  }
  label_conditions(sample, forms, values, joint);
  return joint;
}

/// A sum of squares of normal draws is gamma, given a hidden Poisson count.
std::optional<Joint> noncentral_law(const Sample& sample, const std::vector<Form>& forms) {
  const Law& draw = sample.draw;
  const Summary& squares = sample.summaries[0];
  if (sample.summaries.size() != 1 || forms.size() != 1 || !squares.feature.same(square(draw.variable)))
    return {};
  const Expr rate = 0.5 / square(draw.arguments[1]),
             mean_count = squares.count() * rate * square(draw.arguments[0]);
  Joint joint;
  Law hidden = make_law(families::poisson(), {mean_count}, joint.next_variable());
  hidden.checks = draw.checks;
  const Expr count = joint.add({"a count", hidden, Role::kHidden, sample.source});
  const Law law = make_law(families::gamma(), {squares.count() / 2 + count, rate}, joint.next_variable());
  const Expr value = joint.add({forms[0].statistic->name, law, forms[0].role, sample.source}, forms[0].fixed);
  label_conditions(sample, forms, {value}, joint);
  return joint;
}

}  // namespace

std::optional<Joint> named_law_of_sums(const Sample& sample, const std::optional<std::vector<Form>>& forms) {
  if (auto joint = forms ? closed_law(sample, *forms, false) : std::nullopt) return joint;
  if (sample.draw.family != &families::normal()) return {};
  if (auto joint = forms ? noncentral_law(sample, *forms) : std::nullopt) return joint;
  const Sample about_mean = centred(sample);
  const std::optional<std::vector<Form>> centred_forms = linear_forms(about_mean);
  return centred_forms ? closed_law(about_mean, *centred_forms, true) : std::nullopt;
}

}  // namespace pirp::model
