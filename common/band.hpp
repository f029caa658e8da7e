// Symmetric matrices by their lower band, and Cholesky's method on them.
#pragma once

#include <vector>

#include "common/portable.hpp"

namespace pirp {

/// Entry (i, j) exists for first(i) <= j <= i. With width = size this is a dense row-major matrix.
struct Band {
  double* data;
  int size, width;

  PIRP_HD static Index doubles(int size, int width) { return static_cast<Index>(size) * (width + 1); }
  [[nodiscard]] PIRP_HD int first(int i) const { return larger(0, i - width); }
  [[nodiscard]] PIRP_HD double* row(int i) const { return data + static_cast<Index>(i) * width; }
};

struct BandMatrix {
  int size = 0, width = 0;
  std::vector<double> data;

  BandMatrix() = default;
  BandMatrix(int size, int width) : size(size), width(width), data(Band::doubles(size, width)) {}
  Band view() { return {data.data(), size, width}; }
  [[nodiscard]] double at(int i, int j) const {
    const int below = larger(i, j), above = smaller(i, j);
    return below - above > width ? 0 : data[static_cast<Index>(below) * width + above];
  }
};

/// Overwrites `a` with its Cholesky factor, whose diagonal is stored inverted. False if `a` is not positive.
template <class Team>
PIRP_HD bool factor(const Team& team, Band a) {
  for (int j = 0; j < a.size; ++j) {
    const double* pivot_row = a.row(j);
    const int from = a.first(j);
    const double pivot = team.sum(j + 1 - from, [&](int k) {
      return from + k == j ? pivot_row[j] : -pivot_row[from + k] * pivot_row[from + k];
    });
    if (!(pivot > 0)) return false;
    const double inverse = 1 / sqrt(pivot);
    team.each(smaller(a.size - j, a.width + 1), [&](int below) {
      double* row = a.row(j + below);
      double rest = row[j];
      for (int k = a.first(j + below); below > 0 && k < j; ++k) rest -= row[k] * pivot_row[k];
      row[j] = below == 0 ? inverse : rest * inverse;
    });
  }
  return true;
}

/// Overwrites x with the solution of (L L^T) y = x.
template <class Team>
PIRP_HD void substitute(const Team& team, Band l, double* x) {
  for (int j = 0; j < l.size; ++j) {
    team.each(smaller(l.size - j - 1, l.width),
              [&](int k) { x[j + 1 + k] -= l.row(j + 1 + k)[j] * (x[j] * l.row(j)[j]); });
  }
  team.each(l.size, [&](int i) { x[i] *= l.row(i)[i]; });
  for (int i = l.size - 1; i > 0; --i) {
    const int from = l.first(i);
    team.each(i - from, [&](int k) { x[from + k] -= l.row(i)[from + k] * (x[i] * l.row(i)[i]); });
  }
  team.each(l.size, [&](int i) { x[i] *= l.row(i)[i]; });
}

}  // namespace pirp
