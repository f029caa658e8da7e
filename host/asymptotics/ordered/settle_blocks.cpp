// Works out, for each block of an ordered prior, whether it exists, whether it is proper, and its constant.
#include <fmt/format.h>

#include <algorithm>

#include "host/asymptotics/ordered/ordered_prior.hpp"
#include "host/numerics/density.hpp"
#include "host/numerics/growing_boxes.hpp"

namespace pirp::asymptotics {
namespace {

/// In nanoseconds, roughly: for what the prior cannot do without, and for normalising it.
constexpr double kMostNeededWork = 6e10, kMostNormalizingWork = 3e9;
/// A block that takes integrals is tried at one point of each of these scales.
constexpr double kTrialScales[] = {0.5, 1.5, 3};
/// Under `where`, a domain of more dimensions is too dear to integrate over.
constexpr std::size_t kMostCutDimensions = 3;
/// The middle is no place for the constant if its log density is this far from the anchor's.
constexpr double kSingularMiddle = 15;
/// So many axes of a block are tried for a divergence, if each takes no more than this.
constexpr std::size_t kMostAxesTried = 8;
constexpr double kMostAxisWork = 3e8;

constexpr const char* kNestedBoxes =
    "it takes one limit of growing boxes within another, and whether their order matters cannot be decided";

}  // namespace

OrderedPrior::OrderedPrior(std::shared_ptr<const OpenParameters> parameters,
                           std::shared_ptr<const GroupInformation> information, int first, int end,
                           const RunContext& context)
    : parameters_(std::move(parameters)),
      information_(std::move(information)),
      context_(context),
      anchor_(information_ ? information_->anchor : parameters_->centre()),
      blocks_(find_blocks(*parameters_, information_.get(), first, end)),
      statuses_(blocks_.size()),
      block_numbers_(end) {
  for (int number = 0; number < std::ssize(blocks_); ++number) {
    for (const int member : blocks_[number].members) block_numbers_[member] = number;
  }
  if (work(end) > kMostNeededWork) throw OutOfReach();
  work_left_ = kMostNeededWork;
  for (auto number = std::ssize(blocks_) - 1; number >= 0; --number) {
    try {
      settle(blocks_[number], statuses_[number]);
    } catch (const DependsOnBoxes& error) {
      throw NotComputable(fmt::format("for {}, {}; bound the ranges of the nuisance parameters",
                                      (*parameters_)[blocks_[number].members[0]].name, error.what()));
    }
  }
  work_left_ = kMostNormalizingWork;
  for (std::size_t number = 0; number < blocks_.size(); ++number) {
    if (!statuses_[number].is_proper && blocks_[number].parents.empty())
      try_to_normalize(blocks_[number], statuses_[number]);
  }
  work_left_ = kInfinity;
}

void OrderedPrior::settle(const Block& block, Status& status) {
  const OpenParameter& parameter = parameters()[block.members[0]];
  if (parameter.is_listed() || parameter.has_whole_law) {
    status = {.is_proper = true, .is_normalized = true};
    return;
  }
  refuse_nested_boxes(block, status);
  status.log_constant = log_kernel_in_middle(block);
  if (!block.parents.empty()) {
    const auto is_improper = [&](int k) { return !is_proper_at_anchor(k); };
    const auto improper = std::ranges::count_if(block.members, is_improper);
    if (improper + static_cast<int>(status.needs_boxes) > 1) throw NotComputable(kNestedBoxes);
    status.is_proper = status.is_normalized = improper == 0;
  }
  if (block.parents.empty() && block.averaged.empty()) return;
  // Where covariates are large, the anchor is near 0, and a position of 1 is far out.
  double unit = 0;
  for (const double position : anchor_) unit = std::min(1.0, std::max(unit, 2 * std::abs(position)));
  std::vector<double> scales;
  for (const double scale : kTrialScales) scales.push_back(unit * scale);
  for (bool is_nearest = true; const Point& probe : scattered_positions(parameters(), anchor_, scales, 1)) {
    try {
      std::ignore = log_kernel(block, probe) - log_mass(block, probe);
    } catch (const DependsOnBoxes&) {
      throw;
    } catch (const NotComputable&) {
      if (is_nearest || work_left_ < 0) throw;
    }
    is_nearest = false;
  }
}

void OrderedPrior::refuse_nested_boxes(const Block& block, Status& status) const {
  int limits = 0;
  for (const int k : block.averaged) {
    const bool is_improper = !parameters()[k].is_listed() && !is_proper_at_anchor(k);
    limits += static_cast<int>(is_improper) + static_cast<int>(status_of(block_of(k)).needs_boxes);
  }
  if (limits > 1) throw NotComputable(kNestedBoxes);
  status.needs_boxes = limits > 0;

  // A box may keep a fixed distance from an end that moves, or a fixed share. Only 1 / distance has the same
  // limit either way, and then only if no earlier prior asks how near the end its mass is.
  for (const int k : block.members) {
    const OpenParameter& parameter = parameters()[k];
    if (!parameter.moves() || !parameter.standard.is_bounded() || is_proper_at_anchor(k)) continue;
    const auto grows = [&](int side) { return line(k, anchor_)->tail(side).slope > 0; };
    if (grows(-1) || grows(1) || block.members.size() > 1)
      throw DependsOnBoxes("the limit depends on how the boxes grow towards an end that moves");
    const auto follows_it = [&](const Block& earlier) {
      Point moved = anchor_;
      moved[k] += 1;
      const int group = parameters()[earlier.members[0]].group;
      const auto root_at = [&](const Point& at) { return log_roots(parameters(), *information_, at)[group]; };
      constexpr double kSameRoot = 1e-7;
      return earlier.members[0] < k && parameters()[earlier.members[0]].follows_rule() &&
             !(std::abs(root_at(moved) - root_at(anchor_)) < kSameRoot);
    };
    if (std::ranges::any_of(blocks_, follows_it))
      throw NotComputable("the limit of boxes that grow towards an end that moves cannot be decided");
  }
}

double OrderedPrior::log_kernel_in_middle(const Block& block) const {
  const auto log_density_at = [&](const Point& positions) {
    double log_slope = 0;
    for (const int k : block.members) log_slope += parameters()[k].standard.log_slope(positions[k]);
    return log_kernel(block, positions) - log_slope;
  };
  Point middle = anchor_;
  for (const int k : block.members) middle[k] = 0;
  const double at_anchor = log_density_at(anchor_);
  if (!std::isfinite(at_anchor))
    throw NotComputable("the prior of " + parameters()[block.members[0]].name + " is 0 or undefined");
  const double central = value_or_nan([&](double) { return log_density_at(middle); }, kInfinity);
  return std::abs(central - at_anchor) < kSingularMiddle ? central : at_anchor;
}

bool OrderedPrior::diverges_along_an_axis(const Block& block) const {
  for (const int k : std::span(block.members).first(std::min(block.members.size(), kMostAxesTried))) {
    if (kValuesPerLine * kernel_work(block) > std::min(work_left_, kMostAxisWork)) break;
    const LineFunction along = [&, point = anchor_](double position) mutable {
      point[k] = position;
      return log_kernel(block, point);
    };
    // This only looks for a quick no, and looking across valleys would take forty times the values.
    auto setting = line_setting(k, !block.averaged.empty());
    setting.valley_widths = 0;
    const LineDensity ray([&](double position) { return value_or_nan(along, position); }, std::move(setting));
    if (ray.is_proper() == false) return true;
  }
  return false;
}

void OrderedPrior::try_remaining_axes() const {
  work_left_ = kMostNormalizingWork;
  for (std::size_t number = 0; number < blocks_.size(); ++number) {
    Status& status = statuses_[number];
    try {
      if (status.has_untried_axes && diverges_along_an_axis(blocks_[number])) status.is_proper = false;
    } catch (const NotComputable&) {
      // It stays undecided.
    }
    status.has_untried_axes = false;
  }
  work_left_ = kInfinity;
}

double OrderedPrior::log_mass_within_cuts(const Block& block) const {
  const OpenParameters& all = parameters();
  const auto positions_of = [&](std::span<const double> values) {
    Point positions = anchor_;
    for (const int k : block.members) positions[k] = all[k].standard.position(values[k]);
    return positions;
  };
  Domain domain{
      .cuts = {[&](std::span<const double> values) { return all.satisfies_where(values) ? -1 : 1; }}};
  for (const int k : block.members) {
    if (!all[k].standard.is_bounded() || block.members.size() > kMostCutDimensions) throw OutOfReach();
    domain.axes.push_back({all[k].standard.low, all[k].standard.high});
  }
  const double shift = status_of(block).log_constant;
  const auto log_density = [&](const Point& values) {
    const Point positions = positions_of(values);
    double found = log_kernel(block, positions) - shift;
    for (const int k : block.members) found -= all[k].standard.log_slope(positions[k]);
    return found;
  };
  return shift + Density(domain, pointwise(log_density), context_).log_total();
}

void OrderedPrior::try_to_normalize(const Block& block, Status& status) const {
  const int first = block.members[0];
  const bool is_alone = block.members.size() == 1,
             is_cut = first < parameters().dimension() && !parameters().conditions().empty();
  const auto keep = [&](double log_mass) {
    status.log_constant = log_mass;
    status.is_proper = status.is_normalized = true;
  };
  std::shared_ptr<const LineDensity> density;
  try {
    if (is_cut) return keep(log_mass_within_cuts(block));
    if (kernel_work(block) * std::pow(kValuesPerLine, block.members.size()) > work_left_) {
      status.has_untried_axes = !is_alone;
      return;
    }
    if (!is_alone && diverges_along_an_axis(block)) {
      status.is_proper = false;
      return;
    }
    density = line(first, anchor_);
    status.has_line = is_alone;
    if (density->is_proper() == false) status.is_proper = false;
    if (density->is_proper() == true) keep(density->log_mass());
  } catch (const DependsOnBoxes& error) {
    if (is_alone) throw NotComputable(fmt::format("for {}, {}", parameters()[first].name, error.what()));
  } catch (const MassOutOfReach&) {
    if (density && density->is_proper() == true) status.is_proper = true;
  } catch (const NotComputable&) {
    // It is then given up to a constant.
  }
  for (const int side : {-1, 1}) {
    const OpenRange& range = parameters()[first].standard;
    if (!status.has_line || !block.averaged.empty() || std::isinf(range.end(side))) continue;
    if (const Tail& tail = density->tail(side); tail.is_undefined_beyond && !tail.is_settled) {
      throw NotComputable(fmt::format("the Fisher information is infinite or undefined {} about {} = {:.2g}",
                                      side < 0 ? "below" : "above", parameters()[first].name,
                                      range.at(tail.edge)));
    }
  }
}

}  // namespace pirp::asymptotics
