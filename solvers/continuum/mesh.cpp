#include "solvers/continuum/mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "host/numerics/partition.hpp"
#include "pirp/error.hpp"

namespace pirp::continuum {
namespace {

/// By the number of ranges: how often each is halved before any row is seen, and the longest edge allowed, in
/// standard errors. The peaks of R are at least about 1.3 apart.
constexpr std::array<int, kMostRanges + 1> kFirstHalvings = {0, 6, 4, 3, 2, 2, 1};
constexpr std::array<double, kMostRanges + 1> kLongestEdge = {0, 0.3, 0.5, 0.7, 0.7, 0.7, 0.7};

/// A faint channel, such as a rare component of a mixture, has peaks of R that are closer. Where no two rows
/// are this far apart, the edges shrink in proportion, but not to where a length is rounding.
constexpr double kFaintDiameter = 4, kFaintestDiameter = 1e-4;
/// What refining keeps for each point, with its cells and edges, by the number of ranges.
constexpr std::array<Index, kMostRanges + 1> kBytesPerPoint = {1000, 1000, 1300, 1900, 2900, 4500, 9000};
/// A scan that cannot be finished keeps about this many points, for a rough prior: once stopped, and
/// otherwise.
constexpr std::size_t kPointsWhenStopped = 64, kPointsWhenTooLarge = 2000;
/// The deadline is looked at once in so many cells.
constexpr std::size_t kCellsBetweenLooks = 1024;

/// Halves are not exact, so a part may be a little longer than its share.
constexpr double kLengthSlack = 1.25;

struct Corner {
  std::array<double, kMostRanges> at{};
  Index listed = 0;  ///< Which combination of the listed axes' values.

  bool operator==(const Corner&) const = default;
};

struct BytesHash {
  template <class T>
  std::size_t operator()(const T& key) const {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&key), sizeof key});
  }
};

struct Cell {
  Corner low;
  std::array<double, kMostRanges> high{};
};

using Edge = std::pair<Index, Index>;

struct Length {
  float standard_errors = 0;
  bool is_kept = false;  ///< Several cells share an edge, and the mesh needs it once.
};

class MeshRefiner {
 public:
  MeshRefiner(const Domain& domain, const Family& family, double coarseness, const Objective& objective)
      : domain_(domain), family_(family), objective_(objective), coarseness_(coarseness) {
    Domain listed{domain.axes};
    for (std::size_t j = 0; j < domain.axes.size(); ++j) {
      if (!domain.axes[j].values.empty()) continue;
      listed.axes[j].values = {domain.axes[j].low};
      if (domain.axes[j].is_free()) ranges_.push_back(j);
    }
    if (ranges_.size() > kMostRanges) {
      throw InputError(
          fmt::format("at most {} parameters can be continuous: give the others `points`", kMostRanges));
    }
    origins_ = listed.grid_points();
  }

  Mesh run(const RunContext& context) {
    const Index most_points = most_mesh_points(dimensions(), context);
    bool complete = !domain_.partition || domain_.partition->unresolved.empty();
    for (std::vector<Cell> cells = first_cells(); !cells.empty();) {
      std::vector<Cell> halves;
      const bool goes_on = keep_cells_in_domain(cells, context) && complete && measure_edges(cells, context);
      for (std::size_t i = 0; goes_on && complete && i < cells.size(); ++i) {
        split_or_keep(cells[i], halves);
        complete =
            std::ssize(points_) + std::ssize(halves) / 2 <= most_points && !is_time_to_stop(i, context);
      }
      if (!goes_on || !complete)
        return thinned(context.stopped() ? smaller<std::size_t>(kPointsWhenStopped, rows_at_once_)
                                         : kPointsWhenTooLarge);
      cells = std::move(halves);
    }
    return sorted(true);
  }

 private:
  [[nodiscard]] int dimensions() const { return static_cast<int>(ranges_.size()); }
  [[nodiscard]] const Axis& axis(int a) const { return domain_.axes[ranges_[a]]; }

  [[nodiscard]] bool is_time_to_stop(std::size_t cell, const RunContext& context) const {
    return (cell + 1) % kCellsBetweenLooks == 0 && !points_.empty() && context.stopped();
  }

