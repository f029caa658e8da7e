// The scan behind a continuum's upper bound: points closer together than the data can tell apart.
#pragma once

#include "solvers/continuum/geometry.hpp"
#include "solvers/gate.hpp"

namespace pirp::continuum {

struct Mesh {
  std::vector<Point> points;  ///< In lexicographic order.
  std::vector<std::pair<Index, Index>> edges;
  bool complete = true;  ///< False if refining was stopped early.
};

/// Halves cells until each edge is a fraction of a standard error long. Throws InputError past kLargestMesh.
Mesh make_mesh(const Domain& domain, const Family& family, const RunContext& context);

inline constexpr Index kLargestMesh = 4'000'000;
inline constexpr int kMostRanges = 6;

}  // namespace pirp::continuum
