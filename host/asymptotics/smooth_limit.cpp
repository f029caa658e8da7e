// The limit where S carries at most bounded information. It maximises H(w) + E g - I(theta; S) under the
// constraints, where g is the mean of half the log determinant of J.
#include <algorithm>
#include <numeric>

#include "host/asymptotics/theory.hpp"
#include "host/numerics/information.hpp"
#include "pirp/error.hpp"

namespace pirp::limits {
namespace {

using namespace model;

/// Large enough that a law of S which depends on n has reached its limit, to about 1 / n.
constexpr Index kSideSize = 72'000;

bool measures_hidden(const Asymptotics& model) { return (model.fisher().settled_side & model.hidden) != 0; }

/// The channel from the parameters to S alone.
class SideChannel {
 public:
  SideChannel(const Asymptotics& model, Setting setting, const Discretizer& discretize) {
    Spec spec = model.instance().spec;
    for (Statistic& statistic : spec.statistics) {
      if (statistic.role == Role::kTarget) statistic.role = Role::kHidden;
      if (statistic.role == Role::kAveraged) statistic.role = Role::kTarget;
    }
    if (spec.observation) {
      spec.observation->role = Role::kHidden;
      spec.approximate = model.fisher().unsettled_side == 0;
    }
    // Where S measures what is integrated out, its law is in reach only given that.
    for (Parameter& parameter : spec.parameters) {
      if (parameter.role == Role::kHidden && measures_hidden(model)) parameter.role = Role::kAveraged;
    }
    setting.n = kSideSize;
    rows = discretize(spec, setting);
  }

  Family rows;
};

/// Null where S is absent or ancillary.
std::shared_ptr<const SideChannel> side_channel(const Asymptotics& model, const Setting& setting,
                                                const Discretizer& discretize, const RunContext& context) {
  const Fisher& fisher = model.fisher();
  if (((fisher.settled_side | fisher.unsettled_side) & first_variables(model.instance().dimension)) == 0)
    return {};
  try {
    auto side = std::make_shared<const SideChannel>(model, setting, discretize);
    Cubature spread{{model.instance().dimension}};
    for (const Point& point : scattered(model.domain(), 16)) spread.points.push_back(point);
    spread.weights.assign(spread.points.size(), 1.0 / static_cast<double>(spread.points.size()));
    const Family rows = [&](const Table& points) { return side->rows(points); };
    if (achievement(rows, spread, context).information < 1e-9) return {};
    if (measures_hidden(model)) throw NoAnswer("S confounds the parameters with one that is integrated out");
    return side;
  } catch (const InputError& error) {
    throw NoAnswer(std::string("the law of S alone is out of reach: ") + error.what());
  }
}

/// Turns logarithms into weights that sum to 1, and returns the logarithm of their former sum.
double normalize(std::vector<double>& logs) {
  const double top = std::ranges::max(logs);
  for (double& value : logs) value = std::exp(value - top);
  const double total = std::accumulate(logs.begin(), logs.end(), 0.0);
  for (double& value : logs) value /= total;
  return top + std::log(total);
}

/// What turns exp g into the limit: it is multiplied by exp(-D(p_S || m_S) - multipliers . overspending).
struct Tilt {
  Mixture mixture;
  std::vector<double> multipliers;
  double log_total = 0;
  bool cramped = false;  ///< It stopped short of the budgets, because only a few nodes had mass left.
};

/// The same problem on finitely many nodes.
class FixedPoint {
 public:
  FixedPoint(const Asymptotics& model, const SideChannel* side, const Cubature& all) {
    Table points{all.points.width};
    for (Index i = 0; i < all.points.size(); ++i) {
      const double log_mass = std::log(all.weights[i]) + model.log_ratio(to_point(all.points[i]));
      if (!std::isfinite(log_mass)) continue;
      base_.push_back(log_mass);
      points.push_back(all.points[i]);
    }
    for (const PointConstraint& constraint : model.instance().constraints) {
      std::vector<double>& over = overspending_.emplace_back();
      for (Index i = 0; i < points.size(); ++i)
        over.push_back(constraint.cost(points[i]) - constraint.budget);
    }
    if (side != nullptr) channel_ = side->rows(points);
  }

