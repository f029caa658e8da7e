#include "host/model/region.hpp"

#include <algorithm>
#include <random>

#include "host/numerics/pattern_search.hpp"

namespace pirp::model {
namespace {

/// With three points on each of many axes, a lattice may pass its budget by this factor.
constexpr Index kMostOverBudget = 8;
/// Scattered points are drawn from beyond the box, so that a share of them lands on its faces. Cuts such as
/// a + b + c <= 1 leave mostly the low ones.
constexpr double kLowOverhang = 0.3, kHighOverhang = 0.1;
/// Of an extent. A smooth maximum is then right to rounding.
constexpr double kFinestStep = 0x1p-24;

}  // namespace

Extent Extent::of(std::span<const double> values, bool exhaustive) {
  const Index given = std::ssize(values), kept = std::min(given, Index{kMostValues});
  Extent extent{values.front(), values.back(), {values.front()}, exhaustive && kept == given};
  for (Index i = 1; i < kept; ++i) extent.values.push_back(values[i * (given - 1) / (kept - 1)]);
  return extent;
}

double Extent::at(double fraction) const {
  if (even) return even->to_axis(fraction);
  if (values.empty()) return std::lerp(low, high, fraction);
  return values[std::lround(fraction * static_cast<double>(values.size() - 1))];
}

ProbeGrid::ProbeGrid(const Region& region, Mask variables, Index budget)
    : region_(region), cut_((variables & region.cut_variables) != 0) {
  if (cut_) variables |= region.cut_variables;
  for (int i = 0; i < kFirstScratch; ++i) {
    if ((variables >> i & 1) != 0) variables_.push_back(i);
  }
  const auto listed = [&](int variable) {
    const Index count = std::ssize(region.extents[variable].values);
    return count == 0 ? budget + 2 : count;
  };
  // Short lists go first, and leave more of the budget to the rest.
  std::ranges::stable_sort(variables_, {}, listed);
  std::vector<Index> counts;
  for (const int variable : variables_) {
    const double share = std::pow(static_cast<double>(budget) / static_cast<double>(size_),
                                  1.0 / static_cast<double>(variables_.size() - counts.size()));
    // An odd count has a point in the middle. The root of a perfect power may round to just below it.
    const Index odd_count = static_cast<Index>(share + kEdgeRounding) | 1;
    size_ *= counts.emplace_back(std::min(listed(variable), std::max<Index>(3, odd_count)));
    if (size_ > kMostOverBudget * budget) {
      size_ = budget;
      return;
    }
  }
  lattice_.emplace(std::move(counts), numerics::ProductGrid::Order::kFirstAxisFastest);
}

std::vector<double> ProbeGrid::fractions(Index i) const {
  std::vector<double> all(variables_.size());
  if (lattice_) {
    for (int k = 0; k < lattice_->axes(); ++k) all[k] = lattice_->fraction(i, k);
  } else if (i > 0) {
    std::mt19937_64 random(i);
    std::uniform_real_distribution<double> spread(-kLowOverhang, 1 + kHighOverhang);
    for (double& fraction : all) fraction = std::clamp(spread(random), 0.0, 1.0);
  }
  return all;
}

bool ProbeGrid::place(std::span<const double> fractions, Values& values) const {
  for (std::size_t k = 0; k < variables_.size(); ++k) {
    values[variables_[k]] = region_.extents[variables_[k]].at(fractions[k]);
  }
  return !cut_ ||
         std::ranges::all_of(region_.cuts, [&](const auto& cut) { return cut(values) <= Domain::kCutSlack; });
}

std::vector<Index> ProbeGrid::neighbours(Index i) const {
  std::vector<Index> next;
  for (int k = 0; lattice_ && k < lattice_->axes(); ++k) {
    if (const std::optional<Index> neighbour = lattice_->neighbour(i, k, 1)) next.push_back(*neighbour);
  }
  return next;
}

void ProbeGrid::for_each(const std::function<void(const Values&)>& visit, Values values) const {
  for (Index i = 0; i < size_; ++i) {
    if (place(fractions(i), values)) visit(values);
  }
}

double ProbeGrid::maximize(Index i, const std::function<double(const Values&)>& height) const {
  Values values{};
  place(fractions(i), values);
  const double start = height(values);
  if (!std::isfinite(start)) return start;
  // The search takes its values to be of order 1. A power of 2 scales them exactly.
  const double unit = start == 0 ? 1 : std::exp2(std::logb(start));
  const auto evaluate = [&](std::vector<double> at) {
    for (double& fraction : at) fraction = std::clamp(fraction, 0.0, 1.0);
    const double value = place(at, values) ? height(values) / unit : NAN;
    return numerics::PointValue{std::move(at), std::isnan(value) ? -kInfinity : value};
  };
  const numerics::PatternSearch search{evaluate, std::vector<double>(variables_.size(), 1), kFinestStep};
  return unit * search.maximize({fractions(i), start / unit}, 0.5).value;
}

}  // namespace pirp::model
