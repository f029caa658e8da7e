#include "host/model/quadrature/output_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "common/invariant.hpp"
#include "host/model/quadrature/function_values.hpp"
#include "host/model/quadrature/steps.hpp"

namespace pirp::model {
namespace {

/// The knots' steps are blurred by a normal kernel this wide, which makes the stretching an entire function.
constexpr double kBlur = 1.5;
constexpr Index kBlurReach = 13, kSpareKnots = kBlurReach + 2;
/// Steps grow by this share of the distance from the nearest bump. In far tails they grow up to twice as
/// fast.
constexpr double kGrading = 0.25, kFarTailLogRatio = 12;
/// Places closer than this, relative to their size, have too few doubles between them to be told apart.
constexpr double kLeastRelativeStep = 1e3 * kEpsilon;
/// A further step could overflow.
constexpr double kLargestPlace = 1e305;
/// The logarithm of a mass is a difference of terms as large as the count, whose rounding would show.
constexpr double kLargestCount = 1e10;
/// Each break that is sorted into a cell's formula doubles its size.
constexpr std::size_t kMostCutsInCell = 4;
/// A heavy tail may have too many steps to list. Panels may then span those that lie this far out.
constexpr double kTailBeyondSteps = kNegligibleTail / 2;
constexpr int kNodesInPanel = 5;
/// A panel under 1 / kSliverRatio of the usual width needs only two nodes, unless it is within about as many
/// of its own widths of a singular place.
constexpr double kSliverRatio = 25;
/// Beside each of so few breaks of an integrand, a panel is split as the fineness grows, up to the second
/// figure.
constexpr Index kFewBreaks = 64;
constexpr double kMostPiecesAtBreak = 64;
/// At this fineness Gauss's rule has its highest order, and beyond it the panels are split.
constexpr double kFinestOrder = 90;

void refuse_over_limit(double count) {
  if (count <= kMaxNodes) return;
  throw CannotDiscretize(
      fmt::format("the law needs over {} nodes; narrow the ranges, or lower n", kMaxNodes));
}

/// The midpoint rule on each piece that the breaks cut a cell into.
Expr split_cell_mass(const Law& law, const Expr& left, const Expr& right) {
  std::vector<Expr> moving;
  for (const Expr& place : law.breaks) {
    if (!place.is_constant() && !is_unplaced(place, law.variable) && moving.size() < kMostCutsInCell)
      moving.push_back(place);
  }
  const auto in_support = [&](const Expr& x) { return clamp(x, law.support.low, law.support.high); };
  const std::vector<Expr> cuts = sorted_cuts(in_support(left), moving, in_support(right));
  Expr mass = 0;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    const Expr length = cuts[i] - cuts[i - 1], middle = cuts[i - 1] + length / 2;
    mass += select((cuts[i - 1] < middle) * (middle < cuts[i]),
                   length * exp(substitute(law.log_density, {{law.variable, middle}})), 0);
  }
  return mass;
}

/// Where the density may be like a root, panels shrink towards the place: by halves at first, and then
/// faster, since they hold ever less of the mass.
void add_graded_edges(double place, double scale, double spacing, std::vector<double>& edges) {
  constexpr double kSmallestShare = 1e-30, kGradedLength = 24;
  const double least = std::max(10 * kLeastRelativeStep * std::abs(place), kSmallestShare * scale);
  double gap = 2 * scale * spacing;
  for (int k = 0; k < kGradedLength / spacing; ++k) {
    gap /= std::exp2(1 + std::pow(2 * k * spacing / kGradedLength, 2));
    if (!(gap > least)) return;
    edges.insert(edges.end(), {place - gap, place + gap});
  }
}

}  // namespace

void Nodes::add(double position, double weight, double width) {
  positions.push_back(position);
  log_weights.push_back(weight == 1 ? 0 : std::log(weight));
  widths.push_back(width);
}

std::vector<double> log_masses(const Nodes& nodes, const Function& log_mass, int variable, Values at) {
  std::vector<double> logs = nodes.log_weights;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    at[variable] = nodes.positions[i];
    at[kColumnWeight] = nodes.widths[i];
    logs[i] += log_mass(at);
  }
  return logs;
}

