#pragma once

#include <functional>
#include <span>

#include "pirp/matrix.hpp"

namespace pirp {

/// Your own code as part of a model, such as an ODE solver. The model declares it under `[define]`, as
/// `f = { size = 26 }`, and calls it as `f(r)`. It is called on the command's thread.
struct UserFunction {
  /// `points` has a row for each point, which holds the call's arguments one after another. `into` has room
  /// for the results of each point in turn.
  using Batch = std::function<void(const MatrixView& points, std::span<double> into)>;

  Batch values;  ///< `size` numbers for each point.
  /// For each point and each value, its derivative with respect to each argument. Without it, pirp takes
  /// differences.
  Batch jacobian;
};

}  // namespace pirp
