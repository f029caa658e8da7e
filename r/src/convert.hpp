// R's values as the library's. The R code has checked their types.
#pragma once

#include <cpp11.hpp>
#include <pirp/pirp.hpp>

namespace pirp::r {

template <class T>
T field(const cpp11::list& list, const char* name, T usual = {}) {
  const SEXP value = list[name];
  return value == R_NilValue ? usual : cpp11::as_cpp<T>(value);
}

template <class T>
std::optional<T> optional_field(const cpp11::list& list, const char* name) {
  return list[name] == R_NilValue ? std::nullopt : std::optional(field<T>(list, name));
}

inline std::vector<double> numbers(SEXP value) {
  return value == R_NilValue ? std::vector<double>()
                             : std::vector(REAL(value), REAL(value) + Rf_xlength(value));
}

inline std::vector<Index> whole_numbers(SEXP value) {
  return value == R_NilValue ? std::vector<Index>()
                             : std::vector<Index>(INTEGER(value), INTEGER(value) + Rf_xlength(value));
}

using Strings = std::vector<std::string>;

inline Coordinates named_numbers(const cpp11::list& list) {
  Coordinates named;
  for (R_xlen_t k = 0; k < list.size(); ++k) named.emplace_back(list.names()[k], numbers(list[k]));
  return named;
}

/// The enums come as their places in the library's order.
inline void set_options(Options& options, const cpp11::list& given) {
  options.tolerance = optional_field<double>(given, "tol");
  options.method = static_cast<Method>(field<int>(given, "method"));
  options.device = static_cast<Device>(field<int>(given, "device"));
  options.columns = static_cast<Columns>(field<int>(given, "columns"));
  options.seed = static_cast<std::uint64_t>(field<double>(given, "seed"));
  options.threads = field<int>(given, "threads");
  options.time_limit_seconds = field(given, "time_limit", options.time_limit_seconds);
  options.checkpoint = field<std::string>(given, "checkpoint");
  if (const std::optional<std::string> limit = optional_field<std::string>(given, "memory_limit")) {
    options.memory_limit_bytes = parse_bytes(*limit).value_or(0);
    if (options.memory_limit_bytes == 0) throw InputError("`memory_limit` is a size, such as 2^30 or \"2G\"");
  }
}

/// Dense `values` come transposed, and so in the library's order. They are not copied. They hold a
/// matrix for each name, one after another.
inline std::vector<Matrix> matrices_of(const cpp11::list& given) {
  Matrix matrix{{field<int>(given, "rows"), field<int>(given, "columns"), REAL(given["values"])}};
  if (given["row_starts"] != R_NilValue) {
    const auto places = std::make_shared<std::pair<std::vector<Index>, std::vector<Index>>>(
        whole_numbers(given["row_starts"]), whole_numbers(given["column_of"]));
    matrix.row_starts = places->first.data();
    matrix.column_of = places->second.data();
    matrix.owner = places;
  }
  matrix.labels = field<Strings>(given, "labels");
  matrix.column_labels = field<Strings>(given, "column_labels");
  std::vector<Matrix> matrices;
  for (std::string& name : field<Strings>(given, "names")) {
    Matrix& member = matrices.emplace_back(matrix);
    member.name = std::move(name);
    member.values += (std::ssize(matrices) - 1) * matrix.rows * matrix.columns;
  }
  return matrices;
}

inline std::vector<ObservedColumn> columns_of(const cpp11::list& given) {
  std::vector<ObservedColumn> columns;
  for (const cpp11::list column : given)
    columns.push_back({field<std::string>(column, "name"), numbers(column["values"]),
                       field<Strings>(column, "categories")});
  return columns;
}

inline Data data_of(const cpp11::list& given) {
  Data data;
  for (R_xlen_t k = 0; k < given.size(); ++k) {
    const SEXP array = given[k];
    const DataArray copy{Rf_nrows(array), Rf_isMatrix(array) != 0 ? Rf_ncols(array) : 0, numbers(array)};
    data.emplace_back(given.names()[k], std::make_shared<const DataArray>(copy));
  }
  return data;
}

inline Model model_of(const cpp11::list& given) {
  const Data data = data_of(cpp11::list(given["data"]));
  Model model = given["path"] != R_NilValue ? Model::from_file(field<std::string>(given, "path"), data)
                : given["text"] != R_NilValue
                    ? Model::from_text(field<std::string>(given, "text"), "model", data)
                    : recorded_model(from_json(field<std::string>(given, "json")), data);
  for (const auto& [name, values] : named_numbers(cpp11::list(given["set"]))) model.set(name, values);
  return model;
}

}  // namespace pirp::r
