#include "host/numerics/square_roots.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace pirp::limits {

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> lengths(const Table& vectors) {
  std::vector<double> all(vectors.size());
  for (Index i = 0; i < vectors.size(); ++i) all[i] = std::sqrt(dot(vectors[i], vectors[i]));
  return all;
}

Table orthogonalize(Table& vectors, Index count, std::span<const double> floors) {
  const Index size = vectors.size();
  Table parts = zeros(count, size);
  for (Index i = 0; i < count; ++i) {
    const std::span<const double> along = vectors[i];
    const double length = std::sqrt(dot(along, along));
    if (length <= (floors.empty() ? 0 : floors[i])) continue;
    parts[i][i] = length;
    for (Index j = i + 1; j < size; ++j) {
      const std::span<double> other = vectors[j];
      const double share = (parts[i][j] = dot(along, other) / length) / length;
      for (std::size_t k = 0; k < along.size(); ++k) other[k] -= share * along[k];
    }
  }
  return parts;
}

Table unexplained(Table vectors, Index kept) {
  const Index others = vectors.size() - kept;
  if (others == 0) return vectors;
  std::rotate(vectors.values.begin(), vectors.values.begin() + kept * vectors.width, vectors.values.end());
  std::vector<double> floors = lengths(vectors);
  for (double& floor : floors) floor *= 1e-10;
  orthogonalize(vectors, others, floors);
  for (Index i = others; i < others + kept; ++i) {
    if (dot(vectors[i], vectors[i]) <= floors[i] * floors[i]) std::ranges::fill(vectors[i], 0);
  }
  vectors.values.erase(vectors.values.begin(), vectors.values.begin() + others * vectors.width);
  return vectors;
}

double log_volume(const Table& vectors, std::uint64_t chosen) {
  if (chosen == 0) return 0;
  if (std::has_single_bit(chosen)) {
    const auto only = vectors[std::countr_zero(chosen)];
    return std::log(dot(only, only)) / 2;
  }
  Table some{vectors.width};
  for (; chosen != 0; chosen &= chosen - 1) some.push_back(vectors[std::countr_zero(chosen)]);
  const Table parts = orthogonalize(some, some.size());
  double total = 0;
  for (Index i = 0; i < some.size(); ++i) total += std::log(parts[i][i]);
  return total;
}

double pseudo_volume(const Table& vectors, int rank) {
  // That product is the sum of the principal minors of the same order.
  double total = 0;
  for (std::uint64_t chosen = 1; chosen < std::uint64_t{1} << vectors.size(); ++chosen) {
    if (std::popcount(chosen) == rank) total += std::exp(2 * log_volume(vectors, chosen));
  }
  return std::sqrt(total);
}

int rank(Table vectors, std::vector<double> scales) {
  for (double& scale : scales) scale *= 1e-7;
  const Table parts = orthogonalize(vectors, vectors.size(), scales);
  int found = 0;
  for (Index i = 0; i < vectors.size(); ++i) found += parts[i][i] > 0 ? 1 : 0;
  return found;
}

Table stacked(const Table& first, const Table& second, double weight) {
  Table both = zeros(second.size(), first.width + second.width);
  for (Index i = 0; i < second.size(); ++i) {
    std::ranges::transform(second[i], std::ranges::copy(first[i], both[i].begin()).out,
                           [scale = std::sqrt(weight)](double entry) { return scale * entry; });
  }
  if (both.width <= 8 * both.size()) return both;
  // The triangular factor has the same inner products in less room.
  const Table parts = orthogonalize(both, both.size());
  Table small = zeros(parts.size(), parts.size());
  for (Index i = 0; i < parts.size(); ++i) {
    for (Index j = 0; j < parts.size(); ++j) small[j][i] = parts[i][j];
  }
  return small;
}

}  // namespace pirp::limits