  /// Blahut and Arimoto's step, with Nesterov's momentum on the divergences.
  void solve(Tilt& tilt, const RunContext& context) {
    const std::size_t size = base_.size();
    std::vector<double> ahead(size), divergences(size), next(size), weights(size);
    if (channel_ && !tilt.mixture.log.empty()) channel_->score(tilt.mixture, ahead);
    const double cells = channel_ ? static_cast<double>(channel_->shape().cells) : 0;
    for (double step = 0, run = 0; step < 1e4 && step * cells < 4e9; ++step, ++run) {
      context.throw_if_stopped();
      std::ranges::transform(base_, ahead, weights.begin(), std::minus());
      meet_budgets(weights, tilt);
      if (channel_) channel_->mix(weights, tilt.mixture);
      if (!channel_ || tilt.cramped) return;
      channel_->score(tilt.mixture, next);
      const double shift = dot(weights, next) - dot(weights, ahead);
      double squares = 0, progress = 0;
      for (std::size_t i = 0; i < size; ++i) {
        squares += weights[i] * std::pow(next[i] - ahead[i] - shift, 2);
        progress += weights[i] * (next[i] - ahead[i] - shift) * (next[i] - divergences[i]);
      }
      if (squares < 1e-18) {
        tilt.log_total -= shift;
        return;
      }
      if (progress < 0) run = 0;
      for (std::size_t i = 0; i < size; ++i)
        ahead[i] = next[i] + run / (run + 3) * (next[i] - divergences[i]);
      divergences = next;
    }
    throw NoAnswer("S is so informative that the fixed point was not reached");
  }

 private:
  /// Tilts log masses until each mean cost is within its budget, by Newton steps on one multiplier at a time.
  void meet_budgets(std::vector<double>& masses, Tilt& tilt) const {
    std::vector<double>& multipliers = tilt.multipliers;
    const std::vector<double> untilted = masses;
    const auto weigh = [&] {
      masses = untilted;
      for (std::size_t c = 0; c < multipliers.size(); ++c) {
        for (std::size_t i = 0; i < masses.size(); ++i) masses[i] -= multipliers[c] * overspending_[c][i];
      }
      tilt.log_total = normalize(masses);
    };
    weigh();
    for (int round = 0; round < 2000; ++round) {
      double largest = 0;
      for (std::size_t c = 0; c < multipliers.size(); ++c) {
        const double mean = dot(masses, overspending_[c]);
        double variance = 1e-300;
        for (std::size_t i = 0; i < masses.size(); ++i)
          variance += masses[i] * std::pow(overspending_[c][i] - mean, 2);
        const double spread = std::sqrt(variance);
        const double step = std::max(std::clamp(mean / spread, -0.5, 0.5) / spread, -multipliers[c]);
        multipliers[c] += step;
        largest = std::max(largest, std::abs(step) * spread);
        weigh();
      }
      tilt.cramped = largest >= 1e-11 && dot(masses, masses) > 0.3;
      if (largest < 1e-11 || tilt.cramped) return;
    }
    throw NoAnswer("no density can meet the constraints");
  }

