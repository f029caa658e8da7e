#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/io/given.hpp"
#include "pirp/error.hpp"
#include "pirp/io.hpp"

namespace pirp {

std::string_view name_of(Covers covers) {
  return std::array{"matrix", "grid", "continuum"}[static_cast<int>(covers)];
}

std::string_view name_of(Regime regime) {
  return std::array{"regular", "side-information", "partly-identified", "identified",
                    "none"}[static_cast<int>(regime)];
}

std::string_view name_of(Stop stop) {
  return std::array{"converged", "time-limit", "interrupted", "stalled",
                    "discretization"}[static_cast<int>(stop)];
}

Report member(const Report& report, Index index) {
  Report one{report.device, report.model, report.approximation};
  const auto& given = report.results.empty()
                          ? one.evaluations.emplace_back(report.evaluations.at(index)).given
                          : one.results.emplace_back(report.results.at(index)).given;
  for (const Limit& limit : report.limits) {
    if (io::agree(limit.given, given)) one.limits.push_back(limit);
  }
  return one;
}

Index unconverged(const Report& report) {
  const auto stopped = [](const auto& members) {
    return std::ranges::count_if(members, [](const auto& one) { return one.stop != Stop::kConverged; });
  };
  return stopped(report.results) + stopped(report.evaluations) + stopped(report.limits);
}

void set_parameters(Report& report, const Coordinates& per_row) {
  for (Result& result : report.results) {
    for (const auto& [name, values] : per_row) {
      if (std::ssize(values) != result.inputs ||
          !std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) {
        throw InputError(
            fmt::format("the parameter {} needs {} finite values, one per row", name, result.inputs));
      }
    }
    const Prior old = std::exchange(result.prior, {});
    std::vector<size_t> order(old.rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) {
      for (const auto& [name, values] : per_row) {
        if (values[old.rows[a]] != values[old.rows[b]]) return values[old.rows[a]] < values[old.rows[b]];
      }
      return false;
    });
    Prior& prior = result.prior;
    for (const size_t k : order) {
      prior.rows.push_back(old.rows[k]);
      prior.weights.push_back(old.weights[k]);
      if (!old.labels.empty()) prior.labels.push_back(old.labels[k]);
    }
    for (const auto& [name, values] : per_row) {
      auto& places = prior.atoms.emplace_back(name, std::vector<double>()).second;
      for (const Index row : prior.rows) places.push_back(values[row]);
    }
    result.covers = Covers::kGrid;
  }
}

bool io::agree(const Named<double>& a, const Named<double>& b) {
  return std::ranges::all_of(a, [&](const auto& mine) {
    return std::ranges::none_of(
        b, [&](const auto& other) { return other.first == mine.first && other != mine; });
  });
}

std::string io::at_settings(const Named<double>& given, std::optional<Index> n) {
  std::string text = n ? fmt::format(", n = {}", *n) : "";
  for (const auto& [name, value] : given) text += fmt::format(", {} = {}", name, value);
  return text.empty() ? "" : " at" + text.substr(1);
}

}  // namespace pirp