  /// False if it was stopped.
  bool keep_cells_in_domain(std::vector<Cell>& cells, const RunContext& context) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (is_time_to_stop(i, context)) return false;
      if (meets_domain(cells[i])) cells[kept++] = cells[i];
    }
    cells.resize(kept);
    return true;
  }

  /// Those of the partition, for each combination of listed values, and halved until none is long.
  [[nodiscard]] std::vector<Cell> first_cells() const {
    std::vector<Box> whole(1);
    for (const Axis& each : domain_.axes) whole[0].emplace_back(each.low, each.high);
    const bool is_resolved = domain_.partition && domain_.partition->unresolved.empty();
    std::vector<Cell> cells;
    for (const Box& box : is_resolved ? domain_.partition->cells : whole) {
      for (Index listed = 0; listed < origins_.size(); ++listed) {
        if (!holds_listed_values(box, origins_[listed])) continue;
        Cell cell{{.listed = listed}};
        for (int a = 0; a < dimensions(); ++a) {
          cell.low.at[a] = box[ranges_[a]].low;
          cell.high[a] = box[ranges_[a]].high;
        }
        add_short_cells(cell, cells);
      }
    }
    return cells;
  }

  [[nodiscard]] bool holds_listed_values(const Box& box, std::span<const double> point) const {
    for (std::size_t j = 0; j < box.size(); ++j) {
      if (!domain_.axes[j].values.empty() && !box[j].contains(point[j])) return false;
    }
    return true;
  }

  void add_short_cells(const Cell& cell, std::vector<Cell>& cells) const {
    for (int a = 0; a < dimensions(); ++a) {
      const double longest = std::ldexp(axis(a).width(), -kFirstHalvings[dimensions()]);
      if (cell.high[a] - cell.low.at[a] <= kLengthSlack * longest) continue;
      Cell lower = cell, upper = cell;
      const std::optional<double> middle = halfway({cell.low.at[a], cell.high[a]}, axis(a));
      if (!middle) continue;
      lower.high[a] = upper.low.at[a] = *middle;
      add_short_cells(lower, cells);
      return add_short_cells(upper, cells);
    }
    cells.push_back(cell);
  }

  /// The point at a corner, pulled into the domain, or -1.
  Index point_at(const Cell& cell, int which) {
    Corner corner = cell.low;
    // Adding 0 makes the two zeros one key.
    for (int a = 0; a < dimensions(); ++a)
      corner.at[a] = ((which >> a & 1) != 0 ? cell.high[a] : cell.low.at[a]) + 0.0;
    const auto [found, added] = corners_.try_emplace(corner, -1);
    if (!added) return found->second;
    Point point(origins_[corner.listed].begin(), origins_[corner.listed].end());
    for (int a = 0; a < dimensions(); ++a) point[ranges_[a]] = corner.at[a];
    if (project(domain_, point)) {
      found->second = static_cast<Index>(points_.size());
      points_.push_back(std::move(point));
    }
    return found->second;
  }

  bool meets_domain(const Cell& cell) {
    for (int which = 0; which < 1 << dimensions(); ++which) {
      const Index point = point_at(cell, which);
      bool within = point >= 0;
      for (int a = 0; within && a < dimensions(); ++a) {
        const double x = points_[point][ranges_[a]];
        within = cell.low.at[a] <= x && x <= cell.high[a];
      }
      if (within) return true;
    }
    return false;
  }

  /// Calls visit(axis, edge) for each of the cell's edges.
  template <class Visit>
  void for_edges(const Cell& cell, Visit&& visit) {
    std::array<Index, 1 << kMostRanges> ends{};
    for (int which = 0; which < 1 << dimensions(); ++which) {
      ends[which] = point_at(cell, which);
      for (int a = 0; a < dimensions() && ends[which] >= 0; ++a) {
        if ((which >> a & 1) != 0 && ends[which ^ 1 << a] >= 0)
          visit(a, Edge{ends[which ^ 1 << a], ends[which]});
      }
    }
  }

  /// Takes a few rows at a time, to stay small and to stop soon when asked. False if it was.
  bool measure_edges(const std::vector<Cell>& cells, const RunContext& context) {
    std::vector<Edge> fresh, local;
    Table ends{origins_.width};
    std::unordered_map<Index, Index> row_of;
    const auto row = [&](Index point) {
      const auto [found, added] = row_of.try_emplace(point, ends.size());
      if (added) ends.push_back(points_[point]);
      return found->second;
    };
    for (const Cell& cell : cells) {
      for_edges(cell, [&](int, Edge edge) {
        if (!lengths_.try_emplace(edge).second) return;
        fresh.push_back(edge);
        const Index from = row(edge.first);
        local.emplace_back(from, row(edge.second));
      });
      if (fresh.empty() || (ends.size() < rows_at_once_ && &cell != &cells.back())) continue;
      if (diameter_ < kFaintDiameter) {
        const Index first = row(0);
        for (Index other = 0; other < ends.size(); ++other) local.emplace_back(first, other);
      }
      const std::unique_ptr<Channel> rows = family_(ends);
      const std::vector<double> affinities = rows->affinities(local);
      for (const double affinity : std::span(affinities).subspan(fresh.size()))
        diameter_ = larger(diameter_, standard_errors(affinity));
      for (std::size_t k = 0; k < fresh.size(); ++k)
        lengths_[fresh[k]] = {static_cast<float>(standard_errors(affinities[k]))};
      if (objective_) keep_values(objective_(ends, *rows), row_of);
      rows_at_once_ = rows_at_once(rows->shape(), context);
      if (context.stopped()) return false;
      fresh.clear();
      local.clear();
      ends.values.clear();
      row_of.clear();
    }
    return true;
  }

  void keep_values(std::span<const double> values, const std::unordered_map<Index, Index>& row_of) {
    values_.resize(points_.size(), NAN);
    for (const auto& [point, row] : row_of) values_[point] = values[row];
  }

  void split_or_keep(const Cell& cell, std::vector<Cell>& halves) {
    std::array<double, kMostRanges> longest{};
    for_edges(cell, [&](int a, Edge edge) {
      longest[a] = larger<double>(longest[a], lengths_[edge].standard_errors);
    });
    const double allowed =
        coarseness_ * kLongestEdge[dimensions()] * smaller(1.0, diameter_ / kFaintDiameter);
    const std::size_t first = halves.size();
    halves.push_back(cell);
    for (int a = 0; a < dimensions(); ++a) {
      const std::optional<double> middle = halfway({cell.low.at[a], cell.high[a]}, axis(a));
      if (longest[a] <= allowed || !middle) continue;
      for (std::size_t k = first, last = halves.size(); k < last; ++k) {
        halves.push_back(halves[k]);
        halves[k].high[a] = halves.back().low.at[a] = *middle;
      }
    }
    if (halves.size() > first + 1) return;
    halves.pop_back();
    // Across a jump, neither side says anything of the other.
    for_edges(cell, [&](int a, Edge edge) {
      if (is_break(cell.low.at[a], cell.high[a], axis(a))) return;
      if (!std::exchange(lengths_[edge].is_kept, true)) edges_.push_back(edge);
    });
  }

  Mesh thinned(std::size_t count) {
    const std::size_t stride = 1 + points_.size() / count;
    std::erase_if(points_, [&](const Point& point) { return (&point - points_.data()) % stride != 0; });
    edges_.clear();
    values_.clear();
    return sorted(false);
  }

  Mesh sorted(bool complete) {
    corners_ = decltype(corners_)();
    lengths_ = decltype(lengths_)();
    if (points_.empty()) throw InputError("`where` leaves no value of the parameters");
    std::vector<Index> order(points_.size()), place(points_.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](Index a, Index b) { return points_[a] < points_[b]; });
    Mesh mesh{.ranges = dimensions(), .complete = complete};
    for (Index k : order) {
      if (mesh.points.empty() || mesh.points.back() != points_[k])
        mesh.points.push_back(std::move(points_[k]));
      place[k] = static_cast<Index>(mesh.points.size()) - 1;
    }
    if (objective_) mesh.values.assign(mesh.points.size(), NAN);
    for (std::size_t k = 0; k < values_.size(); ++k) {
      if (!std::isnan(values_[k])) mesh.values[place[k]] = values_[k];
    }
    for (const auto& [a, b] : edges_) {
      if (place[a] != place[b]) mesh.edges.emplace_back(std::minmax(place[a], place[b]));
    }
    std::sort(mesh.edges.begin(), mesh.edges.end());
    mesh.edges.erase(std::unique(mesh.edges.begin(), mesh.edges.end()), mesh.edges.end());
    return mesh;
  }

  const Domain& domain_;
  const Family& family_;
  const Objective& objective_;
  double coarseness_;
  std::vector<std::size_t> ranges_;
  Table origins_;
  double diameter_ = kFaintestDiameter;  ///< The furthest that any row was seen from the first.
  Index rows_at_once_ = kFewRows;
  std::vector<Point> points_;
  std::vector<double> values_;  ///< Of the objective, as far as the points have had rows.
  std::vector<Edge> edges_;
  std::unordered_map<Corner, Index, BytesHash> corners_;
  std::unordered_map<Edge, Length, BytesHash> lengths_;
};

}  // namespace

Mesh make_mesh(const Domain& domain, const Family& family, const RunContext& context, double coarseness,
               const Objective& objective) {
  return MeshRefiner(domain, family, coarseness, objective).run(context);
}

Index most_mesh_points(int ranges, const RunContext& context) {
  return smaller(kLargestMesh, host_memory(context) / kBytesPerPoint[ranges]);
}

}  // namespace pirp::continuum
