#include "solvers/continuum/atoms.hpp"

#include <algorithm>
#include <numeric>

#include "host/numerics/qr.hpp"
#include "host/numerics/weights.hpp"

#include "solvers/continuum/joint_step.hpp"

namespace pirp::continuum {
namespace {

/// An interior-point fit must start with weight on every site, so this much is spread over them.
constexpr double kStartingWeight = 1e-4;
/// Steps are judged by the information, so a fit must know it far better than the gap: to these shares of the
/// allowed gap, before and after it zeroes the unused weights.
constexpr double kFitAim = 1e-4, kSparseFitAim = 1.0 / 50;
/// Atoms within this share of the widths merge at their mean. Those further apart are alike only because the
/// data say little, or because the parameters cannot be told apart at all. They merge only if they are within
/// the second figure in standard errors, and then at the heavier.
constexpr double kNearby = 0.3, kIndistinguishable = 0.1;
/// The bias of differences may cost this share of the allowed gap. The spacing stays within the limits, below
/// which rounding takes over.
constexpr double kBiasShare = 1e-2, kLeastSpacing = 5e-4, kMostSpacing = 0.02;
/// The method of Levenberg (1944) and Marquardt (1963): the damping falls after a success, and rises after a
/// failure. Its limits are rounding, and steps too short to matter.
constexpr double kDampingFall = 8, kDampingRise = 10, kLeastDamping = 1e-14, kMostDamping = 1e3;
/// A polish ends after this many steps that do not halve the gain.
constexpr int kIdleSteps = 10;

}  // namespace

std::optional<Atoms> AtomMover::weigh(std::vector<Site> sites, std::span<const double> weights,
                                      std::span<const double> multipliers) {
  std::vector<std::size_t> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return sites[a].at < sites[b].at; });
  Atoms atoms{.fit = {.multipliers = {multipliers.begin(), multipliers.end()}}};
  Fit& fit = atoms.fit;
  for (std::size_t k : order) {
    if (atoms.sites.empty() || atoms.sites.back().at != sites[k].at) {
      atoms.sites.push_back(std::move(sites[k]));
      fit.weights.push_back(kStartingWeight / static_cast<double>(order.size()));
    }
    fit.weights.back() += weights[k];
  }
  const Table points = places(space_, atoms.sites);
  const double allowed = gate_.rule.allowed_gap(capacity_);
  fit_weights(*space_.family(points), pricing_.excesses_at(points),
              loose_ ? FitTarget{allowed / 2} : FitTarget{kFitAim * allowed, kSparseFitAim * allowed}, gate_,
              fit);
  if (!fit.solved) return std::nullopt;
  capacity_ = fit.lower;
  std::erase_if(atoms.sites, [&](const Site& site) { return fit.weights[&site - atoms.sites.data()] == 0; });
  std::erase(fit.weights, 0.0);
  return atoms;
}

bool AtomMover::merge(Atoms& atoms, double reach, double affordable) {
  const std::vector<double>& weights = atoms.fit.weights;
  const std::vector<int> stands_for =
      representatives(*space_.family(places(space_, atoms.sites)), atoms.fit.mixture, falling_order(weights),
                      cosine_at(reach));
  std::vector<Site> sites = atoms.sites;
  std::vector<double> gathered = weights;
  for (std::size_t k = 0; k < sites.size(); ++k) {
    const std::size_t heavier = stands_for[k];
    const Point &from = atoms.sites[k].at, &to = atoms.sites[heavier].at;
    const bool near = travel_distance(space_.domain, from, to) < kNearby;
    if (heavier == k || (!near && reach > kIndistinguishable)) continue;
    gathered[heavier] += std::exchange(gathered[k], 0);
    const Face face = face_of(space_.domain, to);
    if (!near || face_of(space_.domain, from) != face) continue;
    Point mean = interpolate(sites[heavier].at, from, weights[k] / gathered[heavier]);
    if (project(space_.domain, mean, face)) sites[heavier].at = mean;
  }
  std::erase_if(sites, [&](const Site& site) { return gathered[&site - sites.data()] == 0; });
  if (std::erase(gathered, 0.0) == 0) return false;
  std::optional<Atoms> merged = weigh(std::move(sites), gathered, atoms.fit.multipliers);
  if (!merged || merged->fit.lower < atoms.fit.lower - affordable - gate_.rule.rounding) return false;
  atoms = std::move(*merged);
  return true;
}

