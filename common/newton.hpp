// The best prior on a fixed set of rows, by a primal-dual interior-point method with Mehrotra's (1992)
// predictor and corrector. It allocates nothing, and runs on the host and on the card alike.
//
// The information I(w) = w . R(w) is concave. Up to a constant its gradient is R, and its Hessian is -K, with
// K[i][j] = sum_y s P[i][y] P[j][y] / m[y] (see certificate.hpp). With the budgets' excesses as the rows of
// E, w is optimal exactly where
//
//     R(w) - E' multipliers + slack = level,    sum w = 1,    E w + room = 0,
//     w * slack = mu,    multipliers * room = mu,    all four >= 0,
//
// at mu = 0. The solutions for mu > 0 are the central path. Linearising, and eliminating the slack, leaves
//
//     (K + diag(slack / w)) dw + B' d_dual = R - E' multipliers - level + centring,
//
// where B is a row of ones over E, and d_dual the change of the level and the multipliers. One factorisation
// serves every right-hand side, and the few equalities are met through their Schur complement.
//
// `Rows` is the channel. Every member of the team makes each call, and each ends with a barrier:
//   void score(const double* weights, double* scores)   R under that prior
//   void form_hessian(double* diagonal)                        forms K at the prior last scored
//   bool factor(const double* shift)                    factors K + diag(shift), keeping K
//   void solve(double* sides, int count)                consecutive right-hand sides, in place
//
// Rows that never form K have, in place of the last two:
//   bool solve_inexactly(const NewtonSystem&, double* dw, double* d_dual)
// A predictor would double their work, so their steps aim at a fixed share of mu (Gondzio 2012).
#pragma once

#include "common/band.hpp"
#include "common/certificate.hpp"
#include "common/team.hpp"

namespace pirp {

inline constexpr int kMostConstraints = 16;

/// How far a mean excess over the budget is beyond its own rounding. Excesses are scaled to at most 1.
PIRP_HD inline double overspending(double mean, double mean_magnitude) {
  constexpr double kRoundings = 16, kLeastMagnitude = 1e-6;
  return mean - kRoundings * kEpsilon * (mean_magnitude + kLeastMagnitude);
}

PIRP_HD constexpr int newton_doubles(int rows, int constraints) { return (8 + constraints) * rows; }

/// The linear system of one step, whose right-hand side comes in dw:
///
///     (K + diag(slack / w)) dw + B' d_dual = side,    B dw - softness * d_dual = -offsets
struct NewtonSystem {
  int constraints;
  const double *weights, *slack, *diagonal, *excess;
  const double *softness, *offsets;  ///< One for each row of B.
  double aimed_gap;                  ///< A residual matters only beside this, and beside its row's slack.
};

template <class Rows>
inline constexpr bool kSolvesInexactly = requires {
  &Rows::solve_inexactly;
};

/// Maximises the information subject to excess[c] . weights <= 0 for each constraint c.
template <class Team, class Rows, int kMost = 0>
class Newton {
 public:
  double lower = 0, upper = kInfinity;
  double multipliers[kMost + 1] = {};
  int steps = 0;
  /// Short steps along the central path: several times slower, for rows on which long steps fail.
  bool cautious = false;

  /// `weights` must be positive and sum to 1. `excess` is constraints x size.
  PIRP_HD Newton(const Team& team, Rows& rows, int size, double* weights, double* workspace,
                 const double* excess = nullptr, int constraints = 0)
      : team_(team),
        rows_(rows),
        n_(size),
        constraints_(constraints),
        excess_(excess),
        w_(weights),
        score_(workspace),
        slack_(score_ + n_),
        diagonal_(slack_ + n_),
        centring_(diagonal_ + n_),
        d_slack_(centring_ + n_),
        trial_(d_slack_ + n_),
        d_w_(trial_ + n_),
        borders_(d_w_ + n_) {}

