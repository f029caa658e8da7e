#include <algorithm>
#include <array>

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
    const auto shared = [&](const auto& value) { return std::ranges::count(given, value) > 0; };
    if (std::ranges::all_of(limit.given, shared)) one.limits.push_back(limit);
  }
  return one;
}

}  // namespace pirp
