// The numbers that an entry of a model's [data] takes from a table.
#pragma once

#include <span>

#include "host/io/read/column_table.hpp"
#include "pirp/data.hpp"

namespace pirp::io {

/// A matrix of these columns, or with none, of every column of numbers.
DataArray select_data(const ColumnTable& table, std::span<const ColumnKey> keys = {});

}  // namespace pirp::io
