#include "solvers/continuum/trust_region.hpp"

#include <algorithm>

#include "solvers/continuum/neighbourhoods.hpp"

namespace pirp::continuum {
namespace {

/// A step that gains less than the first share of its prediction is refused. One that gains over the second,
/// and was cut short by the region, doubles it.
constexpr double kPoorGain = 1.0 / 8, kGoodGain = 0.5;
/// A step of this share of the reach was cut short by it.
constexpr double kWholeStride = 0.99;
/// The region shrinks to between these shares of itself.
constexpr double kMostShrinkage = 1.0 / 64, kLeastShrinkage = 0.25;
/// While some maximum is far above the level, each is wanted only to this share of that excess.
constexpr double kShareOfExcess = 1.0 / 30;
/// A search ends once it would stay below the level even after this many times what it could still gain.
constexpr double kSafety = 4;
/// On one face. Newton's method needs a few, and only a kink needs the many.
constexpr int kMostSteps = 100;
/// Time to finish after a stop, since without the maxima the upper bound is trivial.
constexpr double kGraceSeconds = 1;
/// The standard error across a border is unknown, and often vanishes there. So steps off it are tried at
/// these shares of a cell, and count if they gain the second figure's share of the precision.
constexpr double kStepsOffBorder[] = {1e-3, -1e-3, 3e-5, -3e-5, 1e-6, -1e-6}, kGainOffBorder = 1e-3;

/// In standard errors: how far along a ridge searches start from a maximum. A thorough search heads for
/// another's maximum if its step misses that by less than the second figure, plus the third times its length.
constexpr double kFlank = 0.35, kSureMiss = 0.03, kMissPerStride = 0.3;

/// The state of one search.
struct Iterate {
  LocalMaximum best;
  Site trial;
  double stride = 0;      ///< The length of the step to `trial`, in the coordinates of `best`.
  double promised = 0;    ///< The gain that the step should bring, or 0 if that is too small to check.
  int rescalings = 0;     ///< How often the stencil at `trial` was of the wrong size.
  bool is_flank = false;  ///< It began beside another maximum.
  bool has_tried_stepping_off = false;
  bool done = false;
  bool is_at_top = false;  ///< It ended for that, and not for being too low to matter.
};

class TrustRegionSearch {
 public:
  TrustRegionSearch(const Space& space, const Objective& objective, const SearchAim& aim,
                    const RunContext& context)
      : space_(space), objective_(objective), context_(context), aim_(aim) {}

  /// Takes every iterate to its end, and returns the sites on the way from which a step could be trusted.
  std::vector<Site> run(std::vector<Iterate>& iterates) {
    // Each leg frees at least one coordinate from a border.
    for (int leg = 0; leg <= space_.dimensions() && !gives_up(); ++leg) {
      if (leg > 0 && !step_off_borders(iterates)) break;
      for (int steps = 0; steps < kMostSteps && advance(iterates); ++steps) {
        drop_followers(iterates);
        std::ranges::move(std::exchange(flanks_, {}), std::back_inserter(iterates));
      }
    }
    return std::exchange(visited_, {});
  }

  bool gives_up() {
    if (context_.stopped()) give_up_at_ = smaller(give_up_at_, context_.seconds() + kGraceSeconds);
    return context_.seconds() > give_up_at_;
  }

 private:
  /// One stencil for each iterate still on its way. False if there is none, or no time.
  bool advance(std::vector<Iterate>& iterates) {
    bool any = false;
    for (auto next = iterates.begin(); !gives_up();) {
      std::vector<Iterate*> active;
      std::vector<Site> sites;
      for (; next != iterates.end() && std::ssize(active) < sites_at_once_; ++next) {
        if (next->done) continue;
        active.push_back(&*next);
        sites.push_back(next->trial);
      }
      if (active.empty()) return any;
      any = true;
      const Stencils stencils(space_, sites, 1);
      const Shape& shape = stencils.rows->shape();
      if (next != iterates.end())
        sites_at_once_ = 1 + rows_at_once(shape, context_) * std::ssize(sites) / shape.rows;
      const std::vector<double> values = objective_(stencils.points, *stencils.rows);
      highest_ = larger(highest_, *std::max_element(values.begin(), values.end()));
      for (std::size_t i = 0; i < active.size(); ++i) {
        active[i]->trial = sites[i];
        if (stencils.is_far_off(i) && ++active[i]->rescalings < Stencils::kMostAttempts) continue;
        active[i]->rescalings = 0;
        take_step(*active[i], stencils, i, values);
      }
    }
    return false;
  }

