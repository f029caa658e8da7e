#include "host/numerics/line_density.hpp"

#include <algorithm>
#include <numbers>

#include "host/numerics/adaptive_quadrature.hpp"
#include "host/numerics/gauss_legendre.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

using std::numbers::pi;

/// A tail is that of a half-integer power if its slope is one to this, from here to the farthest place.
constexpr double kSameHalfPower = 1e-4, kNearPowerPlace = 14, kFarPowerPlace = 50, kLeastPowerStretch = 4;
/// The first pieces end at these distances from the start, and so far in t past the edge of a tail.
constexpr double kFirstDistances[] = {2, 6, 16}, kTailEnds[] = {0.05, 0.25, 1, 3, 9, 20, 40};
/// An integral that may be off by more than this share is not given.
constexpr double kUsableIntegral = 1e-4, kUsableTail = 1e-5;
constexpr std::size_t kMostAddedPieces = 300;
constexpr int kMostSeparatePeaks = 100;
constexpr double kNarrowestPiece = 1e-13;
/// A node that stands this far above both neighbours may stand beside a peak that none of them has seen.
constexpr double kSharpPeak = 3;
/// Below the peak by the first, a node has no weight. By the second, a value that fails there is passed over.
constexpr double kWeightlessLog = 36, kLightLog = 20;

}  // namespace

LineDensity::LineDensity(LineFunction log_density, LineSetting setting)
    : log_density_(std::move(log_density)), setting_(std::move(setting)) {
  find_start();
  has_power_tails_ = fit_power_tails();
  for (int end = 0; end < 2 && !has_power_tails_; ++end) tails_[end] = last_tail(setting_.reach[end]);
}

Tail LineDensity::last_tail(double reach) {
  double from = setting_.start;
  for (int peak = 0; peak < kMostSeparatePeaks; ++peak) {
    const Tail tail = trace_tail(log_density_, from, reach, setting_.depth);
    const bool has_plunged = tail.is_integrable == true && (tail.is_explosive() || !tail.is_settled);
    const std::optional<double> next = has_plunged ? across_valley(tail, from, reach) : std::nullopt;
    if (!next) return tail;
    from = *next;
  }
  throw NotComputable("the density has too many separate peaks");
}

/// The steps are even in the exponential of the position, as the parameter itself is.
std::optional<double> LineDensity::across_valley(const Tail& tail, double from, double reach) {
  constexpr int kStepsPerWidth = 3;
  const double step = -std::expm1(-std::abs(tail.edge - from)) / kStepsPerWidth;
  const auto place = [&](int steps) { return tail.edge + tail.side * std::log1p(steps * step); };
  std::optional<int> best;
  double highest = tail.value + 1;
  for (int i = 1; i <= kStepsPerWidth * setting_.valley_widths && tail.side * (reach - place(i)) > 0; ++i) {
    const double value = log_density_(place(i));
    const bool rises = value > highest && value < kInfinity;
    if (best && !rises) break;
    if (rises) std::tie(best, highest) = std::pair(i, value);
  }
  if (!best) return {};
  setting_.edges.insert(setting_.edges.end(), {tail.edge, place(*best - 1), place(*best), place(*best + 1)});
  return place(*best);
}

void LineDensity::find_start() {
  constexpr double kNearest = 1.0 / 1024;
  const auto [low, high] = setting_.reach;
  const double first = std::clamp(setting_.start, low + 1, high - 1);
  for (double distance = 0; distance < high - low;
       distance = std::max(kNearest, std::numbers::sqrt2 * distance)) {
    for (const double place : {first + distance, first - distance}) {
      setting_.start = place;
      if (place > low && place < high && std::isfinite(log_density_(place))) return;
    }
  }
  throw NotComputable("the Fisher information is singular or undefined along a whole range");
}

bool LineDensity::fit_power_tails() {
  for (const int side : {-1, 1}) {
    const double far = std::min(side * setting_.reach[side < 0 ? 0 : 1], kFarPowerPlace);
    if (far < kNearPowerPlace + kLeastPowerStretch) return false;
    const double value = log_density_(side * far);
    const double slope = (value - log_density_(side * kNearPowerPlace)) / (far - kNearPowerPlace);
    const double power = std::round(2 * slope) / 2;
    if (!(power < 0 && std::abs(slope - power) < kSameHalfPower)) return false;
    tails_[side < 0 ? 0 : 1] = {.side = side,
                                .edge = side * far,
                                .value = value,
                                .slope = power,
                                .is_settled = true,
                                .is_integrable = true,
                                .doubt = kSameHalfPower};
  }
  return true;
}

