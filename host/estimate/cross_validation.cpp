#include "host/estimate/cross_validation.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::estimate {

Design::Design(const CountTable& table)
    : inputs(table.inputs),
      totals(table.input_totals()),
      weights(balancing_weights(totals)),
      counts_(table.strata() * inputs),
      balanced_(counts_.size()) {
  for (const auto& cell : table.cells)
    counts_[table.stratum_of[cell.column] * inputs + cell.input] += cell.count;
  for (Code s = 0; s < table.strata(); ++s) {
    const double mass = std::inner_product(weights.begin(), weights.end(), &counts_[s * inputs], 0.0);
    for (Index x = 0; x < inputs; ++x) balanced_[s * inputs + x] = weights[x] * count(s, x) / mass;
  }
}

double safe_total(std::span<const Scores> scores) {
  double total = 0;
  for (const Scores& one : scores) total += larger(0.0, one.held_out.low());
  return total;
}

CrossValidation::CrossValidation(const Design& design, const Workspace& workspace)
    : design_(design), workspace_(workspace) {
  moments_.fill(MomentsByBudget(workspace.budgets, std::vector<Moments>(design.inputs)));
}

/// Row-major. The row of a rare input is drawn towards the others, or its noise would attract the prior.
std::vector<double> CrossValidation::fitted_channel(const Decoded& training) const {
  constexpr double kLeastCell = 1e-12;  // Gives a law to an input of which the fold saw nothing.
  const CountTable& seen = training.seen;
  const Index inputs = design_.inputs, columns = seen.columns();
  const std::vector<double> masses = seen.column_totals(design_.weights);
  const auto reliability = [&](Index x) { return design_.totals[x] * design_.weights[x]; };
  const double best = reliability(std::ranges::max_element(design_.totals) - design_.totals.begin());

  std::vector<double> channel(inputs * columns), sums;
  for (Index x = 0; x < inputs; ++x) {
    const std::span row(&channel[x * columns], columns);
    const double trust = reliability(x) / best;
    sums.assign(seen.strata(), 0);
    for (Index j = 0; j < columns; ++j) {
      row[j] = masses[j] * (trust * training.ratios[j * inputs + x] + 1 - trust);
      sums[seen.stratum_of[j]] += row[j];
    }
    for (Index j = 0; j < columns; ++j) {
      const Code s = seen.stratum_of[j];
      row[j] = kLeastCell + (row[j] > 0 ? design_.share(s, x) * row[j] / sums[s] : 0);
    }
  }
  return channel;
}

void CrossValidation::choose_priors(const Decoded& training) {
  const std::vector<double> cells = fitted_channel(training);
  const Matrix channel{{design_.inputs, training.seen.columns(), cells.data()}};
  priors_.clear();
  for (const Result& result : workspace_.solve({&channel, 1}, training.seen.groups())) {
    std::vector<double>& prior = priors_.emplace_back(design_.inputs);
    for (size_t k = 0; k < result.prior.rows.size(); ++k)
      prior[result.prior.rows[k]] = result.prior.weights[k];
  }
}

void CrossValidation::add(Exposure exposure, const Decoded& decoded) {
  MomentsByBudget& into = moments_[static_cast<size_t>(exposure)];
  const Index inputs = design_.inputs;
  for (Index budget = 0; budget < workspace_.budgets; ++budget) {
    workspace_.context.throw_if_stopped();
    const std::vector<double>& prior = priors_[budget];
    const auto mixture_at = [&](Code column) {
      double mixture = 0, mass = 0;
      for (Index x = 0; x < inputs; ++x) {
        const double joint = prior[x] * design_.share(decoded.seen.stratum_of[column], x);
        mixture += joint * decoded.ratios[column * inputs + x];
        mass += joint;
      }
      return mixture / mass;
    };
    Code mixed = -1;
    double mixture = 0;
    for (const auto& [x, column, count] : decoded.seen.cells) {
      Moments& moments = into[budget][x];
      moments.count += count;
      if (prior[x] == 0) continue;
      if (std::exchange(mixed, column) != column) mixture = mixture_at(column);
      const double term = prior[x] * std::log(decoded.ratios[column * inputs + x] / mixture);
      moments.weight += count * prior[x];
      moments.sum += count * term;
      moments.squares += count * term * term;
    }
  }
}

Score CrossValidation::score_of(std::span<const Moments> by_input) const {
  // A sample in which the decoder never errs shows no variance. So the variance is taken as if the sample
  // also held this many outputs that their inputs had never given, whose L is the floor.
  constexpr double kUnseenSurprises = 2;
  double mean = 0, variance = 0, floor_cost = 0;
  for (Index x = 0; x < design_.inputs; ++x) {
    const auto& [count, weights, sum, squares] = by_input[x];
    if (count == 0) continue;
    const double n = design_.totals[x], term = sum / count, weight = weights / count;
    const double surprise = (term - weight * std::log(design_.floored(0, x))) / n;
    mean += term;
    floor_cost += weight / n;
    variance += larger(0.0, squares / count - term * term) / larger(1.0, n - 1) +
                kUnseenSurprises * weight * surprise * surprise;
  }
  return {mean, std::sqrt(variance), floor_cost};
}

std::vector<Scores> CrossValidation::scores() const {
  std::vector<Scores> all(workspace_.budgets);
  for (size_t k = 0; k < all.size(); ++k)
    all[k] = {score_of(moments_[0][k]), score_of(moments_[1][k]), score_of(moments_[2][k])};
  return all;
}

}  // namespace pirp::estimate