std::optional<Atoms> AtomMover::without_light_atoms(Atoms atoms) const {
  std::vector<double>& weights = atoms.fit.weights;
  std::erase_if(atoms.sites, [&](const Site& site) { return is_light(weights[&site - atoms.sites.data()]); });
  if (std::erase_if(weights, [&](double weight) { return is_light(weight); }) == 0 || weights.empty())
    return {};
  normalize_weights(weights);

  // The mean excesses are the cuts of one large domain, of all the atoms' coordinates together.
  Domain joint;
  Point coordinates = places(space_, atoms.sites).values;
  for (std::size_t i = 0; i < weights.size(); ++i)
    joint.axes.insert(joint.axes.end(), space_.domain.axes.begin(), space_.domain.axes.end());
  const auto site_in = [width = space_.dimensions()](std::span<const double> all, std::size_t i) {
    return all.subspan(i * width, width);
  };
  for (const Excess& excess : pricing_.excesses()) {
    joint.cuts.emplace_back([&](std::span<const double> all) {
      double mean = 0;
      for (std::size_t i = 0; i < weights.size(); ++i) mean += weights[i] * excess(site_in(all, i));
      return mean;
    });
  }
  const auto is_kept = [&](const PointFunction& cut) { return cut(coordinates) <= 0; };
  if (!std::ranges::all_of(joint.cuts, is_kept)) {
    if (joint.axes.size() > Face::kMostAxes) return {};
    for (PointFunction& cut : joint.cuts)
      cut = [cut](std::span<const double> all) { return cut(all) + Domain::kCutSlack; };
    if (!project(joint, coordinates)) return {};
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    atoms.sites[i].at = to_point(site_in(coordinates, i));
    if (!space_.domain.contains(atoms.sites[i].at)) return {};
  }

  const std::unique_ptr<Channel> rows = space_.family(places(space_, atoms.sites));
  std::vector<double> scores(weights.size());
  rows->mix(weights, atoms.fit.mixture);
  rows->score(atoms.fit.mixture, scores);
  atoms.fit.lower = dot(weights, scores);
  return atoms;
}

std::vector<double> AtomMover::stationary_multipliers(Atoms atoms) const {
  constexpr double kDependence = 1e-8;
  for (Site& site : atoms.sites) site.spacing = kLeastSpacing;  // Only slopes are wanted.

  const Stencils stencils(space_, atoms.sites);
  const auto values_and_slopes = [&](std::span<const double> values, double level) {
    std::vector<double> all;
    for (std::size_t i = 0; i < atoms.sites.size(); ++i) {
      const Quadratic around = stencils.fit(i, values);
      const double root = std::sqrt(atoms.fit.weights[i]);
      all.push_back(root * (around.value - level));
      for (const double slope : around.gradient) all.push_back(root * slope);
    }
    return all;
  };
  std::vector<double> scores(stencils.points.size());
  stencils.rows->score(atoms.fit.mixture, scores);
  const std::vector<double> target = values_and_slopes(scores, atoms.fit.lower);
  const std::vector<double> excesses = pricing_.excesses_at(stencils.points);
  Table costs{static_cast<int>(target.size())};
  for (std::size_t first = 0; first < excesses.size(); first += scores.size())
    costs.push_back(values_and_slopes(std::span(excesses).subspan(first, scores.size()), 0));
  std::vector<double> multipliers = least_squares(std::move(costs), target, kDependence);
  for (double& multiplier : multipliers) multiplier = larger(multiplier, 0.0);
  return multipliers;
}

