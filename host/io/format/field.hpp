#pragma once

#include <string_view>

#include "pirp/report.hpp"

namespace pirp::io {

/// How one field of a result is named and shown. A bare key makes a field that JSON and Python have, and the
/// tables lack. Each method returns a copy with one more property.
struct Field {
  /// Its place in the tidy table.
  enum class Place { kNone, kLeadingColumn, kColumn, kTrailingColumn, kQuantity };

  Field(const char* json_key) : key(json_key) {}

  /// JSON holds it even when it is empty, and a file without it is refused.
  [[nodiscard]] Field required() const {
    Field field = *this;
    field.is_required = true;
    return field;
  }
  /// A list with one value for each of these points, or with none. A file with any other count is refused.
  [[nodiscard]] Field at(const Coordinates& listed_at) const {
    Field field = *this;
    field.points = &listed_at;
    return field;
  }

  /// Values of parameters and constants by name, and not numbers about them. Lists of points always are.
  [[nodiscard]] Field settings() const {
    Field field = *this;
    field.holds_settings = true;
    return field;
  }

  /// A column, with the key for a name unless it is given one. A single value is repeated down its member's
  /// rows. Values by name take a column each, such as w1_p.
  [[nodiscard]] Field column(const char* name = nullptr) const { return placed(Place::kColumn, name); }
  /// The same, before the constants and the atoms.
  [[nodiscard]] Field leading_column(const char* name = nullptr) const {
    return placed(Place::kLeadingColumn, name);
  }
  /// The same, after all others, so that those keep the positions that programs may count on.
  [[nodiscard]] Field trailing_column() const { return placed(Place::kTrailingColumn, nullptr); }
  /// A struct, or a list of them, whose own columns are shown under this prefix.
  [[nodiscard]] Field columns(const char* prefix) const { return placed(Place::kColumn, prefix); }
  /// Of an evaluation: a row for each value, with this name under "quantity".
  [[nodiscard]] Field quantity(const char* name = nullptr) const { return placed(Place::kQuantity, name); }

  std::string_view key;
  bool is_required = false;
  bool holds_settings = false;
  const Coordinates* points = nullptr;
  Place place = Place::kNone;
  std::string_view table_name;

 private:
  [[nodiscard]] Field placed(Place where, const char* name) const {
    Field field = *this;
    field.place = where;
    field.table_name = name != nullptr ? name : key;
    return field;
  }
};

}  // namespace pirp::io
