#include "solvers/continuum/atoms.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/audit.hpp"
#include "solvers/budgets.hpp"
#include "solvers/continuum/joint_step.hpp"

namespace pirp::continuum {
namespace {

Table places(const Space& space, std::span<const Site> sites) {
  Table table{space.dimensions()};
  for (const Site& site : sites) table.push_back(site.at);
  return table;
}

}  // namespace

double Excess::operator()(std::span<const double> point) const {
  return excess_of(constraint->cost(point), constraint->budget) / scale;
}

std::vector<double> AtomMover::priced_scores(const Fit& fit, const Table& points, Channel& rows) const {
  std::vector<double> scores(points.size()), prices(excesses_.empty() ? 0 : points.size());
  rows.score(fit.mixture, scores);
  for (Index i = 0; i < std::ssize(prices); ++i) {
    for (std::size_t c = 0; c < excesses_.size(); ++c)
      prices[i] += fit.multipliers[c] * excesses_[c](points[i]);
    scores[i] -= prices[i];
  }
  if (rows.needs_audit()) audit_scores(rows, fit.mixture, prices, scores);
  return scores;
}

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
      fit.weights.push_back(1e-4 / static_cast<double>(order.size()));
    }
    fit.weights.back() += weights[k];
  }
  std::vector<double> excess;
  for (const Excess& of : excesses_) {
    for (const Site& site : atoms.sites) excess.push_back(of(site.at));
  }
  // Steps are judged by the information, so it must be known far better than the gap.
  const double allowed = gate_.rule.allowed_gap(capacity_);
  fit_weights(*space_.family(places(space_, atoms.sites)), excess,
              loose_ ? FitTarget{allowed / 2} : FitTarget{allowed * 1e-4, allowed / 50}, gate_, fit);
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
                      std::exp(-reach * reach / 4));
  std::vector<Site> sites = atoms.sites;
  std::vector<double> gathered = weights;
  for (std::size_t k = 0; k < sites.size(); ++k) {
    const std::size_t heavier = stands_for[k];
    const Point &from = atoms.sites[k].at, &to = atoms.sites[heavier].at;
    // Far apart and yet alike: either the data say little, or the parameters cannot be told apart at all.
    const bool near = distance(space_.domain, from, to) < 0.3;
    if (heavier == k || (!near && reach > 0.1)) continue;
    gathered[heavier] += std::exchange(gathered[k], 0);
    const Face face = face_of(space_.domain, to);
    if (!near || face_of(space_.domain, from) != face) continue;
    Point mean = sites[heavier].at;
    for (std::size_t j = 0; j < mean.size(); ++j)
      mean[j] += weights[k] / gathered[heavier] * (from[j] - mean[j]);
    if (pull_inside(space_.domain, mean, face)) sites[heavier].at = mean;
  }
  std::erase_if(sites, [&](const Site& site) { return gathered[&site - sites.data()] == 0; });
  if (std::erase(gathered, 0.0) == 0) return false;
  std::optional<Atoms> merged = weigh(std::move(sites), gathered, atoms.fit.multipliers);
  if (!merged || merged->fit.lower < atoms.fit.lower - affordable - gate_.rule.rounding) return false;
  atoms = std::move(*merged);
  return true;
}

/// Atoms with what a Newton step from them needs.
struct AtomMover::Position {
  Position(AtomMover& mover, Atoms from) : atoms(std::move(from)), stencils(mover.space_, atoms.sites) {
    const std::vector<double> scores = mover.priced_scores(atoms.fit, stencils.points, *stencils.rows);
    for (std::size_t i = 0; i < atoms.sites.size(); ++i) {
      around.push_back(stencils.fit(i, scores));
      if (!mover.is_light(atoms.fit.weights[i])) gain = larger(gain, around.back().slope_gain);
      // Differences misplace a summit by about spacing^2, which costs curvature * spacing^4.
      double curvature = 0;
      for (double entry : around.back().curvature) curvature = larger(curvature, entry);
      const double affordable = mover.gate_.rule.allowed_gap(atoms.fit.lower) / 100;
      atoms.sites[i].spacing = std::clamp(std::pow(affordable / curvature, 0.25), 5e-4, 0.02);
    }
  }

  Atoms atoms;
  Stencils stencils;
  std::vector<Quadratic> around;
  double gain = 0;  ///< The most that an atom stands below its summit.
  std::optional<JointStep> joint;
};

std::unique_ptr<AtomMover::Position> AtomMover::step_from(Position& from, double damping) {
  if (!from.joint) from.joint.emplace(from.stencils, from.around, from.atoms.fit, excesses_);
  std::vector<Site> sites = from.atoms.sites;
  std::vector<double> weights = from.atoms.fit.weights;
  if (!from.joint->take(damping, sites, weights)) return nullptr;
  std::optional<Atoms> moved = weigh(std::move(sites), weights, from.atoms.fit.multipliers);
  if (moved && from.joint->has_twins())
    merge(*moved, JointStep::kTwins, std::abs(moved->fit.lower - from.atoms.fit.lower) / 2);
  return moved ? std::make_unique<Position>(*this, std::move(*moved)) : nullptr;
}

void AtomMover::polish(Atoms& atoms, int steps, double enough) {
  auto here = std::make_unique<Position>(*this, std::move(atoms));
  constexpr int kPatience = 10;
  double best_gain = here->gain;
  for (int step = 0, idle = 0;
       step < steps && idle < kPatience && here->gain > enough && !gate_.context.stopped(); ++step) {
    const double floor = here->atoms.fit.lower - gate_.rule.rounding / 4;
    std::unique_ptr<Position> trial = step_from(*here, damping_);
    // Many atoms can slide together at almost no loss, along a curved valley. A lightly damped step leaves
    // the valley's floor, and heavily damped ones return to it.
    for (int returns = 0; returns < 2 && trial && trial->gain > larger(enough, here->gain * 0.5); ++returns) {
      std::unique_ptr<Position> back = step_from(*trial, larger(damping_, 3 * trial->gain));
      if (!back || back->atoms.fit.lower < trial->atoms.fit.lower - gate_.rule.rounding / 4) break;
      trial = std::move(back);
    }
    const bool accepted = trial && trial->atoms.fit.lower >= floor;
    if (accepted) here = std::move(trial);
    idle = here->gain < best_gain / 2 ? 0 : idle + 1;
    if (idle == 0) best_gain = here->gain;
    damping_ = std::clamp(accepted ? damping_ / 8 : damping_ * 10, 1e-14, 1e3);
  }
  damping_ = smaller(damping_, 1e-3);
  atoms = std::move(here->atoms);
}

}  // namespace pirp::continuum
