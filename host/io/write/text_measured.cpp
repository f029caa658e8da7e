// Estimates from measured data, and how each channel was read, as text.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/io/format/strings.hpp"
#include "host/io/write/text_parts.hpp"
#include "host/io/write/text_sections.hpp"

namespace pirp::io {
namespace {

/// Enough to show the interval's width to two digits.
int places_for(const Estimate& estimate) {
  constexpr double kLeast = 3, kMost = 12;
  const double width = estimate.interval[1] - estimate.interval[0];
  return static_cast<int>(width > 0 ? std::clamp(1 - std::floor(std::log10(width)), kLeast, kMost) : kLeast);
}

void add_estimate(TextTable& table, const Result& result) {
  constexpr double kLeastShownP = 1e-3;
  const Estimate& estimate = *result.estimate;
  const int places = places_for(estimate);
  const auto in_units = [&](double unit) {
    return fmt::format("{:.{}f} ({:.{}f} to {:.{}f})", estimate.capacity / unit, places,
                       estimate.interval[0] / unit, places, estimate.interval[1] / unit, places);
  };
  table.next_row();
  if (!result.name.empty()) table.set("channel", result.name, TextTable::Align::kLeft);
  for (const auto& constraint : result.constraints) table.set("budget", with_digits(constraint.budget, 6));
  table.set("nats", in_units(1), TextTable::Align::kLeft);
  table.set("bits", in_units(std::numbers::ln2), TextTable::Align::kLeft);
  table.set("p-value", estimate.p_value < kLeastShownP ? "< 0.001" : fmt::format("{:.3f}", estimate.p_value));
  table.set("observations", std::to_string(estimate.observations));
}

}  // namespace

std::string estimates_text(const Report& report, Index most_rows) {
  std::vector<const Result*> estimated;
  for (const Result& result : report.results) {
    if (result.estimate) estimated.push_back(&result);
  }
  if (estimated.empty()) return "";
  const auto shown = spread(std::ssize(estimated), most_rows);
  TextTable table;
  for (const Index k : shown) add_estimate(table, *estimated[k]);
  constexpr double kLevel = 0.05;  // That of the interval.
  const bool shows_none =
      std::ranges::all_of(estimated, [](const Result* one) { return one->estimate->p_value >= kLevel; });
  return "Estimated capacity of the process behind the data, with a 95% interval\n" + table.text() +
         abridged(std::ssize(shown), std::ssize(estimated), "estimates") +
         (shows_none ? "The data do not show that the output depends on the input.\n\n" : "\n");
}

std::string readings_text(const Report& report) {
  constexpr size_t kMostReadings = 20;
  std::vector<std::string> lines;
  for (const Result& result : report.results) {
    if (result.read.empty() && result.outputs == 0) continue;
    const bool is_named = !result.name.empty() && report.results[0].name != report.results.back().name;
    const std::string what = result.read.empty() ? counted(result.inputs, "input") + " and " +
                                                       counted(result.outputs, "output") + "."
                                                 : result.read;
    const std::string line = fmt::format(
        "Read{} {}\n", is_named && !result.read.empty() ? " from " + result.name + ":" : "", what);
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
    if (lines.size() == kMostReadings) break;
  }
  std::string text;
  for (const std::string& line : lines) text += line;
  return text.empty() ? "" : "\n" + text;
}

}  // namespace pirp::io