std::optional<bool> LineDensity::is_proper() const {
  if (tails_[0].is_integrable == false || tails_[1].is_integrable == false) return false;
  return tails_[0].is_integrable && tails_[1].is_integrable ? std::optional(true) : std::nullopt;
}

double LineDensity::log_at(double position) const {
  for (const Tail& tail : tails_) {
    if (tail.covers(position)) return tail.is_settled || tail.is_integrable == true ? tail.at(position) : NAN;
  }
  return log_density_(position);
}

double LineDensity::position(double t) const {
  return has_power_tails_ ? 2 * std::log(std::tan(pi / 2 * t)) : setting_.start + std::sinh(t);
}

std::vector<double> LineDensity::first_ends() const {
  const auto t_of = [&](double place) {
    return has_power_tails_ ? 2 / pi * std::atan(std::exp(place / 2)) : std::asinh(place - setting_.start);
  };
  std::vector<double> places = setting_.edges, ends = {t_of(setting_.start)};
  for (const Tail& tail : tails_) {
    ends.push_back(t_of(has_power_tails_ ? tail.side * kInfinity : tail.edge));
    if (has_power_tails_) continue;
    for (const double distance : kFirstDistances) places.push_back(setting_.start + tail.side * distance);
    for (const double past : kTailEnds) {
      if (tail.is_integrable == true) ends.push_back(t_of(tail.edge) + tail.side * past);
    }
  }
  for (const double place : places) {
    if (place > tails_[0].edge && place < tails_[1].edge) ends.push_back(t_of(place));
  }
  std::ranges::sort(ends);
  ends.erase(
      std::unique(ends.begin(), ends.end(), [](double a, double b) { return b - a < kNarrowestPiece; }),
      ends.end());
  return ends;
}

LineDensity::Piece LineDensity::measure(double from, double to) const {
  const GaussLegendre& gauss = GaussLegendre::of(kNodes);
  Piece piece{from, to, {}, {}};
  for (int i = 0; i < kNodes; ++i) {
    const double t = std::lerp(from, to, (1 + gauss.nodes[i]) / 2);
    piece.logs[i] =
        log_at(position(t)) + std::log(has_power_tails_ ? 2 * pi / std::sin(pi * t) : std::cosh(t));
  }
  return piece;
}

double LineDensity::weigh(Pieces& pieces) {
  const GaussLegendre& gauss = GaussLegendre::of(kNodes);
  double peak = -kInfinity;
  for (const Piece& piece : pieces) {
    for (const double value : piece.logs) peak = value < kInfinity ? std::max(peak, value) : peak;
  }
  for (Piece& piece : pieces) {
    NodeValues masses{}, moments{};
    for (int i = 0; i < kNodes; ++i) {
      masses[i] = piece.logs[i] < kInfinity ? std::exp(piece.logs[i] - peak) : 0;
      moments[i] = masses[i] * piece.values[i];
    }
    const double half = (piece.to - piece.from) / 2;
    piece.mass = half * dot(gauss.weights, masses);
    piece.moment = half * dot(gauss.weights, moments);
    piece.error = 0;
    for (const Index term : {kNodes - 2, kNodes - 1}) {
      piece.error += half * (std::abs(dot(gauss.transform[term], masses)) +
                             std::abs(dot(gauss.transform[term], moments)));
    }
  }
  add_undefined_mass(pieces, peak);
  return peak;
}

void LineDensity::add_undefined_mass(Pieces& pieces, double peak) {
  const auto nodes = std::ssize(pieces) * kNodes;
  for (const bool is_upwards : {true, false}) {
    double last = -kInfinity;
    for (Index step = 0; step < nodes; ++step) {
      const Index node = is_upwards ? step : nodes - 1 - step;
      Piece& piece = pieces[node / kNodes];
      const double value = piece.logs[node % kNodes];
      if (value < kInfinity) {
        last = value;
      } else {
        piece.error += (piece.to - piece.from) / kNodes * std::exp(last - peak);
      }
    }
  }
}

std::vector<bool> LineDensity::hidden_peaks(const Pieces& pieces, double peak) {
  const auto log_of = [&](std::size_t node) { return pieces[node / kNodes].logs[node % kNodes]; };
  std::vector<bool> hides(pieces.size());
  for (std::size_t node = 1; node + 1 < pieces.size() * kNodes; ++node) {
    const double left = log_of(node) - log_of(node - 1), right = log_of(node) - log_of(node + 1);
    const double drop = std::max(left, right);
    if (!(left > 0 && right > 0 && drop > kSharpPeak && drop < kInfinity)) continue;
    if (log_of(node) + drop > peak - kWeightlessLog)
      hides[(node - 1) / kNodes] = hides[(node + 1) / kNodes] = true;
  }
  return hides;
}

