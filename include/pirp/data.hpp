#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "pirp/matrix.hpp"

namespace pirp {

/// A vector or a matrix of a model's `[data]`.
struct DataArray {
  Index rows = 0;
  Index columns = 0;           ///< 0 for a vector.
  std::vector<double> values;  ///< Column after column, as in Eigen and R.
};

/// By name. The arrays are shared, so that models and reports are cheap to copy.
using Data = std::vector<std::pair<std::string, std::shared_ptr<const DataArray>>>;

}  // namespace pirp
