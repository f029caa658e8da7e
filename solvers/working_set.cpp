#include "solvers/working_set.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "solvers/newton_room.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

/// The search gives way to sweeps if the gap does not fall by this factor in so many rounds, or if so many
/// fits fail.
constexpr double kProgress = 0.9;
constexpr int kPatience = 30, kMostFailures = 4;
/// A round fits its rows to this share of the last gap: it only has to show which rows are missing.
constexpr double kShareOfGap = 1e-2;
/// Only a fit far tighter than the tolerance tells used rows from their unused neighbours.
constexpr double kClosingShareOfGap = 1e-3;
/// A bad round may loosen the next fit by this factor at most.
constexpr double kMostLoosening = 10;
/// A round may triple the members, or add this many to a small set.
constexpr std::size_t kSpareEntries = 64;
/// Violators whose cosine under K is above this enter as one.
constexpr double kSameRowCosine = 0.95;
/// The share of the weight that is spread evenly before a fit, and before one that follows a failure.
constexpr double kInteriorShare = 0.02, kShareAfterFailure = 0.5;
/// A row is idle with less than this share of an even weight, and a deficit of over this share of the gap.
constexpr double kIdleWeight = 1e-2, kIdleDeficit = 0.1;

/// The violators worth adding. Neighbours make K singular and teach nothing, so only unlike ones enter.
std::vector<Index> choose_entering(Channel& channel, const Mixture& mixture, const std::vector<Peak>& peaks,
                                   std::size_t members, const RunContext& context) {
  const std::size_t count = smaller(peaks.size(), 2 * members + kSpareEntries);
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
  if (!newton_fits(channel, rows, context)) {
    std::vector<Index> best;
    for (const int k : falling_order(scores)) best.push_back(rows[k]);
    best.resize(members);
    return best;
  }
  const std::vector<int> stands_for = representatives(*rows_for_newton(channel, rows, context), mixture,
                                                      falling_order(scores), kSameRowCosine);
  std::vector<Index> unlike;
  for (std::size_t k = 0; k < count; ++k) {
    if (stands_for[k] == static_cast<int>(k)) unlike.push_back(rows[k]);
  }
  return unlike;
}

}  // namespace

WorkingSet::WorkingSet(Channel& channel, const Budgets& budgets, const Solution& start, double gap,
                       CertificateGate& gate)
    : channel_(channel),
      budgets_(budgets),
      gate_(gate),
      fit_{.multipliers = start.multipliers, .lower = start.lower},
      gap_(gap) {
  for (std::size_t k = 0; k < start.rows.size(); ++k) {
    if (!budgets.barred(start.rows[k])) members_.push_back({start.rows[k], start.weights[k]});
  }
  fit_.multipliers.resize(budgets.count());
  admit({}, kInteriorShare);
}

void WorkingSet::run(Channel& channel, std::vector<WorkingSet*> searches) {
  const Index rows = channel.shape().rows;
  std::vector<double> scores;
  while (true) {
    std::vector<char> goes_on(searches.size());
    for_each(channel, searches, [&](Index k) { goes_on[k] = searches[k]->fit_members(); });
    std::erase_if(searches, [&](WorkingSet* const& search) { return !goes_on[&search - searches.data()]; });
    if (searches.empty()) return;
    std::vector<const Mixture*> mixtures(searches.size());
    std::transform(searches.begin(), searches.end(), mixtures.begin(),
                   [](WorkingSet* search) { return &search->fit_.mixture; });
    const bool shared = searches.size() > 1;
    if (shared) {
      scores.resize(searches.size() * rows);
      channel.score_each(mixtures, scores);
    }
    std::vector<Scan> scans(searches.size());
    for_each(channel, searches, [&](Index k) {
      const WorkingSet& search = *searches[k];
      const std::vector<double> prices = search.budgets_.prices(search.fit_.multipliers);
      const double level = search.violation_level();
      scans[k] = shared ? Scan::of(std::span(scores).subspan(k * rows, rows), prices, level)
                        : channel.scan(*mixtures[k], prices, level);
    });
    for (std::size_t k = 0; k < searches.size(); ++k) searches[k]->take(scans[k]);
  }
}

