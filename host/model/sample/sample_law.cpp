#include "host/model/sample/sample_law.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/sum_program.hpp"
#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {
namespace {

/// Drops `total` from each part of an expression in which it cancels.
Expr without_cancelled(const Expr& e, const Expr& total, double count) {
  if (!e.uses(total) || e.operands().empty()) return e;
  const Function value(e);
  bool cancels = true;
  for (const double trial : {0.71, -1.93, 17.7}) {
    Values at{};
    for (int i = kFirstScratch; i < kDraw; ++i) at[i] = 1.37 + 0.013 * i * i;
    at[index_of(total)] = 0;
    const double without = value(at);
    at[index_of(total)] = trial * std::sqrt(count);
    cancels &= std::abs(value(at) - without) <= 1e-11 * std::abs(without) && !derivative(e, total).is(0);
  }
  if (cancels) return substitute(e, {{total, 0}});
  Substitution parts;
  for (const Expr& operand : e.operands())
    parts.emplace_back(operand, without_cancelled(operand, total, count));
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
                                          squares.count());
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
      if (alike(i, j)) count += sample.summaries[j].count() - (about_mean ? 1 : 0), terms[j] = 0;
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

Joint fourier_law(const Sample& sample, const std::vector<Form>& forms) {
  Joint joint;
  Law draw = sample.draw;
  for (const Summary& summary : sample.summaries) draw.add_breaks_of(summary.feature);
  const Expr x = joint.add(
      {"a draw", draw.with({{draw.variable, joint.next_variable()}}), Role::kTarget, sample.source});
  Sums& sums = joint.sums.emplace();
  std::map<Index, Sums::Part> parts;
  for (std::size_t i = 0; i < sample.summaries.size(); ++i) {
    const Summary& summary = sample.summaries[i];
    Sums::Part& part =
        parts.try_emplace(summary.first, Sums::Part{summary.count(), std::vector<Expr>(forms.size())})
            .first->second;
    for (std::size_t k = 0; k < forms.size(); ++k) {
      part.features[k] += forms[k].coefficients[i] * substitute(summary.feature, {{draw.variable, x}});
    }
  }
  for (const auto& entry : parts) sums.parts.push_back(entry.second);
  std::vector<Expr> values;
  for (const Form& form : forms) {
    values.push_back(summary_variable(values.size()));
    sums.components.push_back({form.role, form.fixed, form.statistic->source});
  }
  label_conditions(sample, forms, values, joint);
  return joint;
}

/// The counts of each value, for a whole sample from a few values.
std::optional<Joint> counts_law(const Sample& sample, const Instance& instance) {
  const Law law = sample.draw;
  const double low = std::ceil(law.support.low.value()),
               values = std::floor(law.support.high.value()) - low + 1;
  if (!law.discrete || !(values >= 2 && values <= kMaxOutputs) || !sample.statistics.empty()) return {};
  const Expr log_mass = normalize(law, instance.region).log_density;
  std::vector<Expr> chances(static_cast<int>(values));
  for (int k = 0; k < values; ++k) chances[k] = exp(substitute(log_mass, {{law.variable, low + k}}));
  Joint joint;
  Law counts{.family = &families::multinomial(), .arguments = chances, .variable = joint.next_variable()};
  counts.arguments.insert(counts.arguments.begin(), static_cast<double>(instance.n.value_or(1)));
  for (Law count : counts.family->define_each(counts)) {
    if (joint.outputs.empty())
      count.checks.insert(count.checks.begin(), law.checks.begin(), law.checks.end());
    joint.add({"a count", count, Role::kTarget, sample.source});
  }
  return joint;
}

/// Each statistic is normal given those before it, with the mean and covariance of the delta method.
Joint central_limit_law(const Sample& sample, const Region& region) {
  const std::vector<Summary>& sums = sample.summaries;
  std::vector<Expr> wanted;
  for (const Summary& a : sums) {
    if (a.rank > 0)
      sample.source->fail("approximation = \"normal\" is for sums; leave it out for a median, min or max");
    wanted.push_back(a.feature);
    for (const Summary& b : sums) wanted.push_back(a.first == b.first ? a.feature * b.feature : 0);
  }
  const std::vector<Expr> moments = expectations(sample.draw, wanted, region);
  const std::size_t stride = sums.size() + 1;
  Substitution at_mean;
  for (std::size_t i = 0; i < sums.size(); ++i)
    at_mean.emplace_back(summary_variable(i), sums[i].count() * moments[i * stride]);
  const auto covariance = [&](const Expr& f, const Expr& g) {
    Expr total = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      for (std::size_t j = 0; j < sums.size(); ++j) {
        if (sums[i].first != sums[j].first) continue;
        total +=
            substitute(derivative(f, summary_variable(i)) * derivative(g, summary_variable(j)), at_mean) *
            sums[i].count() * (moments[i * stride + 1 + j] - moments[i * stride] * moments[j * stride]);
      }
    }
    return total;
  };

