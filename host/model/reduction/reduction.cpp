#include "host/model/reduction/reduction.hpp"

#include <algorithm>
#include <map>

#include "host/expr/array_function.hpp"

namespace pirp::model {
namespace {

/// So few outcomes are listed as they are, since their rows are banded and those of a table are not.
constexpr double kFewOutcomes = 5000;

bool is_data(const Expr& formula) { return !formula.uses(~kAnyIndex); }

/// A law as so many copies of a simpler one.
struct Copies {
  Law law;
  Expr count = 1;
};

Copies as_copies(const Law& law) {
  if (law.family == &families::binomial() && is_data(law.arguments[0]))
    return {make_law(families::bernoulli(), {law.arguments[1]}, law.variable), law.arguments[0]};
  if (law.family != &families::poisson()) return {law};
  Expr mean = law.arguments[0], exposure = 1;
  while (mean.is(Op::kMultiply) && (is_data(mean[0]) || is_data(mean[1]))) {
    const int side = is_data(mean[0]) ? 0 : 1;
    exposure *= mean[side];
    mean = Expr(mean[1 - side]);
  }
  return {make_law(*law.family, {mean}, law.variable), exposure};
}

/// Nothing if the data make a law invalid, which is then for others to report.
std::optional<RowGroups> group_rows(const Law& stated, Index rows, double copies) {
  for (const Check& check : stated.checks) {
    if (is_data(check.holds) && std::ranges::count(values_of({check.holds, {rows}}), 1) < rows) return {};
  }
  const auto [law, count] = as_copies(stated);
  const std::vector<double> counts = values_of({count, {rows}});
  if (!std::ranges::all_of(counts, [](double value) { return value >= 0 && value < kInfinity; })) return {};
  std::vector<std::vector<double>> columns;
  for (const Expr& part :
       parts_within(std::vector{law.log_density, law.support.low, law.support.high}, kAnyIndex)) {
    if (!part.uses_index(row_index())) continue;
    // Inside a sum, a part is a whole row of numbers, and such rows are taken to differ.
    columns.push_back(values_of({part.indices() == row_index().indices() ? part : row_index(), {rows}}));
    if (std::ranges::any_of(columns.back(), [](double value) { return std::isnan(value); })) return {};
  }
  std::map<Point, std::size_t> numbers;
  std::vector<double> firsts;
  RowGroups groups;
  Point key(columns.size());
  for (Index row = 0; row < rows; ++row) {
    if (counts[row] == 0) continue;
    std::ranges::transform(columns, key.begin(), [&](const Point& column) { return column[row]; });
    const auto [entry, is_new] = numbers.try_emplace(key, groups.counts.size());
    if (is_new) firsts.push_back(static_cast<double>(row));
    groups.counts.resize(numbers.size());
    groups.counts[entry->second] += copies * counts[row];
  }
  if (firsts.empty()) return {};
  groups.law = law.with({{row_index(), Array::of_values(firsts).element}});
  return groups;
}

/// The sum within each group, where that is sufficient and has a named law.
std::optional<std::vector<Law>> group_totals(const RowGroups& groups, int first_variable) {
  if (groups.law.family == nullptr || first_variable + groups.size() > kFirstScratch) return {};
  std::vector<Law> totals;
  for (Index group = 0; group < groups.size(); ++group) {
    Law draw = groups.law.with({{row_index(), static_cast<double>(group)}});
    if (draw.components.empty() && draw.origin.empty())
      draw = make_law(*draw.family, draw.arguments, draw.variable);
    Expr feature = draw.variable;
    if (groups.counts[group] != 1) {
      const std::optional<NaturalForm> form = natural_form(draw);
      if (!form || form->terms.size() > 1 || !draw.support.low.is_constant() ||
          !draw.support.high.is_constant())
        return {};
      if (!form->terms.empty()) feature = form->terms[0].feature;
    }
    std::optional<Law> total = law_of_sum(draw, feature, groups.counts[group],
                                          Expr::variable(first_variable + static_cast<int>(group)));
    if (!total) return {};
    totals.push_back(std::move(*total));
  }
  return totals;
}

double count_outcomes(const std::vector<Law>& laws) {
  double count = 1;
  for (const Law& law : laws) count *= law.support.high.value() - law.support.low.value() + 1;
  return count;
}

}  // namespace

Law numbered_outcomes(Index count, int variable) {
  const SymbolicInterval numbers{0, static_cast<double>(count - 1)};
  return {.variable = Expr::variable(variable), .discrete = true, .support = numbers, .reach = numbers};
}

std::optional<LinearForm> linear_form(const Expr& formula, Index rows) {
  const std::optional<std::vector<Term>> terms = separate(formula, row_index());
  if (!terms) return {};
  LinearForm form{{}, {static_cast<int>(rows)}};
  Expr offset = 0;
  for (const Term& term : *terms) {
    if (term.coefficient.is_constant()) {
      offset += term.coefficient * term.feature;
      continue;
    }
    form.coefficients.push_back(term.coefficient);
    form.features.push_back(values_of({term.feature, {rows}}));
  }
  form.offsets = values_of({offset, {rows}});
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(form.features.values, is_finite) || !std::ranges::all_of(form.offsets, is_finite))
    return {};
  return form;
}

std::optional<std::vector<Law>> sufficient_laws(const StatedLaw& stated, double copies,
                                                const Instance& instance, int first_variable) {
  if (const std::optional<MultiNormal>& normal = stated.multi_normal())
    return normal_projections(*normal, copies, first_variable);
  if (stated.width() > 0) return {};
  const double draws = copies * static_cast<double>(larger(stated.rows(), Index{1}));
  if (const auto totals =
          draws > 1 ? law_of_censored_totals(stated, draws, instance, first_variable) : std::nullopt)
    return {{*totals}};
  const Law law = stated.outline();
  const std::optional<RowGroups> groups = group_rows(law, larger(stated.rows(), Index{1}), copies);
  if (!groups) return {};
  std::optional<std::vector<Law>> laws =
      law.family == &families::normal() ? normal_projections(*groups, first_variable) : std::nullopt;
  if (!laws) laws = group_totals(*groups, first_variable);
  if (law.discrete && (!laws || (laws->size() > 2 && !(count_outcomes(*laws) <= kFewOutcomes)))) {
    if (std::optional<Law> sums = law_of_covariate_sums(*groups, instance, first_variable))
      laws = {std::move(*sums)};
  }
  for (const Check& check : laws ? law.checks : std::vector<Check>()) {
    if (check.holds.indices() == 0) laws->front().checks.insert(laws->front().checks.begin(), check);
  }
  return laws;
}

}  // namespace pirp::model
