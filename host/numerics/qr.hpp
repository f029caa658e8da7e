// The QR factorisation of vectors in their given order, which passes over those that the earlier ones span.
//
// The vectors are the rows of a Table, and the columns of A = Q R. Their order carries meaning (S before T,
// the constraints before the directions that they leave), so columns are never exchanged.
#pragma once

#include "common/table.hpp"

namespace pirp::numerics {

/// Turns the first `count` vectors into orthonormal directions, and takes those out of all later vectors.
/// One of which no more than its floor is left becomes 0, and gives no direction. Returns R: entry (i, j) is
/// the component of vector j along direction i.
Table orthogonalize(Table& vectors, Index count, std::span<const double> floors = {});

/// How many vectors stand out by more than their floor from the span of those before.
int numerical_rank(Table vectors, std::span<const double> floors);

// These two pass over a vector of which no more than the share `dependence` of its length is left.

/// The coefficients of the combination of the vectors that comes nearest to the target.
std::vector<double> least_squares(Table vectors, std::span<const double> target, double dependence);

/// The shortest x with vectors[i] . x = sides[i].
std::vector<double> least_norm_solution(Table vectors, std::vector<double> sides, double dependence);

}  // namespace pirp::numerics
