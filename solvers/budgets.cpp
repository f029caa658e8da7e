#include "solvers/budgets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/newton.hpp"
#include "pirp/error.hpp"
#include "solvers/matrix_game.hpp"
#include "solvers/tiled.hpp"

namespace pirp {
namespace {

/// Of what the prior's rows spend and save. Rounding overspends far less, unless some cost dwarfs the rest.
constexpr double kMostOverspending = 1e-6;
/// A budget within rounding of the lowest cost leaves nothing to save. It is kept to this share of itself, or
/// of the least that a row overspends.
constexpr double kBudgetRounding = 1e-9;

void require_budget_kept(const RowConstraint& constraint, const Solution& solution, double scale) {
  const auto [cheapest, dearest] = std::ranges::minmax(constraint.costs);
  double spent = 0, magnitude = -excess_of(cheapest, constraint.budget, scale);
  for (std::size_t k = 0; k < solution.rows.size(); ++k) {
    const double share =
        solution.weights[k] * excess_of(constraint.costs[solution.rows[k]], constraint.budget, scale);
    spent += share;
    magnitude += std::abs(share);
  }
  double least_over = kInfinity;
  for (const double cost : constraint.costs) {
    if (const double over = excess_of(cost, constraint.budget, scale); over > 0)
      least_over = smaller(least_over, over);
  }
  const double rounding = kBudgetRounding * larger(std::abs(constraint.budget) / scale, least_over);
  if (spent <= kMostOverspending * magnitude + rounding) return;
  throw InputError(
      fmt::format("{}: the budget {} is lost in the rounding of costs from {} to {}. Leave out the inputs "
                  "whose costs are extreme",
                  constraint.name, constraint.budget, cheapest, dearest));
}

}  // namespace

double excess_of(double cost, double budget) {
  return std::abs(cost - budget) <= 4 * kEpsilon * std::abs(budget) ? 0 : cost - budget;
}

double excess_of(double cost, double budget, double scale) {
  const double excess = excess_of(cost, budget);
  return std::isinf(excess) ? cost / scale - budget / scale : excess / scale;
}

void refuse_near_tie(const std::string& name, double cost, double budget, double spread) {
  constexpr double kNearTie = 1e-7;
  if (const double excess = excess_of(cost, budget); excess <= 0 || excess > kNearTie * spread) return;
  throw InputError(
      fmt::format("{}: the budget is the lowest cost, and rounding hides which points have it; list those "
                  "under `values`, or raise the budget",
                  name));
}

Budgets::Budgets(std::span<const RowConstraint> constraints, Index rows) : rows_(rows), stated_(constraints) {
  if (constraints.size() > kMostConstraints) {
    throw InputError(
        fmt::format("there are {} constraints, and the limit is {}", constraints.size(), kMostConstraints));
  }
  for (const RowConstraint& constraint : constraints) {
    const double lowest = *std::min_element(constraint.costs.begin(), constraint.costs.end());
    if (excess_of(lowest, constraint.budget) > 0) {
      throw InputError(fmt::format("{}: the budget {} cannot be met: the lowest cost is {}", constraint.name,
                                   constraint.budget, lowest));
    }
  }
  if (!any()) return;
  bar_rows_or_price();
  find_anchor();
}

void Budgets::bar_unaffordable_rows() {
  // With several budgets, even a negligible weight may buy room in another.
  if (stated_.size() != 1 || count() != 1) return;
  const RowConstraint& only = stated_[0];
  const auto [cheapest, dearest] = std::ranges::minmax(only.costs);
  const double affordable = only.budget + (only.budget - cheapest) / kNegligibleMass;
  if (dearest <= affordable) return;
  barred_.resize(rows_);
  for (Index row = 0; row < rows_; ++row) barred_[row] = only.costs[row] > affordable;
  bar_rows_or_price();
  find_anchor();
}

void Budgets::bar_rows_or_price() {
  for (bool changed = true; changed;) {
    changed = false;
    priced_.clear();
    for (int index = 0; index < static_cast<int>(stated_.size()); ++index) {
      const auto over = [&](Index row) {
        return excess_of(stated_[index].costs[row], stated_[index].budget);
      };
      double least = kInfinity, most = -kInfinity;
      for (Index row = 0; row < rows_; ++row) {
        if (barred(row)) continue;
        least = smaller(least, over(row));
        most = larger(most, over(row));
      }
      if (least != 0)
        priced_.push_back({index, smaller(larger(-least, most), std::numeric_limits<double>::max())});
      if (least != 0 || most == 0) continue;
      barred_.resize(rows_);
      for (Index row = 0; row < rows_; ++row) barred_[row] = barred_[row] || over(row) > 0;
      changed = true;
    }
  }
}

/// The prior whose largest mean excess is least.
void Budgets::find_anchor() {
  // Of the game's value, whose payoffs are at most 1.
  constexpr double kRounding = 1e-14;
  anchor_ = {};
  if (count() == 0) {
    Index first_allowed = 0;
    while (barred(first_allowed)) ++first_allowed;
    anchor_ = {.rows = {first_allowed}, .weights = {1}};
    return;
  }
  const MinimaxMixture best = minimax_mixture(
      count(), rows_, [&](int c, Index row) { return barred(row) ? NAN : larger(-1.0, excess(c, row)); });
  if (best.value > kRounding) {
    std::string budgets;
    for (const RowConstraint& constraint : stated_) {
      budgets += fmt::format("{}{} ({})", budgets.empty() ? "" : ", ", constraint.budget, constraint.name);
    }
    throw InputError("no prior is within these budgets together: " + budgets);
  }
  if (count() > 1) leeway_ = larger(0.0, best.value + 16 * kEpsilon);
  for (const auto& [row, weight] : best.weights) {
    anchor_.rows.push_back(row);
    anchor_.weights.push_back(weight);
  }
}

double Budgets::excess(int c, Index row) const {
  const RowConstraint& constraint = stated_[priced_[c].index];
  return excess_of(constraint.costs[row], constraint.budget, priced_[c].scale) - leeway_;
}

std::vector<double> Budgets::excesses(std::span<const Index> rows) const {
  std::vector<double> found;
  for (int c = 0; c < count(); ++c) {
    for (Index row : rows) found.push_back(excess(c, row));
  }
  return found;
}

std::vector<double> Budgets::prices(std::span<const double> multipliers) const {
  std::vector<double> found(any() ? rows_ : 0);
  for (Index row = 0; row < static_cast<Index>(found.size()); ++row) {
    if (barred(row)) found[row] = kInfinity;
    for (int c = 0; c < count() && !barred(row); ++c) found[row] += multipliers[c] * excess(c, row);
  }
  return found;
}

// The capacity's slope as the budget rises from the lowest cost: the best gain per unit of cost among barred
// rows. It is infinite if one of them reaches an output that the prior does not.
double Budgets::barring_multiplier(int index, const Solution& solution, Channel& channel) const {
  Mixture mixture;
  channel.select_on_host(solution.rows)->mix(solution.weights, mixture);
  std::vector<double> scores(rows_), without_floor(rows_);
  // It is printed, and no bound checks it, so it is not left to a card.
  const std::unique_ptr<Channel> on_host =
      channel.needs_audit() ? channel.select_on_host(row_range(0, rows_)) : nullptr;
  Channel& all = on_host ? *on_host : channel;
  all.score(mixture, scores);
  for (std::size_t y = 0; y < mixture.mass.size(); ++y) {
    if (mixture.mass[y] == floored(0, static_cast<Index>(y), channel.shape().outputs))
      mixture.log[y] -= std::copysign(1, -mixture.log[y]);
  }
  all.score(mixture, without_floor);
  // A row reaches such an output if moving the floor there moves its score by more than rounding.
  constexpr double kVisibleChange = 1e-9;
  double slope = 0;
  for (Index row = 0; row < rows_; ++row) {
    const double over = excess_of(stated_[index].costs[row], stated_[index].budget);
    if (!barred(row) || over <= 0) continue;
    if (without_floor[row] > scores[row] + kVisibleChange) return kInfinity;
    double gain = scores[row] - solution.upper;
    for (int c = 0; c < count(); ++c) gain -= solution.multipliers[c] * excess(c, row);
    slope = larger(slope, gain / over);
  }
  return slope;
}

void Budgets::describe(Solution& solution, Channel& channel) const {
  std::vector<double> multipliers;
  for (int index = 0, c = 0; index < static_cast<int>(stated_.size()); ++index) {
    double mean = 0;
    for (std::size_t k = 0; k < solution.rows.size(); ++k)
      mean += solution.weights[k] * stated_[index].costs[solution.rows[k]];
    solution.mean_costs.push_back(mean);
    if (c < count() && priced_[c].index == index) {
      require_budget_kept(stated_[index], solution, priced_[c].scale);
      multipliers.push_back(solution.multipliers[c] / priced_[c].scale);
      ++c;
    } else {
      multipliers.push_back(barring_multiplier(index, solution, channel));
    }
  }
  solution.multipliers = multipliers;
}

}  // namespace pirp
