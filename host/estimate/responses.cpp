#include "host/estimate/responses.hpp"

#include <algorithm>
#include <cmath>

namespace pirp::estimate {
namespace {

// More would not be legible in one picture.
constexpr Index kMostShownInputs = 64, kMostBins = 64, kMostShownOutputs = 3;

/// Even, or even in the logarithm where the values span decades. Whole numbers get whole bins.
std::vector<double> edges_for(std::vector<double> values) {
  constexpr double kTail =
      0.005;  // So much at either end goes into the outer bin, or outliers would set the scale.
  constexpr double kRatioForLogarithms = 30;
  constexpr double kLargestDrawn = 1e300;  // Differences stay finite.
  constexpr int kBins = 48;
  std::erase_if(values, [](double value) { return std::abs(value) > kLargestDrawn; });
  if (values.empty()) return {};
  const auto quantile = [&](double share) {
    const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, at);
    return *at;
  };
  const double low = quantile(kTail), high = quantile(1 - kTail);
  const bool in_logarithms = low > 0 && high > kRatioForLogarithms * low;
  const bool whole =
      low == high || std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
  std::vector<double> edges;
  if (whole && !in_logarithms) {
    const double step = std::ceil((high - low + 1) / kBins);
    for (int k = 0; k <= std::ceil((high - low + 1) / step); ++k) edges.push_back(low - 0.5 + k * step);
    return edges;
  }
  for (int k = 0; k <= kBins; ++k) {
    const double share = static_cast<double>(k) / kBins;
    edges.push_back(in_logarithms ? low * std::pow(high / low, share) : std::lerp(low, high, share));
  }
  return edges;
}

std::vector<std::string> labels_or_numbers(std::vector<std::string> labels, Index count) {
  for (Index k = std::ssize(labels); k < count; ++k) labels.push_back(std::to_string(k + 1));
  return labels;
}

}  // namespace

std::vector<Responses> responses_of(const Sample& sample) {
  std::vector<Responses> all;
  for (const auto& [name, values, categories] : sample.outputs) {
    if (std::ssize(sample.labels) > kMostShownInputs || std::ssize(all) == kMostShownOutputs) break;
    const std::vector<double> edges = categories.empty() ? edges_for(values) : std::vector<double>();
    const Index bins = categories.empty() ? std::ssize(edges) - 1 : std::ssize(categories);
    if (bins < 1 || bins > kMostBins) continue;
    std::vector counts(sample.labels.size(), std::vector<double>(bins));
    for (Index i = 0; i < sample.rows(); ++i) {
      const Index bin =
          edges.empty() ? static_cast<Index>(values[i])
                        : std::upper_bound(edges.begin() + 1, edges.end() - 1, values[i]) - edges.begin() - 1;
      counts[sample.seen[sample.input.codes[i]]][bin] += sample.counts[i];
    }
    all.push_back({name, sample.labels, edges, categories, std::move(counts)});
  }
  return all;
}

std::vector<Responses> responses_of(const Matrix& counts) {
  if (counts.sparse() || counts.rows > kMostShownInputs || counts.columns > kMostBins) return {};
  Responses one{.output = "output",
                .inputs = labels_or_numbers(counts.labels, counts.rows),
                .categories = labels_or_numbers(counts.column_labels, counts.columns)};
  for (Index x = 0; x < counts.rows; ++x)
    one.counts.emplace_back(counts.values + x * counts.columns, counts.values + (x + 1) * counts.columns);
  return {one};
}

}  // namespace pirp::estimate
