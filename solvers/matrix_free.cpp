// A product with K costs a sweep over the rows at hand, so the steps run in rounds. Each starts from all rows
// that may be used, and after it a sweep over the whole channel shows which can go, and which must come back.
#include "solvers/matrix_free.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/fit.hpp"
#include "solvers/newton_room.hpp"
#include "solvers/sweeps.hpp"

namespace pirp {
namespace {

/// What a well-conditioned support takes. Where factoring costs less, it is the safer choice.
constexpr double kUsualProducts = 300;
/// A working set is fitted about so often at its full size.
constexpr double kNewtonRounds = 3;
/// A round takes the gap down by this factor, as long as rounds let rows go.
constexpr double kShareOfGap = 1e-2;
/// Of the allowed gap. The last steps are the dearest, so little is kept for the rows that were let go.
constexpr double kShareOfAllowed = 0.9;
/// A round was worth its restart if it leaves no more than this share of the rows.
constexpr double kWorthwhileShare = 0.9;
/// A row is idle if its deficit is this many times its weight, where an even weight is 1.
constexpr double kIdleDeficit = 10;
/// The share of the weight that is spread evenly at the start, unless a tenth of the gap is less.
constexpr double kInteriorShare = 0.1;
/// It has stalled after so many rounds that do not halve the gap.
constexpr int kPatience = 4;

class Rounds {
 public:
  Rounds(Channel& channel, const Budgets& budgets, std::vector<double>& weights, CertificateGate& gate)
      : channel_(channel),
        budgets_(budgets),
        weights_(weights),
        gate_(gate),
        scores_(weights.size()),
        has_left_(weights.size()),
        fit_{.multipliers = std::vector<double>(budgets.count())} {}

  void run() {
    channel_.mix(weights_, fit_.mixture);
    if (!channel_.hessian_operator(fit_.mixture)) return;
    fit_.upper = score_all();
    fit_.lower = std::inner_product(weights_.begin(), weights_.end(), scores_.begin(), 0.0);
    admit_all();
    // Until budgets have their prices, a score says nothing of what a row is worth.
    double gap = budgets_.any() ? 1 : fit_.upper - fit_.lower, best_gap = kInfinity;
    bool rows_leave = budgets_.any() || choose_members(), keeps_all = false;
    for (int idle = 0; idle < kPatience; ++idle) {
      fit_members(gap, larger(rows_leave ? gap * kShareOfGap : 0,
                              kShareOfAllowed * gate_.rule.allowed_gap(fit_.lower)));
      gap = offer();
      if (gate_.finished() || gate_.context.stopped() || !is_affordable()) return;
      if (gap < best_gap / 2) {
        best_gap = gap;
        idle = -1;
      }
      // Where outputs or whole groups lose their mass, the scores hang on tiny weights, which must then stay.
      keeps_all = keeps_all || idle >= 0;
      if (keeps_all) admit_all();
      rows_leave = !keeps_all && choose_members();
    }
  }

 private:
  [[nodiscard]] bool is_affordable() const { return rows_multiplied_ < affordable_rows_; }

  void admit_all() {
    members_.clear();
    for (Index row = 0; row < std::ssize(weights_); ++row) {
      if (!budgets_.barred(row)) members_.push_back(row);
    }
  }

  /// Sets the priced scores, and returns the highest.
  double score_all() {
    channel_.score(fit_.mixture, scores_);
    ++gate_.sweeps;
    return Scan::of(scores_, budgets_.prices(fit_.multipliers), kInfinity).upper;
  }

  void fit_members(double gap, double target) {
    const auto size = static_cast<double>(members_.size());
    const double spread = smaller(kInteriorShare, gap / 10) / size;
    fit_.weights.clear();
    for (const Index row : members_) fit_.weights.push_back(weights_[row] + spread);
    const double support = smaller(size, static_cast<double>(channel_.shape().outputs));
    affordable_rows_ = newton_fits(channel_.shape(), static_cast<Index>(support), gate_.context)
                           ? kNewtonRounds * support * newton_cost_in_steps(channel_.shape(), support)
                           : kInfinity;
    const std::unique_ptr<Channel> some =
        members_.size() < weights_.size() ? channel_.select(members_) : nullptr;
    const auto may_multiply = [&] {
      rows_multiplied_ += size;
      ++gate_.sweeps;
      if (!gate_.best().weights.empty()) gate_.report(gate_.best().lower, gate_.best().upper);
      return is_affordable() && !gate_.context.stopped();
    };
    fit_without_hessian(some ? *some : channel_, budgets_.excesses(members_), target, may_multiply, gate_,
                        fit_);
    std::ranges::fill(weights_, 0);
    for (std::size_t k = 0; k < members_.size(); ++k) weights_[members_[k]] = fit_.weights[k];
  }

  /// Returns the prior's gap.
  double offer() {
    const double upper = score_all();
    if (fit_.within_budgets) {
      gate_.offer("products", {.rows = members_,
                               .weights = fit_.weights,
                               .multipliers = fit_.multipliers,
                               .lower = fit_.lower,
                               .upper = upper});
    }
    return std::abs(upper - fit_.lower);
  }

  /// True if enough rows left to be worth a restart. A row is let go only once, which rules out cycling.
  bool choose_members() {
    const auto before = static_cast<double>(members_.size());
    std::vector<double> stays(weights_.size());
    for (const Index row : members_) {
      const bool idle = weights_[row] * before * kIdleDeficit < fit_.upper - scores_[row];
      stays[row] = !idle || has_left_[row];
      has_left_[row] = has_left_[row] || idle;
    }
    for (const Index row : budgets_.anchor().rows) stays[row] = 1;
    const std::vector<double> beyond = reach_beyond(stays);
    members_.clear();
    for (Index row = 0; row < std::ssize(weights_); ++row) {
      if (stays[row] > 0 || scores_[row] > fit_.lower || (beyond[row] > 1 && !budgets_.barred(row)))
        members_.push_back(row);
    }
    return static_cast<double>(members_.size()) < kWorthwhileShare * before;
  }

  /// Far above 1 for each row with an output that the marked rows all lack. Without such rows the prior's own
  /// mixture would give no bound.
  std::vector<double> reach_beyond(std::span<const double> marks) {
    Mixture reached;
    channel_.mix(marks, reached);
    const Index outputs = channel_.shape().outputs;
    for (Index y = 0; y < std::ssize(reached.log); ++y)
      reached.log[y] = y < outputs && reached.mass[y] < 2 * floored(0, y, outputs)
                           ? -1 / (kNegligibleMass * kNegligibleMass)
                           : 0;
    std::vector<double> scores(marks.size());
    channel_.score(reached, scores);
    return scores;
  }

  Channel& channel_;
  const Budgets& budgets_;
  std::vector<double>& weights_;
  CertificateGate& gate_;
  std::vector<double> scores_;
  std::vector<bool> has_left_;
  std::vector<Index> members_;
  Fit fit_;
  double rows_multiplied_ = 0, affordable_rows_ = kInfinity;
};

}  // namespace

bool matrix_free_pays_off(const Shape& shape, double support, const RunContext& context) {
  return shape.in_one_piece && (newton_cost_in_steps(shape, support) > kUsualProducts ||
                                !newton_fits(shape, static_cast<Index>(support), context));
}

void matrix_free_steps(Channel& channel, const Budgets& budgets, std::vector<double>& weights,
                       CertificateGate& gate) {
  Rounds(channel, budgets, weights, gate).run();
}

}  // namespace pirp
