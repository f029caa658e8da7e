// What a given prior achieves, as text.
#include <fmt/core.h>

#include "host/io/write/settings.hpp"
#include "host/io/write/text_parts.hpp"
#include "host/io/write/text_sections.hpp"

namespace pirp::io {
namespace {

std::string by_value_text(const Evaluation& evaluation) {
  const auto& by = evaluation.by_value;
  if (!by) return "";
  TextTable table;
  const auto shown = spread(std::ssize(by->probability), kMostAtomsShown);
  for (const Index k : shown) {
    add_point(table, by->values, k);
    table.set("probability", with_decimals(by->probability[k], 6));
    add_information(table, by->information[k]);
  }
  return fmt::format("\nInformation by value{}\n{}{}", at_settings(evaluation.given, evaluation.n),
                     table.text(), abridged(std::ssize(shown), std::ssize(by->probability), "values"));
}

std::string f_k_text(const Evaluation& evaluation) {
  if (evaluation.f_k.empty()) return "";
  TextTable table;
  const auto shown = spread(std::ssize(evaluation.f_k), kMostAtomsShown);
  for (const Index k : shown) {
    add_point(table, evaluation.at, k);
    table.set("f_k", with_digits(evaluation.f_k[k], 6));
    if (!evaluation.f_k_standard_error.empty())
      table.set("standard error", with_digits(evaluation.f_k_standard_error[k], 2));
  }
  return fmt::format("\nf_k{}, up to a constant\n{}{}", at_settings(evaluation.given, evaluation.n),
                     table.text(), abridged(std::ssize(shown), std::ssize(evaluation.f_k), "points"));
}

}  // namespace

std::string evaluations_text(const Report& report, Index most_rows) {
  TextTable table;
  std::string details;
  const auto shown = spread(std::ssize(report.evaluations), most_rows);
  for (const Index k : shown) {
    const Evaluation& evaluation = report.evaluations[k];
    add_member(table, evaluation.n, evaluation.given);
    if (evaluation.information) add_information(table, *evaluation.information);
    const auto add = [&](std::string_view heading, std::optional<double> value) {
      if (value) table.set(heading, with_decimals(*value, 6));
    };
    add("standard error", evaluation.information_standard_error);
    add("capacity", evaluation.capacity);
    add("regret", evaluation.regret);
    if (evaluation.by_value) add("P(above mean)", evaluation.by_value->probability_above_mean);
    add("sufficiency", evaluation.sufficiency_index);
    add("its limit", evaluation.sufficiency_limit);
    details += by_value_text(evaluation) + f_k_text(evaluation);
  }
  return fmt::format("Information of the prior, on {}\n", report.device) + table.text() +
         abridged(std::ssize(shown), std::ssize(report.evaluations), "results") + details;
}

}  // namespace pirp::io
