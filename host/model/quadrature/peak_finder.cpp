#include "host/model/quadrature/peak_finder.hpp"

#include <algorithm>
#include <map>

#include "host/model/laws/law.hpp"

namespace pirp::model {
namespace {

/// The line is first tried at sinh(k kGrowth) for |k| <= kSeeds: evenly near 0, and by ratios out to 7,000.
constexpr int kSeeds = 24;
constexpr double kGrowth = 0.4;
/// Beyond this, a square in a density could overflow.
constexpr double kFarthest = 1e140;
/// A density may be 0 or undefined on a landmark, so it is tried this far to either side too.
constexpr double kBesideLandmark = 1e-6;
constexpr int kScanSteps = 64;
/// A mass below exp(-kInvisible) of the whole cannot show in a result.
constexpr double kInvisible = 20;
/// A peak is found once the log density beside it is within this of its own.
constexpr double kLevel = 0.1;
/// A width need only be right to this factor.
constexpr double kWidthRatio = 1.2;
/// An end need only be right to a few halvings of the gap that it lies in, unless the density vanishes there.
constexpr int kEndHalvings = 5, kEdgeHalvings = 40;
/// More halvings than these would go below the spacing of doubles.
constexpr int kMostPeakHalvings = 100, kMostWidthHalvings = 60;

class PeakFinder {
 public:
  explicit PeakFinder(const PeakSearch& search) : search_(search) {}

  MassProfile run() {
    for (const double u : search_.landmarks) {
      for (const double beside : {-kBesideLandmark, 0.0, kBesideLandmark}) {
        if (std::isfinite(u)) at(u + beside * (1 + std::abs(u)));
      }
    }
    for (int k = -kSeeds; k <= kSeeds; ++k) at(std::sinh(k * kGrowth));
    scan(search_.low_hint, search_.high_hint);
    follow_tail(-1);
    follow_tail(1);
    const MassProfile first = profile();
    scan(first.low, first.high);
    return profile();
  }

 private:
  /// The log density, which is remembered. Minus infinity where it is undefined or infinite.
  double at(double u) {
    const auto [entry, is_new] = seen_.try_emplace(u);
    if (is_new) {
      const double value = search_.log_density(u);
      entry->second = value < kInfinity ? value : -kInfinity;
      top_ = std::max(top_, entry->second);
    }
    return entry->second;
  }

  void scan(double low, double high) {
    if (!std::isfinite(high - low)) return;
    for (int k = 0; k <= kScanSteps; ++k) at(std::lerp(low, high, static_cast<double>(k) / kScanSteps));
  }

  /// Goes outwards until |u| p(u), which is about the mass beyond u, no longer matters.
  void follow_tail(int side) {
    const double farthest_seen = side > 0 ? seen_.rbegin()->first : -seen_.begin()->first;
    for (int k = kSeeds;; ++k) {
      const double u = side * std::sinh(k * kGrowth), log_beyond = at(u) + std::log(std::abs(u));
      if (std::abs(u) < farthest_seen) continue;
      if (log_beyond < top_ - search_.tail - kInvisible) return;
      if (std::abs(u) < kFarthest) continue;
      if (std::isinf(top_) || log_beyond < top_ - kNegligibleTail / 2) return;
      throw CannotDiscretize("the density does not fall off in its tails, so it cannot be normalised");
    }
  }

  /// Halves the gaps beside a local maximum until the density is nearly level across them.
  double sharpened(double u) {
    for (int round = 0; round < kMostPeakHalvings; ++round) {
      const auto peak = seen_.find(u);
      if (peak == seen_.begin() || std::next(peak) == seen_.end()) break;
      const auto steep =
          std::min(std::prev(peak), std::next(peak), [](auto a, auto b) { return a->second < b->second; });
      const auto gentle = steep == std::prev(peak) ? std::next(peak) : std::prev(peak);
      if (peak->second - steep->second < kLevel) break;
      for (const double middle : {(steep->first + peak->first) / 2, (gentle->first + peak->first) / 2}) {
        if (at(middle) > at(u)) u = middle;
      }
    }
    return u;
  }

  /// How far from a peak the log density has dropped by a half. For a normal law, the standard deviation.
  double half_width(double u, int side) {
    const double level = at(u) - 0.5;
    const auto low_enough = [&](const auto& entry) { return entry.second < level; };
    const auto peak = seen_.find(u);
    const auto right = std::find_if(peak, std::prev(seen_.end()), low_enough);
    const auto left = std::find_if(std::make_reverse_iterator(std::next(peak)), --seen_.rend(), low_enough);
    double near = 0, far = std::abs((side > 0 ? right->first : left->first) - u);
    for (int round = 0; round < kMostWidthHalvings && far > kWidthRatio * near; ++round) {
      const double middle = (near + far) / 2;
      (at(u + side * middle) < level ? far : near) = middle;
    }
    return far;
  }

  std::vector<double> local_maxima() {
    std::vector<double> peaks;
    for (auto entry = std::next(seen_.begin()); std::next(entry) != seen_.end(); ++entry) {
      if (entry->second > std::prev(entry)->second && entry->second >= std::next(entry)->second) {
        peaks.push_back(entry->first);
      }
    }
    for (double& peak : peaks) peak = sharpened(peak);
    return peaks;
  }

  /// Coming in from `outermost`, the last place beyond which the mass does not matter.
  template <class Iterator>
  double end_of_mass(Iterator outermost, Iterator last, const Stretch& peak, double log_mass) {
    const auto matters = [&](double u) {
      return at(u) + std::log(std::abs(u - peak.from) + peak.scale) > log_mass - search_.tail;
    };
    while (std::next(outermost) != last && !matters(std::next(outermost)->first)) ++outermost;
    double outside = outermost->first;
    double inside = std::next(outermost) == last ? peak.from : std::next(outermost)->first;
    for (int round = 0; round < (std::isinf(at(outside)) ? kEdgeHalvings : kEndHalvings); ++round) {
      const double middle = (inside + outside) / 2;
      (matters(middle) ? inside : outside) = middle;
    }
    if (!search_.rough && std::isinf(at(outside)) &&
        at(inside) + std::log(peak.scale) > log_mass - kInvisible) {
      throw CannotDiscretize("the density is undefined, or overflows, within its support");
    }
    return outside;
  }

  MassProfile profile() {
    MassProfile found{NAN, NAN};
    double log_mass = -kInfinity;
    for (const double peak : local_maxima()) {
      if (at(peak) < top_ - search_.tail) continue;
      const auto [narrow, wide] = std::minmax({half_width(peak, -1), half_width(peak, 1)});
      found.stretches.push_back({peak, peak, search_.rough ? wide : narrow});
      log_mass = std::max(log_mass, at(peak) + std::log(wide));
    }
    if (found.stretches.empty()) return found;
    found.low = end_of_mass(seen_.begin(), seen_.end(), found.stretches[0], log_mass);
    found.high = end_of_mass(seen_.rbegin(), seen_.rend(), found.stretches[0], log_mass);
    return found;
  }

  const PeakSearch& search_;
  std::map<double, double> seen_;
  double top_ = -kInfinity;
};

}  // namespace

MassProfile find_peaks(const PeakSearch& search) { return PeakFinder(search).run(); }

}  // namespace pirp::model
