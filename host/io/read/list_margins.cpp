#include "host/io/read/list_margins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/io/format/strings.hpp"
#include "host/io/read/totals.hpp"
#include "pirp/error.hpp"

namespace pirp::io {
namespace {

/// The name of a total that a row has in a column, or nothing. A total is of two or more others.
std::string_view total_in(const ObservedColumn& column, size_t row) {
  if (column.categories.size() <= 2 || std::isnan(column.values[row])) return {};
  const std::string_view name = column.categories[static_cast<size_t>(column.values[row])];
  return names_total(name) ? name : std::string_view();
}

}  // namespace

void refuse_margins(const Observations& list) {
  std::vector<const ObservedColumn*> columns;
  for (const auto* role : {&list.input, &list.given, &list.output}) {
    for (const ObservedColumn& column : *role) columns.push_back(&column);
  }
  // Each margin of a table has its own set of totals' names, and adds up to the whole.
  std::map<std::vector<std::string_view>, double> margins;
  std::vector<std::string_view> names(columns.size());
  double whole = 0;
  for (size_t row = 0; row < list.count.size(); ++row) {
    if (std::isnan(list.count[row])) continue;
    std::ranges::transform(columns, names.begin(),
                           [&](const ObservedColumn* one) { return total_in(*one, row); });
    const auto is_missing = [&](const ObservedColumn& output) { return std::isnan(output.values[row]); };
    if (std::ranges::all_of(names, &std::string_view::empty)) {
      whole += list.count[row];
    } else if (std::ranges::none_of(list.output, is_missing)) {
      margins[names] += list.count[row];
    }
  }
  for (const auto& [totals, sum] : margins) {
    if (sum != whole) continue;
    throw InputError(
        fmt::format("{}: the counts beside {} are the sums of the others. Remove those rows, or if they are "
                    "no totals, rename them",
                    list.name.empty() ? "the observations" : list.name,
                    in_quotes(*std::ranges::find_if_not(totals, &std::string_view::empty))));
  }
}

}  // namespace pirp::io