  /// Lists the tops again once there are an eighth more, since that takes longer than a late step of a few
  /// searches.
  void update_tops(const std::vector<Iterate>& iterates) {
    constexpr std::size_t kShare = 8;
    const auto count = static_cast<std::size_t>(std::ranges::count_if(iterates, &Iterate::is_at_top));
    if (tops_ && count <= heights_.size() + heights_.size() / kShare) return;
    std::vector<Site> sites;
    heights_.clear();
    for (const Iterate& iterate : iterates) {
      if (!iterate.is_at_top) continue;
      sites.push_back(iterate.best.site);
      heights_.push_back(iterate.best.value);
    }
    tops_.emplace(space_.domain, sites, aim_.same_within);
  }

  /// Removes the searches that head for a higher maximum which another has found.
  void drop_followers(std::vector<Iterate>& iterates) {
    if (aim_.same_within == 0) return;
    update_tops(iterates);
    std::erase_if(iterates, [&](const Iterate& iterate) {
      const double miss =
          aim_.is_thorough ? kSureMiss + kMissPerStride * iterate.stride * iterate.best.site.zoom : kInfinity;
      const std::optional<std::size_t> top =
          iterate.done ? std::nullopt : tops_->nearest(iterate.trial.at, miss);
      return top && heights_[*top] >= iterate.best.value;
    });
  }

  /// A maximum along a border may be no maximum inwards. Sends such iterates on, and is false if there is
  /// none.
  bool step_off_borders(std::vector<Iterate>& iterates) {
    std::vector<Point> probes;
    std::vector<Iterate*> owners;
    for (Iterate& iterate : iterates) {
      if (std::exchange(iterate.has_tried_stepping_off, true)) continue;
      const Site& site = iterate.best.site;
      const Face face = face_of(space_.domain, site.at);
      for (std::size_t j = 0; j < site.at.size() && face != Face{}; ++j) {
        const Axis& axis = space_.domain.axes[j];
        for (const double share : kStepsOffBorder) {
          Point probe = site.at;
          probe[j] += axis.values.empty() ? share * axis.smooth_length(site.at[j]) : 0;
          if (!project(space_.domain, probe) || face_of(space_.domain, probe) == face) continue;
          probes.push_back(std::move(probe));
          owners.push_back(&iterate);
        }
      }
    }
    if (probes.empty()) return false;
    const Table points = table_of(probes, space_.dimensions());
    const std::vector<double> values = objective_(points, *space_.family(points));
    bool any = false;
    for (std::size_t k = 0; k < probes.size(); ++k) {
      if (!(values[k] > owners[k]->best.value + aim_.precision * kGainOffBorder)) continue;
      const Site site{probes[k], owners[k]->best.site.scales, {}, 1, aim_.spacing};
      *owners[k] = {.best = {site, values[k]}, .trial = site, .is_flank = owners[k]->is_flank};
      any = true;
    }
    return any;
  }

