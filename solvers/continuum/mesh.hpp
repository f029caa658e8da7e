// The scan behind a continuum's upper bound: points closer together than the data can tell apart.
//
// An edge's length is sqrt(-8 log A), where A is the Bhattacharyya affinity of the rows at its ends. That is
// their distance in standard errors, and tends to the length in Fisher's metric.
#pragma once

#include "solvers/continuum/space.hpp"

namespace pirp::continuum {

struct Mesh {
  std::vector<Point> points;  ///< In lexicographic order.
  std::vector<std::pair<Index, Index>> edges;
  std::vector<double> values;  ///< Of the objective, if there was one. NaN at a point without an edge.
  int ranges = 0;
  bool complete = true;  ///< False if time or memory ran out. It then has only a few points, and no edges.
};

/// Halves the cells of the domain's partition until each edge is a fraction of a standard error long, or
/// `coarseness` times that. An `objective` is evaluated on the way, which saves building the rows again.
Mesh make_mesh(const Domain& domain, const Family& family, const RunContext& context, double coarseness = 1,
               const Objective& objective = {});

/// A mesh that needs more points than this is not complete.
Index most_mesh_points(int ranges, const RunContext& context);

inline constexpr Index kLargestMesh = 4'000'000;
inline constexpr int kMostRanges = 6;

}  // namespace pirp::continuum
