// A model's data, to and from NumPy. The buffers are of doubles, with one axis or two.
#pragma once

#include <pybind11/pybind11.h>

#include <algorithm>

#include "host/io/format/check_data.hpp"
#include "pirp/report.hpp"

namespace pirp {

/// Copies the numbers, so that a result does not change with the user's arrays.
inline Data to_data(const Named<pybind11::buffer>& arrays) {
  Data data;
  for (const auto& [name, buffer] : arrays) {
    const pybind11::buffer_info from = buffer.request();
    DataArray array{from.shape.at(0), from.ndim > 1 ? from.shape[1] : 0};
    io::check_data_shape(array, "the data \"" + name + '"');
    const Index columns = std::max<Index>(1, array.columns);
    array.values.resize(array.rows * columns);
    for (Index i = 0; i < array.rows; ++i) {
      const char* row = static_cast<const char*>(from.ptr) + i * from.strides[0];
      for (Index j = 0; j < columns; ++j)
        array.values[j * array.rows + i] = *reinterpret_cast<const double*>(row + j * from.strides.back());
    }
    data.emplace_back(name, std::make_shared<const DataArray>(std::move(array)));
  }
  return data;
}

/// Keeps an array alive while NumPy reads it in place.
struct DataBuffer {
  std::shared_ptr<const DataArray> array;

  [[nodiscard]] pybind11::buffer_info view() const {
    constexpr Index kStep = sizeof(double);
    auto* values = const_cast<double*>(array->values.data());  // The view is marked read-only.
    if (array->columns == 0) return {values, array->rows, true};
    return {values, std::vector{array->rows, array->columns}, std::vector{kStep, kStep * array->rows}, true};
  }
};

inline Named<DataBuffer> buffers_of(const Report& report) {
  Named<DataBuffer> buffers;
  for (const auto& [name, array] : report.data) buffers.emplace_back(name, DataBuffer{array});
  return buffers;
}

}  // namespace pirp