  std::vector<double> base_;
  std::vector<std::vector<double>> overspending_;
  std::unique_ptr<Channel> channel_;
};

LogDensity tilted(const Asymptotics& model, std::shared_ptr<const SideChannel> side, Tilt tilt) {
  return [&model, side = std::move(side), tilt = std::move(tilt)](const Table& points) {
    std::vector<double> values(points.size());
    const Family rows = [&](const Table& some) { return side->rows(some); };
    if (side) values = scores(rows, points, tilt.mixture, model.context());
    const std::vector<PointConstraint>& constraints = model.instance().constraints;
    for (Index i = 0; i < points.size(); ++i) {
      values[i] = model.log_ratio(to_point(points[i])) - values[i] - tilt.log_total;
      for (std::size_t c = 0; c < constraints.size(); ++c) {
        values[i] -= tilt.multipliers[c] * (constraints[c].cost(points[i]) - constraints[c].budget);
      }
    }
    return values;
  };
}

/// Solves on the nodes of the last density, and on more each time, until the answer stops moving.
Continuous tilted_limit(const Asymptotics& model, const std::shared_ptr<const SideChannel>& side,
                        std::shared_ptr<const Density> density, const RunContext& context) {
  const int dimension = model.instance().dimension;
  Tilt tilt{.multipliers = Point(model.instance().constraints.size())};
  double before = kInfinity;
  double count = dimension == 1 ? 96 : 48.0 / dimension;
  for (int round = 0; round < 16 && std::pow(count, dimension) < 1e5; ++round) {
    FixedPoint(model, side.get(), density->nodes(Point(dimension, count))).solve(tilt, context);
    try {
      density = std::make_shared<const Density>(model.domain(), tilted(model, side, tilt));
    } catch (const Divergent&) {
      break;
    }
    if (tilt.cramped) continue;
    count *= 1.5;
    const double constant = tilt.log_total + density->log_total();
    const double tolerance = dimension == 1 ? 1e-6 : 1e-4;
    if (std::abs(constant - std::exchange(before, constant)) < tolerance &&
        std::abs(density->log_total()) < tolerance) {
      return {.pieces = {{1, density}}, .degrees = dimension, .constant = constant};
    }
  }
  throw NoAnswer(tilt.cramped ? "no density can meet the constraints"
                              : "the fixed point needs too many nodes");
}

/// Set if the limit is the PIRP: the logarithm of their ratio before they are normalised.
std::optional<double> offset_from_pirp(const Theory& theory) {
  if (!theory.pirp) return {};
  const Asymptotics& model = *theory.asymptotics;
  std::vector<double> offsets;
  for (const Point& point : scattered(model.domain(), 12)) {
    const double ours = model.log_ratio(point), theirs = model.log_paper(point);
    if (ours != -kInfinity || theirs != -kInfinity) offsets.push_back(ours - theirs);
  }
  const auto is_same = [&](double offset) { return std::abs(offset - offsets[0]) < 1e-8; };
  return !offsets.empty() && std::ranges::all_of(offsets, is_same) ? std::optional(offsets[0]) : std::nullopt;
}

}  // namespace

void find_smooth_limit(const Setting& setting, const Discretizer& discretize, const RunContext& context,
                       Theory& theory) {
  const Asymptotics& model = *theory.asymptotics;
  const std::shared_ptr<const SideChannel> side = side_channel(model, setting, discretize, context);
  theory.regime = side ? Regime::kSideInformation : Regime::kRegular;
  const std::optional<double> offset = offset_from_pirp(theory);
  const std::shared_ptr<const Density> base =
      offset
          ? theory.pirp->pieces[0].density
          : std::make_shared<const Density>(
                model.domain(), pointwise([&model](const Point& point) { return model.log_ratio(point); }));
  theory.agree = offset && !side && theory.pirp->feasible;
  if (theory.agree || (!side && model.instance().constraints.empty())) {
    theory.limit = {.pieces = {{1, base}},
                    .degrees = model.instance().dimension,
                    .constant = base->log_total() + offset.value_or(0)};
  } else {
    theory.limit = tilted_limit(model, side, base, context);
  }
  theory.tendency =
      theory.agree ? "tend to the PIRP"
      : side       ? "tend to a density that is not the PIRP, because S says something about the parameters"
      : offset     ? "tend to the PIRP as tilted by the constraints"
      : theory.pirp
          ? "tend to the geometric mean of Jeffreys' priors over what is averaged, which is not the PIRP"
          : "tend to a density";
}

}  // namespace pirp::limits
