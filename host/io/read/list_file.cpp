// Files with one value per row or column of a channel: costs and groups.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/io/format/npy.hpp"
#include "host/io/read/npy_array.hpp"
#include "host/io/read/text/cells.hpp"
#include "host/io/read/text/list_items.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

std::vector<double> read_vector(const NpyArray& array, const WantedList& wanted) {
  array.require_numbers();
  check_count(array.file, array.size, wanted);
  if (std::ranges::count_if(array.shape, [](Index side) { return side > 1; }) > 1)
    array.file.fail("holds a matrix, not a list");
  std::vector<double> values;
  for (Index k = 0; k < array.size; ++k) {
    if (!std::isfinite(values.emplace_back(array[k])))
      array.file.fail("value {} is not a finite number", k + 1);
  }
  return values;
}

}  // namespace

}  // namespace pirp::io

namespace pirp {

std::vector<double> read_costs(const std::string& path, const Matrix& channel) {
  const auto file = io::InputFile::open(path);
  const io::WantedList wanted{"costs", "row", true, channel.rows, channel.labels};
  if (file.bytes.starts_with(io::kNpyMagic)) return io::read_vector(io::NpyArray(file), wanted);
  std::vector<double> costs;
  for (const auto& item : read_items(file, wanted)) costs.push_back(*io::parse_cell(item.value));
  return costs;
}

std::vector<Index> read_groups(const std::string& path, const Matrix& channel) {
  const auto file = io::InputFile::open(path);
  const io::WantedList wanted{"groups", "column", false, channel.columns, channel.column_labels};
  std::vector<Index> groups;
  std::unordered_map<std::string, Index> known;
  const auto add = [&](const std::string& label) {
    groups.push_back(known.emplace(label, known.size()).first->second);
  };
  if (file.bytes.starts_with(io::kNpyMagic)) {
    for (const double value : io::read_vector(io::NpyArray(file), wanted))
      add(fmt::format("{}", value + 0.0));
    return groups;
  }
  for (const auto& item : read_items(file, wanted)) add(io::canonical(item.value));
  return groups;
}

}  // namespace pirp
