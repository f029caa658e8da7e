#include "host/io/write/tidy_table.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <span>
#include <utility>

#include "common/invariant.hpp"
#include "host/io/format/fields.hpp"
#include "host/io/write/whole_numbers.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

using Column = TidyTable::Column;
using Place = Field::Place;

template <class T>
TidyCell to_cell(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value) ? TidyCell() : TidyCell(value);
  } else {
    return value;
  }
}

template <class T>
std::vector<TidyCell> to_cells(const std::vector<T>& values) {
  std::vector<TidyCell> cells(values.size());
  std::ranges::transform(values, cells.begin(), to_cell<T>);
  return cells;
}

/// A field that has a place in the table, and a value.
struct TableField {
  std::string name;
  Field field;
  TidyCell single;
  std::vector<TidyCell> list;  ///< Empty for a single value.
  bool in_part = false;
};

/// A visitor of describe(), which flattens a struct and those within it.
class TableFields {
 public:
  static std::vector<TableField> of(const auto& record) {
    TableFields collector;
    describe(collector, record);
    return std::move(collector.found_);
  }

  void operator()(const Field& field, const auto& value) {
    if (field.place != Place::kNone) add(field, value);
  }
  void derived(const Field& field, bool flag) { (*this)(field, flag); }
  bool has(std::string_view, bool) { return true; }
  void group(std::string_view, bool, const auto& body) { body(); }
  void part(std::string_view, const auto& optional, const auto& body) {
    in_part_ = true;
    if (optional) body(*optional);
    in_part_ = false;
  }
  void rest(const auto&) {}

 private:
  template <class T>
  static constexpr bool kIsStruct = std::is_class_v<T> && !std::is_same_v<T, std::string>;

  TableField& append(const Field& field, const std::string& suffix = "") {
    return found_.emplace_back(TableField{std::string(field.table_name) + suffix, field, {}, {}, in_part_});
  }
  void add_struct(const Field& field, const auto& record, const std::string& suffix) {
    for (TableField& inner : of(record)) {
      inner.name.insert(0, field.table_name).append(suffix);
      found_.push_back(std::move(inner));
    }
  }

  template <class T>
  void add(const Field& field, const T& value) {
    if constexpr (kIsStruct<T>) {
      add_struct(field, value, "");
    } else {
      append(field).single = to_cell(value);
    }
  }
  void add(const Field& field, const std::string& text) {
    if (!text.empty()) append(field).single = to_cell(text);
  }
  template <class T>
  void add(const Field& field, const std::optional<T>& value) {
    if (value) add(field, *value);
  }
  template <class T>
  void add(const Field& field, const std::vector<T>& values) {
    if constexpr (kIsStruct<T>) {
      for (size_t k = 0; k < values.size(); ++k)
        add_struct(field, values[k], values.size() > 1 ? "_" + std::to_string(k + 1) : "");
    } else if (!values.empty()) {
      append(field).list = to_cells(values);
    }
  }
  void add(const Field& field, const std::array<double, 2>& ends) {
    add(field, Named<double>{{"low", ends[0]}, {"high", ends[1]}});
  }
  void add(const Field& field, const Named<double>& named) {
    for (const auto& [name, value] : named) append(field, "_" + name).single = to_cell(value);
  }
  void add(const Field&, const std::vector<std::vector<double>>&) {
    invariant(false, "a table is no column");
  }
  void add(const Field&, const Coordinates&) { invariant(false, "points enter the table by Field::at()"); }

  std::vector<TableField> found_;
  bool in_part_ = false;
};

/// Adds a block of rows for each member, and fills its columns. Columns appear as they are first used.
class TableBuilder {
 public:
  explicit TableBuilder(std::span<const std::string> integers) : integers_(integers) {}

  void add(const Result& result) {
    const Prior& prior = result.prior;
    const auto fields = TableFields::of(result);
    const size_t first = add_rows(std::max<size_t>(1, prior.weights.size()));  // Even without a prior.
    fill_singles(fields, Place::kLeadingColumn, first);
    fill_points(result.given, prior.atoms, first);
    // Rows that were given parameter values keep these two here, though JSON has only their atoms.
    if (!prior.rows.empty()) fill_list("row", to_cells(prior.rows), first);
    if (!prior.labels.empty()) fill_list("label", to_cells(prior.labels), first);
    for (const TableField& one : fields) {
      if (!one.list.empty()) fill_list(one.name, one.list, first);
    }
    fill("prior", std::string_view("optimal"), first);
    fill_singles(fields, Place::kColumn, first);
    fill_trailing(fields, first);
  }

  void add(const Evaluation& evaluation) {
    auto fields = TableFields::of(evaluation);
    // Its own single values come first, then those of its parts, and then the lists.
    std::ranges::stable_sort(fields, {}, [](const TableField& one) {
      return !one.list.empty() ? 2 : one.in_part ? 1 : 0;
    });
    const size_t first = table_.rows;
    for (const TableField& one : fields) {
      if (one.field.place == Place::kQuantity) add_quantity(evaluation.given, one);
    }
    fill_singles(fields, Place::kColumn, first);
    fill_trailing(fields, first);
  }

