#include "host/model/quadrature/mass_profile.hpp"

#include <algorithm>
#include <map>

namespace pirp::model {
namespace {

bool is_open(const Expr& end) { return std::isinf(end.value()); }

/// One member of a family of laws.
struct MemberProfile {
  double low = NAN, high = NAN;
  std::vector<Stretch> bumps;
};

/// Finds the peaks and the tails of a log density on the whole line, from its values alone.
class PeakFinder {
 public:
  PeakFinder(std::function<double(double)> log_density, double tail, bool rough)
      : log_density_(std::move(log_density)), tail_(tail), rough_(rough) {}

  /// The hints, if finite, enclose the mass.
  MemberProfile run(double low_hint, double high_hint, const std::vector<double>& landmarks) {
    for (const double u : landmarks) {
      for (const double beside : {-1e-6, 0.0, 1e-6}) {
        if (std::isfinite(u)) at(u + beside * (1 + std::abs(u)));
      }
    }
    for (int k = -kSeeds; k <= kSeeds; ++k) at(std::sinh(k * kGrowth));
    scan(low_hint, high_hint);
    extend(-1);
    extend(1);
    const MemberProfile first = sketch();
    scan(first.low, first.high);
    return sketch();
  }

 private:
  static constexpr int kSeeds = 24;
  static constexpr double kGrowth = 0.4, kFarthest = 1e140;

  double at(double u) {
    const auto [entry, is_new] = seen_.try_emplace(u);
    if (is_new) {
      const double value = log_density_(u);
      entry->second = value < kInfinity ? value : -kInfinity;
      if (entry->second > top_) top_ = entry->second;
    }
    return entry->second;
  }

  void scan(double low, double high) {
    for (int k = 0; std::isfinite(high - low) && k <= 64; ++k) at(std::lerp(low, high, k / 64.0));
  }

  void extend(int side) {
    const double farthest_seen = side > 0 ? seen_.rbegin()->first : -seen_.begin()->first;
    for (int k = kSeeds;; ++k) {
      const double u = side * std::sinh(k * kGrowth);
      if (std::abs(u) < farthest_seen) {
        at(u);
        continue;
      }
      if (at(u) + std::log(std::abs(u)) < top_ - tail_ - 20) return;
      if (std::abs(u) < kFarthest) continue;
      if (std::isinf(top_) || at(u) + std::log(std::abs(u)) < top_ - kNegligibleTail / 2) return;
      throw CannotDiscretize("the density does not fall off in its tails, so it cannot be normalised");
    }
  }

  /// Halves the gaps beside a local maximum until the density is nearly level across them.
  double zoom(double u) {
    for (int round = 0; round < 100; ++round) {
      const auto peak = seen_.find(u);
      if (peak == seen_.begin() || std::next(peak) == seen_.end()) break;
      const auto steep =
          std::min(std::prev(peak), std::next(peak), [](auto a, auto b) { return a->second < b->second; });
      const auto gentle = steep == std::prev(peak) ? std::next(peak) : std::prev(peak);
      if (peak->second - steep->second < 0.1) break;
      for (const double middle : {(steep->first + peak->first) / 2, (gentle->first + peak->first) / 2}) {
        if (at(middle) > at(u)) u = middle;
      }
    }
    return u;
  }

  /// How far from a peak the log density has dropped by a half.
  double fall(double u, int side) {
    const double level = at(u) - 0.5;
    const auto low_enough = [&](const auto& entry) { return entry.second < level; };
    const auto peak = seen_.find(u);
    const auto right = std::find_if(peak, std::prev(seen_.end()), low_enough);
    const auto left = std::find_if(std::make_reverse_iterator(std::next(peak)), --seen_.rend(), low_enough);
    double near = 0, far = std::abs((side > 0 ? right->first : left->first) - u);
    for (int round = 0; round < 60 && far > 1.2 * near; ++round) {
      const double middle = (near + far) / 2;
      (at(u + side * middle) < level ? far : near) = middle;
    }
    return far;
  }