  /// Steps until the rule holds on these rows. Weights stay positive. False if it stalls first.
  PIRP_HD bool converge(const StopRule& rule) {
    if (!started_) start(rule);
    double best = kInfinity;
    for (int idle = 0; !meets(rule); ++idle) {
      const double distance = larger(upper - lower, overspent_);
      if (distance < kProgress * best) {
        best = distance;
        idle = 0;
      }
      if (idle > (cautious ? kCautiousPatience : kPatience) ||
          !step(smaller(rule.allowed_gap(upper) * kAimedShareOfGap, feasible_ ? kInfinity : overspent_)))
        return false;
    }
    return true;
  }

  /// After converge(), sets the unused rows' weights to 0, stepping on until the rule survives that.
  /// False if it never does, and then the weights stay positive.
  PIRP_HD bool sparsify(const StopRule& rule) {
    for (int attempt = 0; attempt < kPatience; ++attempt) {
      if (round_off(rule)) return true;
      team_.each(n_, [&](int i) { kept()[i] = w_[i]; });
      double kept_multipliers[kMost + 1];
      for (int c = 0; c <= kMost; ++c) kept_multipliers[c] = multipliers[c];
      const bool moved = step(0) && converge(rule);
      if (moved) continue;
      team_.each(n_, [&](int i) { w_[i] = kept()[i]; });
      for (int c = 0; c <= kMost; ++c) multipliers[c] = kept_multipliers[c];
      break;
    }
    evaluate(w_, score_);
    return false;
  }

  [[nodiscard]] PIRP_HD bool meets(const StopRule& rule) const { return feasible_ && rule.met(lower, upper); }

  /// How far a row's priced score is below the best. Not kept up by a successful sparsify().
  [[nodiscard]] PIRP_HD double deficit(int i) const { return upper - priced(score_, i); }

 private:
  /// It has stalled if the gap does not fall by this factor within so many steps.
  static constexpr double kProgress = 0.9;
  static constexpr int kPatience = 8, kCautiousPatience = 48;
  /// Of the allowed gap. Aiming lower would only make the system worse conditioned.
  static constexpr double kAimedShareOfGap = 0.125;
  /// Multipliers start well inside their bound, on the scale of excesses that are at most 1.
  static constexpr double kLeastStartingMultiplier = 0.03;
  /// Several budgets may leave no room at all, and then each is met only to the rounding of the others.
  static constexpr double kSharedRounding = 0.1;
  /// A row whose K[i][i] is this many times that of an even prior reaches outputs that the rest hardly do.
  static constexpr double kTailCurvature = 1e4;
  /// Like rows make K singular. These shares of its diagonal are added in turn, until it can be factored.
  static constexpr double kLeastRidge = 1e-14, kMostRidge = 1e-5, kRidgeGrowth = 100;
  /// One step reduces mu by no more than this factor, and stops this far short of the boundary at most.
  static constexpr double kLeastCentring = 1e-4, kBoundaryMargin = 0.02;
  static constexpr double kCautiousCentring = 0.3, kCautiousBoundaryMargin = 0.3;
  /// What an inexact step aims at, after one of full length. Bolder steps cost more products than they save.
  static constexpr double kInexactCentring = 0.2;
  /// After a step that missed by this many nats, a cautious one only returns to the central path.
  static constexpr double kLargeModelError = 0.1;
  /// K is formed again once it mispredicts the scores by this share of the gap.
  static constexpr double kStaleModelError = 0.3;

  [[nodiscard]] PIRP_HD int constraints() const { return kMost == 0 ? 0 : constraints_; }
  [[nodiscard]] PIRP_HD double* kept() const { return trial_; }
  /// Row c of the equalities: the total weight, and then the budgets.
  [[nodiscard]] PIRP_HD double border(int c, int i) const { return c == 0 ? 1 : excess_[(c - 1) * n_ + i]; }
  [[nodiscard]] PIRP_HD double priced(const double* scores, int i) const {
    double value = scores[i];
    for (int c = 0; c < constraints(); ++c) value -= multipliers[c] * border(c + 1, i);
    return value;
  }

