#include "host/expr/source.hpp"

#include <array>
#include <string_view>

namespace pirp::expr {
namespace {

template <class T>
std::uint64_t hash_of(std::span<const T> numbers) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

}  // namespace

std::shared_ptr<const Source> Source::of_data(const std::shared_ptr<const DataArray>& data) {
  const auto contents = static_cast<Index>(hash_of<double>(data->values));
  const std::uint64_t hash = hash_of<Index>(std::array{data->rows, contents});
  return std::make_shared<const Source>(
      Source{data->rows, larger(data->columns, Index{1}), data, 0, 0, hash});
}

std::shared_ptr<const Source> Source::of_input(Index offset, Index rows, Index columns, Mask mask) {
  const std::uint64_t hash = hash_of<Index>(std::array{offset, rows, columns, static_cast<Index>(mask)});
  return std::make_shared<const Source>(Source{rows, columns, nullptr, offset, mask, hash});
}

}  // namespace pirp::expr
