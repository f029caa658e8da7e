// Guesses whether the first line and the first column of a table are names. docs/matrices.md has the rules.
// Where a table has two readings, these refuse it, and name the option that settles it.
#pragma once

#include "host/io/read/text/table_grid.hpp"

namespace pirp::io {

bool first_line_is_header(const InputFile& file, const TableGrid& grid);
/// `top` is the first row below any header.
bool first_column_is_labels(const InputFile& file, const TableGrid& grid, Index top);

}  // namespace pirp::io