  /// A trust region, whose radius is the site's zoom.
  void take_step(Iterate& iterate, const Stencils& stencils, std::size_t i, std::span<const double> values) {
    const Quadratic here = stencils.fit(i, values);
    LocalMaximum& best = iterate.best;
    const double gained = here.value - best.value, promised = std::exchange(iterate.promised, 0);
    if (promised > 0 && gained < kPoorGain * promised) {
      const double zoom = best.site.zoom * std::clamp(iterate.stride, kMostShrinkage, kLeastShrinkage);
      if (gained > 0) best = {iterate.trial, here.value, best.ceiling, iterate.trial.at};
      iterate.trial = best.site;
      iterate.trial.zoom = best.site.zoom = zoom;
      return;
    }
    // A concave function is no higher within the stencil than its centre plus its spread, kinks or not.
    // A slope that goes on beyond a shrunken region counts as far as a whole one would reach.
    const bool is_cut_short = here.stride >= kWholeStride * Quadratic::kReach;
    const double unknown =
        std::max({2 * here.gain, here.spread, is_cut_short ? 2 * here.slope_gain / iterate.trial.zoom : 0});
    best = {iterate.trial, here.value, here.value + unknown, stencils.moved(i, here.step)};
    const double needed = larger(aim_.precision, kShareOfExcess * (highest_ - aim_.level));
    iterate.is_at_top = unknown <= needed;
    iterate.done = iterate.is_at_top || here.value + kSafety * unknown < aim_.level;
    if (iterate.done || !here.is_beside_ridge) visited_.push_back(iterate.trial);
    if (iterate.is_at_top && aim_.is_thorough && !iterate.is_flank)
      add_flanks(iterate.trial, here.along_ridge, stencils, i);
    if (iterate.done) return;

    iterate.stride = here.stride;
    iterate.trial.at = best.next;
    iterate.promised = here.gain > kPoorGain * needed ? here.step_gain : 0;
    if (is_cut_short && iterate.trial.zoom < 1 && iterate.promised == 0 && here.spread <= needed) {
      iterate.promised = here.step_gain;  // Little, but it has to be followed.
    }
    if (iterate.stride < stencils.spacing(i) || iterate.promised == 0) {
      // The maximum lies within the stencil, so only its spread is in the way. That falls as the zoom
      // squared.
      iterate.trial.zoom *=
          std::clamp(std::sqrt(needed / here.spread) / 2, 2 * kMostShrinkage, kLeastShrinkage);
    } else if (gained > kGoodGain * promised && is_cut_short) {
      iterate.trial.zoom = smaller(1.0, 2 * iterate.trial.zoom);
    }
  }

  void add_flanks(const Site& top, std::span<const double> along_ridge, const Stencils& stencils,
                  std::size_t i) {
    if (along_ridge.empty()) return;
    for (const double side : {-kFlank, kFlank}) {
      std::vector<double> step(along_ridge.begin(), along_ridge.end());
      for (double& part : step) part *= side / top.zoom;
      const Site site{stencils.moved(i, step), top.scales, top.cosines, 1, aim_.spacing};
      flanks_.push_back({.best = {site}, .trial = site, .is_flank = true});
    }
  }

  const Space& space_;
  const Objective& objective_;
  const RunContext& context_;
  SearchAim aim_;
  std::vector<Site> visited_;
  std::optional<Neighbourhoods> tops_;
  std::vector<double> heights_;  ///< Of those tops.
  std::vector<Iterate> flanks_;  ///< They join the others after a step.
  double highest_ = -kInfinity, give_up_at_ = kInfinity;
  Index sites_at_once_ = 4;  ///< Until a batch has shown how long the rows are.
};

}  // namespace

std::vector<LocalMaximum> local_maxima(const Space& space, std::vector<Site> starts,
                                       const Objective& objective, const SearchAim& aim,
                                       const RunContext& context, const MoreStarts& more) {
  TrustRegionSearch search(space, objective, aim, context);
  std::vector<Iterate> iterates;
  do {
    for (Site& start : starts) {
      start.spacing = aim.spacing;
      iterates.push_back({{start}, std::move(start)});
    }
    const std::vector<Site> visited = search.run(iterates);
    starts = more && !search.gives_up() ? more(visited) : std::vector<Site>();
  } while (!starts.empty());
  std::vector<LocalMaximum> maxima;
  for (Iterate& iterate : iterates) {
    if (search.gives_up()) iterate.best.ceiling = kInfinity;
    iterate.best.site = {iterate.best.site.at, iterate.best.site.scales, iterate.best.site.cosines};
    maxima.push_back(std::move(iterate.best));
  }
  return maxima;
}

}  // namespace pirp::continuum
