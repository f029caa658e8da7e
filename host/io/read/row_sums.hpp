#pragma once

#include <optional>
#include <span>
#include <string>

#include "pirp/matrix.hpp"

namespace pirp {

/// Decides whether a matrix is a channel once its rows are rescaled. If not, throws an InputError with the
/// place, the cause and the flag that mends it. If so, returns what the user should be told, if anything.
/// Under `normalize` some rows may be empty, which the caller must leave out.
std::optional<std::string> check_rows(const Matrix& matrix, bool normalize);

/// Those that are stored.
std::span<const double> values_of(const MatrixView& matrix, Index row);

/// How far from 1 a row may sum once it is normalised in floats, whose errors add like a random walk.
double single_precision_miss(Index cells);

/// Whether some row misses 1 narrowly, and by more than Matrix::rounding allows so far.
bool rounding_matters(const Matrix& matrix);

}  // namespace pirp
