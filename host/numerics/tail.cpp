#include "host/numerics/tail.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "common/portable.hpp"
#include "host/numerics/bisection.hpp"

namespace pirp::numerics {
namespace {

/// Distances at which the function is tried. Rounding noise has no room to grow between two of them from
/// harmless to a staircase, whose steps would look smooth.
constexpr double kStrides[] = {1, 2, 3, 4, 6, 8, 10, 12, 14, 18, 22, 26, 30, 34, 40, 50, 64, 80, kInfinity};
/// Noise is a third difference over this spacing. It may be so large, and larger by a share of the value.
constexpr double kNoiseSpacing = 3e-4, kMostNoise = 1e-6, kMostRelativeNoise = 1e-9;
/// Noise is not looked for nearer than this, where a fine feature is the likelier cause.
constexpr double kFirstNoisyStride = 3;
/// Where the function fails is found to this share of its distance from the start, within so many halvings.
constexpr double kEdgeShare = 1.0 / 16;
constexpr int kFailureHalvings = 40;
/// Just short of where it fails, a function may be smooth and wrong. Far out, the edge is drawn in by the
/// second.
constexpr double kLeastDrawnIn = 12, kDrawnIn = 2;
/// A function that fails before it has moved by the first, or gone as far as the second, shows no tail.
constexpr double kTellingChange = 20, kTellingDistance = 5;
/// Below its peak by this much, and falling, it has no mass left whatever its form.
constexpr double kNegligibleFall = 40;

/// The points of the fit are this share of the distance from the peak apart, or failing that, the second.
constexpr double kFitSpacing = 0.07, kCloseFitSpacing = 0.01;
/// How many times its drift between the two stretches a slope may yet move. A power of the logarithm may hide
/// one of its logarithm, which drifts far more slowly.
constexpr double kSlopeDrift = 10, kLogPowerDrift = 40;
/// With more doubt than this, a slope is not settled, nor is a power of the logarithm taken to be -1.
constexpr double kSettledSlope = 1e-3, kSettledLogPower = 1e-2, kSettledLimit = 1e-5;
/// A slope that is a multiple of 1/12 but for its doubt is that one. So is a rate this near a multiple of
/// 1/2.
constexpr double kSlopeSteps = 12, kSameRate = 0.03;
/// Second differences that are alike to this are those of a parabola, which a slow exponential stands in for.
constexpr double kParabola = 1e-3;

/// A form with fewer terms is taken even if it misses the next value by this many times as much.
constexpr double kSimplerForm = 3;

/// Four values, `step` apart, of which the last is the outermost.
struct Stretch {
  std::span<const double, 4> y;
  double step;

