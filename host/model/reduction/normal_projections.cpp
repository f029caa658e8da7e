// Let y = F c + sigma e, with e standard normal, and F = Q R. Then Q' y ~ normal(R c, sigma), and the sum of
// squares of the rest of y is sigma^2 times a chi-square. Together they are sufficient for c and sigma.
#include <algorithm>
#include <numeric>

#include "host/expr/array_function.hpp"
#include "host/model/reduction/reduction.hpp"
#include "host/numerics/matrices.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::model {
namespace {

/// A feature of which the others leave less than this share is a combination of them, but for rounding.
constexpr double kSpanned = 1e-13;

/// Failing a linear form, each of a few rows has a coefficient of its own.
std::optional<LinearForm> form_of_means(const Expr& mean, Index rows) {
  if (std::optional<LinearForm> form = linear_form(mean, rows)) return form;
  if (rows > kMaxOutputs) return {};
  LinearForm own{{}, numerics::zeros(rows, rows)};
  for (Index row = 0; row < rows; ++row) {
    own.coefficients.push_back(substitute(mean, {{row_index(), static_cast<double>(row)}}));
    own.features[row][row] = 1;
  }
  return own;
}

/// The features are those of errors with scale `sigma`, of which there are `count`.
std::optional<std::vector<Law>> project(LinearForm form, const Expr& sigma, double count,
                                        int first_variable) {
  const Index terms = form.features.size();
  const Table r = numerics::orthogonalize(form.features, terms, numerics::norms(form.features, kSpanned));
  std::vector<Law> laws;
  const auto next = [&] { return Expr::variable(first_variable + static_cast<int>(laws.size())); };
  for (Index k = 0; k < terms; ++k) {
    if (r[k][k] == 0) continue;
    Expr mean = 0;
    for (Index m = k; m < terms; ++m) mean += r[k][m] * form.coefficients[m];
    if (index_of(next()) >= kFirstScratch) return {};
    laws.push_back(make_law(families::normal(), {mean, sigma}, next()));
  }
  const double rest = count - static_cast<double>(laws.size());
  if (rest > 0 && !sigma.is_constant())
    laws.push_back(make_law(families::gamma(), {rest / 2, 0.5 / square(sigma)}, next()));
  if (laws.empty() || index_of(next()) > kFirstScratch) return {};
  return laws;
}

}  // namespace

std::optional<std::vector<Law>> normal_projections(const RowGroups& groups, int first_variable) {
  std::optional<LinearForm> means = form_of_means(groups.law.arguments[0], groups.size());
  const std::optional<std::vector<Term>> scale = separate(groups.law.arguments[1], row_index());
  if (!means || !scale || scale->empty()) return {};
  const bool is_known = !groups.law.arguments[1].uses(~kAnyIndex);
  if (!is_known && scale->size() > 1) return {};
  const Term parts = is_known ? Term{groups.law.arguments[1], 1} : scale->front();
  const std::vector<double> relative = values_of({parts.feature, {groups.size()}});
  if (!std::ranges::all_of(relative, [](double value) { return value > 0 && value < kInfinity; })) return {};
  for (Index k = 0; k < means->features.size(); ++k) {
    for (Index group = 0; group < groups.size(); ++group)
      means->features[k][group] *= std::sqrt(groups.counts[group]) / relative[group];
  }
  const double count = std::accumulate(groups.counts.begin(), groups.counts.end(), 0.0);
  std::optional<std::vector<Law>> laws = project(std::move(*means), parts.coefficient, count, first_variable);
  // A gamma law alone would not notice a scale that is negative.
  if (laws)
    laws->front().checks.push_back(
        {0 < parts.coefficient, parts.coefficient, "the scale of normal must be positive"});
  return laws;
}

std::optional<std::vector<Law>> normal_projections(const MultiNormal& law, double copies,
                                                   int first_variable) {
  const Index count = law.mean.shape.rows;
  std::optional<LinearForm> means = form_of_means(law.mean.element, count);
  if (!means || law.covariance.element.uses(~kAnyIndex)) return {};
  const std::optional<Table> lower = law.constant_factor();
  if (!lower) return {};
  // The mean of the copies has the covariance Sigma / copies.
  numerics::solve_lower(*lower, means->features.values);
  for (double& feature : means->features.values) feature *= std::sqrt(copies);
  return project(std::move(*means), 1, 0, first_variable);
}

}  // namespace pirp::model