/// A small fit cannot use several threads, but several fits can. That needs rows that the host holds, room
/// for every K at once, and no listener, who must be called on this thread.
void WorkingSet::for_each(Channel& channel, std::span<WorkingSet* const> searches,
                          const std::function<void(Index)>& work) {
  if (searches.size() < 2) return searches.empty() ? void() : work(0);
  const RunContext& context = searches[0]->gate_.context;
  Index members = 0;
  for (const WorkingSet* search : searches) members += std::ssize(search->rows_);
  const bool together = channel.shape().in_one_piece && !channel.needs_audit() && !context.on_iteration &&
                        newton_fits(channel.shape(), members, context);
  const int parts = together ? std::clamp(context.threads, 1, static_cast<int>(searches.size())) : 1;
  in_parts(parts, parts, [&](int part, Index, Index) {
    for (Index k = part; k < std::ssize(searches); k += parts) work(k);
  });
}

/// False if the search is over.
bool WorkingSet::fit_members() {
  while (!done_ && idle_++ < kPatience && newton_fits(channel_, rows_, gate_.context)) {
    const double allowed = gate_.rule.allowed_gap(fit_.lower);
    closing_ = gap_ * kShareOfGap <= allowed / 2;
    const FitTarget target =
        closing_ ? FitTarget{allowed * kClosingShareOfGap, allowed / 2} : FitTarget{gap_ * kShareOfGap};
    fit_weights(*rows_for_newton(channel_, rows_, gate_.context), budgets_.excesses(rows_), target, gate_,
                fit_);
    if (gate_.context.stopped() || (!fit_.solved && ++failures_ > kMostFailures)) break;
    if (fit_.within_budgets) return true;
    prune(kInfinity);
    admit({}, 1);
  }
  return false;
}

double WorkingSet::violation_level() const { return fit_.lower + gate_.rule.allowed_gap(fit_.lower) / 2; }

void WorkingSet::take(const Scan& scan) {
  Solution prior = support_of(fit_.weights);
  for (Index& row : prior.rows) row = rows_[row];
  prior.multipliers = fit_.multipliers;
  prior.lower = fit_.lower;
  prior.upper = scan.upper;
  ++gate_.sweeps;
  done_ = gate_.offer("scan", std::move(prior)) && closing_;
  if (done_) return;

  const double gap = scan.upper - fit_.lower;
  if (gap < kProgress * best_gap_) {
    best_gap_ = gap;
    idle_ = 0;
  }
  gap_ = smaller(gap, kMostLoosening * best_gap_);
  const std::vector<Index> entering =
      choose_entering(channel_, fit_.mixture, scan.peaks, rows_.size(), gate_.context);
  prune(gap);
  admit(entering,
        fit_.solved ? smaller(kInteriorShare, std::sqrt(larger(gap, kEpsilon / 2))) : kShareAfterFailure);
}

/// Adds rows, and moves `share` of the weight to all members evenly, since Newton starts from the interior.
void WorkingSet::admit(std::span<const Index> entering, double share) {
  for (Index row : entering) members_.push_back({row, 0});
  for (Index row : budgets_.anchor().rows) members_.push_back({row, 0});
  std::stable_sort(members_.begin(), members_.end(),
                   [](const Member& a, const Member& b) { return a.row < b.row; });
  members_.erase(std::unique(members_.begin(), members_.end(),
                             [](const Member& a, const Member& b) { return a.row == b.row; }),
                 members_.end());
  rows_.clear();
  fit_.weights.clear();
  for (const Member& member : members_) {
    rows_.push_back(member.row);
    fit_.weights.push_back(member.weight + share / static_cast<double>(members_.size()));
  }
}

/// Lets go of the rows that the fit hardly uses. A row is let go only once, which rules out cycling.
void WorkingSet::prune(double gap) {
  members_.clear();
  const auto size = static_cast<double>(rows_.size());
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const bool idle = fit_.weights[k] * size < kIdleWeight && fit_.deficits[k] > kIdleDeficit * gap;
    if (!idle || !let_go_.insert(rows_[k]).second) members_.push_back({rows_[k], fit_.weights[k]});
  }
}

}  // namespace pirp