OutputGrid::OutputGrid(const Law& law, const Region& region, double tail, const std::optional<Law>& guide)
    : law_(law.with({{Expr::variable(kTail), tail}})) {
  if (law.determined) {
    listed_ = function_values(*law.determined, region);
    return;
  }
  if (!law.discrete) {
    const bool smooth = law.breaks.empty() && law.support.low.is_constant() && law.support.high.is_constant();
    kind_ = smooth ? kSmooth : kCells;
    if (smooth) transform_.ends = law.support;
  }
  profile_ = mass_profile(guide.value_or(law), region, kind_ == kSmooth, tail);
  if (!std::isfinite(profile_.high - profile_.low) || (kind_ != kCounts && profile_.stretches.empty())) {
    throw CannotDiscretize("the law spreads beyond the range of a double");
  }
  if (!guide && law.family != nullptr && transform_.ends.high.is(kInfinity)) {
    const Law bulk = law.with({{Expr::variable(kTail), kNegligibleTail / 2}});
    const auto is_past = [](const Expr& excess) { return (0 < excess) * (excess < kInfinity); };
    const double slack = kEdgeRounding * (profile_.high - profile_.low + 1);
    overflows_ = max(is_past(profile_.low - slack - transform_.to_line(bulk.reach.low)),
                     is_past(transform_.to_line(bulk.reach.high) - profile_.high - slack));
  }
  if (kind_ != kCounts) {
    if (kind_ == kCells) list_steps(guide.value_or(law), region);
    pin(region);
    place_knots();
    return;
  }
  profile_.low = std::ceil(std::fmax(profile_.low - kEdgeRounding, law.support.low.value()));
  profile_.high = std::floor(std::fmin(profile_.high + kEdgeRounding, law.support.high.value()));
  if (profile_.low > profile_.high) throw CannotDiscretize("the support holds no whole number");
  refuse_over_limit(profile_.high - profile_.low);
  if (std::max(profile_.high, -profile_.low) > kLargestCount)
    throw CannotDiscretize("counts beyond 1e10 lose too much to rounding");
}

void OutputGrid::add_edges(std::span<const double> edges) {
  const Function position(position_of(Expr::variable(0)));
  for (const double& edge : edges) {
    if (std::isfinite(position({&edge, 1}))) added_edges_.push_back(position({&edge, 1}));
  }
}

const numerics::GaussLegendre& OutputGrid::panel_rule(double fineness) {
  // Five nodes at the usual fineness of 2, and about two more for each level. With one, the error would
  // too often fail to halve.
  const int order = std::max(2, 2 + static_cast<int>(std::floor(5 * std::log(fineness))));
  if (order > numerics::GaussLegendre::kMostNodes) throw CannotDiscretize("the panels need too many nodes");
  return numerics::GaussLegendre::of(order);
}

void OutputGrid::pin(const Region& part) {
  if (kind_ == kCells && list_breaks(part)) kind_ = kPanels;
}

/// Finds the breaks that have no formula, where they do not move.
void OutputGrid::list_steps(const Law& guide, const Region& region) {
  for (const Expr& steps : law_.breaks) {
    if (!is_unplaced(steps, law_.variable)) continue;
    auto places = place_steps(steps, law_.variable, {profile_.low, profile_.high});
    if (!places && !steps.uses(~law_.variable.mask())) {
      const MassProfile bulk = mass_profile(guide, region, false, kTailBeyondSteps);
      places = place_steps(steps, law_.variable, {bulk.low, bulk.high});
    }
    has_unlisted_steps_ |= !places;
    if (places) breaks_.insert(breaks_.end(), places->begin(), places->end());
  }
}

/// True if that is all of them. Of those that move, it keeps their places at the region's corners.
bool OutputGrid::list_breaks(const Region& region) {
  constexpr Index kMostPlaces = Extent::kMostValues;
  bool complete = !has_unlisted_steps_;
  for (const Expr& place : law_.all_breaks()) {
    if (is_unplaced(place, law_.variable)) continue;
    double count = 1;
    for (int i = 0; i < kFirstScratch; ++i) {
      const Extent& extent = region.extents[i];
      if (place.uses(Mask{1} << i))
        count *= extent.exhaustive ? static_cast<double>(extent.values.size()) : kInfinity;
    }
    const bool listed = count <= kMostPlaces;
    complete &= listed;
    const Function where(place);
    const Region uncut{region.extents};
    ProbeGrid(uncut, place.mask(), listed ? 2 * kMostPlaces : 2).for_each([&](const Values& at) {
      if (std::isfinite(where(at))) breaks_.push_back(where(at));
    });
  }
  return complete;
}

