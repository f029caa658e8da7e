#include "host/numerics/square_roots.hpp"

#include <bit>

#include "host/numerics/matrices.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// What is left of a vector is rounding if it is below this share of its length.
constexpr double kFullyExplained = 1e-10;
/// A root is compressed once it is this many times wider than it need be.
constexpr int kMostRedundancy = 8;

double log_scale(const ScaledRoot& root, Index i) { return root.log_scales.empty() ? 0 : root.log_scales[i]; }

/// R' is a square root of the same matrix.
Table compressed(Table root) { return transposed(orthogonalize(root, root.size())); }

}  // namespace

Table schur_complement(Table root, Index kept) {
  if (root.size() == kept) return root;
  // Vectors of zeros explain nothing, and most often the others are all such.
  const auto is_zero = [](double entry) { return entry == 0; };
  while (root.size() > kept && std::ranges::all_of(root[root.size() - 1], is_zero))
    root.values.resize(root.values.size() - root.width);
  const Index others = root.size() - kept;

  std::rotate(root.values.begin(), root.values.begin() + kept * root.width, root.values.end());
  const std::vector<double> floors = norms(root, kFullyExplained);
  if (others > 0) orthogonalize(root, others, floors);
  for (Index i = others; i < others + kept; ++i) {
    if (norm(root[i]) <= floors[i]) std::ranges::fill(root[i], 0);
  }
  root.values.erase(root.values.begin(), root.values.begin() + others * root.width);
  return root;
}

double log_volume(const Table& root, std::uint64_t chosen) {
  if (chosen == 0) return 0;
  if (std::has_single_bit(chosen)) {
    const auto only = root[std::countr_zero(chosen)];
    return std::log(dot(only, only)) / 2;
  }
  Table some{root.width};
  some.values.reserve(root.values.size());
  for (; chosen != 0; chosen &= chosen - 1) some.push_back(root[std::countr_zero(chosen)]);
  const Table r = orthogonalize(some, some.size());
  double total = 0;
  for (Index i = 0; i < some.size(); ++i) total += std::log(r[i][i]);
  return total;
}

Table ScaledRoot::in_units_of(const ScaledRoot& other) const {
  Table converted = vectors;
  for (Index i = 0; i < converted.size(); ++i) {
    const double exponent = log_scale(*this, i) - log_scale(other, i);
    for (double& entry : converted[i]) entry *= entry == 0 || exponent == 0 ? 1 : std::exp(exponent);
  }
  return converted;
}

ScaledRoot scaled_root(Table factors, const Table& exponents) {
  ScaledRoot root{std::move(factors)};
  for (Index i = 0; !exponents.values.empty() && i < exponents.size(); ++i) {
    const std::span<double> vector = root.vectors[i];
    double largest = -kInfinity;
    for (int j = 0; j < exponents.width; ++j)
      largest = std::fmax(largest, std::log(std::abs(vector[j])) + exponents[i][j]);
    const double scale = root.log_scales.emplace_back(std::isfinite(largest) ? largest : 0);
    for (int j = 0; j < exponents.width; ++j)
      vector[j] *= vector[j] == 0 ? 1 : std::exp(exponents[i][j] - scale);
  }
  return root;
}

ScaledRoot schur_complement(ScaledRoot root, Index kept) {
  // What the other vectors explain does not depend on their lengths.
  if (!root.log_scales.empty()) root.log_scales.resize(kept);
  return {schur_complement(std::move(root.vectors), kept), std::move(root.log_scales)};
}

double log_volume(const ScaledRoot& root, std::uint64_t chosen) {
  double total = log_volume(root.vectors, chosen);
  for (; chosen != 0; chosen &= chosen - 1) total += log_scale(root, std::countr_zero(chosen));
  return total;
}

double pseudo_volume(const Table& root, int rank) {
  // That product is the sum of the principal minors of the same order.
  double total = 0;
  for (std::uint64_t chosen = 1; chosen < std::uint64_t{1} << root.size(); ++chosen) {
    if (std::popcount(chosen) == rank) total += std::exp(2 * log_volume(root, chosen));
  }
  return std::sqrt(total);
}

Table weighted_sum(const Table& first, const Table& second, double weight) {
  const double scale = std::sqrt(weight);
  Table joined = zeros(second.size(), first.width + second.width);
  for (Index i = 0; i < second.size(); ++i) {
    const auto rest = std::ranges::copy(first[i], joined[i].begin()).out;
    std::ranges::transform(second[i], rest, [scale](double entry) { return scale * entry; });
  }
  if (joined.width <= kMostRedundancy * joined.size()) return joined;
  return compressed(std::move(joined));
}

}  // namespace pirp::numerics
