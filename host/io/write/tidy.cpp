#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <variant>

#include "host/io/npy.hpp"
#include "host/io/write/formats.hpp"
#include "host/io/zip.hpp"
#include "pirp/io.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

using Cell = std::variant<std::monostate, double, Index, bool, std::string_view>;

/// Columns appear as they are first used.
class Tidy {
 public:
  struct Column {
    std::string name;
    bool named_by_user;
    std::vector<Cell> cells;
  };

  explicit Tidy(const Report& report) {
    for (const Result& result : report.results) add(result);
    for (const Evaluation& evaluation : report.evaluations) add(evaluation);
    for (const Limit& limit : report.limits) {
      if (!report.results.empty() || !report.evaluations.empty()) break;
      if (limit.pirp) add(limit, "pirp", *limit.pirp);
      if (limit.limit) add(limit, "limit", *limit.limit);
    }
    for (Column& column : columns) {
      column.cells.resize(rows);
      const auto taken = [&](const std::string& name) {
        return std::ranges::count(columns, name, &Column::name) > 1 || name == "model" || name == "format" ||
               name == "version";
      };
      while (column.named_by_user && taken(column.name)) column.name += '_';
    }
  }

  std::vector<Column> columns;
  size_t rows = 0;

 private:
  /// Fills a column from row `first` to the last row.
  void set(std::string_view name, const Cell& cell, size_t first, bool named_by_user = false) {
    auto column = std::ranges::find_if(columns, [&](const Column& known) {
      return known.named_by_user == named_by_user && known.name == name;
    });
    if (column == columns.end()) column = columns.insert(column, {std::string(name), named_by_user});
    const double* number = std::get_if<double>(&cell);
    column->cells.resize(first);
    column->cells.resize(rows, number != nullptr && std::isnan(*number) ? Cell() : cell);
  }
  void set_known(std::string_view name, const auto& optional, size_t first) {
    if (optional) set(name, *optional, first);
  }
  void begin_row(const Named<double>& given, const Coordinates& points, size_t k) {
    const size_t row = rows++;
    for (const auto& [name, value] : given) set(name, value, row, true);
    for (const auto& [name, values] : points) set(name, values[k], row, true);
  }

  void add(const Result& result) {
    const size_t first = rows;
    const Prior& prior = result.prior;
    // These two lead the table, and are filled below.
    if (!result.name.empty()) set("channel", {}, first);
    if (result.n) set("n", {}, first);
    for (size_t k = 0; k < prior.weights.size(); ++k) {
      begin_row(result.given, prior.atoms, k);
      if (!prior.rows.empty()) set("row", prior.rows[k], first + k);
      if (!prior.labels.empty()) set("label", prior.labels[k], first + k);
      set("weight", prior.weights[k], first + k);
    }
    if (!result.name.empty()) set("channel", result.name, first);
    set_known("n", result.n, first);
    set("prior", std::string_view("optimal"), first);
    set("lower", result.lower, first);
    set("upper", result.upper, first);
    set("converged", result.converged(), first);
    for (size_t k = 0; k < result.constraints.size(); ++k) {
      const auto suffix = result.constraints.size() > 1 ? fmt::format("_{}", k + 1) : "";
      set("budget" + suffix, result.constraints[k].budget, first);
      set("mean_cost" + suffix, result.constraints[k].mean, first);
      set_known("multiplier" + suffix, result.constraints[k].multiplier, first);
    }
    if (result.to_limit) add(*result.to_limit, "limit", first);
    if (result.to_pirp) add(*result.to_pirp, "pirp", first);
  }

  void add(const Distance& distance, std::string_view to, size_t first) {
    for (const auto& [name, value] : distance.w1) set(fmt::format("{}_w1_{}", to, name), value, first);
    for (const auto& [name, value] : distance.kolmogorov)
      set(fmt::format("{}_kolmogorov_{}", to, name), value, first);
    set_known(fmt::format("{}_regret", to), distance.regret, first);
    set_known(fmt::format("{}_expansion", to), distance.expansion, first);
  }

  void add(const Limit& limit, std::string_view name, const ContinuousPrior& prior) {
    const size_t first = rows;
    for (size_t k = 0; k < prior.density.size(); ++k)
      begin_row(limit.given, limit.at, k), set("density", prior.density[k], rows - 1);
    for (size_t k = 0; !prior.atoms.empty() && k < prior.atoms[0].second.size(); ++k) {
      begin_row(limit.given, prior.atoms, k);
      if (!prior.weights.empty()) set("weight", prior.weights[k], rows - 1);
    }
    set("prior", name, first);
  }

