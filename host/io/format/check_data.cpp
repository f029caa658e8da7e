#include "host/io/format/check_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/io/format/strings.hpp"
#include "pirp/error.hpp"

namespace pirp::io {
namespace {

void check_values(const DataArray& array, std::string_view place) {
  const Index count = array.rows * std::max<Index>(1, array.columns);
  if (std::ssize(array.values) != count)
    throw InputError(
        fmt::format("{} has {} values, and its shape needs {}", place, array.values.size(), count));
  const Index at =
      std::ranges::find_if(array.values, [](double x) { return std::isnan(x); }) - array.values.begin();
  if (at == count) return;
  throw InputError(fmt::format("{} has a NaN or a missing value in row {}{}, counting from 1", place,
                               at % array.rows + 1,
                               array.columns > 0 ? fmt::format(", column {}", at / array.rows + 1) : ""));
}

}  // namespace

void check_data_shape(const DataArray& array, std::string_view place) {
  if (array.rows < 1 || array.columns < 0) throw InputError(fmt::format("{} is empty", place));
  if (array.rows > kMaxDataRows || array.columns > kMaxDataNumbers / array.rows) {
    throw InputError(fmt::format("{} has {} rows of {}, and data may have {} rows and {} numbers", place,
                                 array.rows, std::max<Index>(1, array.columns), kMaxDataRows,
                                 kMaxDataNumbers));
  }
}

void check_data(const Data& data, std::string_view place) {
  std::set<std::string_view> names;
  for (const auto& [name, array] : data) {
    const std::string entry = fmt::format("{}: the data {}", place, in_quotes(name));
    if (!names.insert(name).second) throw InputError(entry + " is given twice");
    if (!array) throw InputError(entry + " is a null pointer");
    check_data_shape(*array, entry);
    check_values(*array, entry);
  }
}

}  // namespace pirp::io