  MemberProfile sketch() {
    std::vector<double> peaks;
    for (auto entry = std::next(seen_.begin()); std::next(entry) != seen_.end(); ++entry) {
      if (entry->second > std::prev(entry)->second && entry->second >= std::next(entry)->second) {
        peaks.push_back(entry->first);
      }
    }
    for (double& peak : peaks) peak = zoom(peak);
    MemberProfile found;
    double log_mass = -kInfinity;
    for (const double peak : peaks) {
      if (at(peak) < top_ - tail_) continue;
      const auto [narrow, wide] = std::minmax({fall(peak, -1), fall(peak, 1)});
      found.bumps.push_back({peak, peak, rough_ ? wide : narrow});
      log_mass = std::max(log_mass, at(peak) + std::log(wide));
    }
    if (found.bumps.empty()) return found;
    const double centre = found.bumps[0].from, width = found.bumps[0].scale;
    const auto matters = [&](double u) {
      return at(u) + std::log(std::abs(u - centre) + width) > log_mass - tail_;
    };
    const auto end = [&](auto outermost, auto last) {
      while (std::next(outermost) != last && !matters(std::next(outermost)->first)) ++outermost;
      double outside = outermost->first,
             inside = std::next(outermost) == last ? centre : std::next(outermost)->first;
      for (int round = 0; round < 5 || (round < 40 && std::isinf(at(outside))); ++round) {
        const double middle = (inside + outside) / 2;
        (matters(middle) ? inside : outside) = middle;
      }
      if (!rough_ && std::isinf(at(outside)) && at(inside) + std::log(width) > log_mass - 20) {
        throw CannotDiscretize("the density is undefined, or overflows, within its support");
      }
      return outside;
    };
    found.low = end(seen_.begin(), seen_.end());
    found.high = end(seen_.rbegin(), seen_.rend());
    return found;
  }

  std::function<double(double)> log_density_;
  double tail_;
  bool rough_;
  std::map<double, double> seen_;
  double top_ = -kInfinity;
};

/// Sketches a law by its formulas where it has them, and otherwise by a PeakFinder.
class MassLocator {
 public:
  MassLocator(const Law& law, bool on_line, double tail)
      : variable_(index_of(law.variable)),
        tail_(tail),
        on_line_(on_line),
        rough_(law.discrete || !law.breaks.empty()) {
    const Expr& y = law.variable;
    const LineTransform link{law.discrete ? SymbolicInterval{} : law.support},
        shown = on_line ? link : LineTransform{};
    std::vector<Expr> known = {law.valid(), shown.to_line(law.reach.low), shown.to_line(law.reach.high),
                               link.to_line(law.reach.low), link.to_line(law.reach.high)};
    for (const Bump& bump : law.bumps) {
      known.push_back(shown.to_line(bump.centre - bump.spread));
      known.push_back(shown.to_line(bump.centre + bump.spread));
      known.push_back(bump.scale / exp(shown.log_slope(known.back())));
    }
    always_search_ = !law.discrete && law.bumps.empty();
    may_search_ =
        always_search_ || is_open(known[1]) || is_open(known[2]) || (on_line && !is_open(law.support.high));
    formulas_ = Function(known);
    const Expr nearest_count = clamp(floor(y + 0.5), -floor(-law.support.low), floor(law.support.high));
    log_density_ = Function(law.discrete ? substitute(law.log_density, {{y, nearest_count}}) -
                                               square(y - clamp(y, nearest_count - 1, nearest_count + 1))
                                         : substitute(law.log_density, link.opening(y)) + link.log_slope(y));
    std::vector<Expr> landmarks = may_search_ ? find_landmarks(law.log_density, y) : std::vector<Expr>();
    for (Expr& place : landmarks) place = link.to_line(place);
    landmarks_ = Function(landmarks);
    back_ = Function({link.from_line(y), exp(link.log_slope(y))});
    widest_ = is_open(link.ends.low) && is_open(link.ends.high) ? kInfinity : 1;
  }

  [[nodiscard]] bool may_search() const { return may_search_; }

  /// Its ends are NaN where the law is invalid.
  MemberProfile operator()(Values at) const {
    at[kTail] = tail_;
    std::vector<double> known(formulas_.outputs());
    formulas_(at, known);
    if (known[0] != 1) return {};
    MemberProfile sketch{known[1], known[2]};
    for (std::size_t i = 5; i < known.size(); i += 3)
      sketch.bumps.push_back({known[i], known[i + 1], known[i + 2]});
    if (always_search_ || !std::isfinite(sketch.high - sketch.low)) {
      const auto log_density = [&](double u) { return at[variable_] = u, log_density_(at); };
      std::vector<double> landmarks(landmarks_.outputs());
      landmarks_(at, landmarks);
      MemberProfile found = PeakFinder(log_density, tail_, rough_).run(known[3], known[4], landmarks);
      const auto restore = [&](double& u) {
        double y_and_slope[2] = {at[variable_] = u, 1};
        if (!on_line_) back_(at, y_and_slope);
        return u = y_and_slope[0], y_and_slope[1];
      };
      for (Stretch& bump : found.bumps) {
        bump.scale = std::min(bump.scale, widest_) * restore(bump.from);
        bump.to = bump.from;
      }
      restore(found.low);
      restore(found.high);
      if (always_search_) sketch.bumps = found.bumps;
      if (on_line_ || is_far(sketch.low, found)) sketch.low = found.low;
      if (on_line_ || is_far(sketch.high, found)) sketch.high = found.high;
    }
    for (Stretch& bump : sketch.bumps) bump.scale = on_line_ ? std::min(bump.scale, widest_) : bump.scale;
    return sketch;
  }