  Joint joint;
  std::vector<std::vector<Expr>> slopes;  // Of each statistic on the residuals before it.
  std::vector<Expr> residuals, variances;
  for (const SampleStatistic& statistic : sample.statistics) {
    const Expr whole = covariance(statistic.value, statistic.value);
    Expr centre = substitute(statistic.value, at_mean), drift = 0, explained = 0, variance = whole;
    std::vector<Expr> slope;
    for (std::size_t j = 0; j < residuals.size(); ++j) {
      Expr shared = covariance(statistic.value, sample.statistics[j].value);
      for (std::size_t i = 0; i < j; ++i) shared = shared - slope[i] * slopes[j][i] * variances[i];
      slope.push_back(shared / variances[j]);
      variance = variance - slope[j] * shared;
      const bool fixed = sample.statistics[j].role == Role::kFixed;
      (fixed ? centre : drift) += slope[j] * residuals[j];
      if (!fixed) explained += slope[j] * shared;
    }
    const Expr y = joint.next_variable();
    Output output{statistic.name, make_law(families::normal(), {centre + drift, sqrt(variance)}, y),
                  statistic.role, statistic.source,
                  make_law(families::normal(), {centre, sqrt(variance + explained)}, y)};
    output.law.checks = sample.draw.checks;
    output.law.checks.push_back({(1e-10 * whole < variance) * (whole < kInfinity), variance,
                                 "the normal approximation needs a positive, finite variance beyond what the "
                                 "other statistics explain"});
    output.guide->bumps = {{centre, sqrt(variance), 4 * sqrt(explained)}};
    const Expr value = joint.add(std::move(output), statistic.fixed);
    if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(statistic.name, value);
    residuals.push_back(value - centre - drift);
    variances.push_back(variance);
    slopes.push_back(slope);
  }
  return joint;
}

std::optional<Joint> exact_law(const Sample& sample, const Instance& instance) {
  if (sample.irreducible) return counts_law(sample, instance);
  const std::optional<std::vector<Form>> forms = linear_forms(sample);
  const auto ranked = std::ranges::count_if(sample.summaries, [](const Summary& s) { return s.rank > 0; });
  if (ranked > 0)
    return forms && ranked == std::ssize(sample.summaries) ? order_law(sample, *forms, instance.region)
                                                           : std::nullopt;
  if (forms) {
    if (auto joint = closed_law(sample, *forms, false)) return joint;
  }
  if (sample.draw.family == &families::normal()) {
    if (auto joint = forms ? noncentral_law(sample, *forms) : std::nullopt) return joint;
    const Sample about_mean = centred(sample);
    if (const auto centred_forms = linear_forms(about_mean)) {
      if (auto joint = closed_law(about_mean, *centred_forms, true)) return joint;
    }
  }
  if (!forms || std::ssize(*forms) > SumProgram::kMaxComponents) return {};
  return fourier_law(sample, *forms);
}

}  // namespace

void label_conditions(const Sample& sample, const std::vector<Form>& forms, const std::vector<Expr>& values,
                      Joint& joint) {
  const Substitution summaries = particular_summaries(forms, values, sample.summaries.size());
  for (const SampleStatistic& statistic : sample.statistics) {
    if (statistic.role == Role::kAveraged)
      joint.conditions.emplace_back(statistic.name, substitute(statistic.value, summaries));
  }
}

Joint sample_law(const Instance& instance) {
  const Sample sample = read_sample(instance);
  std::optional<Joint> joint;
  try {
    joint = instance.spec.approximate && !sample.irreducible ? central_limit_law(sample, instance.region)
                                                             : exact_law(sample, instance);
  } catch (const CannotDiscretize& error) {
    sample.source->fail(error.what());
  }
  if (sample.irreducible && !joint) {
    sample.source->fail(
        "the whole sample has no sufficient statistic, so it cannot be solved for; "
        "name some [statistics] of it, or simulate it with evaluate");
  }
  if (!joint) {
    std::vector<std::string> texts;
    for (const SampleStatistic& statistic : sample.statistics) texts.push_back(statistic.source->text);
    throw InputError(
        fmt::format("{}: no exact joint law is available for {}. For smooth functions of sums, "
                    "approximation = \"normal\" gives the central limit law",
                    sample.statistics.back().source->place, fmt::join(texts, ", ")));
  }
  // Where S determines T, nothing is left to learn.
  if (std::ranges::count(joint->outputs, Role::kTarget, &Output::role) == 0) {
    joint->add({"a constant", make_law(families::bernoulli(), {0}, joint->next_variable()), Role::kTarget,
                sample.source});
  }
  return *joint;
}

}  // namespace pirp::model
