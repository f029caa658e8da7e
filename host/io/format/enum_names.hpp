// The names that results give to the values of each enum, in the enum's order.
#pragma once

#include <array>

#include "pirp/report.hpp"

namespace pirp::io {

constexpr auto enum_names(Covers) { return std::array{"matrix", "grid", "continuum", "search"}; }

constexpr auto enum_names(Regime) {
  return std::array{"regular", "side-information", "partly-identified", "identified", "none"};
}

constexpr auto enum_names(Stop) {
  return std::array{"converged", "time-limit", "interrupted", "stalled", "discretization"};
}

}  // namespace pirp::io