  PIRP_HD void evaluate(const double* weights, double* scores) {
    rows_.score(weights, scores);
    lower = team_.sum(n_, [&](int i) { return weights[i] * scores[i]; });
    upper = team_.max(n_, [&](int i) { return priced(scores, i); });
    overspent_ = 0;
    for (int c = 0; c < constraints(); ++c) {
      spent_[c] = team_.sum(n_, [&](int i) { return weights[i] * border(c + 1, i); });
      const double magnitude = team_.sum(n_, [&](int i) { return weights[i] * fabs(border(c + 1, i)); });
      overspent_ =
          larger(overspent_, overspending(spent_[c], magnitude + (constraints() > 1 ? kSharedRounding : 0)));
    }
    feasible_ = overspent_ <= 0;
  }

  PIRP_HD void start(const StopRule& rule) {
    for (int c = 0; c < constraints(); ++c)
      multipliers[c] = larger(multipliers[c], +kLeastStartingMultiplier);
    evaluate(w_, score_);
    const double margin = larger(larger(fabs(upper - lower), overspent_), rule.allowed_gap(upper));
    level_ = upper + margin;
    team_.each(n_, [&](int i) { slack_[i] = level_ - priced(score_, i); });
    for (int c = 0; c < constraints(); ++c) room_[c] = larger(-spent_[c], margin / (n_ * multipliers[c]));
    started_ = true;
  }

  /// Tries the weights with 0 wherever a row's deficit outweighs its weight. True if the rule still holds.
  PIRP_HD bool round_off(const StopRule& rule) {
    const double price_of_weight = n_ * smaller(1.0, larger(upper, rule.rounding));
    const double best = upper;
    team_.each(n_, [&](int i) {
      // Dropping a row moves R by about w K[i][i], which is not small where the mixture itself is.
      const bool in_tail = steps > 0 && diagonal_[i] > kTailCurvature * n_ &&
                           w_[i] * diagonal_[i] * n_ > rule.allowed_gap(best);
      trial_[i] = w_[i] * price_of_weight < best - priced(score_, i) && !in_tail ? 0 : w_[i];
    });
    for (int pass = 0; pass < 2; ++pass) {
      const double total = team_.sum(n_, [&](int i) { return trial_[i]; });
      if (!(total > 0)) break;
      team_.each(n_, [&](int i) { trial_[i] /= total; });
      evaluate(trial_, d_w_);
      if (meets(rule)) {
        team_.each(n_, [&](int i) { w_[i] = trial_[i]; });
        return true;
      }
      // A row that alone reaches some output may need a weight far below its neighbours'.
      const double allowed = lower + rule.allowed_gap(upper);
      const auto missed = [&](int i) { return trial_[i] == 0 && priced(d_w_, i) > allowed; };
      if (team_.sum(n_, [&](int i) { return missed(i) ? 1.0 : 0.0; }) == 0) break;
      team_.each(n_, [&](int i) { trial_[i] = missed(i) ? w_[i] : trial_[i]; });
    }
    // A step needs the mixture and the means of the present weights.
    if (stale_ || constraints() > 0) evaluate(w_, score_);
    upper = best;
    return false;
  }

  /// The sum of the products that are mu on the central path, after steps of these lengths.
  [[nodiscard]] PIRP_HD double complementarity(double primal, double dual) const {
    double total =
        team_.sum(n_, [&](int i) { return (w_[i] + primal * d_w_[i]) * (slack_[i] + dual * d_slack_[i]); });
    for (int c = 0; c < constraints(); ++c) {
      total += (room_[c] + primal * d_room_[c]) * (multipliers[c] + dual * d_dual_[c + 1]);
    }
    return total;
  }

  /// The longest steps, up to 1, that go `share` of the way to the boundary.
  PIRP_HD void longest_steps(double share, double& primal, double& dual) const {
    primal = team_.max(n_, [&](int i) { return -d_w_[i] / w_[i]; });
    dual = team_.max(n_, [&](int i) { return -d_slack_[i] / slack_[i]; });
    for (int c = 0; c < constraints(); ++c) {
      primal = larger(primal, -d_room_[c] / room_[c]);
      dual = larger(dual, -d_dual_[c + 1] / multipliers[c]);
    }
    primal = 1 / larger(1.0, primal / share);
    dual = 1 / larger(1.0, dual / share);
  }

