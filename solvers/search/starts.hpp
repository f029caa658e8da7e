// Where searches start. Optimal atoms lie mostly on the domain's faces, and where a model treats its
// parameters alike they repeat coordinates, so the starts do too.
#pragma once

#include "solvers/search/local_metric.hpp"

namespace pirp::search {

/// Up to `count` points of the domain, which owe nothing to any atom.
Table fresh_starts(const Domain& domain, Index count, Random& random);

/// Even weights on starts that are a few standard errors apart, and as many as seem to fill the domain.
DiscreteMeasure spread_atoms(SampledModel& model, Random& random, const RunContext& context);

/// Whether a point lies in the domain, and on its lists.
bool is_possible(const Domain& domain, std::span<const double> point);

/// A point that differs from an atom in a few coordinates, or by a step or two. It may be the atom itself.
Point start_near(const Domain& domain, std::span<const double> atom, LocalMetric& metric, Random& random);

/// For each constraint, and for the worst excess of several, the point where local searches find the cost
/// least. Then come any others that just meet a budget that is the lowest cost. Throws InputError.
Table cheapest_points(const Domain& domain, std::span<const PointConstraint> constraints,
                      const Table& starts);

}  // namespace pirp::search