 private:
  /// An end of the support that the mass comes near is kept as it is, since it may be a jump.
  static bool is_far(double end, const MemberProfile& found) {
    return !(std::max(found.low - end, end - found.high) < found.high - found.low);
  }

  int variable_;
  double tail_, widest_;
  bool on_line_, rough_, always_search_, may_search_;
  Function formulas_, log_density_, landmarks_, back_;
};

}  // namespace

Expr LineTransform::to_line(const Expr& y) const {
  if (is_open(ends.low) && is_open(ends.high)) return y;
  return (is_open(ends.low) ? 0 : log(y - ends.low)) - (is_open(ends.high) ? 0 : log(ends.high - y));
}

Expr LineTransform::from_line(const Expr& u) const {
  if (is_open(ends.low)) return is_open(ends.high) ? u : ends.high - exp(-u);
  if (is_open(ends.high)) return ends.low + exp(u);
  const Expr inset = (ends.high - ends.low) / (1 + exp(abs(u)));
  return select(u < 0, ends.low + inset, ends.high - inset);
}

Expr LineTransform::log_slope(const Expr& u) const {
  if (is_open(ends.low)) return is_open(ends.high) ? 0 : -u;
  return is_open(ends.high) ? u : log(ends.high - ends.low) - log1p_exp(u) - log1p_exp(-u);
}

Substitution LineTransform::opening(const Expr& variable) const {
  const Expr &y = variable, log_width = log(ends.high - ends.low);
  Substitution all = {{y, from_line(y)}};
  if (!is_open(ends.low))
    all.emplace_back(log(y - ends.low), is_open(ends.high) ? y : log_width - log1p_exp(-y));
  if (!is_open(ends.high))
    all.emplace_back(log(ends.high - y), is_open(ends.low) ? -y : log_width - log1p_exp(y));
  if (is_open(ends.high) && ends.low.value() > 0)
    all.emplace_back(log(y), log(ends.low) + log1p_exp(y - log(ends.low)));
  if (ends.high.is(1)) all.emplace_back(log1p(-y), Expr(all.back().second));
  return all;
}

MassProfile mass_profile(const Law& law, const Region& region, bool on_line, double tail) {
  const MassLocator sketch_at(law, on_line, tail);
  const ProbeGrid probe(region, law.parents(),
                        std::popcount(law.parents()) > 1 ? (sketch_at.may_search() ? 125 : 2000)
                                                         : (sketch_at.may_search() ? 33 : 257));
  std::vector<MemberProfile> sketches(probe.size());
  MassProfile all;
  Index lowest = -1, highest = -1;
  for (Index i = 0; i < probe.size(); ++i) {
    Values at{};
    if (probe.place(probe.fractions(i), at)) sketches[i] = sketch_at(at);
    if (sketches[i].low < all.low) all.low = sketches[lowest = i].low;
    if (sketches[i].high > all.high) all.high = sketches[highest = i].high;
  }
  if (lowest < 0 || highest < 0) throw CannotDiscretize("the density is nowhere positive and finite");
  all.low = -probe.climb(lowest, [&](const Values& at) { return -sketch_at(at).low; });
  all.high = probe.climb(highest, [&](const Values& at) { return sketch_at(at).high; });

  // As the parents move from one point of the probe to the next, a bump passes every place between.
  // The edge of a cut may lie a whole step past the last point, and no climb can follow it.
  const double overshoot = (law.parents() & region.cut_variables) != 0 ? 1 : 0;
  double low_step = 0, high_step = 0;
  for (Index i = 0; i < probe.size(); ++i) {
    const auto& bumps = sketches[i].bumps;
    all.stretches.insert(all.stretches.end(), bumps.begin(), bumps.end());
    for (const Index next : probe.neighbours(i)) {
      low_step = std::fmax(low_step, std::abs(sketches[next].low - sketches[i].low));
      high_step = std::fmax(high_step, std::abs(sketches[next].high - sketches[i].high));
      for (std::size_t k = 0; sketches[next].bumps.size() == bumps.size() && k < bumps.size(); ++k) {
        const auto &here = bumps[k], &there = sketches[next].bumps[k];
        const double margin = overshoot * std::abs(there.from - here.from);
        all.stretches.push_back({std::min(here.from, there.from) - margin,
                                 std::max(here.to, there.to) + margin, std::max(here.scale, there.scale)});
      }
    }
  }
  if (overshoot > 0) {
    all.low = std::fmax(all.low - low_step, on_line ? -kInfinity : law.support.low.value());
    all.high = std::fmin(all.high + high_step, on_line ? kInfinity : law.support.high.value());
  }
  std::erase_if(all.stretches,
                [](const Stretch& s) { return !(s.scale > 0) || !std::isfinite(s.to - s.from); });
  return all;
}

}  // namespace pirp::model
