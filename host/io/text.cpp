// A report as people read it in a terminal.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/io/columns.hpp"
#include "host/io/given.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

constexpr auto kLeft = Columns::Align::kLeft;
constexpr Index kMostAtoms = 25, kMostPoints = 12;

std::string number(double value, int digits) {
  return std::isnan(value) ? "" : fmt::format("{:.{}g}", value + 0.0, digits);
}

/// With trailing zeros, so that a column lines up.
std::string decimals(double value, int places) {
  if (std::isnan(value)) return "";
  const bool tiny = value != 0 && std::abs(value) < 1e-3;
  return tiny ? fmt::format("{:.{}e}", value, places - 3) : fmt::format("{:.{}f}", value + 0.0, places);
}

std::string bar(double share) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  constexpr int kWidth = 24;
  const int eighths = share > 0 ? std::ceil(std::min(share, 1.0) * kWidth * 8 - 1e-3) : 0;
  std::string text;
  for (int k = 0; k < eighths / 8; ++k) text += "█";
  return text + kEighths[eighths % 8];
}

/// The weights, gathered into a few bins from `low` to `high`.
std::string sparkline(const auto& places, const std::vector<double>& weights, double low, double high,
                      int count) {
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

void add_member(Columns& table, const auto& member) {
  table.next_row();
  if (member.n) table.set("n", std::to_string(*member.n));
  for (const auto& [name, value] : member.given) table.set(name, number(value, 8));
}

void add_information(Columns& table, std::string_view heading, double nats) {
  table.set(heading, decimals(nats, 8));
  table.set("bits", decimals(nats / std::numbers::ln2, 8));
}

void add_point(Columns& table, const Coordinates& points, Index k) {
  table.next_row();
  for (const auto& [name, values] : points) table.set(name, number(values[k], 6));
}

std::string title(const auto& member) { return at_settings(member.given, member.n); }

/// At most `most` of the numbers below `count`, evenly spread.
std::vector<Index> spread(Index count, Index most) {
  std::vector<Index> picked(std::min(count, most));
  for (Index k = 1; k < std::ssize(picked); ++k) picked[k] = k * (count - 1) / (std::ssize(picked) - 1);
  return picked;
}

std::string abridged(Index shown, Index count, std::string_view what) {
  return shown < count
             ? fmt::format("  ({} of {} {}; the JSON result and the exports give all)\n", shown, count, what)
             : "";
}

std::string why_stopped(Stop stop) {
  switch (stop) {
    case Stop::kTimeLimit:
      return "Stopped at the time limit. Any bounds shown still hold.";
    case Stop::kInterrupted:
      return "Interrupted. Any bounds shown still hold.";
    case Stop::kStalled:
      return "Progress stalled before the tolerance was met. Any bounds shown still hold.";
    case Stop::kDiscretization:
      return "The outputs could not be discretised to the tolerance. The figures are those of the "
             "discretised channel.";
    default:
      return "";
  }
}

/// Each once, and with its member where not all share it.
std::string notes_of(const auto& members) {
  constexpr size_t kMostNotes = 20;
  Named<std::vector<std::string>> notes;
  for (const auto& member : members) {
    auto own = member.notes;
    if (member.stop != Stop::kConverged) own.push_back(why_stopped(member.stop));
    for (const auto& note : own) {
      auto known = std::ranges::find_if(notes, [&](const auto& entry) { return entry.first == note; });
      if (known == notes.end() && notes.size() == kMostNotes) continue;
      if (known == notes.end()) known = notes.insert(known, {note, {}});
      known->second.push_back(title(member));
      if constexpr (requires { member.name; }) {
        if (!member.name.empty()) known->second.back() = " on " + member.name;
      }
    }
  }
  std::string text;
  for (const auto& [note, where] : notes) {
    const auto more = where.size() > 1 ? fmt::format(" and {} more", where.size() - 1) : "";
    text += fmt::format("Note{}: {}\n", where.size() < members.size() ? where[0] + more : "", note);
  }
  return text.empty() ? "" : "\n" + text;
}

std::string atom_table(const Result& result) {
  const Prior& prior = result.prior;
  std::vector<Index> shown(prior.weights.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, [&](Index a, Index b) { return prior.weights[a] > prior.weights[b]; });
  const double heaviest = prior.weights[shown[0]];
  shown.resize(std::min(std::ssize(shown), kMostAtoms));
  std::ranges::sort(shown);
  Columns table;
  for (const Index k : shown) {
    add_point(table, prior.atoms, k);
    if (!prior.rows.empty()) table.set("row", fmt::format("{:.0f}", prior.rows[k] + 1.0));
    if (!prior.labels.empty()) table.set("label", prior.labels[k], kLeft);
    table.set("weight", decimals(prior.weights[k], 6));
    table.set("", bar(prior.weights[k] / heaviest), kLeft);
  }
  return table.text() + abridged(std::ssize(shown), std::ssize(prior.weights), "atoms, the heaviest");
}

void add_distance(Columns& table, std::string_view to, const std::optional<Distance>& distance) {
  for (const auto& [name, value] : distance ? distance->w1 : Named<double>()) {
    table.set(distance->w1.size() > 1 ? fmt::format("W1 {} {}", to, name) : fmt::format("W1 {}", to),
              fmt::format("{:.4f}", value));
  }
}

void add_pictures(Columns& table, const Prior& prior, const Named<std::pair<double, double>>& spans) {
  for (size_t d = 0; d < std::min(prior.atoms.size(), spans.size()); ++d) {
    const auto [low, high] = spans[d].second;
    table.set(fmt::format("{} from {} to {}", spans[d].first, number(low, 3), number(high, 3)),
              sparkline(prior.atoms[d].second, prior.weights, low, high, spans.size() == 1 ? 25 : 15), kLeft);
  }
}

std::string results_text(const Report& report, Index most_rows) {
  const auto& results = report.results;
  Named<std::pair<double, double>> spans;
  for (const Result& result : results) {
    for (size_t d = 0; d < result.prior.atoms.size(); ++d) {
      const auto& [name, places] = result.prior.atoms[d];
      auto& [low, high] =
          (d < spans.size() ? spans[d] : spans.emplace_back(name, std::pair(places[0], places[0]))).second;
      for (const double place : places) low = std::min(low, place), high = std::max(high, place);
    }
  }
  Columns table;
  const auto shown = spread(std::ssize(results), most_rows);
  for (const Index k : shown) {
    const Result& result = results[k];
    add_member(table, result);
    if (!result.name.empty()) table.set("channel", result.name, kLeft);
    for (const auto& constraint : result.constraints) table.set("budget", number(constraint.budget, 6));
    add_information(table, "nats", result.lower);
    table.set("gap", fmt::format("{:.1e}", result.upper - result.lower));
    for (const auto& constraint : result.constraints) {
      table.set("mean", number(constraint.mean, 6));
      table.set("multiplier", number(constraint.multiplier.value_or(INFINITY), 6));
    }
    if (result.discretization_error > 0)
      table.set("discretization", fmt::format("{:.1e}", *result.discretization_error));
    table.set("atoms", std::to_string(result.prior.weights.size()));
    add_distance(table, "limit", result.to_limit);
    add_distance(table, "PIRP", result.to_pirp);
    if (result.to_limit && result.to_limit->regret)
      table.set("regret", fmt::format("{:.4f}", *result.to_limit->regret));
    add_pictures(table, result.prior, spans);
  }
  const Result& last = results.back();
  std::string text = fmt::format("Capacity over the {}, on {}\n{}{}", name_of(last.covers), report.device,
                                 table.text(), abridged(std::ssize(shown), std::ssize(results), "results"));
  if (results.size() == 1) {
    text += "\nPrior\n" + atom_table(last);
  } else if (last.covers == Covers::kMatrix ? results[0].name == last.name
                                            : std::ssize(last.prior.weights) <= kMostAtoms) {
    text += fmt::format("\nPrior{}\n{}", last.given.empty() && !last.n ? " of the last result" : title(last),
                        atom_table(last));
  }
  return text + notes_of(results);
}

std::string points_text(const Limit& limit) {
  std::string text;
  const Index count = limit.at.empty() ? 0 : std::ssize(limit.at[0].second);
  const auto shown = spread(count, count <= kMostAtoms ? count : kMostPoints + 1);
  Columns table;
  for (const Index k : shown) {
    add_point(table, limit.at, k);
    for (const auto& [name, prior] : {std::pair("PIRP", &limit.pirp), std::pair("limit", &limit.limit)}) {
      if (!*prior || (*prior)->density.empty()) continue;
      const auto& density = (*prior)->density;
      double tallest = 0;
      for (const Index other : shown)
        tallest = std::isfinite(density[other]) ? std::max(tallest, density[other]) : tallest;
      table.set(name, decimals(density[k], 6));
      table.set("", bar(density[k] / tallest), kLeft);
    }
  }
  if (count > 0) text += "\nDensities\n" + table.text() + abridged(std::ssize(shown), count, "points");
  if (limit.limit && !limit.limit->atoms.empty()) {
    const ContinuousPrior& set = *limit.limit;
    const Index size = std::ssize(set.atoms[0].second);
    Columns points;
    for (const Index k : spread(size, kMostPoints)) {
      add_point(points, set.atoms, k);
      if (!set.weights.empty()) points.set("weight", decimals(set.weights[k], 6));
    }
    text += fmt::format("\nThe limit lies on a set of dimension {}\n{}{}", set.dimension.value_or(0),
                        points.text(), abridged(std::min(size, kMostPoints), size, "points"));
  }
  return text;
}

std::string limits_text(const Report& report, Index most_rows) {
  std::string text, previous;
  for (const Index k : spread(std::ssize(report.limits), most_rows)) {
    const Limit& limit = report.limits[k];
    std::string account = fmt::format("{}\n", name_of(limit.regime));
    if (!limit.verdict.empty()) account += limit.verdict + "\n";
    if (limit.verdict.find(limit.reason) == std::string::npos) account += limit.reason + "\n";
    if (report.results.empty()) account += points_text(limit);
    if (account != previous)
      text +=
          fmt::format("\nRegime{}: {}",
                      report.results.empty() || !previous.empty() ? at_settings(limit.given) : "", account);
    previous = account;
  }
  return report.results.empty() && !text.empty() ? text.substr(1) : text;
}

std::string details_text(const Evaluation& evaluation) {
  std::string text;
  if (const auto& by = evaluation.by_value) {
    Columns table;
    const auto shown = spread(std::ssize(by->probability), kMostAtoms);
    for (const Index k : shown) {
      add_point(table, by->values, k);
      table.set("probability", decimals(by->probability[k], 6));
      add_information(table, "nats", by->information[k]);
    }
    text += fmt::format("\nInformation by value{}\n{}{}", title(evaluation), table.text(),
                        abridged(std::ssize(shown), std::ssize(by->probability), "values"));
  }
  if (!evaluation.f_k.empty()) {
    Columns table;
    const auto shown = spread(std::ssize(evaluation.f_k), kMostAtoms);
    for (const Index k : shown) {
      add_point(table, evaluation.at, k);
      table.set("f_k", number(evaluation.f_k[k], 6));
      if (!evaluation.f_k_standard_error.empty())
        table.set("standard error", number(evaluation.f_k_standard_error[k], 2));
    }
    text += fmt::format("\nf_k{}, up to a constant\n{}{}", title(evaluation), table.text(),
                        abridged(std::ssize(shown), std::ssize(evaluation.f_k), "points"));
  }
  return text;
}

std::string evaluations_text(const Report& report, Index most_rows) {
  Columns table;
  std::string details;
  const auto shown = spread(std::ssize(report.evaluations), most_rows);
  for (const Index k : shown) {
    const Evaluation& evaluation = report.evaluations[k];
    add_member(table, evaluation);
    if (evaluation.information) add_information(table, "nats", *evaluation.information);
    const auto add = [&](std::string_view heading, std::optional<double> value) {
      if (value) table.set(heading, decimals(*value, 6));
    };
    add("standard error", evaluation.information_standard_error);
    add("capacity", evaluation.capacity);
    add("regret", evaluation.regret);
    if (evaluation.by_value) add("P(above mean)", evaluation.by_value->probability_above_mean);
    add("sufficiency", evaluation.sufficiency_index);
    add("its limit", evaluation.sufficiency_limit);
    details += details_text(evaluation);
  }
  return fmt::format("Information of the prior, on {}\n", report.device) + table.text() +
         abridged(std::ssize(shown), std::ssize(report.evaluations), "results") + details +
         notes_of(report.evaluations);
}

}  // namespace
}  // namespace pirp::io

std::string pirp::to_text(const Report& report, Index most_rows) {
  std::string text = !report.results.empty()       ? io::results_text(report, most_rows)
                     : !report.evaluations.empty() ? io::evaluations_text(report, most_rows)
                                                   : "";
  text += io::limits_text(report, most_rows);
  if (!report.approximation.empty())
    text += fmt::format("The statistics' law is the {} approximation.\n", report.approximation);
  return io::without_controls(text, "\n");
}
