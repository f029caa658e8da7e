// Quasi-Newton steps in the atoms' places, and in the roots of their masses.
//
// The information curves with an atom's place about as its weight times its metric, and with the root of its
// mass by about 4. So the first step is Blahut-Arimoto's in the weights, and up R for each atom, however
// light. In roots, a weight that should vanish does so quickly. Budgets enter by an augmented Lagrangian.
#include <algorithm>

#include "host/numerics/geometry.hpp"
#include "host/numerics/quasi_newton.hpp"
#include "host/numerics/weights.hpp"
#include "solvers/search/ascents.hpp"

namespace pirp::search {
namespace {

/// An atom with this share of the usual one in its own posterior, or less, takes longer steps in its weight.
constexpr double kLightShare = 0.5;
constexpr std::size_t kMemory = 12;
/// In one step, the root of a mass changes by this factor at most.
constexpr double kLargestChange = 3;
/// A step that loses is cut to this share, so many times at most.
constexpr double kCut = 0.3;
constexpr int kMostCuts = 3;
/// The gain is judged over so many steps.
constexpr std::size_t kWindow = 4;
/// Of the penalty, in units of one over the variance of a cost, at which it curves as the information does.
constexpr double kStiffness = 4;
/// Once this share of the weight has gone as far as it may, fresh columns are worth more than more steps.
constexpr double kMostlyFar = 0.2;

/// The places, and then the roots.
struct State {
  std::vector<double> variables, gradient, weights, coverage;
  std::vector<double> scores, excesses;  ///< R, and how far it stands above the mean once it is priced.
  double value = 0;
};

class JointAscent {
 public:
  JointAscent(SampledColumns& columns, const Neighbourhood& around, std::span<LocalMetric> metrics,
              const Prices& prices, const DiscreteMeasure& atoms)
      : columns_(columns),
        around_(around),
        metrics_(metrics),
        prices_(prices),
        count_(atoms.size()),
        dimension_(atoms.points.width) {
    for (const PointConstraint& constraint : prices.constraints) {
      double squares = 0;
      for (Index i = 0; i < count_; ++i)
        squares += atoms.weights[i] * std::pow(constraint.cost(atoms.points[i]) - constraint.budget, 2);
      penalties_.push_back(squares > 0 ? kStiffness / squares : 1);
    }
    std::vector<double> variables = atoms.points.values;
    for (const double mass : columns.masses_of(atoms, around)) variables.push_back(std::sqrt(mass));
    now_ = evaluate(std::move(variables));
    first_coverage_ = now_.coverage;
    is_pinned_.resize(count_);
  }

  [[nodiscard]] double value() const { return now_.value; }
  [[nodiscard]] const std::vector<double>& excesses() const { return now_.excesses; }
  [[nodiscard]] DiscreteMeasure prior() const { return {places(now_.variables), now_.weights}; }

  /// False if no step rises.
  bool step() {
    for (Index i = 0; i < count_; ++i)
      metrics_[i].hold_borders(place_in(now_.variables, i), place_in(now_.gradient, i));
    std::vector<double> direction =
        memory_.step(now_.gradient, [&](std::span<double> vector) { precondition(vector); });
    for (int cuts = 0; cuts <= kMostCuts; ++cuts) {
      std::vector<double> variables = advanced(direction);
      // The borders may bend a quasi-Newton step until it no longer rises.
      if (!memory_.is_fresh() &&
          numerics::dot(variables, now_.gradient) <= numerics::dot(now_.variables, now_.gradient)) {
        memory_.forget();
        return step();
      }
      State next = evaluate(std::move(variables));
      if (pin_strays(next)) continue;
      if (next.value > now_.value) {
        memory_.remember(now_.variables, next.variables, now_.gradient, next.gradient);
        now_ = std::move(next);
        return true;
      }
      // It is the step that was taken that must shrink, and that may have been capped.
      std::ranges::transform(next.variables, now_.variables, direction.begin(),
                             [](double to, double from) { return kCut * (to - from); });
      if (cuts == 1 && (pin_misleading(next) || !memory_.is_fresh())) {
        memory_.forget();
        return step();
      }
    }
    return false;
  }

