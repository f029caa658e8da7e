// Whether the first line and the first column of a table are names. docs/matrices.md has the rules.
#pragma once

#include "host/io/read/text/table_grid.hpp"
#include "pirp/io.hpp"

namespace pirp::io {

struct Names {
  bool header = false;  ///< Row 0 of the grid is one. A header of words lies above the grid.
  bool labels = false;
};

/// Where the file allows several readings, this refuses it, and names every option that settles it.
Names find_names(const InputFile& file, const TableGrid& grid, const ReadOptions& options);

/// Whether a table of probabilities has numbers for labels in its last column.
bool ends_in_numbered_labels(const TableGrid& grid, const ReadOptions& options);

}  // namespace pirp::io
