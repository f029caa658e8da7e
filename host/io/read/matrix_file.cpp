// Tells a matrix file's format from its contents.
#include <array>

#include "host/io/format/npy.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/read/compressed.hpp"
#include "host/io/read/matrix_formats.hpp"

namespace pirp::io {
namespace {

bool is_npy(const InputFile& file) { return file.bytes.starts_with(kNpyMagic); }
bool is_zip(const InputFile& file) { return file.bytes.starts_with("PK\x03\x04"); }

bool is_matrix_market(const InputFile& file) {
  constexpr size_t kBannerWithin = 256;  // Blank lines may come before it.
  return lower_case(file.text().substr(0, kBannerWithin)).find("%matrixmarket") != std::string::npos;
}

struct MatrixFormat {
  bool (*recognizes)(const InputFile&);
  std::vector<Matrix> (*read)(const InputFile&, const ReadOptions&);
};

/// Binary formats come first, since InputFile::text() refuses them. Any other file is a text table.
constexpr std::array kFormats = {
    MatrixFormat{is_npy, read_npy},
    MatrixFormat{is_zip, read_npz},
    MatrixFormat{is_matrix_market, read_matrix_market},
    MatrixFormat{is_printed_array, read_printed_array},
};

std::vector<Matrix> read_any(InputFile file, const ReadOptions& options) {
  file.interrupt = options.interrupt;
  for (const MatrixFormat& format : kFormats) {
    if (format.recognizes(file)) return format.read(file, options);
  }
  return read_table(file, options);
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

std::vector<Matrix> read_matrices(const std::string& path, const ReadOptions& options) {
  return io::read_any(io::InputFile::open(path, options.interrupt), options);
}

std::vector<Matrix> parse_matrices(std::string contents, const std::string& name,
                                   const ReadOptions& options) {
  return io::read_any(io::uncompressed(io::InputFile::holding(std::move(contents), name)), options);
}

}  // namespace pirp
