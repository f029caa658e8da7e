#include "solvers/continuum/climb.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::continuum {
namespace {

struct Climber {
  Summit best;
  Site trial;
  double stride = 0;  ///< The length of the step to `trial`, in the coordinates of `best`.
  bool done = false;
};

class Expedition {
 public:
  Expedition(const Space& space, const Objective& objective, double level, double precision)
      : space_(space), objective_(objective), level_(level), precision_(precision) {}

  /// One stencil for each climber still on its way. False if there is none.
  bool advance(std::vector<Climber>& climbers) {
    std::vector<Climber*> active;
    std::vector<Site> sites;
    for (Climber& climber : climbers) {
      if (climber.done) continue;
      active.push_back(&climber);
      sites.push_back(climber.trial);
    }
    if (active.empty()) return false;
    const Stencils stencils(space_, sites);
    const std::vector<double> values = objective_(stencils.points, *stencils.rows);
    highest_ = larger(highest_, *std::max_element(values.begin(), values.end()));
    for (std::size_t i = 0; i < active.size(); ++i) {
      active[i]->trial = sites[i];
      take_step(*active[i], stencils, i, values);
    }
    return true;
  }

  /// A summit along a border may be no summit inwards. Sends such climbers on, and is false if there is none.
  bool step_off_borders(std::vector<Climber>& climbers) {
    std::vector<Point> probes;
    std::vector<Climber*> owners;
    for (Climber& climber : climbers) {
      const Site& site = climber.best.site;
      const Face face = face_of(space_.domain, site.at);
      for (std::size_t j = 0; j < site.at.size() && face != Face{}; ++j) {
        const Axis& axis = space_.domain.axes[j];
        // The standard error across a border is unknown, and often vanishes there.
        for (double share : {1e-3, -1e-3, 3e-5, -3e-5, 1e-6, -1e-6}) {
          Point probe = site.at;
          probe[j] += axis.values.empty() ? share * (axis.high - axis.low) : 0;
          if (!pull_inside(space_.domain, probe) || face_of(space_.domain, probe) == face) continue;
          probes.push_back(std::move(probe));
          owners.push_back(&climber);
        }
      }
    }
    if (probes.empty()) return false;
    const Table points = table_of(probes, space_.dimensions());
    const std::vector<double> values = objective_(points, *space_.family(points));
    bool any = false;
    for (std::size_t k = 0; k < probes.size(); ++k) {
      if (!(values[k] > owners[k]->best.value + precision_ * 1e-3)) continue;
      const Site site{probes[k], owners[k]->best.site.scales};
      *owners[k] = {{site, values[k]}, site};
      any = true;
    }
    return any;
  }

 private:
  void take_step(Climber& climber, const Stencils& stencils, std::size_t i,
                 std::span<const double> values) const {
    Quadratic here = stencils.fit(i, values);
    Summit& best = climber.best;
    if (here.value < best.value - precision_ / 16) {
      // Zooming in shortens the reach to half of the step that failed.
      best.site.zoom *= std::clamp(climber.stride, 1.0 / 64, 0.25);
      climber.trial = best.site;
      return;
    }
    // A concave function is no higher within the stencil than its centre plus its spread, kinks or not.
    const double unknown = larger(2 * here.gain, here.spread);
    best = {climber.trial, here.value, here.value + unknown};
    const double needed = larger(precision_, (highest_ - level_) / 30);
    climber.done = unknown <= needed || here.value + 4 * unknown < level_;
    if (climber.done) return;

    const double length = climber.stride =
        std::sqrt(std::inner_product(here.step.begin(), here.step.end(), here.step.begin(), 0.0));
    climber.trial.at = stencils.moved(i, here.step);
    if (length < space_.spacing) {
      climber.trial.zoom *= std::clamp(0.5 * std::sqrt(needed / here.spread), 1.0 / 32, 0.25);

    } else if (length >= Quadratic::kReach * 0.99) {
      climber.trial.zoom = smaller(1.0, 2 * climber.trial.zoom);
    }
  }

  const Space& space_;
  const Objective& objective_;
  double level_, precision_;
  double highest_ = -kInfinity;
};

}  // namespace

std::vector<Summit> climb(const Space& space, std::vector<Site> starts, const Objective& objective,
                          double level, double precision) {
  std::vector<Climber> climbers;
  for (Site& start : starts) climbers.push_back({{start}, std::move(start)});
  Expedition expedition(space, objective, level, precision);
  for (int leg = 0; leg <= space.dimensions(); ++leg) {
    if (leg > 0 && !expedition.step_off_borders(climbers)) break;
    for (int steps = 0; steps < 100 && expedition.advance(climbers);) ++steps;
  }
  std::vector<Summit> summits;
  for (Climber& climber : climbers) {
    climber.best.site.zoom = 1;
    summits.push_back(std::move(climber.best));
  }
  return summits;
}

}  // namespace pirp::continuum
