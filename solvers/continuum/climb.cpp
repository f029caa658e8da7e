#include "solvers/continuum/climb.hpp"

#include <algorithm>

namespace pirp::continuum {
namespace {

struct Climber {
  Summit best;
  Site trial;
  double stride = 0;    ///< The length of the step to `trial`, in the coordinates of `best`.
  double promised = 0;  ///< The gain that the step should bring, or 0 if that is too small to check.
  bool done = false;
};

class TrustRegionSearch {
 public:
  TrustRegionSearch(const Space& space, const Objective& objective, double level, double precision,
                    const RunContext& context)
      : space_(space), objective_(objective), context_(context), level_(level), precision_(precision) {}

  /// One stencil for each climber still on its way. False if there is none, or no time.
  bool advance(std::vector<Climber>& climbers) {
    bool any = false;
    for (auto next = climbers.begin(); !gives_up();) {
      std::vector<Climber*> active;
      std::vector<Site> sites;
      for (; next != climbers.end() && std::ssize(active) < sites_at_once_; ++next) {
        if (next->done) continue;
        active.push_back(&*next);
        sites.push_back(next->trial);
      }
      if (active.empty()) return any;
      any = true;
      const Stencils stencils(space_, sites);
      sites_at_once_ = 1 + kCellsAtOnce * std::ssize(sites) / stencils.rows->shape().cells;
      const std::vector<double> values = objective_(stencils.points, *stencils.rows);
      highest_ = larger(highest_, *std::max_element(values.begin(), values.end()));
      for (std::size_t i = 0; i < active.size(); ++i) {
        active[i]->trial = sites[i];
        take_step(*active[i], stencils, i, values);
      }
    }
    return false;
  }

  bool gives_up() {
    if (context_.stopped()) give_up_at_ = smaller(give_up_at_, context_.seconds() + 1);
    return context_.seconds() > give_up_at_;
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
      const Site site{probes[k], owners[k]->best.site.scales, 1, Site::kWidestSpacing};
      *owners[k] = {{site, values[k]}, site};
      any = true;
    }
    return any;
  }

 private:
  /// A trust region, whose radius is the site's zoom.
  void take_step(Climber& climber, const Stencils& stencils, std::size_t i,
                 std::span<const double> values) const {
    const Quadratic here = stencils.fit(i, values);
    Summit& best = climber.best;
    const double gained = here.value - best.value, promised = std::exchange(climber.promised, 0);
    if (promised > 0 && gained < promised / 8) {
      const double zoom = best.site.zoom * std::clamp(climber.stride, 1.0 / 64, 0.25);
      if (gained > 0) best = {climber.trial, here.value, best.ceiling};
      climber.trial = best.site;
      climber.trial.zoom = best.site.zoom = zoom;
      return;
    }
    // A concave function is no higher within the stencil than its centre plus its spread, kinks or not.
    const double unknown = larger(2 * here.gain, here.spread);
    best = {climber.trial, here.value, here.value + unknown};
    const double needed = larger(precision_, (highest_ - level_) / 30);
    climber.done = unknown <= needed || here.value + 4 * unknown < level_;
    if (climber.done) return;

    climber.stride = std::sqrt(dot(here.step, here.step));
    climber.trial.at = stencils.moved(i, here.step);
    climber.promised = here.gain > needed / 8 ? here.gain : 0;
    if (climber.stride < stencils.spacing(i) || climber.promised == 0) {
      climber.trial.zoom *= std::clamp(0.5 * std::sqrt(needed / here.spread), 1.0 / 32, 0.25);
    } else if (gained > promised / 2 && climber.stride >= 0.99 * Quadratic::kReach) {
      climber.trial.zoom = smaller(1.0, 2 * climber.trial.zoom);
    }
  }

  const Space& space_;
  const Objective& objective_;
  const RunContext& context_;
  double level_, precision_;
  double highest_ = -kInfinity, give_up_at_ = kInfinity;
  Index sites_at_once_ = 16;
};

}  // namespace

std::vector<Summit> climb(const Space& space, std::vector<Site> starts, const Objective& objective,
                          double level, double precision, const RunContext& context) {
  std::vector<Climber> climbers;
  climbers.reserve(starts.size());
  for (Site& start : starts) {
    start.spacing = Site::kWidestSpacing;
    climbers.push_back({{start}, std::move(start)});
  }
  TrustRegionSearch search(space, objective, level, precision, context);

  for (int leg = 0; leg <= space.dimensions() && !search.gives_up(); ++leg) {
    if (leg > 0 && !search.step_off_borders(climbers)) break;
    for (int steps = 0; steps < 100 && search.advance(climbers);) ++steps;
  }
  std::vector<Summit> summits;
  for (Climber& climber : climbers) {
    if (search.gives_up()) climber.best.ceiling = kInfinity;
    climber.best.site = {climber.best.site.at, climber.best.site.scales};
    summits.push_back(std::move(climber.best));
  }
  return summits;
}

}  // namespace pirp::continuum