double LineDensity::refine(Pieces& pieces, const std::function<void(Piece&)>& fill) const {
  const std::size_t most = pieces.size() + kMostAddedPieces;
  while (true) {
    const double peak = weigh(pieces), mass = sum_over(pieces, &Piece::mass);
    const double error = sum_over(pieces, &Piece::error), allowed = setting_.tolerance * mass;
    const std::vector<bool> hides_peak = hidden_peaks(pieces, peak);
    Pieces finer;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      const bool is_rough = error > allowed && piece.error * static_cast<double>(pieces.size()) > allowed;
      if (!(is_rough || hides_peak[i]) || pieces.size() >= most || piece.to - piece.from < kNarrowestPiece) {
        finer.push_back(piece);
        continue;
      }
      const double middle = std::midpoint(piece.from, piece.to);
      fill(finer.emplace_back(measure(piece.from, middle)));
      fill(finer.emplace_back(measure(middle, piece.to)));
    }
    if (finer.size() == pieces.size()) {
      if (!(error < kUsableIntegral * mass))
        throw NotComputable("an integral over a range diverges, or cannot be resolved");
      return peak;
    }
    pieces = std::move(finer);
  }
}

double LineDensity::log_mass() const {
  if (log_mass_) return *log_mass_;
  const std::vector<double> ends = first_ends();
  pieces_.clear();
  for (std::size_t i = 1; i < ends.size(); ++i) pieces_.push_back(measure(ends[i - 1], ends[i]));
  const double peak = refine(pieces_, [](Piece&) {}), mass = sum_over(pieces_, &Piece::mass);
  for (const Tail& tail : tails_) {
    const auto mass_in_tail = [&](const Piece& piece) {
      return tail.covers(position(std::midpoint(piece.from, piece.to))) ? piece.mass : 0;
    };
    // Past the last piece, a power of the logarithm has as much mass as it has density in t, over its decay.
    const Piece& last = tail.side < 0 ? pieces_.front() : pieces_.back();
    const double rest =
        tail.is_integrable == true && tail.slope == 0 && tail.log_power < -1
            ? std::exp(last.logs[tail.side < 0 ? 0 : kNodes - 1] - peak) / (-1 - tail.log_power)
            : 0;
    if (sum_over(pieces_, mass_in_tail) * tail.doubt + rest > kUsableTail * mass) throw MassOutOfReach();
  }
  return log_mass_.emplace(peak + std::log(mass));
}

double LineDensity::mean(const LineFunction& function) const {
  const GaussLegendre& gauss = GaussLegendre::of(kNodes);
  std::ignore = log_mass();
  Pieces pieces = pieces_;
  const double peak = weigh(pieces), mass = sum_over(pieces, &Piece::mass);
  // Errors are measured about a typical value, since the function may be far from 0.
  const Piece& heaviest = *std::ranges::max_element(pieces, {}, &Piece::mass);
  const double typical = function(position(std::midpoint(heaviest.from, heaviest.to)));
  const double centre = std::isfinite(typical) ? typical : 0;

  std::array<std::optional<Tail>, 2> own_tails;
  const auto continued = [&](double place) {
    const bool is_beyond = !has_power_tails_ && (tails_[0].covers(place) || tails_[1].covers(place));
    const double direct = is_beyond ? NAN : function(place);
    if (std::isfinite(direct)) return direct;
    const int end = place < setting_.start ? 0 : 1;
    if (!own_tails[end]) own_tails[end] = trace_tail(function, setting_.start, tails_[end].edge);
    return own_tails[end]->covers(place) && own_tails[end]->is_settled ? own_tails[end]->at(place) : NAN;
  };
  const auto fill = [&](Piece& piece) {
    for (int i = 0; i < kNodes; ++i) {
      const double place = position(std::lerp(piece.from, piece.to, (1 + gauss.nodes[i]) / 2));
      const double value = piece.logs[i] > peak - kWeightlessLog ? continued(place) - centre : 0;
      // Where the function makes up for a negligible density, its mean lies further out than any node.
      const bool is_light = !(piece.logs[i] > peak - kLightLog);
      const double share = std::abs(value) * (piece.to - piece.from) * std::exp(piece.logs[i] - peak) / mass;
      if (is_light ? share > kUsableIntegral : !std::isfinite(value))
        throw NotComputable("the mean over the nuisance parameters diverges, or cannot be resolved");
      piece.values[i] = std::isfinite(value) ? value : 0;
    }
  };
  std::ranges::for_each(pieces, fill);
  refine(pieces, fill);
  return centre + sum_over(pieces, &Piece::moment) / sum_over(pieces, &Piece::mass);
}

}  // namespace pirp::numerics
