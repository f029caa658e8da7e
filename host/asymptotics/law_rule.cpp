#include "host/asymptotics/law_rule.hpp"

#include <algorithm>

#include "host/model/laws/family.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::asymptotics {

using namespace model;
using numerics::DiscreteMeasure;

namespace {

/// At level 0, for a law that is put in cells and for any other. Each level doubles it.
constexpr double kCellRuleFineness = 64, kSmoothRuleFineness = 1.5;
/// At level 0. Beyond this, placing nodes anew at each point is cheaper than sharing them.
constexpr Index kMostSharedNodes = 3000;
/// Finding a break anew costs far more than its nodes do.
constexpr Index kNodesPerBreak = 5;
/// A node this far below the heaviest, in its logarithm, outweighs no integrand, and might overflow one.
constexpr double kWeightless = 300;

/// The law, with the jumps and kinks of the integrands among its breaks.
Law with_breaks_of(const std::vector<Expr>& integrands, Law law) {
  const Index own = std::ssize(law.breaks);
  for (const Expr& integrand : integrands) law.add_breaks_of(integrand);
  // A score bends only where its density does. Other unplaced breaks are harmless changes of method, such as
  // the maximum in a mixture's log density.
  const auto is_harmless = [&](const Expr& place) { return is_unplaced(place, law.variable); };
  law.breaks.erase(std::remove_if(law.breaks.begin() + own, law.breaks.end(), is_harmless), law.breaks.end());
  return law;
}

bool has_moving_breaks(const Law& law) {
  Mask moving = law.support.low.mask() | law.support.high.mask();
  for (const Expr& at : law.breaks) moving |= at.mask();
  return !law.discrete && (moving & ~(law.variable.mask() | kAnyIndex)) != 0;
}

}  // namespace

std::optional<Expr> centre_of_symmetry(const Law& law) {
  const std::optional<LocationScale> form = symmetric_location_scale(law);
  return form ? std::optional(form->location) : std::nullopt;
}

LawRule::LawRule(const Law& law, std::vector<Expr> integrands, const Region& region, int level,
                 std::vector<double> edges)
    : law_(with_breaks_of(integrands, law)),
      integrands_(std::move(integrands)),
      level_(level),
      edges_(std::move(edges)) {
  if (edges_.empty() && place_for_standard_law()) return;
  law_.singular |= !law_.breaks.empty() && law.support.low.value() > -kInfinity;
  if (has_moving_breaks(law_) || (region.is_open && law_.parents() != 0)) return;
  try {
    if (!place(law_, integrands_, region)) nodes_ = {};
  } catch (const CannotDiscretize&) {
    if (law.parents() == 0) throw;
  }
}

bool LawRule::place_for_standard_law() {
  const std::optional<LocationScale> form = symmetric_location_scale(law_);
  if (!form) return false;
  const Expr& location = form->location;
  if (!std::ranges::all_of(law_.breaks, [&](const Expr& at) { return at.same(location); })) return false;
  Law standard = form->standard;
  if (!law_.breaks.empty()) standard.breaks = {0};
  std::vector<Expr> moved = integrands_;
  const Expr& x = law_.variable;
  for (Expr& integrand : moved) integrand = substitute(integrand, {{x, location + form->scale * x}});
  place(standard, moved, Region{});
  return true;
}

bool LawRule::place(const Law& law, std::vector<Expr> integrands, const Region& region) {
  OutputGrid grid(law, region, kNegligibleTail * (1 + level_ / 2.0));
  grid.add_edges(edges_);
  const double fineness =
      (grid.kind() == OutputGrid::kCells ? kCellRuleFineness : kSmoothRuleFineness) * (1 << level_);
  nodes_ = grid.nodes(fineness);
  const Index most_nodes = (kMostSharedNodes << level_) + kNodesPerBreak * grid.listed_breaks();
  if (!law.discrete && law.parents() != 0 && std::ssize(nodes_.positions) > most_nodes) return false;
  const SymbolicInterval band = grid.band(std::ranges::max(nodes_.widths));
  band_ = Function({band.low, band.high});
  for (Expr& integrand : integrands) integrand = substitute(integrand, grid.to_position());
  integrands.push_back(grid.log_mass(Expr::variable(kColumnWeight)));
  std::vector<Expr> inputs = {law.variable, Expr::variable(kColumnWeight)};
  const std::vector<Expr> shared = parts_within(integrands, ~(inputs[0].mask() | inputs[1].mask()));
  shared_ = Function(shared);
  inputs.insert(inputs.end(), shared.begin(), shared.end());
  cell_ = compile(integrands, inputs);
  return true;
}

DiscreteMeasure LawRule::on_own_nodes(const Values& values) const {
  const Substitution others = law_.parents_at(values);
  std::vector<Expr> integrands = integrands_;
  for (Expr& integrand : integrands) integrand = substitute(integrand, others);
  return LawRule(law_.with(others), integrands, Region{}, level_, edges_).at(values);
}

DiscreteMeasure LawRule::at(Values values) const {
  if (nodes_.positions.empty()) return on_own_nodes(values);
  double band[2];
  band_(values, band);
  const auto& positions = nodes_.positions;
  const Index first = std::ranges::lower_bound(positions, band[0]) - positions.begin();
  const Index last = std::ranges::upper_bound(positions, band[1]) - positions.begin();
  DiscreteMeasure found{.points = {static_cast<int>(integrands_.size())}};
  found.weights.reserve(std::max<Index>(last - first, 0));
  found.points.values.reserve(std::max<Index>(last - first, 0) * found.points.width);
  std::vector<double> cell(integrands_.size() + 1);
  std::vector<double> registers(cell_.registers);
  shared_(values, std::span(registers).subspan(2, shared_.outputs()));
  std::ranges::copy(cell_.constants, registers.begin() + cell_.inputs);
  double top = -kInfinity;
  for (Index i = first; i < last; ++i) {
    registers[0] = positions[i];
    registers[1] = nodes_.widths[i];
    execute(cell_.code.data(), static_cast<int>(cell_.code.size()), registers.data());
    for (std::size_t k = 0; k < cell.size(); ++k) cell[k] = registers[cell_.outputs[k]];
    const double log_mass = cell.back() + nodes_.log_weights[i];
    if (!(log_mass > top - kWeightless)) continue;
    top = std::max(top, found.weights.emplace_back(log_mass));
    found.points.push_back(std::span(cell).first(integrands_.size()));
  }
  found.log_total = numerics::normalize_log_weights(found.weights);
  return found;
}

}  // namespace pirp::asymptotics
