#pragma once

#include <string_view>

#include "pirp/data.hpp"

namespace pirp::io {

/// Throws InputError if the array is empty or past the limits. Messages start with `place`.
void check_data_shape(const DataArray& array, std::string_view place);
/// The same for each array, and if one is null, holds a NaN, has a name twice or is not as long as its shape.
void check_data(const Data& data, std::string_view place);

}  // namespace pirp::io