  PIRP_HD bool factor_system() {
    if (stale_) rows_.form_hessian(diagonal_);
    for (double ridge = kLeastRidge; ridge < kMostRidge; ridge *= kRidgeGrowth) {
      team_.each(n_, [&](int i) { centring_[i] = slack_[i] / w_[i] + ridge * fabs(diagonal_[i]); });
      if (rows_.factor(centring_)) return true;
    }
    return false;
  }

  /// Completes the direction, once d_w_ holds the solution without the equalities.
  PIRP_HD void finish_direction(Band schur) {
    for (int c = 0; c <= constraints(); ++c) {
      d_dual_[c] = team_.sum(n_, [&](int i) { return border(c, i) * d_w_[i]; });
      if (kMost > 0 && c > 0) d_dual_[c] += spent_[c - 1] + room_centring_[c - 1];
    }
    substitute(SerialTeam{}, schur, d_dual_);
    find_slack_direction([&](int i) {
      for (int c = 0; c <= constraints(); ++c) d_w_[i] -= d_dual_[c] * borders_[c * n_ + i];
      return d_w_[i];
    });
  }

  /// What was eliminated from the system follows from d_w(i) and d_dual_.
  template <class Direction>
  PIRP_HD void find_slack_direction(Direction&& d_w) {
    team_.each(n_, [&](int i) { d_slack_[i] = centring_[i] - slack_[i] - slack_[i] / w_[i] * d_w(i); });
    for (int c = 0; c < constraints(); ++c) {
      d_room_[c] = room_centring_[c] - room_[c] - room_[c] / multipliers[c] * d_dual_[c + 1];
    }
  }

  /// The direction that aims straight at the optimum. It also factors the equalities' Schur complement.
  PIRP_HD bool predict(Band schur) {
    team_.each(n_, [&](int i) {
      centring_[i] = 0;
      d_w_[i] = priced(score_, i) - level_;
      for (int c = 0; c <= constraints(); ++c) borders_[c * n_ + i] = border(c, i);
    });
    rows_.solve(d_w_, constraints() + 2);
    for (int c = 0; c <= constraints(); ++c) {
      for (int d = 0; d <= c; ++d) {
        schur.row(c)[d] = team_.sum(n_, [&](int i) { return border(c, i) * borders_[d * n_ + i]; });
      }
      if (kMost == 0 || c == 0) continue;
      schur.row(c)[c] = schur.row(c)[c] * (1 + kLeastRidge) + room_[c - 1] / multipliers[c - 1];
      room_centring_[c - 1] = 0;
    }
    if (!factor(SerialTeam{}, schur)) return false;
    finish_direction(schur);
    return true;
  }

  /// Bends the predicted direction back towards the central path, where each product is `target`.
  PIRP_HD void correct(Band schur, double target, double trust) {
    team_.each(n_, [&](int i) {
      centring_[i] = (target - trust * d_w_[i] * d_slack_[i]) / w_[i];
      d_w_[i] = priced(score_, i) - level_ + centring_[i];
    });
    for (int c = 0; c < constraints(); ++c) {
      room_centring_[c] = (target - trust * d_room_[c] * d_dual_[c + 1]) / multipliers[c];
    }
    rows_.solve(d_w_, 1);
    finish_direction(schur);
  }

  /// Finds a step's direction, and returns the share of mu that it aims at, or 0 if there is none.
  PIRP_HD double find_direction(double least_gap) {
    double schur_entries[(kMost + 1) * (kMost + 2)];
    const Band schur{schur_entries, constraints() + 1, constraints() + 1};
    if (!factor_system() || !predict(schur)) return 0;
    double primal = 0, dual = 0;
    const double before = complementarity(0, 0);
    longest_steps(1, primal, dual);
    const double ratio = larger(complementarity(primal, dual), 0.0) / before;
    const double least_centring = !cautious                         ? kLeastCentring
                                  : model_error_ > kLargeModelError ? 1
                                                                    : kCautiousCentring;
    const double centring = smaller(larger(larger(ratio * ratio, least_gap / before), least_centring), 1.0);
    correct(schur, centring * before / (n_ + constraints()), cautious ? 0 : smaller(primal, dual));
    return centring;
  }

