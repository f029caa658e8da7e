// The definitions, written plainly in long double, and seeded channels to try them on.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "solvers/problem.hpp"

namespace pirp::testing {

struct Dense {
  Index rows = 0, columns = 0;
  std::vector<double> values = std::vector<double>(rows * columns);

  double& operator()(Index i, Index y) { return values[i * columns + y]; }
  double operator()(Index i, Index y) const { return values[i * columns + y]; }
  [[nodiscard]] Matrix matrix() const { return {{rows, columns, values.data()}}; }

  Dense& normalize() {
    for (Index i = 0; i < rows; ++i) {
      const long double sum = std::accumulate(&values[i * columns], &values[i * columns] + columns, 0.0L);
      for (Index y = 0; y < columns; ++y) (*this)(i, y) = static_cast<double>((*this)(i, y) / sum);
    }
    return *this;
  }
};

inline Dense dirichlet(Index rows, Index columns, double concentration, unsigned seed) {
  std::mt19937_64 random(seed);
  std::gamma_distribution<double> gamma(concentration);
  Dense p{rows, columns};
  for (double& value : p.values) value = gamma(random) + 1e-300;
  return p.normalize();
}

/// Binomial laws on a uniform grid over [0, 1].
inline Dense binomial(Index n, Index points) {
  Dense p{points, n + 1};
  for (Index k = 0; k <= n; ++k) {
    const long double ways = std::lgamma(n + 1.0L) - std::lgamma(k + 1.0L) - std::lgamma(n - k + 1.0L);
    for (Index i = 0; i < points; ++i) {
      const double q = static_cast<double>(i) / static_cast<double>(points - 1);
      p(i, k) = std::exp(static_cast<double>(ways + (k == 0 ? 0 : k * std::log(q)) +
                                             (k == n ? 0 : (n - k) * std::log1p(-q))));
    }
  }
  return p.normalize();
}

/// R of every row under a prior. `groups` labels the columns from 0, or is empty.
/// An output that the prior hardly reaches counts with mass 1e-19 / columns: any law gives an upper bound.
template <class Labels = std::vector<Index>>
std::vector<long double> scores(const Dense& p, std::span<const double> weights, const Labels& groups = {}) {
  const auto group = [&](Index y) { return groups.empty() ? 0 : groups[y]; };
  const std::size_t group_count = groups.empty() ? 1 : *std::max_element(groups.begin(), groups.end()) + 1;
  std::vector<long double> m(p.columns, 1e-19L / p.columns), total(group_count), found(p.rows);
  for (Index y = 0; y < p.columns; ++y) {
    for (Index i = 0; i < p.rows; ++i) m[y] += static_cast<long double>(weights[i]) * p(i, y);
    total[group(y)] += m[y];
  }
  for (Index i = 0; i < p.rows; ++i) {
    std::vector<long double> q(group_count);
    for (Index y = 0; y < p.columns; ++y) q[group(y)] += p(i, y);
    for (Index y = 0; y < p.columns; ++y) {
      if (p(i, y) > 1e-40) found[i] += p(i, y) * std::log(p(i, y) / q[group(y)] * total[group(y)] / m[y]);
    }
  }
  return found;
}

template <class Labels = std::vector<Index>>
Bounds bounds(const Dense& p, std::span<const double> weights, const Labels& groups = {}) {
  const std::vector<long double> r = scores(p, weights, groups);
  return {static_cast<double>(std::inner_product(r.begin(), r.end(), weights.begin(), 0.0L)),
          static_cast<double>(*std::max_element(r.begin(), r.end()))};
}

/// One weight per row.
inline std::vector<double> spread(std::span<const Index> used, std::span<const double> weights, Index rows) {
  std::vector<double> all(rows);
  for (std::size_t k = 0; k < used.size(); ++k) all[used[k]] = weights[k];
  return all;
}

}  // namespace pirp::testing
