#include "host/discretize/comb.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "common/portable.hpp"

namespace pirp::model {
namespace {

/// A wave in the density changes the information by about the square of its amplitude.
constexpr double kLeastAmplitude = 3e-4;
/// Frequencies are this far apart, in reciprocal deviations of a draw. A peak between two is at most the
/// second figure higher than they are.
constexpr double kFrequencyStep = 0.25, kMissedHeight = 0.01;
constexpr int kMostFrequencies = 1024;
/// The rule's own waves stay below this.
constexpr double kLeastModulus = 0.3;

struct Modulus {
  double value = 0, bound = 0;  ///< The bound holds at all higher frequencies too.
};

/// Of one draw's characteristic function. Each node is blurred over the gap to its nearer neighbour in value,
/// or the nodes themselves would make a comb.
Modulus modulus_at(double frequency, std::span<const double> values, std::span<const double> masses) {
  std::complex<double> sum;
  double bound = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (masses[k] < kEpsilon) continue;
    const double gap = std::min(k > 0 ? std::abs(values[k] - values[k - 1]) : kInfinity,
                                k + 1 < values.size() ? std::abs(values[k + 1] - values[k]) : kInfinity);
    const double blurred = masses[k] * std::exp(-std::pow(frequency * gap / 2, 2) / 2);
    sum += std::polar(blurred, frequency * values[k]);
    bound += blurred;
  }
  return {std::abs(sum), bound};
}

double log_height(double modulus) {
  return modulus < kLeastModulus ? -kInfinity : std::log(std::min(1.0, modulus + kMissedHeight));
}

}  // namespace

double tooth_width(std::span<const SumPart> parts, std::span<const double> masses, double variance) {
  double draws = 0;
  for (const SumPart& part : parts) draws += part.count;
  const double step = kFrequencyStep / std::sqrt(variance / draws), least = std::log(kLeastAmplitude);
  double highest = 0;
  bool has_died = false;
  for (int k = 1; k <= kMostFrequencies && std::isfinite(step); ++k) {
    double height = 0, bound = 0;
    for (const SumPart& part : parts) {
      const Modulus modulus = modulus_at(k * step, part.values, masses);
      height += part.count * log_height(modulus.value);
      bound += part.count * log_height(modulus.bound);
    }
    if (bound < least) break;
    has_died |= height < least;
    if (has_died && height >= least) highest = k * step;
  }
  // A normal law of this deviation dies away at that frequency.
  return std::sqrt(-2 * least) / highest;
}

}  // namespace pirp::model
