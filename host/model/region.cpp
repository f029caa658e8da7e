#include "host/model/region.hpp"

#include <algorithm>
#include <random>

namespace pirp::model {

Extent Extent::of(std::span<const double> values, bool exhaustive) {
  constexpr Index kMostValues = 20'001;
  const Index given = std::ssize(values), kept = std::min(given, kMostValues);
  Extent extent{values.front(), values.back(), {values.front()}, exhaustive && kept == given};
  for (Index i = 1; i < kept; ++i) extent.values.push_back(values[i * (given - 1) / (kept - 1)]);
  return extent;
}

double Extent::at(double fraction) const {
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
  for (const int variable : variables_) {
    const double share = std::pow(static_cast<double>(budget) / static_cast<double>(size_),
                                  1.0 / static_cast<double>(variables_.size() - counts_.size()));
    counts_.push_back(std::min(listed(variable), std::max<Index>(3, static_cast<Index>(share + 1e-9) | 1)));
    size_ *= counts_.back();
    if (size_ > 8 * budget) {
      counts_.clear();
      size_ = budget;
      return;
    }
  }
}

std::vector<double> ProbeGrid::fractions(Index i) const {
  std::vector<double> all;
  for (const Index count : counts_) {
    all.push_back(static_cast<double>(i % count) / static_cast<double>(std::max<Index>(count - 1, 1)));
    i /= count;
  }
  if (all.size() == variables_.size()) return all;
  // The overhang puts a share of the points on the faces.
  std::mt19937_64 random(i);
  std::uniform_real_distribution<double> spread(-0.3, 1.1);
  while (all.size() < variables_.size())
    all.push_back(std::clamp(spread(random), 0.0, 1.0) * (i == 0 ? 0 : 1));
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
  Index stride = 1;
  for (const Index count : counts_) {
    if (i / stride % count + 1 < count) next.push_back(i + stride);
    stride *= count;
  }
  return next;
}

void ProbeGrid::for_each(const std::function<void(const Values&)>& visit, Values values) const {
  for (Index i = 0; i < size_; ++i) {
    if (place(fractions(i), values)) visit(values);
  }
}

double ProbeGrid::climb(Index i, const std::function<double(const Values&)>& height) const {
  std::vector<double> at = fractions(i);
  Values values{};
  place(at, values);
  double best = height(values);
  for (int halving = 1; halving <= 24; ++halving) {
    for (double& fraction : at) {
      for (const double step : {std::ldexp(1, -halving), std::ldexp(-1, -halving)}) {
        const double before = fraction;
        fraction = std::clamp(before + step, 0.0, 1.0);
        const double reached = fraction != before && place(at, values) ? height(values) : best;
        if (reached > best) {
          best = reached;
        } else {
          fraction = before;
        }
      }
    }
  }
  return best;
}

}  // namespace pirp::model