  /// The same, for rows that never form K. After a short step it aims nearer the central path.
  PIRP_HD double find_inexact_direction(double least_gap) {
    rows_.form_hessian(diagonal_);
    const double before = complementarity(0, 0);
    const double centring =
        smaller(larger(larger(1 - last_length_, +kInexactCentring), least_gap / before), 1.0);
    const double target = centring * before / (n_ + constraints());
    team_.each(n_, [&](int i) {
      centring_[i] = target / w_[i];
      d_w_[i] = priced(score_, i) - level_ + centring_[i];
    });
    double softness[kMost + 1] = {}, offsets[kMost + 1] = {};
    for (int c = 0; c < constraints(); ++c) {
      room_centring_[c] = target / multipliers[c];
      softness[c + 1] = room_[c] / multipliers[c];
      offsets[c + 1] = spent_[c] + room_centring_[c];
    }
    const NewtonSystem system{constraints(), w_,       slack_,  diagonal_,
                              excess_,       softness, offsets, centring * before};
    if (!rows_.solve_inexactly(system, d_w_, d_dual_)) return 0;
    find_slack_direction([&](int i) { return d_w_[i]; });
    return centring;
  }

  /// Aiming no lower than `least_gap` leaves rows in the far tails a little weight, and so a safe deficit.
  PIRP_HD bool step(double least_gap) {
    double centring = 0, primal = 0, dual = 0;
    if constexpr (kSolvesInexactly<Rows>) {
      centring = find_inexact_direction(least_gap);
    } else {
      centring = find_direction(least_gap);
    }
    if (centring == 0) return false;
    longest_steps(1 - (cautious ? kCautiousBoundaryMargin : smaller(centring, +kBoundaryMargin)), primal,
                  dual);
    last_length_ = primal = dual = smaller(primal, dual);
    const double total = team_.sum(n_, [&](int i) { return w_[i] + primal * d_w_[i]; });
    // The direction keeps the sum at 1, unless the solve has broken down.
    if (!(total > 0.5 && total < 2)) return false;

    team_.each(n_, [&](int i) {
      centring_[i] = (1 - dual) * (priced(score_, i) + slack_[i] - level_);
      w_[i] = (w_[i] + primal * d_w_[i]) / total;
      slack_[i] += dual * d_slack_[i];
    });
    level_ += dual * d_dual_[0];
    for (int c = 0; c < constraints(); ++c) {
      room_[c] += primal * d_room_[c];
      multipliers[c] += dual * d_dual_[c + 1];
    }
    evaluate(w_, score_);
    ++steps;
    // K depends on the prior only through the mixture, which settles early: keep it while it predicts well.
    const auto error = [&](int i) { return fabs(priced(score_, i) + slack_[i] - level_ - centring_[i]); };
    model_error_ = team_.max(n_, error);
    stale_ = cautious || model_error_ > kStaleModelError * complementarity(0, 0);
    return upper - lower < kInfinity;
  }

  const Team& team_;
  Rows& rows_;
  int n_, constraints_;
  const double* excess_;
  double *w_, *score_, *slack_, *diagonal_;
  double* centring_;  ///< Before and after a direction is found, it is scratch space.
  double *d_slack_, *trial_;
  double *d_w_, *borders_;  // Adjacent, so that one call solves for both.
  double model_error_ = 0;  ///< What the last step's quadratic model got wrong.
  double level_ = 0, overspent_ = 0, last_length_ = 1;
  double spent_[kMost + 1] = {}, room_[kMost + 1] = {}, d_room_[kMost + 1] = {},
                        room_centring_[kMost + 1] = {};
  double d_dual_[kMost + 1] = {};
  bool started_ = false, stale_ = true, feasible_ = true;
};

}  // namespace pirp
