// Finite-n priors and their bounds, as text.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "common/invariant.hpp"
#include "host/io/write/settings.hpp"
#include "host/io/write/text_parts.hpp"
#include "host/io/write/text_sections.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

/// More would not fit on a line.
constexpr std::size_t kMostSparklines = 6, kMostCoordinates = 10;

/// The range of one parameter over the atoms of a whole batch.
struct AtomRange {
  std::string name;
  double low, high;
};

std::vector<AtomRange> atom_ranges(const std::vector<Result>& results) {
  std::vector<AtomRange> ranges;
  for (const Result& result : results) {
    for (size_t d = 0; d < result.prior.atoms.size(); ++d) {
      const auto& [name, places] = result.prior.atoms[d];
      if (d == ranges.size()) ranges.push_back({name, places[0], places[0]});
      for (const double place : places) {
        ranges[d].low = std::min(ranges[d].low, place);
        ranges[d].high = std::max(ranges[d].high, place);
      }
    }
  }
  return ranges;
}

/// The weights, gathered into a few bins from `low` to `high`.
std::string sparkline(const std::vector<double>& places, const std::vector<double>& weights, double low,
                      double high, int count) {
  constexpr std::array kLevels = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<double> bins(count);
  for (size_t k = 0; k < weights.size(); ++k) {
    const double share = (places[k] - low) / (high - low);
    bins[std::lround((share >= 0 && share <= 1 ? share : 0.5) * (count - 1))] += weights[k];
  }
  const double tallest = *std::ranges::max_element(bins);
  std::string text;
  for (const double bin : bins)
    text += kLevels[bin > 0 && std::isfinite(tallest) ? std::max(1L, std::lround(8 * (bin / tallest))) : 0];
  return text;
}

void add_sparklines(TextTable& table, const Prior& prior, const std::vector<AtomRange>& ranges) {
  constexpr int kBinsAlone = 25, kBinsSideBySide = 15;  // Odd, so that a central atom is drawn centrally.
  if (ranges.size() > kMostSparklines) return;
  const int bins = ranges.size() == 1 ? kBinsAlone : kBinsSideBySide;
  for (size_t d = 0; d < prior.atoms.size(); ++d) {
    const auto& [name, low, high] = ranges[d];
    table.set(fmt::format("{} from {} to {}", name, as_setting(low, 3), as_setting(high, 3)),
              sparkline(prior.atoms[d].second, prior.weights, low, high, bins), TextTable::Align::kLeft);
  }
}

void add_distance(TextTable& table, std::string_view to, const std::optional<Distance>& distance) {
  for (const auto& [name, value] : distance ? distance->w1 : Named<double>()) {
    table.set(distance->w1.size() > 1 ? fmt::format("W1 {} {}", to, name) : fmt::format("W1 {}", to),
              fmt::format("{:.4f}", value));
  }
}

void add_result(TextTable& table, const Result& result) {
  add_member(table, result.n, result.given);
  if (!result.name.empty()) table.set("channel", result.name, TextTable::Align::kLeft);
  for (const auto& constraint : result.constraints) table.set("budget", with_digits(constraint.budget, 6));
  add_information(table, result.lower, result.standard_error);
  if (result.standard_error) table.set("standard error", fmt::format("{:.1e}", *result.standard_error));
  table.set("gap", fmt::format("{:.1e}", result.upper - result.lower));
  for (const auto& constraint : result.constraints) {
    table.set("mean", with_digits(constraint.mean, 6));
    table.set("multiplier", with_digits(constraint.multiplier.value_or(INFINITY), 6));
  }
  if (result.discretization_error > 0)
    table.set("discretization", fmt::format("{:.1e}", *result.discretization_error));
  table.set("atoms", std::to_string(result.prior.weights.size()));
  add_distance(table, "limit", result.to_limit);
  add_distance(table, "PIRP", result.to_pirp);
  if (result.to_limit && result.to_limit->regret)
    table.set("regret", fmt::format("{:.4f}", *result.to_limit->regret));
}

std::string atom_table(const Result& result) {
  const Prior& prior = result.prior;
  invariant(!prior.weights.empty(), "a prior has an atom");
  std::vector<Index> shown(prior.weights.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, [&](Index a, Index b) { return prior.weights[a] > prior.weights[b]; });
  const double heaviest = prior.weights[shown[0]];
  shown.resize(std::min(std::ssize(shown), kMostAtomsShown));
  std::ranges::sort(shown);
  const std::size_t coordinates = prior.atoms.size();
  const Coordinates first(prior.atoms.begin(),
                          prior.atoms.begin() + static_cast<Index>(std::min(coordinates, kMostCoordinates)));
  TextTable table;
  for (const Index k : shown) {
    add_point(table, first, k);
    if (!prior.rows.empty()) table.set("row", fmt::format("{:.0f}", prior.rows[k] + 1.0));
    if (!prior.labels.empty()) table.set("label", prior.labels[k], TextTable::Align::kLeft);
    table.set("weight", with_decimals(prior.weights[k], 6));
    table.set("", bar(prior.weights[k] / heaviest), TextTable::Align::kLeft);
  }
  return table.text() + abridged(std::ssize(shown), std::ssize(prior.weights), "atoms, the heaviest") +
         abridged(std::ssize(first), static_cast<Index>(coordinates), "parameters");
}

/// The last prior of a batch stands for the rest if they share its matrix, or if it is short.
std::string last_prior_text(const std::vector<Result>& results) {
  const Result& last = results.back();
  if (last.prior.weights.empty()) return "";
  if (results.size() == 1) return "\nPrior\n" + atom_table(last);
  const bool is_shown = last.covers == Covers::kMatrix ? results[0].name == last.name
                                                       : std::ssize(last.prior.weights) <= kMostAtomsShown;
  if (!is_shown) return "";
  const std::string settings = at_settings(last.given, last.n);
  return fmt::format("\nPrior{}\n{}", settings.empty() ? " of the last result" : settings, atom_table(last));
}

std::string title_of(const Report& report) {
  const auto is_certified = [](const Result& result) { return result.covers != Covers::kSearch; };
  const auto certified = std::ranges::find_if(report.results, is_certified);
  if (certified == report.results.end())
    return fmt::format("Capacity, estimated by simulation and search, on {}. The gap is no bound.\n",
                       report.device);
  if (certified->estimate)
    return fmt::format("Capacity of the observed table itself, on {}\n", report.device);
  return fmt::format("Capacity over the {}, on {}{}\n", name_of(certified->covers), report.device,
                     std::ranges::all_of(report.results, is_certified)
                         ? ""
                         : ". Those with a standard error are estimated, and their gaps are no bounds.");
}

}  // namespace

std::string results_text(const Report& report, Index most_rows) {
  const auto& results = report.results;
  const auto ranges = atom_ranges(results);
  const auto shown = spread(std::ssize(results), most_rows);
  TextTable table;
  for (const Index k : shown) {
    add_result(table, results[k]);
    add_sparklines(table, results[k].prior, ranges);
  }
  return title_of(report) + table.text() + abridged(std::ssize(shown), std::ssize(results), "results") +
         last_prior_text(results);
}

}  // namespace pirp::io
