// The information that a prior achieves on a channel.
#pragma once

#include "common/backend.hpp"
#include "host/numerics/basics.hpp"

namespace pirp::limits {

struct Achievement {
  double information = 0;
  Mixture mixture;
  Index cells = 0;  ///< How many were built.
};

/// Visits the prior's rows a few at a time, so that memory stays bounded. `first` counts the rows before.
void for_each_tile(const Family& rows, const Table& points, const RunContext& context,
                   const std::function<void(Channel& tile, Index first)>& visit);

Achievement achievement(const Family& rows, const Cubature& prior, const RunContext& context);

/// R at some points.
std::vector<double> scores(const Family& rows, const Table& points, const Mixture& mixture,
                           const RunContext& context);

/// Numbers that depend on a rule, and the work that they took.
struct Reading {
  std::vector<double> values;
  double work = 0;
};

struct Resolved {
  Point counts;
  std::vector<double> values;
  double error = kInfinity;  ///< Infinite if the budget ran out before two rules could be compared.
};

/// Raises the count along each of `axes` until that moves no value by over the tolerance, or until the work
/// would pass the budget.
Resolved resolve(Point counts, const std::vector<int>& axes, double tolerance, double budget,
                 const std::function<Reading(const Point& counts)>& read);

}  // namespace pirp::limits
