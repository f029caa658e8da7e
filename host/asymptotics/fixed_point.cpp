#include "host/asymptotics/fixed_point.hpp"

#include "host/numerics/prior_information.hpp"
#include "host/numerics/refinement.hpp"
#include "host/numerics/tilting.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {
namespace {

/// The iteration ends when a step changes log w with a variance below this.
constexpr double kSettledVariance = 1e-18;
/// It gives up after so many steps, or so many cells in all: a few seconds.
constexpr double kMostFixedPointSteps = 1e4, kMostCellsSwept = 4e9;
/// The multipliers must be far more accurate than the iteration. Once about three nodes hold all the weight,
/// the nodes no longer stand for a density.
constexpr TiltingRule kTilting{.most_passes = 2000, .tolerance = 1e-11, .most_concentration = 0.3};

/// Each rule has this many times the nodes to an axis of the one before, up to the second number in all.
constexpr double kRuleGrowth = 1.5, kLargestRule = 1e5;
constexpr int kMostRules = 16;
/// One parameter can afford many more nodes, and so digits, than several, which share their first count.
constexpr double kToleranceOnLine = 1e-6, kToleranceInBox = 1e-4, kFirstCountOnLine = 96,
                 kFirstCountInBox = 48;

/// The unknowns of the fixed point.
struct Tilt {
  Mixture mixture;                  ///< m_S
  std::vector<double> multipliers;  ///< lambda
  double log_total = 0;             ///< log Z
  bool too_concentrated = false;    ///< It stopped short of the budgets, as only a few nodes had mass left.
};

/// The nodes at which g is finite, with log(volume) + g in place of their weights.
DiscreteMeasure log_masses(const AsymptoticModel& model, DiscreteMeasure volumes) {
  for (Index i = 0; i < volumes.size(); ++i)
    volumes.weights[i] = std::log(volumes.weights[i]) + model.log_ratio(to_point(volumes.points[i]));
  return volumes.restricted([](auto, double log_mass) { return std::isfinite(log_mass); });
}

Table excesses_at(const Table& points, const std::vector<PointConstraint>& constraints) {
  Table excesses{static_cast<int>(points.size())};
  for (const PointConstraint& constraint : constraints) {
    for (Index i = 0; i < points.size(); ++i)
      excesses.values.push_back(constraint.cost(points[i]) - constraint.budget);
  }
  return excesses;
}

/// The same problem on finitely many nodes.
class DiscreteFixedPoint {
 public:
  DiscreteFixedPoint(const AsymptoticModel& model, const Family& side, DiscreteMeasure volumes)
      : context_(model.context()),
        nodes_(log_masses(model, std::move(volumes))),
        tilting_(excesses_at(nodes_.points, model.instance().constraints), kTilting) {
    if (nodes_.size() == 0) throw NotComputable("the Fisher information is undefined");
    if (side) channel_ = side(nodes_.points);
  }

  /// Starts from the tilt that it is given. Each step puts the last divergences D into the equation, with the
  /// momentum of Nesterov (1983), which restarts when it points uphill (O'Donoghue and Candes, 2015).
  void solve(Tilt& tilt) {
    const Index size = nodes_.size();
    std::vector<double> guess(size), last(size), next(size);
    if (!channel_) {
      weigh(guess, tilt);
      return;
    }
    if (!tilt.mixture.log.empty()) channel_->score(tilt.mixture, guess);
    const auto cells = static_cast<double>(channel_->shape().cells);
    for (double step = 0, age = 0; step < kMostFixedPointSteps && step * cells < kMostCellsSwept;
         ++step, ++age) {
      const std::vector<double> weights = weigh(guess, tilt);
      channel_->mix(weights, tilt.mixture);
      if (tilt.too_concentrated) return;
      channel_->score(tilt.mixture, next);

      // A change that is the same at every node only changes Z.
      const double shift = dot(weights, next) - dot(weights, guess);
      double variance = 0, alignment = 0;
      for (Index i = 0; i < size; ++i) {
        const double change = next[i] - guess[i] - shift;
        variance += weights[i] * change * change;
        alignment += weights[i] * change * (next[i] - last[i]);
      }
      if (variance < kSettledVariance) {
        tilt.log_total -= shift;
        return;
      }
      if (alignment < 0) age = 0;
      for (Index i = 0; i < size; ++i) guess[i] = next[i] + age / (age + 3) * (next[i] - last[i]);
      last = next;
    }
    throw NotComputable("S is so informative that the fixed point was not reached");
  }

