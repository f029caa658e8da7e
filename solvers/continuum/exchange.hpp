// Exchange methods, as for optimal designs (Fedorov, 1972).
//
// A prior is optimal if and only if R, less the price of the costs, is nowhere above the information, and
// meets it at every atom. So each round fits a prior, finds the local maxima of R from a scan of the domain,
// and adds a point at each one that is too high. The highest is the upper bound.
#pragma once

#include <algorithm>

#include "solvers/continuum/atoms.hpp"
#include "solvers/continuum/scan.hpp"
#include "solvers/continuum/trust_region.hpp"

namespace pirp::continuum {

/// What the rounds of either method work with.
struct Exchange {
  const Space& space;
  const Pricing& pricing;
  CertificateGate& gate;
  Index outputs;

  /// The local maxima may take this share of the allowed gap.
  static constexpr double kMaximaPrecision = 1.0 / 8;
  /// In several ranges, searches that come within so many standard errors seek the same maximum.
  static constexpr double kSurelySame = 0.2;
  /// A round is idle unless it leaves under this share of the least gap so far. After so many, a search has
  /// stalled.
  static constexpr double kGapProgress = 0.9;
  static constexpr int kPatience = 20;

  /// In several ranges it is thorough. One range has no ridges.
  [[nodiscard]] SearchAim aim_at(double level, double precision) const;

  struct Maxima {
    std::vector<LocalMaximum> all;
    double upper;  ///< Infinite if the mesh or a local search was cut short.
  };
  /// Searches from the sites, and from wherever the scan could hide a maximum above the aim's level. Only an
  /// aim from aim_at() gives a bound.
  [[nodiscard]] Maxima find_maxima(DomainScan& scan, const Fit& fit, std::vector<Site> sites,
                                   const SearchAim& aim) const;
  /// The highest of each set that lies within `reach` standard errors: searches from several starts may end
  /// together.
  [[nodiscard]] std::vector<LocalMaximum> distinct(std::vector<LocalMaximum> maxima, const Fit& fit,
                                                   double reach) const;
  /// Gives the gate a prior with its bound over the whole domain, and returns their gap. `step` is as for the
  /// gate.
  double offer(const char* step, std::span<const Site> sites, const Fit& fit, double upper) const;
};

/// More atoms than this, in several ranges, leave R so flat that they creep if they are moved.
inline constexpr std::size_t kCrowd = 130;

/// Whether dozens of atoms are too light for the information to place them, as where S shows a value that the
/// prior avoids. Fits that would drop some are then slow.
inline bool has_wide_tails(const Fit& fit) {
  constexpr double kLight = 1e-4;
  constexpr int kDozens = 30;
  return std::ranges::count_if(fit.weights, [](double weight) { return weight < kLight; }) > kDozens;
}

/// The complete scan of the domain. It may be made at the first call, and evaluate that call's objective on
/// the way.
using FullScan = std::function<DomainScan&(const Objective&)>;

/// Moves the atoms to their best places in each round. False if it gives way to clusters, from the atoms that
/// it leaves.
bool exchange_atoms(const Exchange& exchange, AtomMover& mover, const FullScan& full_scan, Atoms& atoms);

/// Never moves a point, so that a cluster of several may stand for one atom. `guide` may be coarse.
void exchange_clusters(const Exchange& exchange, DomainScan& guide, const FullScan& full_scan, Atoms start);

}  // namespace pirp::continuum