void OutputGrid::place_knots() {
  auto& stretches = profile_.stretches;
  std::ranges::sort(stretches, {}, &Stretch::scale);
  double needed = 0;
  for (const Stretch& s : stretches) needed = std::max(needed, (s.to - s.from) / s.scale);
  refuse_over_limit(needed * 16);

  const Stretch* nearest = stretches.data();
  const auto step_at = [&](double u) {
    const auto demand = [&](const Stretch& s) {
      return s.scale + kGrading * std::max(0.0, std::max(s.from - u, u - s.to) - 2 * s.scale);
    };
    double step = demand(*nearest);
    for (auto s = stretches.begin(); s != stretches.end() && s->scale < step; ++s) {
      if (demand(*s) < step) step = demand(*(nearest = &*s));
    }
    return step * std::min(2.0, 1 + std::log(step / nearest->scale) / kFarTailLogRatio);
  };
  const auto walk = [&](double u, int side, double end) {
    for (Index spare = 0; spare < kSpareKnots;) {
      const double step = step_at(u);
      if (step < kLeastRelativeStep * std::abs(u))
        throw CannotDiscretize("the law is too narrow for its distance from 0");
      knots_.push_back(u += side * step);
      if (!(std::abs(u) < kLargestPlace))
        throw CannotDiscretize("the law spreads beyond the range of a double");
      if (side * (u - end) > 0) ++spare;
      refuse_over_limit(4 * static_cast<double>(knots_.size()));
    }
  };
  const double origin = std::clamp(stretches[0].from, profile_.low, profile_.high);
  walk(origin, -1, profile_.low);
  std::ranges::reverse(knots_);
  knots_.push_back(origin);
  walk(origin, 1, profile_.high);
}

std::vector<std::pair<double, double>> OutputGrid::stretched(double spacing) const {
  const double length = static_cast<double>(std::ssize(knots_) - 2 * kBlurReach - 1) / spacing;
  refuse_over_limit(length);
  std::vector<std::pair<double, double>> points;
  for (Index i = 0; i < static_cast<Index>(length); ++i) {
    // The offset is irrational, so that no symmetry of the law hides an error from the next refinement.
    const double k = kBlurReach + (static_cast<double>(i) + 1 / std::numbers::e) * spacing;
    const auto knot = static_cast<Index>(k);
    const double base = knots_[knot + 1] - knots_[knot];
    double u = knots_[knot] + base * (k - static_cast<double>(knot)), slope = base;
    for (Index j = knot - kBlurReach; j < knot + kBlurReach; ++j) {
      const double excess = knots_[j + 1] - knots_[j] - base;
      if (std::abs(excess) <= 4 * kEpsilon * std::abs(u)) continue;
      const double z = (k - static_cast<double>(j) - 0.5) / (kBlur * std::numbers::sqrt2);
      u += excess * (j < knot ? -std::erfc(z) : std::erfc(-z)) / 2;
      slope += excess * std::exp(-z * z) * std::numbers::inv_sqrtpi / (kBlur * std::numbers::sqrt2);
    }
    if (u < profile_.low) points.clear();
    points.emplace_back(u, slope * spacing);
    if (u > profile_.high) break;
  }
  return points;
}

std::vector<double> OutputGrid::edges(double spacing) const {
  std::vector<double> all = breaks_;
  all.insert(all.end(), added_edges_.begin(), added_edges_.end());
  for (const auto& point : stretched(spacing)) all.push_back(point.first);
  if (law_.singular && kind_ != kSmooth) {
    for (const Expr& place : law_.all_breaks()) {
      if (std::isfinite(place.value()))
        add_graded_edges(place.value(), profile_.stretches[0].scale, spacing, all);
    }
  }
  std::erase_if(all, [&](double edge) { return edge < profile_.low || edge > profile_.high; });
  all.insert(all.end(), {profile_.low, profile_.high});
  std::ranges::sort(all);
  const auto coincide = [](double a, double b) { return b - a <= kLeastRelativeStep * std::abs(a); };
  all.erase(std::unique(all.begin(), all.end(), coincide), all.end());
  return all;
}

