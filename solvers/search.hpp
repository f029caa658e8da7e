// The best prior that a search finds, for a model that can only be simulated: see search/search.cpp.
#pragma once

#include "solvers/problem.hpp"
#include "solvers/search/estimate.hpp"

namespace pirp {

/// The default tolerance of an estimate.
inline constexpr double kSearchTolerance = 1e-2;

/// The gap that is allowed must be at least so many standard errors.
inline constexpr double kStandardErrorsInGap = 10;

struct SearchSolution : Solution {
  double standard_error = 0;  ///< Of `lower`.
  double integration_error = 0;

  std::string why_stalled;
};

/// `lower` is an estimate, on data sets that played no part in the search, and `upper` is the highest R that
/// it found. `start` may give points and weights to begin from.
SearchSolution solve_by_search(search::SampledModel& model, const Goal& goal, std::uint64_t seed,
                               const RunContext& context, const Solution* start = nullptr);

/// What the gap may be. Below a least information, it no longer shrinks in proportion.
double allowed_search_gap(double tolerance, double information);

inline search::WantedError share_of_search_gap(double share, double tolerance) {
  return [=](double information) { return share * allowed_search_gap(tolerance, information); };
}

}  // namespace pirp
