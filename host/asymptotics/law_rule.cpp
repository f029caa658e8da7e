#include "host/asymptotics/law_rule.hpp"

#include <algorithm>
#include <numeric>

#include "host/model/laws/family.hpp"

namespace pirp::limits {

using namespace model;

std::optional<Expr> centre_of_symmetry(const Law& law) {
  const std::optional<LocationScale> form = symmetric_location_scale(law);
  return form ? std::optional(form->location) : std::nullopt;
}

double LawRule::Nodes::mean(int integrand) const {
  double total = 0;
  for (Index i = 0; i < values.size(); ++i) total += weights[i] * values[i][integrand];
  return total;
}

double LawRule::Nodes::quantile(double level) const {
  Index i = 0;
  while (i + 1 < values.size() && (level -= weights[i]) > 0) ++i;
  return weights.empty() ? NAN : values[i][0];
}

LawRule::LawRule(const Law& law, std::vector<Expr> integrands, const Region& region, int level)
    : law_(law), integrands_(std::move(integrands)), level_(level) {
  const Expr& x = law.variable;
  for (const Expr& integrand : integrands_) law_.add_breaks_of(integrand);
  // New breaks that cannot be placed are mostly the harmless maximum in a mixture's log density.
  const auto is_unplaced = [](const Expr& at) { return at.is_constant() && std::isnan(at.value()); };
  law_.breaks.erase(
      std::remove_if(law_.breaks.begin() + std::ssize(law.breaks), law_.breaks.end(), is_unplaced),
      law_.breaks.end());
  const std::optional<LocationScale> form = symmetric_location_scale(law);
  if (form && std::ranges::all_of(law_.breaks, [&](const Expr& at) { return at.same(form->location); })) {
    std::vector<Expr> moved;
    Law standard = form->standard;
    if (!law_.breaks.empty()) standard.breaks = {0};
    for (const Expr& integrand : integrands_)
      moved.push_back(substitute(integrand, {{x, form->location + form->scale * x}}));
    place(standard, moved, Region{});
    return;
  }
  law_.singular |= law_.breaks.size() > law.breaks.size() && law.support.low.value() > -kInfinity;
  Mask moving = law.support.low.mask() | law.support.high.mask();
  for (const Expr& at : law_.breaks) moving |= at.mask();
  if (!law.discrete && moving != 0) return;
  try {
    if (!place(law_, integrands_, region)) nodes_ = {};
  } catch (const CannotDiscretize&) {
    if (law.parents() == 0) throw;
  }
}

bool LawRule::place(const Law& law, std::vector<Expr> integrands, const Region& region) {
  const OutputGrid grid(law, region, kNegligibleTail * (1 + level_ / 2.0));
  const double fineness = (grid.kind() == OutputGrid::kCells ? 64 : 1.5) * (1 << level_);
  nodes_ = grid.nodes(fineness);
  if (!law.discrete && law.parents() != 0 && std::ssize(nodes_.positions) > 3000 << level_) return false;
  const SymbolicInterval band = grid.band(std::ranges::max(nodes_.widths));
  band_ = Function({band.low, band.high});
  for (Expr& integrand : integrands) integrand = substitute(integrand, grid.to_position());
  integrands.push_back(grid.log_mass(Expr::variable(kColumnWeight)));
  cell_ = Function(integrands);
  return true;
}

LawRule::Nodes LawRule::at(Values values) const {
  if (nodes_.positions.empty()) {
    const Substitution here = at_point(std::span(values).first(kFirstScratch));
    Substitution others;
    std::ranges::copy_if(here, std::back_inserter(others),
                         [&](auto& pair) { return !pair.first.same(law_.variable); });
    std::vector<Expr> integrands;
    for (const Expr& integrand : integrands_) integrands.push_back(substitute(integrand, others));
    return LawRule(law_.with(others), integrands, Region{}, level_).at(values);
  }
  double band[2];
  band_(values, band);
  const auto& positions = nodes_.positions;
  const Index first = std::ranges::lower_bound(positions, band[0]) - positions.begin();
  const Index last = std::ranges::upper_bound(positions, band[1]) - positions.begin();
  Nodes found{.values = {static_cast<int>(integrands_.size())}};
  found.weights.reserve(std::max<Index>(last - first, 0));
  found.values.values.reserve(std::max<Index>(last - first, 0) * found.values.width);
  std::vector<double> cell(integrands_.size() + 1);
  double top = -kInfinity;
  for (Index i = first; i < last; ++i) {
    values[index_of(law_.variable)] = positions[i];
    values[kColumnWeight] = nodes_.widths[i];
    cell_(values, cell);
    const double log_mass = cell.back() + nodes_.log_weights[i];
    if (!(log_mass > top - 300)) continue;
    top = std::max(top, found.weights.emplace_back(log_mass));
    found.values.push_back(std::span(cell).first(integrands_.size()));
  }
  for (double& weight : found.weights) weight = std::exp(weight - top);
  const double total = std::accumulate(found.weights.begin(), found.weights.end(), 0.0);
  for (double& weight : found.weights) weight /= total;
  found.log_total = top + std::log(total);
  return found;
}

}  // namespace pirp::limits
