// Information matrices, kept as square roots: a Table of vectors stands for the matrix of their inner
// products. Near a singular edge their entries span over 16 digits, which the products would lose.
#pragma once

#include <cstdint>

#include "host/numerics/basics.hpp"

namespace pirp::limits {

inline Table zeros(Index rows, Index columns) {
  return {static_cast<int>(columns), std::vector<double>(rows * columns)};
}
double dot(std::span<const double> a, std::span<const double> b);
std::vector<double> lengths(const Table& vectors);

/// Gram-Schmidt. Takes each of the first `count` vectors out of all later ones, unless what is left of it is
/// no longer than its floor. Entry (i, j) of the result is the part of vector j along direction i.
Table orthogonalize(Table& vectors, Index count, std::span<const double> floors = {});

/// The first `kept` vectors, less what the others explain: the root of a Schur complement.
Table unexplained(Table vectors, Index kept);

/// Half the log determinant of the vectors that `chosen` has a bit for.
double log_volume(const Table& vectors, std::uint64_t chosen);
/// The root of the product of the non-zero eigenvalues, if there are `rank` of them.
double pseudo_volume(const Table& vectors, int rank);
/// A direction counts if it is not negligible beside the vector's entry in `scales`.
int rank(Table vectors, std::vector<double> scales);

/// The root of the weighted sum of two matrices, the first with weight 1. It may be empty.
Table stacked(const Table& first, const Table& second, double weight);

}  // namespace pirp::limits
