#include "host/model/file/data_toml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/expr/suggestion.hpp"
#include "host/model/file/data_sources.hpp"
#include "pirp/error.hpp"

namespace pirp::model {
namespace {

class DataEntry {
 public:
  DataEntry(const std::string& file, const std::string& name) : file_(file), name_(name) {}

  [[nodiscard]] DataArray read(const toml::node& node, const DataSources& sources) const {
    if (node.is_table()) return from_file(*node.as_table(), sources);
    if (node.is_array()) return from_list(*node.as_array());
    if (node.is_number()) fail(node, "one number belongs under [constants]; [data] holds lists and files");
    fail(node, "expected a list of numbers, a list of rows, or { file = \"design.csv\" }");
  }

 private:
  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}: {}", file_, node.source().begin.line, name_, cause));
  }

  [[nodiscard]] double number(const toml::node& node) const {
    if (node.is_boolean()) return node.as_boolean()->get() ? 1 : 0;
    if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
    if (node.is_array()) fail(node, "a vector is a list of numbers, and a matrix a list of such lists");
    if (!node.is_floating_point()) fail(node, "data are numbers, without quotes");
    if (std::isnan(node.as_floating_point()->get()))
      fail(node, "nan is a missing value, which data may not have");
    return node.as_floating_point()->get();
  }

  [[nodiscard]] DataArray from_list(const toml::array& list) const {
    if (list.empty()) fail(list, "the list is empty");
    DataArray array{std::ssize(list)};
    if (!list[0].is_array()) {
      for (const toml::node& item : list) array.values.push_back(number(item));
      return array;
    }
    array.columns = std::ssize(*list[0].as_array());
    for (Index i = 0; i < array.rows; ++i) {
      const toml::array* row = list[i].as_array();
      if (row == nullptr) fail(list[i], fmt::format("row {} is no list, but row 1 is", i + 1));
      if (row->empty()) fail(*row, fmt::format("row {} is an empty list", i + 1));
      if (std::ssize(*row) != array.columns)
        fail(*row,
             fmt::format("row {} has length {}, but row 1 has length {}", i + 1, row->size(), array.columns));
    }
    for (Index j = 0; j < array.columns; ++j) {
      for (const toml::node& row : list) array.values.push_back(number((*row.as_array())[j]));
    }
    return array;
  }

  [[nodiscard]] std::variant<std::string, Index> column_key(const toml::node& node) const {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_array()) fail(node, "several columns are written columns = [\"a\", \"b\"]");
    if (!node.is_integer()) fail(node, "a column is a name in quotes, or a whole number from 1");
    return node.as_integer()->get();
  }

  [[nodiscard]] DataFile request(const toml::table& table) const {
    const std::vector<std::string> keys = {"file", "column", "columns", "header"};
    for (const auto& [key, node] : table) {
      if (std::ranges::count(keys, key.str()) == 0)
        fail(node, fmt::format("unknown key \"{}\"{}", key.str(), expr::suggestion(key.str(), keys)));
    }
    DataFile file{table["file"].value_or(std::string())};
    if (file.path.empty() || file.path.find('\0') != std::string::npos)
      fail(table, "name the file, as in { file = \"design.csv\" }");
    if (const toml::node* header = table.get("header")) {
      if (!header->is_boolean()) fail(*header, "header is true or false");
      file.header = header->as_boolean()->get();
    }
    if (const toml::node* column = table.get("column")) file.columns.push_back(column_key(*column));
    if (const toml::node* columns = table.get("columns")) {
      if (table.contains("column")) fail(table, "give column for a vector or columns for a matrix, not both");
      if (!columns->is_array() || columns->as_array()->empty())
        fail(*columns, "columns is a list of one or more names or numbers");
      for (const toml::node& column : *columns->as_array()) file.columns.push_back(column_key(column));
    }
    return file;
  }

  [[nodiscard]] DataArray from_file(const toml::table& table, const DataSources& sources) const {
    const DataFile file = request(table);
    try {
      DataArray array = sources.load(file);
      if (array.columns == 1 && !table.contains("columns")) array.columns = 0;
      return array;
    } catch (const InputError& error) {
      fail(table, error.what());
    }
  }

  const std::string &file_, &name_;
};

}  // namespace

void read_data(std::span<const std::pair<std::string, const toml::node*>> entries, const DataSources& sources,
               Spec& spec) {
  Data given = sources.given;
  for (const auto& [name, node] : entries) {
    const auto replacement = std::ranges::find(given, name, &Data::value_type::first);
    const bool replaced = replacement != given.end();
    spec.data.emplace_back(
        name, replaced ? replacement->second
                       : std::make_shared<const DataArray>(DataEntry(spec.file, name).read(*node, sources)));
    if (replaced || node->is_table()) spec.outside_data.push_back(spec.data.back());
    if (replaced) given.erase(replacement);
  }
  for (Data* data : {&spec.data, &spec.outside_data}) data->insert(data->end(), given.begin(), given.end());
}

}  // namespace pirp::model
