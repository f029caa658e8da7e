#include "solvers/continuum/neighbourhoods.hpp"

#include <algorithm>

namespace pirp::continuum {

Neighbourhoods::Neighbourhoods(const Domain& domain, std::span<const Site> sites, double reach)
    : domain_(domain), reach_(reach) {
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const Site& site = sites[i];
    const Face face = face_of(domain, site.at);
    Neighbourhood around{i, site, face, tangents(domain, site.at, face), site.at, site.at};
    if (site.scales.size() != around.tangents.size()) continue;  // It was never measured here.
    for (std::size_t j = 0; j < site.at.size(); ++j) {
      double radius = 0;
      for (std::size_t a = 0; a < site.scales.size(); ++a)
        radius += reach * kMostStretch * site.scales[a] * std::abs(around.tangents[a][j]);
      const auto [low, high] = domain.axes[j].smooth_stretch(site.at[j]);
      around.low[j] = larger(low, site.at[j] - radius);
      around.high[j] = smaller(high, site.at[j] + radius);
    }
    all_.push_back(std::move(around));
  }
  if (const std::vector<int> free = domain.free_axes(); !free.empty()) axis_ = free[0];
  std::ranges::sort(all_, {}, [&](const Neighbourhood& around) { return around.low[axis_]; });
  for (const Neighbourhood& around : all_)
    highest_end_.push_back(
        larger(around.high[axis_], highest_end_.empty() ? -kInfinity : highest_end_.back()));
}

std::optional<std::size_t> Neighbourhoods::nearest(const Point& point, double within) const {
  const Face face = face_of(domain_, point);
  std::optional<std::size_t> found;
  double least = smaller(reach_, within);
  auto around = all_.begin() + (std::ranges::lower_bound(highest_end_, point[axis_]) - highest_end_.begin());
  for (; around != all_.end() && around->low[axis_] <= point[axis_]; ++around) {
    const double away = around->face == face ? distance(*around, point) : kInfinity;
    if (!(away < least)) continue;
    least = away;
    found = around->index;
  }
  return found;
}

double Neighbourhoods::distance(const Neighbourhood& around, const Point& point) const {
  for (std::size_t j = 0; j < point.size(); ++j) {
    if (point[j] < around.low[j] || point[j] > around.high[j]) return kInfinity;
  }
  const Site& site = around.site;
  std::vector<double> step(site.scales.size());
  double along_face = 0;
  for (std::size_t a = 0; a < step.size(); ++a) {
    double part = 0;
    for (std::size_t j = 0; j < point.size(); ++j) {
      const double width = domain_.axes[j].width();
      if (around.tangents[a][j] != 0) part += (point[j] - site.at[j]) / width * around.tangents[a][j] / width;
    }
    along_face = std::hypot(along_face, part);
    step[a] = part / site.scales[a];
  }
  // A curved face leaves its tangents, and may come back further on.
  constexpr double kMostDetour = 1.1;
  return scaled_distance(domain_, site.at, point) <= kMostDetour * along_face ? length_of(step, site.cosines)
                                                                              : kInfinity;
}

}  // namespace pirp::continuum
