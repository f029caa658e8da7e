#include "host/numerics/interactions.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// Beyond so many units that interact with something, all are taken to interact with each other.
constexpr std::size_t kMostPaired = 12;
/// A difference is no noise if it stays the same to this share when the probes move by these shares.
constexpr double kPersistent = 0.02, kNudges[] = {1e-7, 3.7e-7};
constexpr double kRelativeRounding = 1e-13;

/// Two points, and the function's values where some units of the first are taken from the second.
class Exchanges {
 public:
  Exchanges(const VectorField& function, const std::vector<Unit>& units, std::pair<Point, Point> probes)
      : function_(function), units_(units), probes_(std::move(probes)) {}

  [[nodiscard]] Exchanges nudged(double share) const {
    const auto& [x, y] = probes_;
    return {function_, units_, {interpolate(x, y, share), interpolate(y, x, share)}};
  }

  /// kAll stands for every unit, and with another beside it, for every unit but that one.
  static constexpr int kNone = -1, kAll = -2;

  const std::vector<double>& at(int a, int b = kNone) {
    const auto [entry, is_new] = known_.try_emplace({a, b});
    if (!is_new) return entry->second;
    const auto& [x, y] = probes_;
    Point point = a == kAll ? y : x;
    for (const int unit : {a, b}) {
      for (const int k : unit < 0 ? Unit() : units_[unit]) point[k] = (a == kAll ? x : y)[k];
    }
    return entry->second = function_(point);
  }

  /// The change that unit a makes. With b, by how much that changes along with unit b, or with kAll others.
  double difference(std::size_t output, int a, int b) {
    const double change = at(a)[output] - at(kNone)[output];
    if (b == kNone) return change;
    return change - (b == kAll ? at(kAll)[output] - at(kAll, a)[output] : at(a, b)[output] - at(b)[output]);
  }

 private:
  const VectorField& function_;
  const std::vector<Unit>& units_;
  std::pair<Point, Point> probes_;
  std::map<std::pair<int, int>, std::vector<double>> known_;
};

/// Whether the difference is there at some probes, or could be tested at none.
bool shows(std::vector<Exchanges>& probes, std::size_t output, int a, int b, double tolerance) {
  bool is_tested = false;
  for (Exchanges& pair : probes) {
    const double size = std::abs(pair.at(Exchanges::kNone)[output]);
    const double found = std::isfinite(size) ? pair.difference(output, a, b) : NAN;
    if (!std::isfinite(found)) continue;
    is_tested = true;
    const auto is_unstable = [&](double share) {
      return std::abs(pair.nudged(share).difference(output, a, b) - found) > kPersistent * std::abs(found);
    };
    if (std::abs(found) > tolerance + kRelativeRounding * size && std::ranges::none_of(kNudges, is_unstable))
      return true;
  }
  return !is_tested;
}

}  // namespace

std::vector<Interactions> find_interactions(const VectorField& function, const std::vector<Unit>& units,
                                            std::span<const std::pair<Point, Point>> probes,
                                            double tolerance) {
  std::vector<Exchanges> pairs;
  for (const auto& probe : probes) pairs.emplace_back(function, units, probe);
  const auto count = static_cast<int>(units.size());
  std::vector<Interactions> all(pairs[0].at(Exchanges::kNone).size());
  for (std::size_t output = 0; output < all.size(); ++output) {
    auto& depends = all[output].depends;
    auto& partners = all[output].partners;
    partners.resize(count);
    std::vector<int> tied;
    for (int a = 0; a < count; ++a) {
      if (count > 1 && shows(pairs, output, a, Exchanges::kAll, tolerance)) tied.push_back(a);
      depends.push_back((!tied.empty() && tied.back() == a) ||
                        shows(pairs, output, a, Exchanges::kNone, tolerance));
    }
    const auto join = [&](int a, int b) {
      partners[a].push_back(b);
      partners[b].push_back(a);
    };
    for (const int a : tied) {
      for (const int b : tied) {
        if (a < b && (tied.size() > kMostPaired || shows(pairs, output, a, b, tolerance))) join(a, b);
      }
    }
    // An interaction that no pair shows could be with any of the others.
    for (const int a : tied) {
      if (!partners[a].empty()) continue;
      for (int b = 0; b < count; ++b) {
        if (b != a && depends[b]) join(a, b);
      }
    }
  }
  return all;
}

std::vector<int> connected_to(int node, const std::vector<std::vector<int>>& neighbours, int first) {
  std::set<int> found = {node};
  for (std::vector<int> open = {node}; !open.empty();) {
    const int from = open.back();
    open.pop_back();
    for (const int to : neighbours[from]) {
      if (found.insert(to).second && to >= first) open.push_back(to);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace pirp::numerics