/// Atoms with what a Newton step from them needs.
struct AtomMover::Position {
  Position(AtomMover& mover, Atoms from) : atoms(std::move(from)), stencils(mover.space_, atoms.sites) {
    const std::vector<double> scores = mover.pricing_.scores(atoms.fit)(stencils.points, *stencils.rows);
    for (std::size_t i = 0; i < atoms.sites.size(); ++i) {
      around.push_back(stencils.fit(i, scores));
      if (!mover.is_light(atoms.fit.weights[i])) gain = larger(gain, around.back().slope_gain);
      // Differences misplace a maximum by about spacing^2, which costs curvature * spacing^4.
      double curvature = 0;
      for (double entry : around.back().curvature) curvature = larger(curvature, entry);
      const double affordable = kBiasShare * mover.gate_.rule.allowed_gap(atoms.fit.lower);
      atoms.sites[i].spacing =
          std::clamp(std::pow(affordable / curvature, 0.25), kLeastSpacing, kMostSpacing);
    }
  }

  /// In information, but for rounding.
  [[nodiscard]] bool is_no_worse_than(const Position& other, const StopRule& rule) const {
    return atoms.fit.lower >= other.atoms.fit.lower - rule.rounding / 4;
  }

  Atoms atoms;
  Stencils stencils;
  std::vector<Quadratic> around;
  double gain = 0;  ///< The most that an atom stands below its maximum.
  std::optional<JointStep> joint;
};

std::unique_ptr<AtomMover::Position> AtomMover::step_from(Position& from, double damping) {
  if (!from.joint) from.joint.emplace(from.stencils, from.around, from.atoms.fit, pricing_.excesses());
  std::vector<Site> sites = from.atoms.sites;
  std::vector<double> weights = from.atoms.fit.weights;
  if (!from.joint->take(damping, sites, weights)) return nullptr;
  std::optional<Atoms> moved = weigh(std::move(sites), weights, from.atoms.fit.multipliers);
  if (moved && from.joint->has_coincident_atoms())
    merge(*moved, JointStep::kCoincident, std::abs(moved->fit.lower - from.atoms.fit.lower) / 2);
  return moved ? std::make_unique<Position>(*this, std::move(*moved)) : nullptr;
}

/// Many atoms can slide together at almost no loss, along a curved valley. A lightly damped step leaves the
/// valley's floor, and up to two heavily damped ones return to it.
std::unique_ptr<AtomMover::Position> AtomMover::step_along_valley(Position& from, double enough) {
  constexpr int kMostReturns = 2;
  constexpr double kDampingPerGain = 3;  // The further from the floor, the less of the step may run along it.
  std::unique_ptr<Position> trial = step_from(from, damping_);
  for (int returns = 0; returns < kMostReturns; ++returns) {
    if (!trial || !(trial->gain > larger(enough, from.gain / 2))) break;
    std::unique_ptr<Position> back = step_from(*trial, larger(damping_, kDampingPerGain * trial->gain));
    if (!back || !back->is_no_worse_than(*trial, gate_.rule)) break;
    trial = std::move(back);
  }
  return trial;
}

void AtomMover::polish(Atoms& atoms, int steps, double enough) {
  auto here = std::make_unique<Position>(*this, std::move(atoms));
  double best_gain = here->gain;
  for (int step = 0, idle = 0;
       step < steps && idle < kIdleSteps && here->gain > enough && !gate_.context.stopped(); ++step) {
    std::unique_ptr<Position> trial = step_along_valley(*here, enough);
    const bool accepted = trial && trial->is_no_worse_than(*here, gate_.rule);
    if (accepted) here = std::move(trial);
    idle = here->gain < best_gain / 2 ? 0 : idle + 1;
    if (idle == 0) best_gain = here->gain;
    damping_ =
        std::clamp(accepted ? damping_ / kDampingFall : damping_ * kDampingRise, kLeastDamping, kMostDamping);
  }
  damping_ = smaller(damping_, +kFirstDamping);
  atoms = std::move(here->atoms);
}

}  // namespace pirp::continuum
