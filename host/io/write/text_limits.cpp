// Continuous priors and their regime, as text.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/io/write/settings.hpp"
#include "host/io/write/text_parts.hpp"
#include "host/io/write/text_sections.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

/// A density that is too long to show whole is shown at the ends of this many steps.
constexpr Index kMostPointsShown = 12;

/// With more parameters than this, a table numbers the points.
constexpr std::size_t kMostCoordinatesShown = 8;

void add_density(TextTable& table, const std::string& heading, const std::optional<ContinuousPrior>& prior,
                 Index k, const std::vector<Index>& shown) {
  if (!prior || prior->density.empty()) return;
  const std::vector<double>& density = prior->density;
  double tallest = 0;
  for (const Index other : shown) {
    if (std::isfinite(density[other])) tallest = std::max(tallest, density[other]);
  }
  if (prior->log_density.empty()) {
    table.set(heading, with_decimals(density[k], 6));
  } else {
    table.set("log " + heading, with_decimals(prior->log_density[k], 6));
  }
  table.set("", bar(density[k] / tallest), TextTable::Align::kLeft);
}

std::vector<Index> points_shown(Index count) {
  return spread(count, count <= kMostAtomsShown ? count : kMostPointsShown + 1);
}

void add_place(TextTable& table, const Coordinates& at, Index k) {
  if (at.size() <= kMostCoordinatesShown) return add_point(table, at, k);
  add_point(table, {{"point", {static_cast<double>(k + 1)}}}, 0);
}

std::string constant_text(const ContinuousPrior& prior) {
  if (prior.normalized != false) return "";
  return fmt::format(
      "A log density is given up to a constant: {}.\n",
      prior.proper == false ? "the prior is improper" : "its integral is infinite, or out of reach");
}

std::string joint_text(const Limit& limit) {
  if (!limit.joint) return "";
  const ContinuousPrior& joint = *limit.joint;
  if (joint.at.empty())
    return "For the joint prior, give the points values of the nuisance parameters too.\n";
  const auto shown = points_shown(std::ssize(joint.density));
  TextTable table;
  for (const Index k : shown) {
    add_place(table, joint.at, k);
    add_density(table, "joint", limit.joint, k, shown);
  }
  return "\nWith the nuisance parameters\n" + table.text() +
         abridged(std::ssize(shown), std::ssize(joint.density), "points") + constant_text(joint);
}

std::string densities_text(const Limit& limit) {
  const Index count = limit.at.empty() ? 0 : std::ssize(limit.at[0].second);
  if (count == 0) return "";
  const auto shown = points_shown(count);
  const auto is_jeffreys = [&](const auto& prior) {
    return prior && limit.jeffreys && prior->density == limit.jeffreys->density;
  };
  TextTable table;
  for (const Index k : shown) {
    add_place(table, limit.at, k);
    add_density(table, "PIRP", limit.pirp, k, shown);
    add_density(table, "limit", limit.limit, k, shown);
    if (!is_jeffreys(limit.limit) && !is_jeffreys(limit.pirp))
      add_density(table, "Jeffreys", limit.jeffreys, k, shown);
  }
  std::string text = "\nDensities\n" + table.text() + abridged(std::ssize(shown), count, "points");
  if (is_jeffreys(limit.limit) || is_jeffreys(limit.pirp))
    text +=
        fmt::format("Jeffreys' prior is the same as the {}.\n", is_jeffreys(limit.limit) ? "limit" : "PIRP");
  for (const auto* prior : {&limit.limit, &limit.pirp, &limit.jeffreys}) {
    if (*prior && (*prior)->normalized == false) return text + constant_text(**prior);
  }
  return text;
}

std::string limiting_set_text(const Limit& limit) {
  if (!limit.limit || limit.limit->atoms.empty()) return "";
  const ContinuousPrior& set = *limit.limit;
  const Index count = std::ssize(set.atoms[0].second);
  const auto shown = spread(count, kMostPointsShown);
  TextTable table;
  for (const Index k : shown) {
    add_point(table, set.atoms, k);
    if (!set.weights.empty()) table.set("weight", with_decimals(set.weights[k], 6));
  }
  return fmt::format("\nThe limit lies on a set of dimension {}\n{}{}", set.dimension.value_or(0),
                     table.text(), abridged(std::ssize(shown), count, "points"));
}

}  // namespace

std::string limits_text(const Report& report, Index most_rows) {
  std::string text, previous;
  for (const Index k : spread(std::ssize(report.limits), most_rows)) {
    const Limit& limit = report.limits[k];
    std::string account = fmt::format("{}\n", name_of(limit.regime));
    if (!limit.verdict.empty()) account += limit.verdict + "\n";
    if (limit.verdict.find(limit.reason) == std::string::npos) account += limit.reason + "\n";
    if (!limit.jeffreys_reason.empty()) account += limit.jeffreys_reason + "\n";
    if (report.results.empty())
      account += densities_text(limit) + joint_text(limit) + limiting_set_text(limit);
    if (account != previous)
      text +=
          fmt::format("\nRegime{}: {}",
                      report.results.empty() || !previous.empty() ? at_settings(limit.given) : "", account);
    previous = account;
  }
  return report.results.empty() && !text.empty() ? text.substr(1) : text;
}

}  // namespace pirp::io
