#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "pirp/matrix.hpp"

namespace pirp {

/// The limits of one array. The largest takes 800 MB.
inline constexpr Index kMaxDataRows = 10'000'000;
inline constexpr Index kMaxDataNumbers = 100'000'000;

/// A vector or a matrix of a model's `[data]`.
struct DataArray {
  Index rows = 0;
  Index columns = 0;           ///< 0 for a vector.
  std::vector<double> values;  ///< Column after column, as in Eigen and R.
};

/// By name. The arrays are shared, so that models and reports are cheap to copy.
using Data = std::vector<std::pair<std::string, std::shared_ptr<const DataArray>>>;

}  // namespace pirp