  [[nodiscard]] double slope() const { return (y[3] - y[2]) / step; }
  [[nodiscard]] double bend() const { return y[3] - 2 * y[2] + y[1]; }
  [[nodiscard]] double bend_ratio() const { return bend() / (y[2] - 2 * y[1] + y[0]); }
};

using Form = std::optional<Tail> (*)(const Stretch&);

std::optional<Tail> straight_form(const Stretch& s) { return Tail{.value = s.y[3], .slope = s.slope()}; }

/// Successive second differences of exp(rate t) have the ratio exp(rate step).
std::optional<Tail> exponential_form(const Stretch& s) {
  if (!(s.bend_ratio() > 0 && s.bend_ratio() < kInfinity)) return {};
  double rate = std::log(std::abs(s.bend_ratio() - 1) < kParabola ? 1 + kParabola : s.bend_ratio()) / s.step;
  if (const double round = std::round(2 * rate) / 2; round > 0 && std::abs(rate - round) < kSameRate)
    rate = round;
  const double fall = -std::expm1(-rate * s.step), size = s.bend() / (fall * fall);
  const double slope = s.slope() - size * fall / s.step;
  // A growth that has yet to take over is more likely an error of rounding, or the start of a bend.
  if (rate > 0 && std::abs(size * rate) < std::min(1.0, std::abs(slope) + kSettledLogPower)) return {};
  return Tail{.value = s.y[3], .slope = slope, .size = size, .rate = rate};
}

/// The edge lies between so many steps from where a logarithm starts.
constexpr double kNearestOrigin = 3.01, kFarthestOrigin = 300;

/// The distance, in steps, at which a ratio that rises with it has this value.
std::optional<double> steps_from_origin(const std::function<double(double)>& ratio, double value) {
  const auto miss = [&](double steps) { return ratio(steps) - value; };
  if (!(miss(kNearestOrigin) < 0 && miss(kFarthestOrigin) > 0)) return {};
  return find_root(miss, kNearestOrigin, kFarthestOrigin);
}

double log_rise(double steps) { return -std::log1p(-1 / steps); }

/// The second difference of log x at x steps is log(1 - 1 / x^2).
std::optional<Tail> logarithmic_form(const Stretch& s) {
  const auto bend_at = [](double steps) { return std::log1p(-1 / (steps * steps)); };
  const auto steps =
      steps_from_origin([&](double x) { return bend_at(x - 1) / bend_at(x - 2); }, s.bend_ratio());
  if (!steps) return {};
  const double power = s.bend() / bend_at(*steps - 1);
  return Tail{.value = s.y[3],
              .slope = s.slope() - power * log_rise(*steps) / s.step,
              .log_power = power,
              .log_scale = *steps * s.step};
}

/// The same on the border of integrability, with no slope. It needs one difference less, and so keeps more
/// digits.
std::optional<Tail> level_logarithmic_form(const Stretch& s) {
  const double rise = s.y[3] - s.y[2];
  const auto steps =
      steps_from_origin([](double x) { return log_rise(x) / log_rise(x - 1); }, rise / (s.y[2] - s.y[1]));
  if (!steps) return {};
  return Tail{.value = s.y[3], .log_power = rise / log_rise(*steps), .log_scale = *steps * s.step};
}

/// Settles what follows from the outer fit, given the same form on the inner stretch.
void judge(Tail& tail, const Tail& inner, double slope_noise) {
  if (tail.is_explosive()) {
    tail.is_settled = inner.is_explosive() && (tail.size < 0) == (inner.size < 0);
    if (tail.is_settled) tail.is_integrable = tail.size < 0;
    tail.doubt = std::abs(tail.rate - inner.rate) + kSettledLogPower;
    return;
  }
  const double doubt = kSlopeDrift * std::abs(tail.slope - inner.slope) + slope_noise;
  tail.is_settled = doubt < kSettledSlope * std::max(1.0, std::abs(tail.slope));
  const double round = std::round(kSlopeSteps * tail.slope) / kSlopeSteps;
  if (tail.is_settled && std::abs(tail.slope - round) <= doubt) tail.slope = round;
  tail.slope_error = tail.slope == round ? 0 : doubt / kSlopeDrift;
  if (tail.slope != 0 || !tail.is_settled) {
    if (std::abs(tail.slope) > doubt) tail.is_integrable = tail.slope < 0;
    tail.doubt = doubt / kSlopeDrift / std::abs(tail.slope);
  } else if (tail.log_power == 0) {
    tail.is_integrable = false;
    if (std::abs(tail.value - tail.size - inner.value + inner.size) < kSettledLimit)
      tail.limit = tail.value - tail.size;
  } else {
    const double drift = std::abs(tail.log_power - inner.log_power), margin = std::abs(tail.log_power + 1);
    const double power_doubt = kLogPowerDrift * drift + slope_noise * tail.log_scale;
    if (margin > power_doubt) tail.is_integrable = tail.log_power < -1;
    if (margin <= power_doubt && power_doubt < kSettledLogPower) tail.is_integrable = false;
    tail.doubt = drift / margin;
  }
}

/// `y` holds values `step` apart, each off by about `noise`. The result's edge is 0, and its side 1.
Tail fit_tail(const std::array<double, 6>& y, double step, double noise) {
  const Stretch outer{std::span(y).last<4>(), step}, inner{std::span(y).first<4>(), step};
  Form best = straight_form;
  const auto miss_of = [&](Form form) {
    const std::optional<Tail> tail = form(outer);
    return tail && form(inner) ? std::abs(tail->at(-4 * step) - y[1]) : kInfinity;
  };
  // Once a correction has faded into the noise, the inner stretch has nothing to add.
  const bool is_faded = std::abs(outer.bend()) <= noise;
  for (const Form form : {exponential_form, logarithmic_form}) {
    if (!is_faded && miss_of(form) < miss_of(best)) best = form;
  }
  if (!is_faded && miss_of(level_logarithmic_form) < kSimplerForm * miss_of(best) + noise)
    best = level_logarithmic_form;
  Tail tail = best(outer).value_or(Tail{});
  judge(tail, is_faded ? tail : best(inner).value_or(Tail{}), noise / step);
  return tail;
}

/// Follows a function outwards.
class Walk {
 public:
  Walk(const LineFunction& function, double start, int side)
      : function_(function), side_(side), start_(start), edge_(start), peak_place_(start) {
    first_ = value_ = peak_ = function(start);
  }

