// One reader per format of matrix file.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/io/input_file.hpp"
#include "pirp/io.hpp"

namespace pirp::io {

Matrix read_table(const InputFile& file, const ReadOptions& options);
Matrix read_matrix_market(const InputFile& file, bool transpose);
std::vector<Matrix> read_npy(const InputFile& file, bool transpose);
std::vector<Matrix> read_npz(const InputFile& file, bool transpose);

/// Takes over row-major `values`.
Matrix dense_matrix(const InputFile& file, Index rows, Index columns, std::vector<double> values,
                    bool transpose);

/// Takes a row and a column, both from 0, and a value.
using EntrySink = std::function<void(Index, Index, double)>;
/// Calls `list_entries` several times. They may come in any order, and repeated ones add up.
Matrix sparse_matrix(const InputFile& file, Index rows, Index columns, bool transpose,
                     const std::function<void(const EntrySink&)>& list_entries);

}  // namespace pirp::io
