#include "host/model/sample/sample_law.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/sum_program.hpp"
#include "host/model/quadrature/expectations.hpp"
#include "host/model/quadrature/peak_finder.hpp"
#include "host/model/reduction/reduction.hpp"
#include "host/model/sample/undefined_statistics.hpp"

namespace pirp::model {
namespace {

Joint fourier_law(const Sample& sample, const std::vector<Form>& forms) {
  Joint joint;
  Law draw = sample.draw;
  for (const Summary& summary : sample.summaries) draw.add_breaks_of(summary.feature);
  const Expr x = joint.next_variable();
  joint.add({"a draw", draw.with({{draw.variable, x}}), Role::kTarget, sample.source});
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
  const std::optional<int> values = countable_values(law);
  if (!values || !sample.statistics.empty()) return {};
  const double low = std::ceil(law.support.low.value());
  const Expr log_mass = normalize(law, instance.region).log_density;
  std::vector<Expr> chances(*values);
  for (int k = 0; k < *values; ++k) chances[k] = exp(substitute(log_mass, {{law.variable, low + k}}));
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

std::optional<Joint> censored_totals(const Sample& sample, const Instance& instance) {
  const Statistic& observation = instance.spec.observations[0];
  const StatedLaw stated(observation.definition, instance.scope, observation.name);
  const std::optional<Law> law =
      law_of_censored_totals(stated, static_cast<double>(instance.n.value_or(1)), instance, kFirstOutput);
  if (!law || !sample.statistics.empty()) return {};
  Joint joint;
  joint.add({"the totals", *law, Role::kTarget, sample.source});
  return joint;
}

std::optional<Joint> exact_law(const Sample& sample, const Instance& instance) {
  if (sample.irreducible)
    return sample.draw.coding ? censored_totals(sample, instance) : counts_law(sample, instance);
  refuse_undefined_statistics(sample, instance.region);
  const std::optional<std::vector<Form>> forms = linear_forms(sample);
  const auto ranked = std::ranges::count_if(sample.summaries, [](const Summary& s) { return s.rank > 0; });
  if (ranked > 0)
    return forms && ranked == std::ssize(sample.summaries) ? order_law(sample, *forms, instance.region)
                                                           : std::nullopt;
  if (auto joint = named_law_of_sums(sample, forms)) return joint;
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
    throw TooManyOutcomes(fmt::format(
        "{}: the whole sample has no small sufficient statistic, so its outcomes cannot be listed",
        sample.source->place));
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