  /// `name` is what the column "prior" calls it.
  void add(const Limit& limit, std::string_view name, const ContinuousPrior& prior) {
    const auto fields = TableFields::of(prior);
    const Coordinates& at = prior.at.empty() ? limit.at : prior.at;
    const auto add_lists_at = [&](const Coordinates& points) {
      if (points.empty() || points[0].second.empty()) return;
      const size_t first = add_rows(points[0].second.size());
      fill_points(limit.given, points, first);
      for (const TableField& one : fields) {
        const Coordinates* its_points = one.field.points != nullptr ? one.field.points : &at;
        if (!one.list.empty() && its_points == &points) fill_list(one.name, one.list, first);
      }
    };
    const size_t first = table_.rows;
    if (!prior.density.empty()) add_lists_at(at);
    add_lists_at(prior.atoms);
    fill("prior", name, first);
    fill_singles(fields, Place::kColumn, first);
    fill_singles(TableFields::of(limit), Place::kColumn, first);
  }

  TidyTable finish() {
    std::stable_partition(table_.columns.begin(), table_.columns.end(), [&](const Column& column) {
      return column.named_by_user || !trailing_.contains(column.name);
    });
    // The last three are arrays of their own in a .npz.
    const auto is_taken = [&](const std::string& name) {
      return std::ranges::count(table_.columns, name, &Column::name) > 1 || name == "model" ||
             name == "format" || name == "version";
    };
    for (Column& column : table_.columns) {
      column.cells.resize(table_.rows);
      while (column.named_by_user && is_taken(column.name)) column.name += '_';
    }
    return std::move(table_);
  }

 private:
  static constexpr bool kNamedByUser = true;

  void add_quantity(const Named<double>& given, const TableField& quantity) {
    const auto values = quantity.list.empty() ? std::span(&quantity.single, 1) : std::span(quantity.list);
    const size_t first = add_rows(values.size());
    const Coordinates none;
    fill_points(given, quantity.field.points != nullptr ? *quantity.field.points : none, first);
    fill("quantity", quantity.field.table_name, first);
    fill_list("value", values, first);
  }

  /// Returns the first of them.
  size_t add_rows(size_t count) { return std::exchange(table_.rows, table_.rows + count); }

  /// The cells of a column above row `first`, for the caller to append the rest.
  std::vector<TidyCell>& cells_above(size_t first, std::string_view name, bool named_by_user) {
    auto& columns = table_.columns;
    auto column = std::ranges::find_if(columns, [&](const Column& known) {
      return known.named_by_user == named_by_user && known.name == name;
    });
    if (column == columns.end()) column = columns.insert(column, {std::string(name), named_by_user});
    column->cells.resize(first);
    return column->cells;
  }

  // These fill from row `first` to the last row.
  void fill(std::string_view name, const TidyCell& cell, size_t first, bool named_by_user = false) {
    cells_above(first, name, named_by_user).resize(table_.rows, cell);
  }
  void fill_list(std::string_view name, std::span<const TidyCell> list, size_t first,
                 bool named_by_user = false) {
    invariant(first + list.size() == table_.rows, "a list has one value for each of its points");
    auto& cells = cells_above(first, name, named_by_user);
    cells.insert(cells.end(), list.begin(), list.end());
  }
  void fill_points(const Named<double>& given, const Coordinates& points, size_t first) {
    const auto cell_of = [](bool is_whole, double value) {
      const std::optional<Index> whole = is_whole ? as_whole(value) : std::nullopt;
      return whole ? TidyCell(*whole) : to_cell(value);
    };
    for (const auto& [name, value] : given)
      fill(name, cell_of(is_among(integers_, name), value), first, kNamedByUser);
    for (const auto& [name, values] : points) {
      std::vector<TidyCell> cells(values.size());
      std::ranges::transform(values, cells.begin(), std::bind_front(cell_of, is_among(integers_, name)));
      fill_list(name, cells, first, kNamedByUser);
    }
  }
  void fill_singles(const std::vector<TableField>& fields, Place place, size_t first) {
    for (const TableField& one : fields) {
      if (one.field.place == place && one.list.empty()) fill(one.name, one.single, first);
    }
  }
  void fill_trailing(const std::vector<TableField>& fields, size_t first) {
    fill_singles(fields, Place::kTrailingColumn, first);
    for (const TableField& one : fields) {
      if (one.field.place == Place::kTrailingColumn) trailing_.insert(one.name);
    }
  }

  std::span<const std::string> integers_;
  TidyTable table_;
  std::set<std::string> trailing_;
};

}  // namespace

TidyTable tidy_table(const Report& report) {
  TableBuilder table(report.integers);
  for (const Result& result : report.results) table.add(result);
  for (const Evaluation& evaluation : report.evaluations) table.add(evaluation);
  if (report.results.empty() && report.evaluations.empty()) {
    for (const Limit& limit : report.limits) {
      if (limit.pirp) table.add(limit, "pirp", *limit.pirp);
      if (limit.limit) table.add(limit, "limit", *limit.limit);
      if (limit.jeffreys) table.add(limit, "jeffreys", *limit.jeffreys);
      if (limit.joint) table.add(limit, "joint", *limit.joint);
    }
  }
  return table.finish();
}

}  // namespace pirp::io
