// Near a maximum R is concave, so along an axis it rises above a peak of the mesh by no more than its
// steepest fall from that peak, carried over the longest edge there. The edges on the two sides may differ
// much in length.
#include "solvers/continuum/peaks.hpp"

#include <map>

namespace pirp::continuum {
namespace {

/// The edges of a peak along one axis. Lengths are in shares of its width.
struct Flank {
  double steepest = 0, longest = 0;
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

}  // namespace

std::vector<Site> mesh_peaks(const Mesh& mesh, const Domain& domain, std::span<const double> scores,
                             double level) {
  std::vector<bool> beaten(scores.size());
  for (const auto& [a, b] : mesh.edges) beaten[scores[b] > scores[a] ? a : b] = true;
  std::map<Index, std::vector<Flank>> flanks;
  for (Index i = 0; i < std::ssize(scores); ++i) {
    if (!beaten[i]) flanks[i].resize(domain.axes.size());
  }
  for (const auto& [a, b] : mesh.edges) {
    if (beaten[a] && beaten[b]) continue;
    const Point &from = mesh.points[a], &to = mesh.points[b];
    Flank& flank = flanks[beaten[a] ? b : a][main_axis(domain, from, to)];
    const double length = travel_distance(domain, from, to);
    flank.steepest = larger(flank.steepest, std::abs(scores[a] - scores[b]) / length);
    flank.longest = larger(flank.longest, length);
  }

  std::vector<Site> peaks;
  for (const auto& [point, sides] : flanks) {
    double rise = 0, spacing = 0;
    for (const Flank& flank : sides) {
      rise = larger(rise, flank.steepest * flank.longest);
      spacing = larger(spacing, flank.longest);
    }
    if (scores[point] + static_cast<double>(sides.size()) * rise < level) continue;
    // An edge is about a quarter of a standard error long.
    peaks.push_back({mesh.points[point], {spacing > 0 ? smaller(4 * spacing, 1.0) : 1}});
  }
  return peaks;
}

}  // namespace pirp::continuum
