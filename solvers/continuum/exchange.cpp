#include "solvers/continuum/exchange.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/continuum/crests.hpp"
#include "solvers/continuum/neighbourhoods.hpp"

namespace pirp::continuum {

SearchAim Exchange::aim_at(double level, double precision) const {
  if (space.domain.free_axes().size() < 2) return {level, precision};
  // Ridges of R are narrow, so wide stencils would mislead. This is the least spacing, and the second
  // figure's square is how far under the precision it keeps the rounding of a curvature.
  constexpr double kLeastSpacing = 3e-3, kRoundingMargin = 4;
  const double spacing = kRoundingMargin * std::sqrt(gate.rule.rounding / precision);
  return {level, precision, std::clamp(spacing, kLeastSpacing, +Site::kWidestSpacing), kSurelySame, true};
}

Exchange::Maxima Exchange::find_maxima(DomainScan& scan, const Fit& fit, std::vector<Site> sites,
                                       const SearchAim& aim) const {
  if (!scan.mesh().complete) return {{}, kInfinity};
  const Objective objective = pricing.scores(fit);
  const std::vector<double> scores = scan.values(objective);
  ++gate.sweeps;
  Crests crests(scan.mesh(), space.domain, scores, aim.level);
  std::vector<Site> starts = crests.peaks();
  if (aim.same_within > 0) {
    const Neighbourhoods around(space.domain, sites, aim.same_within);
    std::erase_if(starts, [&](const Site& peak) { return around.nearest(peak.at).has_value(); });
  }
  starts.insert(starts.end(), sites.begin(), sites.end());
  MoreStarts more;
  if (aim.is_thorough) more = [&](std::span<const Site> visited) { return crests.uncovered(visited); };
  Maxima found{local_maxima(space, std::move(starts), objective, aim, gate.context, more),
               larger(aim.level, std::ranges::max(scores))};
  for (const LocalMaximum& maximum : found.all) found.upper = larger(found.upper, maximum.ceiling);
  return found;
}

std::vector<LocalMaximum> Exchange::distinct(std::vector<LocalMaximum> maxima, const Fit& fit,
                                             double reach) const {
  constexpr std::size_t kAtOnce = 4096;  // K is quadratic in them, and a few duplicates do no harm.
  std::ranges::sort(maxima, {}, [](const LocalMaximum& maximum) -> const Point& { return maximum.site.at; });
  std::vector<LocalMaximum> kept;
  for (std::size_t first = 0; first < maxima.size(); first += kAtOnce) {
    const std::span<LocalMaximum> some =
        std::span(maxima).subspan(first, smaller(kAtOnce, maxima.size() - first));
    Table points{space.dimensions()};
    std::vector<double> heights;
    for (const LocalMaximum& maximum : some) {
      points.push_back(maximum.site.at);
      heights.push_back(maximum.value);
    }
    const std::vector<int> stands_for =
        representatives(*space.family(points), fit.mixture, falling_order(heights), cosine_at(reach));
    for (int k = 0; k < std::ssize(some); ++k) {
      if (stands_for[k] == k) kept.push_back(std::move(some[k]));
    }
  }
  return kept;
}

double Exchange::offer(const char* step, std::span<const Site> sites, const Fit& fit, double upper) const {
  // A search that was cut short proves nothing, and then only the number of outputs bounds the capacity.
  if (upper == kInfinity) upper = std::log(static_cast<double>(outputs));
  Solution found{
      .points = {space.dimensions()}, .multipliers = fit.multipliers, .lower = fit.lower, .upper = upper};
  std::vector<std::size_t> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t k) -> const Point& { return sites[k].at; });
  for (const std::size_t k : order) {
    found.points.push_back(sites[k].at);
    found.weights.push_back(fit.weights[k]);
  }
  gate.offer(step, std::move(found));
  return upper - fit.lower;
}

}  // namespace pirp::continuum
