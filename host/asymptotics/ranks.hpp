// The ranks of the information matrices, which pick the regime.
#pragma once

#include "host/asymptotics/fisher.hpp"

namespace pirp::asymptotics {

/// A node this light may lie so near a pole that rounding spoils it.
inline constexpr double kLightNode = 1e-7;

/// At almost every point.
struct Ranks {
  int both = 0, side = 0, pirp = 0;  ///< Of J_TS, of J_S, and of the PIRP's matrix.
  model::Mask side_axes = 0;         ///< The parameters of interest in which J_S is not 0.
  /// They, or the directions that S sees, change with the value of what is averaged over.
  bool vary = false;

  /// S sees some parameters, and nothing of the others.
  [[nodiscard]] bool side_follows_axes() const { return std::popcount(side_axes) == side; }
};

/// The information at one point of the domain, gathered over the values of what is averaged.
class PooledInformation {
 public:
  explicit PooledInformation(int dimension) : least_both_(dimension), least_side_(dimension) {}

  void add(const LocalInformation& local, double weight);

  /// Half the logarithm of each diagonal entry of the three mean matrices.
  [[nodiscard]] std::vector<double> log_scales() const;
  /// The least rank of J_TS under any value.
  [[nodiscard]] int least_both() const { return least_both_; }

  /// A rank can only fall on a special set, so that of almost every point is the highest among a few.
  static Ranks generic_ranks(std::span<const PooledInformation> points);

 private:
  Table both_, side_, pirp_;  ///< The means.
  Ranks most_;
  int least_both_, least_side_;
};

}  // namespace pirp::asymptotics
