// Positive semidefinite matrices, kept as square roots: a Table of vectors stands for the matrix of their
// inner products. Near a singular edge the entries of an information matrix span over 16 digits, which
// forming the products would lose.
#pragma once

#include <cstdint>

#include "common/table.hpp"

namespace pirp::numerics {

/// The root of the Schur complement A - B D^-1 B', where A belongs to the first `kept` vectors: those
/// vectors, less what the others explain. One whose length has overflowed is lost, and becomes 0.
Table schur_complement(Table root, Index kept);

/// Half the log determinant of the rows and columns that `chosen` has a bit for.
double log_volume(const Table& root, std::uint64_t chosen);

/// A root whose vectors may be beyond the range of a double.
struct ScaledRoot {
  Table vectors;
  std::vector<double>
      log_scales;  ///< Vector i is to be multiplied by the exponential of entry i. Empty: none is.

  /// The vectors over the scales of another root.
  [[nodiscard]] Table in_units_of(const ScaledRoot& other) const;
  /// The vectors at their true size, which may underflow.
  [[nodiscard]] Table unscaled() const { return in_units_of({}); }
};

/// The root whose entries are those of `factors` times the exponentials of `exponents`, if there are any.
ScaledRoot scaled_root(Table factors, const Table& exponents);

ScaledRoot schur_complement(ScaledRoot root, Index kept);
double log_volume(const ScaledRoot& root, std::uint64_t chosen);

/// The square root of the product of the non-zero eigenvalues, if there are `rank` of them.
double pseudo_volume(const Table& root, int rank);

/// The root of first + weight * second. The first may be empty.
Table weighted_sum(const Table& first, const Table& second, double weight);

}  // namespace pirp::numerics
