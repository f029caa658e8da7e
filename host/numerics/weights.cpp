#include "host/numerics/weights.hpp"

#include <numeric>

#include "common/portable.hpp"

namespace pirp::numerics {
namespace {

/// A term this far below the largest is under half its rounding unit, so its exponential is not worth taking.
constexpr double kLostInRounding = 37;

/// NaN if any is.
double largest_of(std::span<const double> logs) {
  double top = -kInfinity;
  for (const double value : logs) {
    if (std::isnan(value)) return value;
    top = larger(top, value);
  }
  return top;
}

}  // namespace

double log_sum_exp(std::span<const double> logs) {
  const double top = largest_of(logs);
  if (!std::isfinite(top)) return top;
  double total = 0;
  for (const double value : logs) {
    if (value - top > -kLostInRounding) total += std::exp(value - top);
  }
  return top + std::log(total);
}

double normalize_weights(std::span<double> weights) {
  // In extended precision, since a prior's weights may be millions, and its bounds rest on their sum.
  const auto total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
  if (total > 0 && total < kInfinity) {
    for (double& weight : weights) weight /= total;
  }
  return total;
}

double normalize_log_weights(std::span<double> logs) {
  const double top = largest_of(logs);
  for (double& value : logs) value = std::exp(value - top);
  return std::isfinite(top) ? top + std::log(normalize_weights(logs)) : top;
}

}  // namespace pirp::numerics
