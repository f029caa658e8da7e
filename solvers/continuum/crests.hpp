// Where local searches for the maximum of R start.
//
// The mesh's peaks are not enough in several ranges. A ridge of R passes between the mesh's points, and how
// near it passes changes their scores by more than its own rise and fall does. So a maximum on it may lie
// beside no peak, and searches must also start all along it.
#pragma once

#include "solvers/continuum/mesh.hpp"
#include "solvers/continuum/stencils.hpp"

namespace pirp::continuum {

/// The mesh's points that are highest along some axis, and could hide a maximum above `level`.
class Crests {
 public:
  Crests(const Mesh& mesh, const Domain& domain, std::span<const double> scores, double level);

  /// Those that are highest along every axis.
  [[nodiscard]] const std::vector<Site>& peaks() const { return peaks_; }
  /// Some of the others that no search has come near, given where searches have been since the last call.
  /// None once all are covered.
  std::vector<Site> uncovered(std::span<const Site> visited);

 private:
  /// At first only one crest in so many is tried, since its search may cover many others.
  static constexpr std::size_t kFirstStride = 32;

  const Domain& domain_;
  std::vector<Site> peaks_, others_;
  std::size_t stride_ = kFirstStride;
};

}  // namespace pirp::continuum
