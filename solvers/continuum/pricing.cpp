#include "solvers/continuum/pricing.hpp"

#include "solvers/audit.hpp"

namespace pirp::continuum {

double Excess::operator()(std::span<const double> point) const {
  return excess_of(constraint->cost(point), constraint->budget, scale);
}

Pricing::Pricing(std::span<const PointConstraint> constraints, const Budgets& budgets)
    : constraints_(constraints) {
  for (int c = 0; c < budgets.count(); ++c)
    excesses_.push_back({&constraints[budgets.stated_index(c)], budgets.scale(c)});
}

std::vector<double> Pricing::excesses_at(const Table& points) const {
  std::vector<double> values;
  for (const Excess& excess : excesses_) {
    for (Index i = 0; i < points.size(); ++i) values.push_back(excess(points[i]));
  }
  return values;
}

Objective Pricing::scores(const Fit& fit) const {
  return [this, &fit](const Table& points, Channel& rows) {
    std::vector<double> scores(points.size()), prices(excesses_.empty() ? 0 : points.size());
    rows.score(fit.mixture, scores);
    for (Index i = 0; i < std::ssize(prices); ++i) {
      for (std::size_t c = 0; c < excesses_.size(); ++c)
        prices[i] += fit.multipliers[c] * excesses_[c](points[i]);
      scores[i] -= prices[i];
    }
    if (rows.needs_audit()) audit_scores(rows, fit.mixture, prices, scores);
    return scores;
  };
}

std::vector<double> Pricing::scaled(std::span<const double> multipliers) const {
  std::vector<double> found;
  found.reserve(excesses_.size());
  for (const Excess& excess : excesses_)
    found.push_back(multipliers[excess.constraint - constraints_.data()] * excess.scale);
  return found;
}

std::vector<double> Pricing::stated(std::span<const double> multipliers) const {
  std::vector<double> found(constraints_.size());
  for (std::size_t c = 0; c < excesses_.size(); ++c)
    found[excesses_[c].constraint - constraints_.data()] = multipliers[c] / excesses_[c].scale;
  return found;
}

}  // namespace pirp::continuum
