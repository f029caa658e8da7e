// Near a maximum R is concave, so along an axis it rises above a crest of the mesh by no more than its
// steepest fall from there, carried over the longest edge. The edges on the two sides may differ much in
// length.
#include "solvers/continuum/crests.hpp"

#include <algorithm>

#include "solvers/continuum/neighbourhoods.hpp"

namespace pirp::continuum {
namespace {

/// In standard errors: a search that came this near a crest stands for one from there.
constexpr double kCovered = 0.35;
/// About so many edges make a standard error.
constexpr double kEdgesInStandardError = 3;

/// The edges of a point along one axis. Lengths are in shares of its width.
struct Flank {
  double steepest = 0, longest = 0;
  bool is_beaten = false;
};

/// An edge that was pulled onto a cut may run along several.
std::size_t main_axis(const Domain& domain, const Point& a, const Point& b) {
  std::size_t found = 0;
  for (std::size_t k = 1; k < a.size(); ++k) {
    const double along = std::abs(a[k] - b[k]), so_far = std::abs(a[found] - b[found]);
    if (so_far == 0 || along * domain.axes[found].width() > so_far * domain.axes[k].width()) found = k;
  }
  return found;
}

/// The most that R could rise near the point. Nothing if it is no crest.
std::optional<double> rise_of(std::span<const Flank> flanks) {
  const auto is_crest = [](const Flank& flank) { return flank.longest > 0 && !flank.is_beaten; };
  if (std::ranges::none_of(flanks, is_crest) && std::ranges::any_of(flanks, &Flank::is_beaten)) return {};
  double rise = 0;
  for (const Flank& flank : flanks) rise = larger(rise, is_crest(flank) ? flank.steepest * flank.longest : 0);
  return static_cast<double>(flanks.size()) * rise;
}

/// With a guess at its scales.
Site site_at(const Domain& domain, const Point& point, std::span<const Flank> flanks) {
  const auto scale = [](const Flank& flank) {
    return flank.longest > 0 ? smaller(kEdgesInStandardError * flank.longest, 1.0) : 1;
  };
  const Face face = face_of(domain, point);
  if (!face.cuts.empty()) return {point, {scale(std::ranges::max(flanks, {}, &Flank::longest))}};
  Site site{point};
  for (std::size_t j = 0; j < flanks.size(); ++j) {
    if ((face.axes >> j & 1) == 0) site.scales.push_back(scale(flanks[j]));
  }
  return site;
}

}  // namespace

Crests::Crests(const Mesh& mesh, const Domain& domain, std::span<const double> scores, double level)
    : domain_(domain) {
  const std::size_t axes = domain.axes.size();
  std::vector<Flank> flanks(scores.size() * axes);
  for (const auto& [a, b] : mesh.edges) {
    const Point &from = mesh.points[a], &to = mesh.points[b];
    const std::size_t axis = main_axis(domain, from, to);
    const double length = travel_distance(domain, from, to);
    flanks[(scores[b] > scores[a] ? a : b) * axes + axis].is_beaten = true;
    Flank& high = flanks[(scores[b] > scores[a] ? b : a) * axes + axis];
    high.steepest = larger(high.steepest, std::abs(scores[a] - scores[b]) / length);
    for (const Index end : {a, b})
      flanks[end * axes + axis].longest = larger(flanks[end * axes + axis].longest, length);
  }
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const std::span<const Flank> own = std::span(flanks).subspan(i * axes, axes);
    const std::optional<double> rise = rise_of(own);
    if (!rise || scores[i] + *rise < level) continue;
    (std::ranges::any_of(own, &Flank::is_beaten) ? others_ : peaks_)
        .push_back(site_at(domain, mesh.points[i], own));
  }
}

std::vector<Site> Crests::uncovered(std::span<const Site> visited) {
  if (others_.empty()) return {};
  const Neighbourhoods searched(domain_, visited, kCovered);
  std::vector<Site> chosen, left;
  std::size_t seen = 0;
  for (Site& crest : others_) {
    if (!searched.nearest(crest.at)) (seen++ % stride_ == 0 ? chosen : left).push_back(std::move(crest));
  }
  others_ = std::move(left);
  stride_ = larger<std::size_t>(1, stride_ / 2);
  return chosen;
}

}  // namespace pirp::continuum
