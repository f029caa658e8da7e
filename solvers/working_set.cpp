#include "solvers/working_set.hpp"

#include <algorithm>
#include <unordered_set>

#include "solvers/fit.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

struct Member {
  Index row;
  double weight;
};

/// The violators worth adding. Neighbours make K singular and teach nothing, so only unlike ones enter.
std::vector<Index> choose_entering(Channel& channel, const Mixture& mixture, const std::vector<Peak>& peaks,
                                   std::size_t members) {
  const std::size_t count = smaller(peaks.size(), 2 * members + 64);
  std::vector<Index> rows;
  std::vector<double> scores;
  // The best of each stretch of rows, rather than the best overall, which crowd around one peak.
  for (std::size_t k = 0; k < count; ++k) {
    const Peak& best = *std::max_element(peaks.data() + k * peaks.size() / count,
                                         peaks.data() + (k + 1) * peaks.size() / count,
                                         [](const Peak& a, const Peak& b) { return a.score < b.score; });
    rows.push_back(best.row);
    scores.push_back(best.score);
  }
  if (count <= members) return rows;
  const std::vector<int> stands_for =
      representatives(*channel.select(rows), mixture, falling_order(scores), 0.95);
  std::vector<Index> unlike;
  for (std::size_t k = 0; k < count; ++k) {
    if (stands_for[k] == static_cast<int>(k)) unlike.push_back(rows[k]);
  }
  return unlike;
}

class WorkingSet {
 public:
  WorkingSet(const Budgets& budgets, const Solution& start) : budgets_(budgets) {
    for (std::size_t k = 0; k < start.rows.size(); ++k) {
      if (!budgets.barred(start.rows[k])) members_.push_back({start.rows[k], start.weights[k]});
    }
    fit.multipliers = start.multipliers;
    fit.multipliers.resize(budgets.count());
  }

  std::vector<Index> rows;
  Fit fit;

  /// Adds rows, and moves `share` of the weight to all members evenly, since Newton starts from the interior.
  void admit(std::span<const Index> entering, double share) {
    for (Index row : entering) members_.push_back({row, 0});
    for (Index row : budgets_.anchor().rows) members_.push_back({row, 0});
    std::stable_sort(members_.begin(), members_.end(),
                     [](const Member& a, const Member& b) { return a.row < b.row; });
    members_.erase(std::unique(members_.begin(), members_.end(),
                               [](const Member& a, const Member& b) { return a.row == b.row; }),
                   members_.end());
    rows.clear();
    fit.weights.clear();
    for (const Member& member : members_) {
      rows.push_back(member.row);
      fit.weights.push_back(member.weight + share / static_cast<double>(members_.size()));
    }
  }

  /// Lets go of the rows that the fit hardly uses. A row is let go only once, which rules out cycling.
  void prune(double gap) {
    members_.clear();
    const auto size = static_cast<double>(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const bool idle = fit.weights[k] * size < 1e-2 && fit.deficits[k] > 0.1 * gap;
      if (!idle || !let_go_.insert(rows[k]).second) members_.push_back({rows[k], fit.weights[k]});
    }
  }

  [[nodiscard]] Solution prior() const {
    Solution found = support_of(fit.weights);
    for (Index& row : found.rows) row = rows[row];
    found.multipliers = fit.multipliers;
    found.lower = fit.lower;
    return found;
  }

 private:
  const Budgets& budgets_;
  std::vector<Member> members_;
  std::unordered_set<Index> let_go_;
};

}  // namespace

std::vector<Peak> certify(Channel& channel, const Budgets& budgets, const Mixture& mixture, Solution& prior,
                          Ledger& ledger) {
  Scan scan = channel.scan(mixture, budgets.prices(prior.multipliers),
                           prior.lower + ledger.rule.allowed_gap(prior.lower) / 2);
  ++ledger.sweeps;
  prior.upper = scan.upper;
  ledger.offer(prior);
  return std::move(scan.peaks);
}

void working_set_newton(Channel& channel, const Budgets& budgets, Solution start, double gap,
                        Ledger& ledger) {
  constexpr int kPatience = 30, kMostFailures = 4;
  WorkingSet set(budgets, start);
  set.admit({}, 0.02);
  double best_gap = kInfinity, allowed = ledger.rule.allowed_gap(start.lower);
  for (int idle = 0, failures = 0;
       idle < kPatience && static_cast<Index>(set.rows.size()) <= kLargestWorkingSet; ++idle) {
    // Early rounds only have to show which rows are missing.
    const bool last = gap * 1e-2 <= allowed / 2;
    fit_weights(*channel.select(set.rows), budgets.excesses(set.rows),
                last ? FitTarget{allowed * 1e-3, allowed / 2} : FitTarget{gap * 1e-2}, ledger, set.fit);
    if (ledger.control.stopped() || (!set.fit.solved && ++failures > kMostFailures)) return;
    if (!set.fit.within_budgets) {
      set.prune(kInfinity);
      set.admit({}, 1);
      continue;
    }
    Solution prior = set.prior();
    const std::vector<Peak> peaks = certify(channel, budgets, set.fit.mixture, prior, ledger);
    gap = prior.upper - prior.lower;
    if (last && ledger.converged() && ledger.rule.met(prior.lower, prior.upper)) return;
    allowed = ledger.rule.allowed_gap(prior.lower);
    if (gap < 0.9 * best_gap) {
      best_gap = gap;
      idle = 0;
    }
    const std::vector<Index> entering = choose_entering(channel, set.fit.mixture, peaks, set.rows.size());
    set.prune(gap);
    set.admit(entering, set.fit.solved ? smaller(0.02, std::sqrt(larger(gap, 1e-16))) : 0.5);
    gap = smaller(gap, 10 * best_gap);
  }
}

}  // namespace pirp
