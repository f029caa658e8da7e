// Where the data come from that a model file does not hold. The caller reads the files.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pirp/data.hpp"

namespace pirp::model {

/// An entry such as { file = "design.csv", column = "age" }.
struct DataFile {
  std::string path;  ///< As it was written.
  std::optional<bool> header;
  std::vector<std::variant<std::string, Index>> columns;  ///< By name or from 1. None: all that hold numbers.
};

struct DataSources {
  Data given;                                      ///< Adds to the entries, or replaces them.
  std::function<DataArray(const DataFile&)> load;  ///< Gives a matrix, or throws InputError.
};

}  // namespace pirp::model
