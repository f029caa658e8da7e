#include "host/io/write/tidy_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pirp::io {
namespace {

using Cell = TidyTable::Cell;

/// Columns appear as they are first used.
class Tidy {
 public:
  using Column = TidyTable::Column;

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

}  // namespace

TidyTable tidy_table(const Report& report) {
  Tidy built(report);
  return {std::move(built.columns), built.rows};
}

}  // namespace pirp::io