Nodes OutputGrid::nodes(double fineness, const Detail& detail) const {
  Nodes nodes;
  if (!listed_.empty()) {
    for (const double value : listed_) nodes.add(value, 1);
  } else if (kind_ == kCounts) {
    const Index last = std::llround(profile_.high - profile_.low);
    for (Index k = 0; k <= last; ++k) nodes.add(profile_.low + static_cast<double>(k), 1);
  } else if (kind_ == kSmooth && !detail && !has_added_edges()) {
    for (const auto& [position, weight] : stretched(1 / fineness)) nodes.add(position, weight);
  } else {
    nodes = nodes_between_edges(fineness, detail);
  }
  invariant(std::ranges::is_sorted(nodes.positions), "nodes ascend");
  return nodes;
}

Nodes OutputGrid::nodes_between_edges(double fineness, const Detail& detail) const {
  const bool cells = kind_ == kCells;
  const bool by_order = has_added_edges() && !cells;
  const std::vector<double> cuts = by_order ? panel_edges() : edges((cells ? 1 : 2) / fineness);
  const std::vector<Expr> singular = law_.singular ? law_.all_breaks() : std::vector<Expr>();
  // Many breaks are those of a rounding, between which little happens. A few may enclose all of a kernel.
  const bool splits_at_breaks = law_.has_integrand_breaks && listed_breaks() <= kFewBreaks && !by_order;
  const auto is_break = [&](double place) { return std::ranges::count(breaks_, place) > 0; };
  const auto is_sliver = [&](double middle, double half) {
    const auto knot = std::ranges::upper_bound(knots_, middle);
    const double room = kSliverRatio * half * fineness;
    const auto is_near = [&](const Expr& place) { return std::abs(place.value() - middle) < 2 * room; };
    return room < knot[0] - knot[-1] && !detail && !splits_at_breaks &&
           std::ranges::none_of(singular, is_near);
  };
  const auto pieces_between = [&](double from, double to) {
    // A cell resolves half a feature, and a panel two.
    double more = detail ? detail(from, to) * (cells ? 2 : 0.5) : 0;
    if (splits_at_breaks && (is_break(from) || is_break(to)))
      more = std::max(more, std::min(fineness, kMostPiecesAtBreak));
    if (by_order) more = std::max(more, fineness / kFinestOrder);
    return std::floor(std::min(more, (to - from) / (kLeastRelativeStep * std::abs(to)))) + 1;
  };
  Nodes nodes;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    const double pieces = pieces_between(cuts[i - 1], cuts[i]);
    refuse_over_limit(static_cast<double>(nodes.positions.size()) + kNodesInPanel * pieces);
    const double half = (cuts[i] - cuts[i - 1]) / (2 * pieces);
    for (int piece = 0; piece < pieces; ++piece) {
      const double middle = cuts[i - 1] + (2 * piece + 1) * half;
      if (cells) {
        nodes.add(middle, 1, 2 * half);
        continue;
      }
      const auto& rule = by_order ? panel_rule(std::min(fineness, kFinestOrder))
                                  : numerics::GaussLegendre::of(is_sliver(middle, half) ? 2 : kNodesInPanel);
      for (std::size_t k = 0; k < rule.nodes.size(); ++k)
        nodes.add(middle + half * rule.nodes[k], half * rule.weights[k]);
    }
  }
  return nodes;
}

Expr OutputGrid::log_mass(const Expr& width) const {
  const Expr& y = law_.variable;
  if (kind_ != kCells) return substitute(law_.log_density, to_position()) + transform_.log_slope(y);
  const Expr left = y - width / 2, right = y + width / 2;
  if (!law_.tails) return log(split_cell_mass(law_, left, right));
  return log(law_.tails->mass_between(y, left, right));
}

SymbolicInterval OutputGrid::band(double widest) const {
  if (kind_ == kCounts) widest = 2 * kEdgeRounding;
  const auto padded = [&](const Expr& end, double side) {
    return transform_.to_line(end) + side * widest / 2;
  };
  return {padded(law_.reach.low, -1), padded(law_.reach.high, 1)};
}

std::vector<double> OutputGrid::values(std::span<const double> positions) const {
  const Function value(transform_.from_line(Expr::variable(0)));
  std::vector<double> all;
  for (const double& position : positions) all.push_back(value({&position, 1}));
  return all;
}

Extent OutputGrid::extent() const {
  if (kind_ != kCounts) return Extent::of(values(nodes(1).positions), false);
  return Extent::of(nodes(1).positions, true);
}

}  // namespace pirp::model