  void add(const Evaluation& evaluation) {
    const size_t first = rows;
    const auto list = [&](std::string_view quantity, const Coordinates& points,
                          const std::vector<double>& values) {
      for (size_t k = 0; k < values.size(); ++k) {
        begin_row(evaluation.given, points, k);
        set("quantity", quantity, rows - 1);
        set("value", values[k], rows - 1);
      }
    };
    const auto single = [&](std::string_view quantity, std::optional<double> value) {
      if (value) list(quantity, {}, {*value});
    };
    single("information", evaluation.information);
    single("information_standard_error", evaluation.information_standard_error);
    single("capacity", evaluation.capacity);
    single("regret", evaluation.regret);
    single("sufficiency_index", evaluation.sufficiency_index);
    single("sufficiency_limit", evaluation.sufficiency_limit);
    if (const auto& by = evaluation.by_value) {
      single("probability_above_mean", by->probability_above_mean);
      list("probability", by->values, by->probability);
      list("information_by_value", by->values, by->information);
    }
    list("f_k", evaluation.at, evaluation.f_k);
    list("f_k_standard_error", evaluation.at, evaluation.f_k_standard_error);
    list("gradient", evaluation.at, evaluation.gradient);
    set_known("n", evaluation.n, first);
  }
};

/// An apostrophe keeps a spreadsheet from running the text as a formula.
void append_text(std::string& csv, std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 &&
                       (!parse_number(text) || text.find('/') != std::string_view::npos);
  const bool enclosed = formula || text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  csv += formula ? "\"'" : enclosed ? "\"" : "";
  for (const char c : text) csv.append(c == '"' ? 2 : 1, c);
  if (enclosed) csv += '"';
}

void append_cell(std::string& csv, const Cell& cell) {
  char buffer[32];
  if (const auto* number = std::get_if<double>(&cell))
    csv.append(buffer, std::to_chars(buffer, std::end(buffer), *number).ptr);
  if (const auto* count = std::get_if<Index>(&cell)) csv += std::to_string(*count);
  if (const auto* flag = std::get_if<bool>(&cell)) csv += *flag ? "true" : "false";
  if (const auto* text = std::get_if<std::string_view>(&cell)) append_text(csv, *text);
}

template <class T>
std::string npy_numbers(std::string_view type, std::span<const Cell> cells, const std::vector<Index>& shape) {
  std::string npy = npy_header(type, shape);
  for (const Cell& cell : cells) {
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

std::string npy_texts(std::span<const Cell> cells, const std::vector<Index>& shape) {
  std::vector<std::wstring> texts;
  size_t longest = 1;
  for (const Cell& cell : cells) {
    const auto* text = std::get_if<std::string_view>(&cell);
    longest = std::max(longest,
                       texts.emplace_back(decode_utf8(text != nullptr ? *text : "").value_or(L"?")).size());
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
bool holds(const Cell& cell) {
  return std::holds_alternative<T>(cell);
}

std::string to_npy(std::span<const Cell> cells, const std::vector<Index>& shape) {
  if (std::ranges::any_of(cells, holds<std::string_view>)) return npy_texts(cells, shape);
  if (std::ranges::all_of(cells, holds<Index>)) return npy_numbers<Index>("<i8", cells, shape);
  if (std::ranges::all_of(cells, holds<bool>)) return npy_numbers<bool>("|b1", cells, shape);
  return npy_numbers<double>("<f8", cells, shape);
}

}  // namespace

std::string to_csv(const Report& report) {
  const Tidy table(report);
  std::string csv;
  for (size_t line = 0; line <= table.rows; ++line) {
    for (const auto& column : table.columns) {
      append_cell(csv, line == 0 ? Cell(column.name) : column.cells[line - 1]);
      csv += &column == &table.columns.back() ? '\n' : ',';
    }
  }
  return csv;
}

std::string to_npz(const Report& report) {
  const Tidy table(report);
  Named<std::string> files;
  for (const auto& column : table.columns)
    files.emplace_back(column.name + ".npy", to_npy(column.cells, {std::ssize(column.cells)}));
  const auto record = [&](const std::string& name, const Cell& cell) {
    files.emplace_back(name + ".npy", to_npy({&cell, 1}, {}));
  };
  record("format", Index{kFormat});
  record("version", kVersion);
  if (!report.model.empty()) record("model", report.model);
  return zip(files);
}

}  // namespace pirp::io
