#include "host/model/quadrature/function_values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/laws/derived_law.hpp"
#include "host/model/quadrature/output_grid.hpp"

namespace pirp::model {
namespace {

/// Distinct values lie this many times further apart than equal ones, so that none can pass for two.
constexpr double kLeastSeparation = 8;

std::vector<double> distinct_values(std::vector<double> values) {
  std::ranges::sort(values);
  const auto are_within = [](double share) {
    return [share](double a, double b) { return b - a <= share * std::abs(a); };
  };
  values.erase(std::unique(values.begin(), values.end(), are_within(kSameValueOfFunction)), values.end());
  const auto doubt = std::ranges::adjacent_find(values, are_within(kLeastSeparation * kSameValueOfFunction));
  if (doubt == values.end()) return values;
  throw CannotDiscretize(
      fmt::format("its values {} and {} may or may not differ only by rounding", doubt[0], doubt[1]));
}

}  // namespace

std::vector<double> function_values(const Expr& function, const Region& region) {
  const Function value(function);
  const std::vector<int>& counts = value.variables();
  double combinations = 1;
  for (const int count : counts) combinations *= region.extents[count].high - region.extents[count].low + 1;
  if (combinations > kMaxNodes) {
    throw CannotDiscretize(
        fmt::format("the statistics that it uses have over {} combinations of values", kMaxNodes));
  }
  std::vector<double> values;
  Values at{};
  const std::function<void(std::size_t)> visit = [&](std::size_t level) {
    if (level == counts.size()) return values.push_back(value(at));
    const Extent& extent = region.extents[counts[level]];
    for (double& count = at[counts[level]] = extent.low; count <= extent.high; ++count) visit(level + 1);
  };
  visit(0);
  std::erase_if(values, [](double found) { return std::isnan(found); });
  if (values.empty()) throw CannotDiscretize("it has no finite value");
  return distinct_values(std::move(values));
}

}  // namespace pirp::model
