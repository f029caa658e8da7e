// One reader per format of matrix file. matrix_file.cpp picks among them.
#pragma once

#include <vector>

#include "host/io/read/input_file.hpp"
#include "pirp/io.hpp"

namespace pirp::io {

std::vector<Matrix> read_npy(const InputFile& file, const ReadOptions& options);
std::vector<Matrix> read_npz(const InputFile& file, const ReadOptions& options);
std::vector<Matrix> read_matrix_market(const InputFile& file, const ReadOptions& options);
bool is_printed_array(const InputFile& file);
std::vector<Matrix> read_printed_array(const InputFile& file, const ReadOptions& options);
std::vector<Matrix> read_table(const InputFile& file, const ReadOptions& options);

}  // namespace pirp::io