 private:
  /// w for these divergences, with the multipliers that keep the budgets.
  std::vector<double> weigh(std::span<const double> divergences, Tilt& tilt) const {
    using Outcome = TiltedWeights::Outcome;
    std::vector<double> logs(divergences.size());
    std::ranges::transform(nodes_.weights, divergences, logs.begin(), std::minus());
    TiltedWeights found = tilting_.tilt(logs, tilt.multipliers, context_);
    context_.throw_if_stopped();
    if (found.outcome == Outcome::kUnfinished) throw NotComputable("no density can meet the constraints");
    tilt.log_total = found.log_total;
    tilt.too_concentrated = found.outcome == Outcome::kTooConcentrated;
    return std::move(found.weights);
  }

  const RunContext& context_;
  DiscreteMeasure nodes_;
  ExponentialTilting tilting_;
  std::unique_ptr<Channel> channel_;
};

/// The right-hand side of the equation at any point, as in Nystrom's method.
LogDensity tilted_density(const AsymptoticModel& model, const Family& side, const Tilt& tilt) {
  return [&model, side, tilt](const Table& points) {
    std::vector<double> values =
        side ? scores_at(points, side, tilt.mixture, model.context()) : std::vector<double>(points.size());
    const Table excesses = excesses_at(points, model.instance().constraints);
    for (Index i = 0; i < points.size(); ++i) {
      values[i] = model.log_ratio(to_point(points[i])) - values[i] - tilt.log_total;
      for (Index c = 0; c < excesses.size(); ++c) values[i] -= tilt.multipliers[c] * excesses[c][i];
    }
    return values;
  };
}

}  // namespace

AsymptoticPrior solve_fixed_point(const AsymptoticModel& model, const Family& side,
                                  std::shared_ptr<const Density> start) {
  const int dimension = model.dimension();
  const double tolerance = dimension == 1 ? kToleranceOnLine : kToleranceInBox;
  const double first_count = dimension == 1 ? kFirstCountOnLine : kFirstCountInBox / dimension;

  std::shared_ptr<const Density> density = std::move(start);
  Tilt tilt{.multipliers = Point(model.instance().constraints.size())};
  int rules = 0;
  // Each rule is that of the last density, so its nodes follow the mass as the tilt concentrates it.
  const auto at_level = [&](std::span<const int> levels) -> std::optional<Approximation> {
    const double count = first_count * std::pow(kRuleGrowth, levels[0]);
    do {
      if (++rules > kMostRules || std::pow(count, dimension) >= kLargestRule) return std::nullopt;
      DiscreteFixedPoint(model, side, density->volume_rule(Point(dimension, count))).solve(tilt);
      try {
        density = std::make_shared<const Density>(model.domain(), tilted_density(model, side, tilt),
                                                  model.context());
      } catch (const DivergentIntegral&) {
        return std::nullopt;
      }
    } while (tilt.too_concentrated);
    // The density has mass 1 on the nodes, so its true mass shows their error.
    return Approximation{.values = {tilt.log_total + density->log_total()},
                         .residual = std::abs(density->log_total())};
  };
  const Refinement found = refine_until_stable(1, {tolerance}, at_level, model.context());
  if (found.error <= tolerance) return AsymptoticPrior::smooth(density, found.values[0]);
  throw NotComputable(tilt.too_concentrated ? "no density can meet the constraints"
                                            : "the fixed point needs too many nodes");
}

}  // namespace pirp::asymptotics
