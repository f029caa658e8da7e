#include "host/asymptotics/ordered/blocks.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "host/numerics/interactions.hpp"

namespace pirp::asymptotics {
namespace {

/// A smaller interaction, in a logarithm, is none: with a formula, and with quadrature.
constexpr double kExactTolerance = 2e-8, kQuadratureTolerance = 2e-6;
/// Probes lie within these distances of the anchor, by urgency. The far ones find what a constant such as
/// 1e12 hides nearby, and the near ones serve where the others overflow.
constexpr double kProbeScales[] = {1, 4, 0.05, 12, 2, 30, 1e-3, 7, 0.3, 20};
constexpr int kProbesPerScale = 3, kLeastProbes = 4, kQuadratureProbes = 5;
/// In nanoseconds, roughly. Beyond the first, a whole group is tested as one, and beyond the second, none is.
constexpr double kMostProbeWork = 3e9, kMostGroupProbeWork = 6e10;
constexpr int kFeatureProbes = 24;

using Probes = std::vector<std::pair<Point, Point>>;
using Neighbours = std::vector<std::vector<int>>;

/// Each parameter alone, or else each group. What `where` ties together stays together.
std::vector<Unit> units_of(const OpenParameters& parameters, int end, bool are_groups) {
  std::vector<Unit> units;
  for (int k = 0; k < end; ++k) {
    const bool is_cut = k < parameters.dimension() && !parameters.conditions().empty();
    const bool is_grouped =
        k > 0 && parameters[k].group == parameters[k - 1].group && !parameters[k].is_listed();
    if (!is_grouped || !(are_groups || is_cut)) units.emplace_back();
    units.back().push_back(k);
  }
  return units;
}

/// They start alternately from the anchor, and from another probe.
Probes probes_for(const OpenParameters& parameters, const GroupInformation& information, double affordable) {
  const Point& anchor = information.anchor;
  const std::vector<Point> points =
      scattered_positions(parameters, anchor, kProbeScales, 2 * kProbesPerScale);
  const double most = information.is_exact() ? std::max<double>(affordable, kLeastProbes) : kQuadratureProbes;
  Probes probes;
  for (int turn = 0; turn < kProbesPerScale; ++turn) {
    for (std::size_t scale = 0; scale < std::size(kProbeScales) && std::ssize(probes) < most; ++scale) {
      const std::size_t i = 2 * (scale * kProbesPerScale + turn);
      probes.emplace_back(turn == 1 ? points[i + 1] : anchor, points[i]);
    }
  }
  std::mt19937 random(1);
  const auto has_edges = [](const std::vector<double>& edges) { return !edges.empty(); };
  for (int i = 0; i < kFeatureProbes && std::ranges::any_of(information.edges, has_edges); ++i) {
    Point point = points[i % (2 * kProbesPerScale)];
    for (int k = 0; k < parameters.size(); ++k) {
      const std::vector<double>& edges = information.edges[k];
      if (!edges.empty() && (i + k) % 3 != 0) point[k] = edges[random() % edges.size()];
    }
    probes.emplace_back(anchor, std::move(point));
  }
  return probes;
}

class BlockFinder {
 public:
  BlockFinder(const OpenParameters& parameters, const GroupInformation* information, int end)
      : parameters_(parameters), end_(end), parents_(end) {
    if (information == nullptr) return;
    const double affordable = kMostProbeWork / (2 * end * information->work());
    units_ = units_of(parameters, end, affordable < kLeastProbes);
    if (2.0 * kLeastProbes * static_cast<double>(units_.size()) * information->work() > kMostGroupProbeWork)
      throw NotComputable("the groups are too many to test; give a long vector prior = \"jeffreys\"");
    interactions_ =
        find_interactions([&](const Point& at) { return log_roots(parameters, *information, at, true); },
                          units_, probes_for(parameters, *information, affordable),
                          information->is_exact() ? kExactTolerance : kQuadratureTolerance);
  }

  /// From the last back to the first, since each needs the parents of those after it.
  std::vector<Block> from(int first) {
    for (int end = end_, start = end - 1; end > first; end = start--) {
      if (!parameters_[start].follows_rule()) {
        add({{start}, parameters_[start].parents});
        continue;
      }
      while (start > 0 && parameters_[start - 1].group == parameters_[start].group) --start;
      add_group(start, end);
    }
    std::ranges::sort(blocks_, {}, &Block::members);
    return blocks_;
  }

 private:
  void add(Block block) {
    for (const int member : block.members) parents_[member] = block.parents_of(member);
    blocks_.push_back(std::move(block));
  }

  void add_group(int start, int end) {
    const Interactions& terms = interactions_[parameters_[start].group];
    Neighbours neighbours(end_);
    std::vector<bool> matters(end_);
    const auto join = [&](int a, int b) {
      neighbours[a].push_back(b);
      neighbours[b].push_back(a);
    };
    for (std::size_t unit = 0; unit < units_.size(); ++unit) {
      const bool is_cut = units_[unit][0] < parameters_.dimension() && !parameters_.conditions().empty();
      for (const int k : units_[unit]) {
        matters[k] = terms.depends[unit] || is_cut;
        if (matters[k]) join(k, units_[unit][0]);
        for (const int other : terms.partners[unit]) neighbours[k].push_back(units_[other][0]);
      }
      // A path ends at an earlier parameter, so it has to be led to each of a unit.
      for (const int other : terms.partners[unit]) {
        for (const int k : units_[other]) neighbours[units_[unit][0]].push_back(k);
      }
    }
    for (int k = end_ - 1; k >= end; --k) {
      for (const int parent : matters[k] ? parents_[k] : std::vector<int>()) {
        join(k, parent);
        matters[parent] = true;
      }
    }
    std::vector<bool> is_placed(end_);
    for (int k = start; k < end; ++k) {
      if (is_placed[k]) continue;
      Block block{.is_flat = !matters[k]};
      for (const int other : connected_to(k, neighbours, start)) {
        (other < start ? block.parents : other < end ? block.members : block.averaged).push_back(other);
        is_placed[other] = true;
      }
      add(std::move(block));
    }
  }

  const OpenParameters& parameters_;
  int end_;
  std::vector<Unit> units_;
  std::vector<Interactions> interactions_;  ///< Of each group.
  Neighbours parents_;                      ///< Of each parameter's prior.
  std::vector<Block> blocks_;
};

}  // namespace

std::vector<int> Block::parents_of(int member) const {
  std::vector<int> all = parents;
  std::ranges::copy_if(members, std::back_inserter(all), [&](int other) { return other < member; });
  return all;
}

std::vector<double> log_roots(const OpenParameters& parameters, const GroupInformation& information,
                              const Point& positions, bool is_strict) {
  const Point values = parameters.values_at(positions);
  std::vector<double> logs = information.at(values, is_strict);
  if (!parameters.satisfies_where(values)) std::ranges::fill(logs, NAN);
  for (int k = parameters.dimension(); k < parameters.size(); ++k) {
    const int group = parameters[k].group;
    if (group > 0 && group < std::ssize(logs)) logs[group] += parameters.log_stretch(k, values);
  }
  return logs;
}

std::vector<Block> find_blocks(const OpenParameters& parameters, const GroupInformation* information,
                               int first, int end) {
  return BlockFinder(parameters, information, end).from(first);
}

}  // namespace pirp::asymptotics
