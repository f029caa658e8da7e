#include "host/io/npy.hpp"

#include <fmt/core.h>

namespace pirp {

std::string npy_header(Index rows, Index columns) {
  using namespace std::string_literals;
  const auto fields =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", rows, columns);
  return "\x93NUMPY\x01\x00\x76\x00"s + fmt::format("{:<117}\n", fields);
}

}  // namespace pirp
