// Dense linear algebra on Tables, which hold a matrix by rows. It is Eigen's, whose templates take seconds to
// compile wherever they are used, so other parts call these.
#pragma once

#include <optional>

#include "common/table.hpp"

namespace pirp::numerics {

Table transposed(const Table& matrix);

/// `into` becomes `left` times `right`. Both are matrices by rows, and `right` has left.width of them.
void multiply(const Table& left, std::span<const double> right, std::span<double> into);

/// Whether a square matrix differs from its transpose by no more than this share of its norm.
bool is_symmetric(const Table& matrix, double share);

/// The lower triangular L with L L' = the matrix, of which only the lower triangle is read. Nothing unless it
/// is positive definite, with a reciprocal condition number in the 1-norm of at least about this.
std::optional<Table> cholesky(Table matrix, double least_reciprocal_condition = 0);

/// Multiplies each of some vectors, which lie one after another, by the inverse of a lower triangular matrix.
void solve_lower(const Table& lower, std::span<double> vectors);

/// The same by the inverse of its transpose.
void solve_transposed(const Table& lower, std::span<double> vectors);

/// The same by the inverse of L L'.
inline void solve_factored(const Table& lower, std::span<double> vectors) {
  solve_lower(lower, vectors);
  solve_transposed(lower, vectors);
}

struct Eigensystem {
  std::vector<double> values;  ///< Ascending.
  Table vectors;               ///< Orthonormal, one in each row.
};

Eigensystem eigensystem(const Table& symmetric);
/// Of A v = value L L' v. The vectors are orthonormal in the metric L L'.
Eigensystem eigensystem(Table symmetric, const Table& lower);

}  // namespace pirp::numerics