  [[nodiscard]] bool is_mostly_far() const {
    double far = 0;
    for (Index i = 0; i < count_; ++i)
      far += metrics_[i].is_far(place_in(now_.variables, i)) ? now_.weights[i] : 0;
    return far > kMostlyFar;
  }

 private:
  [[nodiscard]] std::span<double> place(std::span<double> all, Index atom) const {
    return all.subspan(atom * dimension_, dimension_);
  }
  [[nodiscard]] std::span<const double> place_in(std::span<const double> all, Index atom) const {
    return all.subspan(atom * dimension_, dimension_);
  }
  [[nodiscard]] Index root(Index atom) const { return count_ * dimension_ + atom; }
  [[nodiscard]] Table places(const std::vector<double>& variables) const {
    return {dimension_, {variables.begin(), variables.begin() + root(0)}};
  }

  /// An atom that has left its neighbourhood's columns would seem to say something new. It may move no
  /// further.
  bool pin_strays(const State& state) {
    bool found = false;
    for (Index i = 0; i < count_; ++i) {
      if (state.coverage[i] >= kLeastCoverage * smaller(1.0, first_coverage_[i])) continue;
      is_pinned_[i] = found = true;
    }
    return found;
  }

  /// At a jump, a kink or a singular edge, an atom's slope says nothing of even a short step, and one such
  /// atom would hold up all the others. Under the mixture as it is, its R then falls by more than any
  /// curvature explains.
  bool pin_misleading(const State& tried) {
    constexpr double kMostCurvature = 4, kRounding = 1e-7;
    const Table from = places(now_.variables), to = places(tried.variables);
    const Scores before = columns_.score_masses(from, masses_of(now_.variables), around_);
    const std::vector<double> after = columns_.score(to, around_, false).values;
    bool found = false;
    Point step(dimension_);
    for (Index i = 0; i < count_; ++i) {
      std::ranges::transform(to[i], from[i], step.begin(), std::minus());
      const double promised = numerics::dot(step, before.slopes[i]) / before.weights[i];
      const double explained = kMostCurvature * std::pow(metrics_[i].length(step), 2) + kRounding;
      if (is_pinned_[i] || after[i] - before.values[i] >= smaller(promised, promised / 2) - explained)
        continue;
      is_pinned_[i] = found = true;
    }
    return found;
  }

  [[nodiscard]] std::vector<double> masses_of(const std::vector<double>& variables) const {
    std::vector<double> masses(count_);
    for (Index i = 0; i < count_; ++i) masses[i] = std::pow(variables[root(i)], 2);
    return masses;
  }

  State evaluate(std::vector<double> variables) {
    const Table points = places(variables);
    std::vector<double> masses = masses_of(variables);
    const Scores scores = columns_.score_masses(points, masses, around_);
    numerics::normalize_weights(masses);
    State state{std::move(variables), scores.slopes.values, scores.weights,    scores.coverage,
                scores.values,        scores.values,        scores.information};
    for (double& excess : state.excesses) excess -= scores.information;
    if (!penalties_.empty()) add_penalties(points, masses, state);
    for (Index i = 0; i < count_; ++i)
      state.gradient.push_back(2 * scores.weights[i] * state.excesses[i] / state.variables[root(i)]);
    return state;
  }

  void add_penalties(const Table& points, std::span<const double> masses, State& state) const {
    Prices moved = prices_;
    for (std::size_t c = 0; c < penalties_.size(); ++c) {
      double excess = -prices_.constraints[c].budget;
      for (Index i = 0; i < count_; ++i) excess += masses[i] * prices_.constraints[c].cost(points[i]);
      moved.multipliers[c] = larger(0.0, prices_.multipliers[c] + penalties_[c] * excess);
      state.value -=
          (std::pow(moved.multipliers[c], 2) - std::pow(prices_.multipliers[c], 2)) / (2 * penalties_[c]);
    }
    double mean = 0;
    for (Index i = 0; i < count_; ++i) mean += masses[i] * moved(points[i]);
    for (Index i = 0; i < count_; ++i) {
      state.excesses[i] -= moved(points[i]) - mean;
      moved.subtract_slope(columns_.model().domain, points[i], masses[i], place(state.gradient, i));
    }
  }

