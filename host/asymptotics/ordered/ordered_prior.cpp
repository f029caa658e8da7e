#include "host/asymptotics/ordered/ordered_prior.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "host/numerics/growing_boxes.hpp"

namespace pirp::asymptotics {
namespace {

/// A line is followed to this position, which is about 1e28. One that has others within it stops sooner,
/// since their features move out as fast as it does, or twice as fast.
constexpr double kFarthest = 64, kFarthestOuter = 24;
/// Where such a line has fallen this far, the lines within it are close to underflowing.
constexpr double kOuterDepth = 60;
/// For LineSetting::valley_widths: of a lone line of a formula, and of any other.
constexpr int kLoneValleys = 1000, kNestedValleys = 6;
/// A value from a tail is given if its logarithm is within about this.
constexpr double kUsableContinuation = 1e-4;
/// Of interpolation: for a lone integral of a formula, and for any other.
constexpr double kLoneTolerance = 1e-8, kNestedTolerance = 1e-5;
/// Within this position, a limit that depends on the boxes is no artefact of the digits.
constexpr double kNearPosition = 6;
/// Lines are kept for reuse, up to so many. Each takes some kilobytes.
constexpr std::size_t kMostLines = 1000;
/// So are densities that take a mean: more than a default grid has points.
constexpr std::size_t kMostKeptDensities = 10'000;
/// The density on an end is read here and a decade further in. A larger rise is a pole, or a zero.
constexpr double kEndPosition = 18, kUnboundedRise = 0.05;

}  // namespace

std::optional<bool> OrderedPrior::is_proper(int end) const {
  try_remaining_axes();
  std::optional<bool> all = true;
  for (const Block& block : blocks_) {
    if (block.members[0] >= end) break;
    if (status_of(block).is_proper == false) return false;
    if (!status_of(block).is_proper) all.reset();
  }
  return all;
}

bool OrderedPrior::is_shown_proper(int end) const {
  return std::ranges::all_of(blocks_, [&](const Block& block) {
    return block.members[0] >= end || status_of(block).is_proper == true;
  });
}

bool OrderedPrior::is_normalized(int end) const {
  return std::ranges::all_of(
      blocks_, [&](const Block& block) { return block.members[0] >= end || status_of(block).is_normalized; });
}

double OrderedPrior::kernel_work(const Block& block) const {
  if (!parameters()[block.members[0]].follows_rule() || block.is_flat) return 0;
  double work = information_->work();
  for (const int k : block.averaged)
    work *= parameters()[k].is_listed() ? static_cast<double>(parameters()[k].values.size()) : kValuesPerLine;
  return work;
}

double OrderedPrior::work(int end) const {
  double total = 0;
  for (const Block& block : blocks_) {
    if (block.members[0] < end)
      total +=
          kernel_work(block) * (block.parents.empty() ? 1 : std::pow(kValuesPerLine, block.members.size()));
  }
  return total;
}

Point OrderedPrior::anchored(const Point& positions, std::span<const int> kept) const {
  Point point = anchor_;
  for (const int k : kept) point[k] = positions[k];
  return point;
}

double OrderedPrior::mean_of_root(const Block& block, Point positions, std::size_t depth) const {
  if (depth == block.averaged.size()) {
    if ((work_left_ -= information_->work()) < 0) throw OutOfReach();
    return log_roots(parameters(), *information_, positions)[parameters()[block.members[0]].group];
  }
  const int k = block.averaged[depth];
  const auto along = [&, k](Point& at) {
    return [&, k](double position) {
      at[k] = position;
      return mean_of_root(block, at, depth + 1);
    };
  };
  if (const OpenParameter& parameter = parameters()[k]; parameter.is_listed()) {
    return std::transform_reduce(
        parameter.values.begin(), parameter.values.end(), parameter.weights.begin(), 0.0, std::plus(),
        [&](double value, double weight) { return weight * along(positions)(value); });
  }
  const auto guarded = [&](Point& at) -> LineFunction {
    return [function = along(at)](double position) { return value_or_nan(function, position); };
  };
  const std::shared_ptr<const LineDensity> density = line(k, positions);
  if (is_proper_at_anchor(k)) {
    std::ignore = log_line_mass(k, positions);  // It refuses one that is improper here.
    return density->mean(guarded(positions));
  }
  // The mean at the anchor may depend on earlier groups, but so may the constant that is divided out.
  Point base = positions;
  std::copy(anchor_.begin() + block.members[0], anchor_.end(), base.begin() + block.members[0]);
  return mean_difference(*density, guarded(positions), *line(k, base), guarded(base));
}

double OrderedPrior::log_kernel(const Block& block, const Point& positions) const {
  const OpenParameters& all = parameters();
  const int first = block.members[0];
  double log_slope = 0;
  for (const int k : block.members) log_slope += all[k].standard.log_slope(positions[k]);
  if (block.is_flat) return log_slope;
  Point point = anchored(positions, block.parents);
  for (const int k : block.members) point[k] = positions[k];
  if (all[first].follows_rule()) return mean_of_root(block, std::move(point), 0) + log_slope;
  const Point values = all.values_at(std::move(point));
  return all.log_prior(first, values) + all.log_stretch(first, values) + log_slope;
}

LineSetting OrderedPrior::line_setting(int parameter, bool is_nested) const {
  const bool is_exact = !information_ || information_->is_exact();
  const double farthest = is_nested || !is_exact ? kFarthestOuter : kFarthest;
  return {anchor_[parameter],
          {reach_of(parameters()[parameter], -1, farthest), reach_of(parameters()[parameter], 1, farthest)},
          information_ ? information_->edges[parameter] : std::vector<double>(),
          is_nested || !is_exact ? kNestedTolerance : kLoneTolerance,
          is_nested ? kOuterDepth : kDeepestFall,
          is_nested || !is_exact ? kNestedValleys : kLoneValleys};
}

std::shared_ptr<const LineDensity> OrderedPrior::line(int parameter, const Point& positions) const {
  context_.throw_if_stopped();
  const Block& block = block_of(parameter);
  const std::vector<int> parents = block.parents_of(parameter);
  std::pair key(parameter, Point());
  for (const int k : parents) key.second.push_back(positions[k]);
  if (const auto found = lines_.find(key); found != lines_.end()) return found->second;

  const auto next = std::ranges::upper_bound(block.members, parameter);
  const int inner = next == block.members.end() ? -1 : *next;
  Point point = anchored(positions, parents);
  LineSetting setting = line_setting(parameter, inner >= 0 || !block.averaged.empty());
  if (!parents.empty() && parameters()[parameter].follows_rule())
    std::tie(setting.tolerance, setting.valley_widths) = std::pair(kNestedTolerance, kNestedValleys);
  std::ranges::copy(parameters().landmarks(parameter, parameters().values_at(point)),
                    std::back_inserter(setting.edges));
  const auto log_density = [this, &block, parameter, inner,
                            point = std::move(point)](double position) mutable {
    point[parameter] = position;
    return inner < 0 ? log_kernel(block, point) : log_line_mass(inner, point);
  };
  auto made = std::make_shared<const LineDensity>(
      [function = LineFunction(log_density)](double position) { return value_or_nan(function, position); },
      std::move(setting));
  if (lines_.size() >= kMostLines + blocks_.size())
    std::erase_if(lines_, [](const auto& entry) { return !entry.first.second.empty(); });
  return lines_[key] = std::move(made);
}

bool OrderedPrior::is_proper_at_anchor(int parameter) const {
  if (parameters()[parameter].has_whole_law) return true;
  const std::optional<bool> found = line(parameter, anchor_)->is_proper();
  if (!found) {
    throw NotComputable(
        fmt::format("whether the prior of {} is proper cannot be decided", parameters()[parameter].name));
  }
  return *found;
}

double OrderedPrior::log_line_mass(int member, const Point& positions) const {
  if (parameters()[member].has_whole_law) return 0;
  const std::shared_ptr<const LineDensity> density = line(member, positions);
  if (!is_proper_at_anchor(member)) return log_mass_ratio(*density, *line(member, anchor_));
  if (density->is_proper() == true) return density->log_mass();
  const std::string cause = fmt::format("whether the prior of {} is proper", parameters()[member].name);
  if (density->is_proper() == false) throw DependsOnBoxes(cause + " changes with the parameters before it");
  throw NotComputable(cause + " cannot be decided");
}

double OrderedPrior::log_mass(const Block& block, const Point& positions) const {
  const Status& status = status_of(block);
  if (block.parents.empty()) return status.log_constant;
  return log_line_mass(block.members[0], positions) + (status.is_normalized ? 0 : status.log_constant);
}

double OrderedPrior::log_on_line(const Block& block, const Point& positions) const {
  const int k = block.members[0];
  const std::shared_ptr<const LineDensity> density = line(k, positions);
  const Tail& tail = density->tail(positions[k] < density->setting().start ? -1 : 1);
  if (!tail.covers(positions[k])) return density->log_at(positions[k]);
  if (!tail.ends_in_failure && (tail.is_explosive() || !tail.is_settled)) {
    // The line ended only because its mass had.
    const double direct = value_or_nan([&](double) { return log_kernel(block, positions); }, kInfinity);
    if (std::isfinite(direct)) return direct;
  }
  const double error = tail.slope_error * std::abs(positions[k] - tail.edge);
  return tail.is_settled && error < kUsableContinuation ? tail.at(positions[k]) : NAN;
}

double OrderedPrior::log_block_density(const Block& block, const Point& positions) const {
  const int k = block.members[0];
  const OpenParameter& parameter = parameters()[k];
  if (parameter.is_listed())
    return std::log(parameter.weights[std::ranges::lower_bound(parameter.values, positions[k]) -
                                      parameter.values.begin()]);
  // A line knows where the kernel is only rounding, and continues it there.
  const bool has_line = parameter.follows_rule() && block.members.size() == 1 &&
                        (status_of(block).has_line || !block.parents.empty());
  return (has_line ? log_on_line(block, positions) : log_kernel(block, positions)) -
         log_mass(block, positions);
}

double OrderedPrior::kept_block_density(const Block& block, const Point& positions) const {
  if (block.averaged.empty()) return log_block_density(block, positions);
  std::pair key(block.members[0], Point());
  for (const int k : block.parents) key.second.push_back(positions[k]);
  for (const int k : block.members) key.second.push_back(positions[k]);
  if (const auto found = block_densities_.find(key); found != block_densities_.end()) return found->second;
  const double density = log_block_density(block, positions);
  if (block_densities_.size() >= kMostKeptDensities) block_densities_.clear();
  return block_densities_[key] = density;
}

double OrderedPrior::log_density_inside(const Point& positions, int end) const {
  const Point values = parameters().values_at(positions);
  double total = 0;
  for (const Block& block : blocks_) {
    if (block.members[0] >= end) break;
    total += kept_block_density(block, positions);
    for (const int k : block.members) {
      if (!parameters()[k].is_listed())
        total -= parameters()[k].standard.log_slope(positions[k]) + parameters().log_stretch(k, values);
    }
  }
  return total;
}

double OrderedPrior::log_density(std::span<const double> given) const {
  const auto end = static_cast<int>(given.size());
  Point values = parameters().values_at(anchor_), near = anchor_;
  std::ranges::copy(given, values.begin());
  for (int k = 0; k < end; ++k) near[k] = parameters().position_of(k, values[k], values);
  if (!parameters().satisfies_where(values) ||
      std::ranges::any_of(near, [](double x) { return std::isnan(x); }))
    return -kInfinity;

  Point further_in = near;
  for (int k = 0; k < end; ++k) {
    if (!std::isinf(near[k])) continue;
    further_in[k] = std::copysign(kEndPosition - std::numbers::ln10, near[k]);
    near[k] = std::copysign(kEndPosition, near[k]);
  }
  double found = log_density_inside(near, end);
  if (further_in != near) {
    const double rise = found - log_density_inside(further_in, end);
    // If each further decade adds a tenth of the last one's rise, together they add a ninth.
    found = std::abs(rise) > kUnboundedRise ? rise * kInfinity : found + rise / 9;
  }
  if (std::isnan(found))
    throw NotComputable("it cannot be computed at " + parameters().describe(values, end));
  return found;
}

double value_or_nan(const LineFunction& function, double position) {
  try {
    return function(position);
  } catch (const OutOfReach&) {
    throw;
  } catch (const DependsOnBoxes&) {
    if (std::abs(position) < kNearPosition) throw;
  } catch (const NotComputable&) {
    // Far out, an inner integral fails sooner or later. The line's tail starts there.
  }
  return NAN;
}

}  // namespace pirp::asymptotics
