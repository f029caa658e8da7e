#include "host/io/write/npy.hpp"

#include <fmt/core.h>

#include <cstdint>

#include "common/invariant.hpp"
#include "host/io/format/npy.hpp"

namespace pirp::io {

std::string npy_header(std::string_view type, const std::vector<Index>& shape, bool column_major) {
  constexpr size_t kDataStart = 128;  // A multiple of 64, as NumPy aligns its arrays.
  constexpr char kLength = kDataStart - kNpyLengthAt - sizeof(std::uint16_t);
  std::string sizes;
  for (const Index size : shape) sizes += fmt::format("{},", size);

  std::string header(kNpyMagic);
  header += {1, 0};  // Version 1.0.
  header += {kLength, 0};
  header += fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                        column_major ? "True" : "False", sizes);
  invariant(header.size() < kDataStart, "a .npy header ends before its data");
  header.resize(kDataStart - 1, ' ');
  return header + '\n';
}

}  // namespace pirp::io