  void precondition(std::span<double> vector) const {
    // Where the data say little, the weights can change that much more before R does.
    constexpr double kLeastOverlap = 1e-6;
    const double curvature = 4 * std::clamp(2 * now_.value, kLeastOverlap, 1.0);
    // An atom's share of the posterior, for its own data, is what makes R fall as its weight grows.
    const auto own_share = [&](Index i) { return smaller(1.0, now_.weights[i] * std::exp(now_.scores[i])); };
    double usual_share = 0;
    for (Index i = 0; i < count_; ++i) usual_share += now_.weights[i] * own_share(i);
    for (Index i = 0; i < count_; ++i) {
      const double stiffness = smaller(
          1.0, (own_share(i) / kLightShare + std::abs(now_.excesses[i]) * 2 / curvature) / usual_share);
      vector[root(i)] /= stiffness;
      metrics_[i].solve(place(vector, i));
      for (double& entry : place(vector, i)) entry = is_pinned_[i] ? 0 : entry / now_.weights[i];
      vector[root(i)] *= std::pow(now_.variables[root(i)], 2) / now_.weights[i] / curvature;
    }
  }

  [[nodiscard]] std::vector<double> advanced(const std::vector<double>& direction) const {
    // A mass stays far from underflow.
    constexpr double kLeastRoot = 1e-20;
    std::vector<double> next = now_.variables;
    for (Index i = 0; i < count_; ++i) {
      if (!is_pinned_[i])
        std::ranges::copy(metrics_[i].advance(place_in(now_.variables, i), place_in(direction, i)),
                          place(next, i).begin());
      double& own = next[root(i)];
      own = larger(kLeastRoot,
                   std::clamp(own + direction[root(i)], own / kLargestChange, own * kLargestChange));
    }
    return next;
  }

  SampledColumns& columns_;
  const Neighbourhood& around_;
  std::span<LocalMetric> metrics_;
  const Prices& prices_;
  Index count_;
  int dimension_;
  std::vector<double> penalties_, first_coverage_;
  std::vector<bool> is_pinned_;
  numerics::QuasiNewton memory_{kMemory, 1};
  State now_;
};

}  // namespace

double Prices::operator()(std::span<const double> point) const {
  double price = 0;
  for (std::size_t c = 0; c < constraints.size(); ++c) {
    const double excess = constraints[c].cost(point) - constraints[c].budget;
    if (excess != 0 && multipliers[c] > 0) price += multipliers[c] * excess;
  }
  return price;
}

void Prices::subtract_slope(const Domain& domain, std::span<const double> point, double scale,
                            std::span<double> gradient) const {
  for (std::size_t c = 0; c < constraints.size(); ++c) {
    if (!(multipliers[c] > 0)) continue;
    const Point slope = numerics::scaled_gradient(domain, constraints[c].cost, to_point(point));
    for (std::size_t k = 0; k < slope.size(); ++k) {
      const double change = scale * multipliers[c] * slope[k] / domain.axes[k].width();
      if (std::isfinite(change)) gradient[k] -= change;
    }
  }
}

Ascended ascend_jointly(SampledColumns& columns, const Neighbourhood& around, std::span<LocalMetric> metrics,
                        const Prices& prices, const AscentLimits& limits, const RunContext& context,
                        DiscreteMeasure& atoms) {
  // A budget at its least cost leaves no room to move.
  if (std::ranges::count(prices.multipliers, kInfinity) > 0)
    return {0, std::nullopt, std::vector<double>(atoms.size())};
  JointAscent ascent(columns, around, metrics, prices, atoms);
  std::vector<double> values{ascent.value()};
  while (std::ssize(values) <= limits.steps && !context.stopped() && !ascent.is_mostly_far() &&
         ascent.step()) {
    values.push_back(ascent.value());
    if (values.size() > kWindow && values.back() - values.end()[-1 - kWindow] < limits.least_gain &&
        std::ranges::max(ascent.excesses()) < limits.most_excess)
      break;
  }
  atoms = ascent.prior();
  return {values.back() - values[0], ascent.value(), ascent.excesses()};
}

}  // namespace pirp::search
