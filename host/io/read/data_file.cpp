#include "host/io/read/data_file.hpp"

#include "host/io/format/check_data.hpp"

namespace pirp::io {

DataArray select_data(const ColumnTable& table, std::span<const ColumnKey> keys) {
  std::vector<const Column*> chosen;
  for (const ColumnKey& key : keys) chosen.push_back(&table.find(key));
  for (const Column& column : table.columns()) {
    if (keys.empty() && column.kind == Column::Kind::kNumbers) chosen.push_back(&column);
  }
  if (chosen.empty()) table.file().fail("no column holds numbers");

  DataArray array{table.rows(), std::ssize(chosen)};
  check_data_shape(array, table.file().name);
  array.values.reserve(array.rows * array.columns);
  prefer_huge_pages(array.values.data(), array.values.capacity() * sizeof(double));
  const bool has_choice = keys.empty() && chosen.size() > 1;
  for (const Column* column : chosen) {
    const std::vector<double>& numbers = table.numbers(
        *column, has_choice ? ". To leave the column out, name the others in columns = [...]" : "");
    array.values.insert(array.values.end(), numbers.begin(), numbers.end());
  }
  return array;
}

}  // namespace pirp::io
