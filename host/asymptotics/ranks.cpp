#include "host/asymptotics/ranks.hpp"

#include "host/numerics/qr.hpp"
#include "host/numerics/square_roots.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {
namespace {

/// A direction counts if it has this share of the root of a parameter's whole information. The share of the
/// information itself is then just above rounding.
constexpr double kNegligibleRoot = 1e-7;

int rank_beside(const Table& root, const Table& whole) {
  return numerical_rank(root, norms(whole, kNegligibleRoot));
}

}  // namespace

void PooledInformation::add(const LocalInformation& local, double weight) {
  most_.pirp = std::max(most_.pirp, rank_beside(local.pirp, local.pirp));
  pirp_ = weighted_sum(pirp_, local.pirp, weight);
  for (const LocalInformation::Case& one : local.cases) {
    both_ = weighted_sum(both_, one.both.unscaled(), weight * one.weight);
    side_ = weighted_sum(side_, one.side.unscaled(), weight * one.weight);
    if (weight * one.weight < kLightNode) continue;
    const int in_both = rank_beside(one.both.vectors, one.both.vectors);
    const int in_side = rank_beside(one.side.in_units_of(one.both), one.both.vectors);
    most_.both = std::max(most_.both, in_both);
    most_.side = std::max(most_.side, in_side);
    least_both_ = std::min(least_both_, in_both);
    least_side_ = std::min(least_side_, in_side);
  }
}

std::vector<double> PooledInformation::log_scales() const {
  std::vector<double> logs;
  for (const Table* root : {&both_, &side_, &pirp_}) {
    for (const double length : norms(*root)) logs.push_back(std::log(length));
  }
  return logs;
}

Ranks PooledInformation::generic_ranks(std::span<const PooledInformation> points) {
  Ranks ranks;
  int steady_both = 0, steady_side = 0, mean_side = 0;
  for (const PooledInformation& point : points) {
    ranks.both = std::max(ranks.both, point.most_.both);
    ranks.side = std::max(ranks.side, point.most_.side);
    ranks.pirp = std::max(ranks.pirp, point.most_.pirp);
    steady_both = std::max(steady_both, point.least_both_);
    steady_side = std::max(steady_side, point.least_side_);
    mean_side = std::max(mean_side, rank_beside(point.side_, point.both_));
    for (Index k = 0; k < point.side_.size(); ++k) {
      if (norm(point.side_[k]) > kNegligibleRoot * norm(point.both_[k]))
        ranks.side_axes |= model::Mask{1} << k;
    }
  }
  ranks.vary = steady_both != ranks.both || steady_side != ranks.side || mean_side != ranks.side;
  return ranks;
}

}  // namespace pirp::asymptotics