  Tail to(double reach, double depth) {
    std::optional<double> failure;
    for (const double stride : kStrides) {
      if (edge_ == reach || value_ < peak_ - depth) break;
      const double place = side_ * (reach - start_) > stride ? start_ + side_ * stride : reach;
      if (step_to(place)) continue;
      const auto is_narrow = [&](const Bracket& ends) {
        return std::abs(ends.outside - ends.inside) < kEdgeShare * std::abs(ends.inside - start_) ||
               value_ < peak_ - depth;
      };
      failure = bisect(
                    {edge_, place}, [&](double x) { return step_to(x); }, is_narrow, kFailureHalvings)
                    .outside;
      if (std::abs(edge_ - start_) > kLeastDrawnIn) step_to(edge_ - side_ * kDrawnIn);
      break;
    }
    Tail tail = fit(kFitSpacing);
    // A range of many decades has a corner shortly before its reach.
    if (!tail.is_settled && !failure) {
      if (const Tail closer = fit(kCloseFitSpacing); closer.is_settled && closer.is_integrable == true)
        tail = closer;
    }
    // What rises without bound ends in an overflow. If it ends otherwise, it may only rise to another peak.
    if (tail.is_explosive() && tail.size > 0 &&
        (value_ < peak_ || (failure && function_(*failure) < kInfinity)))
      tail = {.value = tail.value};
    const bool has_moved = peak_ - std::min(first_, value_) > kTellingChange;
    if (failure && !has_moved && std::abs(edge_ - start_) < kTellingDistance)
      tail = {.value = tail.value, .slope = tail.slope};
    if (!tail.is_integrable && value_ < peak_ - kNegligibleFall && last_slope_ < 0)
      tail = {.value = value_, .slope = last_slope_, .is_integrable = true};
    tail.is_undefined_beyond = failure && !has_moved && std::isnan(function_(*failure));
    tail.ends_in_failure = failure.has_value();
    tail.side = side_;
    tail.edge = edge_;
    return tail;
  }

 private:
  [[nodiscard]] double third_difference(double place, double value, double spacing) const {
    const auto inwards = [&](int steps) { return function_(place - side_ * steps * spacing); };
    return (value - 3 * inwards(1) + 3 * inwards(2) - inwards(3)) / 4;
  }

  /// A third difference that shrinks as the cube of the spacing is only a sharp bend.
  [[nodiscard]] double noise_at(double place, double value) const {
    constexpr double kShrinks[] = {3, 1.7}, kSameDifference = 0.25;
    const double wide = third_difference(place, value, kNoiseSpacing);
    const auto is_bend = [&](double shrink) {
      const double close = third_difference(place, value, kNoiseSpacing / shrink);
      return std::abs(std::pow(shrink, 3) * close - wide) < kSameDifference * std::abs(wide);
    };
    return std::abs(wide) > kMostNoise && std::ranges::all_of(kShrinks, is_bend) ? 0 : std::abs(wide);
  }

  /// Moves the edge there, if the function can be trusted there.
  bool step_to(double place) {
    const double value = function_(place);
    if (!std::isfinite(value)) return false;
    const double noise = std::abs(place - start_) < kFirstNoisyStride ? 0 : noise_at(place, value);
    if (!(noise < kMostNoise + kMostRelativeNoise * std::abs(value))) {
      // A kink or a fine feature is passed by a small step back. Noise is not.
      constexpr double kAside = 0.05;
      const double aside = place - side_ * kAside;
      if (!(noise_at(aside, function_(aside)) < kMostNoise / 100)) return false;
    }
    edge_ = place;
    value_ = value;
    noise_ = std::min(noise, kMostNoise);
    if (value > peak_) std::tie(peak_, peak_place_) = std::pair(value, place);
    return true;
  }

  Tail fit(double spacing) {
    // One measurement of the noise may be small by chance, and no value is better than its last digits.
    constexpr double kNoiseMargin = 30, kLeastNoise = 1e-9, kLeastRelativeNoise = 1e-13;
    const double from_peak = std::abs(edge_ - peak_place_), from_start = std::abs(edge_ - start_);
    const bool has_fallen = value_ < peak_ - kTellingChange;
    const double step = spacing * (has_fallen ? from_peak : std::max(1.0, from_start));
    last_slope_ = has_fallen ? (value_ - peak_) / from_peak : 0;
    std::array<double, 6> y{};
    for (int i = 0; i < std::ssize(y); ++i) y[y.size() - 1 - i] = function_(edge_ - side_ * i * step);
    if (!std::ranges::all_of(y, [](double value) { return std::isfinite(value); })) return {.value = value_};
    last_slope_ = (y[5] - y[4]) / step;
    return fit_tail(y, step, kNoiseMargin * noise_ + kLeastNoise + kLeastRelativeNoise * std::abs(value_));
  }

  const LineFunction& function_;
  int side_;
  double start_, edge_, peak_place_;
  double first_ = 0, value_ = 0, peak_ = 0;  ///< At the start, at the edge, and the highest so far.
  double noise_ = 0, last_slope_ = 0;        ///< At the edge.
};

}  // namespace

double Tail::at(double position) const {
  const double t = side * (position - edge);
  return value + slope * t + (log_power == 0 ? 0 : log_power * std::log1p(t / log_scale)) +
         (size == 0 ? 0 : size * std::expm1(rate * t));
}

Tail trace_tail(const LineFunction& function, double start, double reach, double depth) {
  return Walk(function, start, reach < start ? -1 : 1).to(reach, depth);
}

}  // namespace pirp::numerics
