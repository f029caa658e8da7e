#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

#include "host/io/format/npy.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/write/npy.hpp"
#include "host/io/write/tables.hpp"
#include "host/io/write/tidy_table.hpp"
#include "host/io/write/zip.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

template <class T>
std::string npy_numbers(std::string_view type, std::span<const TidyCell> cells,
                        const std::vector<Index>& shape) {
  std::string npy = npy_header(type, shape);
  for (const TidyCell& cell : cells) {
    const auto value = std::visit(
        []<class Held>(const Held& held) -> T {
          if constexpr (std::is_arithmetic_v<Held>) return held;
          return std::numeric_limits<T>::quiet_NaN();
        },
        cell);
    npy.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  return npy;
}

/// NumPy's texts are UTF-32, each padded to the length of the longest.
std::string npy_texts(std::span<const TidyCell> cells, const std::vector<Index>& shape) {
  std::vector<std::wstring> texts;
  size_t longest = 1;
  for (const TidyCell& cell : cells) {
    const auto* text = std::get_if<std::string_view>(&cell);
    texts.push_back(decode_utf8(text != nullptr ? *text : "").value_or(L"?"));
    longest = std::max(longest, texts.back().size());
  }
  std::string npy = npy_header(fmt::format("<U{}", longest), shape);
  for (auto& text : texts) {
    text.resize(longest);
    npy.append(reinterpret_cast<const char*>(text.data()), longest * sizeof(wchar_t));
    text = {};
  }
  return npy;
}

template <class T>
bool holds(const TidyCell& cell) {
  return std::holds_alternative<T>(cell);
}

/// A column with an empty cell is one of doubles, with NaN there, unless it holds text.
std::string to_npy(std::span<const TidyCell> cells, const std::vector<Index>& shape) {
  if (std::ranges::any_of(cells, holds<std::string_view>)) return npy_texts(cells, shape);
  if (std::ranges::all_of(cells, holds<Index>)) return npy_numbers<Index>("<i8", cells, shape);
  if (std::ranges::all_of(cells, holds<bool>)) return npy_numbers<bool>("|b1", cells, shape);
  return npy_numbers<double>("<f8", cells, shape);
}

std::string to_npy(const DataArray& array) {
  std::string npy = array.columns == 0 ? npy_header("<f8", {array.rows})
                                       : npy_header("<f8", {array.rows, array.columns}, true);
  npy.append(reinterpret_cast<const char*>(array.values.data()), array.values.size() * sizeof(double));
  return npy;
}

}  // namespace

std::string to_npz(const Report& report) {
  Named<std::string> files;
  const auto add = [&](std::string name, std::span<const TidyCell> cells, const std::vector<Index>& shape) {
    files.emplace_back(name.append(kNpzMemberEnding), to_npy(cells, shape));
  };
  const auto add_scalar = [&](const std::string& name, const TidyCell& cell) { add(name, {&cell, 1}, {}); };

  const TidyTable table = tidy_table(report);
  for (const auto& column : table.columns) add(column.name, column.cells, {std::ssize(column.cells)});
  add_scalar("format", Index{kFormat});
  add_scalar("version", kVersion);
  if (!report.model.empty()) add_scalar("model", report.model);
  for (const auto& [name, array] : report.data)
    files.emplace_back(fmt::format("data/{}{}", name, kNpzMemberEnding), to_npy(*array));
  return zip(files);
}

}  // namespace pirp::io
