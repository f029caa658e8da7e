// Short vectors, and tables whose rows are vectors.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/table.hpp"

namespace pirp::numerics {

/// `b` may be the longer.
inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

inline double norm(std::span<const double> vector) { return std::sqrt(dot(vector, vector)); }

/// The norm of each row, times `factor`.
inline std::vector<double> norms(const Table& vectors, double factor = 1) {
  std::vector<double> all(vectors.size());
  for (Index i = 0; i < vectors.size(); ++i) all[i] = factor * norm(vectors[i]);
  return all;
}

inline double euclidean_distance(std::span<const double> a, std::span<const double> b) {
  double squares = 0;
  for (std::size_t k = 0; k < a.size(); ++k) squares += (a[k] - b[k]) * (a[k] - b[k]);
  return std::sqrt(squares);
}

/// max |a - b|. Equal infinities agree, and a NaN is infinitely far from everything.
inline double largest_difference(std::span<const double> a, std::span<const double> b) {
  double largest = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (a[k] == b[k]) continue;
    if (std::isnan(a[k] - b[k])) return kInfinity;
    largest = std::max(largest, std::abs(a[k] - b[k]));
  }
  return largest;
}

/// from + share * (to - from). The share may lie outside [0, 1].
inline std::vector<double> interpolate(std::vector<double> from, std::span<const double> to, double share) {
  for (std::size_t k = 0; k < from.size(); ++k) from[k] += share * (to[k] - from[k]);
  return from;
}

inline Table zeros(Index rows, Index columns) {
  return {static_cast<int>(columns), std::vector<double>(rows * columns)};
}

inline Table table_of(std::span<const std::vector<double>> rows, int width) {
  Table table{width};
  for (const std::vector<double>& row : rows) table.push_back(row);
  return table;
}

}  // namespace pirp::numerics
