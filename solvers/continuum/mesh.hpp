// The scan behind a continuum's upper bound: points closer together than the data can tell apart.
#pragma once

#include "solvers/continuum/geometry.hpp"
#include "solvers/control.hpp"

namespace pirp::continuum {

struct Mesh {
  std::vector<Point> points;  ///< In lexicographic order.
  std::vector<std::pair<Index, Index>> edges;
  bool complete = true;  ///< False if refining was stopped early.
};

/// Halves cells until each edge is a fraction of a standard error long. Throws InputError past kLargestMesh.
Mesh make_mesh(const Domain& domain, const Family& family, const Control& control);

inline constexpr Index kLargestMesh = 4'000'000;
inline constexpr int kMostRanges = 6;

/// Two laws with this Bhattacharyya affinity are this many standard errors apart, were they normal.
inline double standard_errors(double affinity) { return std::sqrt(larger(0.0, -8 * std::log(affinity))); }

}  // namespace pirp::continuum
