#include "host/sampled/probes.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "host/model/laws/formulas.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::sampled {
namespace {

/// Typical data leave tails of about exp(-this) beyond them.
constexpr double kTypicalDepth = 4;

}  // namespace

Table inputs_of(const Table& points, std::span<const int> hidden, const DiscreteMeasure& nodes,
                const InputLayout& layout) {
  Table inputs = numerics::zeros(points.size() * nodes.size(), layout.size());
  for (Index i = 0; i < inputs.size(); ++i) {
    std::ranges::copy(points[i / nodes.size()], inputs[i].begin());
    for (std::size_t k = 0; k < hidden.size(); ++k) inputs[i][hidden[k]] = nodes.points[i % nodes.size()][k];
  }
  return inputs;
}

Probes::Probes(Chain& chain, Table points, std::span<const int> hidden, const ProductPrior& prior)
    : chain_(chain),
      points_(std::move(points)),
      inputs_(inputs_of(points_, {}, {{}, {1}}, chain.calls.layout())) {
  const DiscreteMeasure drawn = prior.draws(points_.size(), 0);
  for (Index i = 0; i < inputs_.size(); ++i) {
    for (std::size_t k = 0; k < hidden.size(); ++k) inputs_[i][hidden[k]] = drawn.points[i][k];
  }
  chain.calls.complete(inputs_);

  std::map<Index, std::array<std::vector<Expr>, kSides>> components;
  for (const auto& [element, quantiles] : chain.averaged) {
    auto& [lows, highs, middles] = components[RandomVectors::number_of(element)];
    lows.emplace_back(quantiles(std::exp(-kTypicalDepth)));
    highs.emplace_back(quantiles(1 - std::exp(-kTypicalDepth)));
    middles.emplace_back(quantiles(0.5));
  }
  for (const auto& [number, sides] : components) {
    for (int side = 0; side < kSides; ++side)
      typical_[number][side] = Array::of_entries(sides[side], {}).element;
  }
}

void Probes::add(const Link& link) {
  const Law& law = link.law;
  const Substitution depth = {{model::tail_depth(), kTypicalDepth}};
  std::array<Expr, 2> ends{substitute(law.reach.low, depth), substitute(law.reach.high, depth)};
  if (law.discrete) ends = {-floor(-ends[0]), floor(ends[1])};
  const Expr middle = (ends[0] + ends[1]) / 2;
  std::array<Expr, kSides> sides{ends[0], ends[1], law.discrete ? floor(middle) : middle};
  if (law.determined) sides.fill(*law.determined);
  for (int side = 0; side < kSides; ++side)
    sides[side] = with_typical_data(sides[side], [&](Index) { return side; });
  typical_[RandomVectors::number_of(link.drawn)] = sides;
}

Expr Probes::has_typical_data(const Expr& formula) const {
  Expr all = 1;
  for (const Expr& element : elements_in(flattened(formula), kDataSide)) {
    const Expr low = with_typical_data(element, [](Index) { return kLow; }),
               high = with_typical_data(element, [](Index) { return kHigh; });
    all *= (min(low, high) <= element) * (element <= max(low, high));
  }
  return all;
}

Expr Probes::with_typical_data(const Expr& formula, const std::function<int(Index)>& side_of) const {
  return rewritten(formula, kDataSide, [&](const Expr& node) {
    if (!RandomVectors::is_element(node)) return node;
    const Index vector = RandomVectors::number_of(node);
    return Array{typical_.at(vector)[side_of(vector)]}.at(node[0]);
  });
}

Table Probes::values(const std::vector<MapEntry>& entries) const {
  std::set<Index> used;
  for (const MapEntry& entry : entries) {
    for (const Expr& element : elements_in(entry.element, kDataSide))
      used.insert(RandomVectors::number_of(element));
  }
  // After all alike, each binary digit of their order splits the vectors, so any two meet on opposite sides.
  const auto splits = static_cast<int>(used.empty() ? 0 : std::bit_width(used.size() - 1));
  const int extremes = 2 * (1 + splits), patterns = used.empty() ? 1 : extremes + 1;
  Table found;
  for (int pattern = 0; pattern < patterns; ++pattern) {
    const auto side_of = [&](Index vector) -> int {
      if (pattern == extremes) return kMiddle;
      const auto order = static_cast<int>(std::distance(used.begin(), used.find(vector)));
      return (pattern ^ (2 * order >> pattern / 2)) & 1;
    };
    std::vector<MapEntry> typical = entries;
    for (MapEntry& entry : typical) entry.element = with_typical_data(entry.element, side_of);
    PointMap map(std::move(typical), 0, chain_.calls.layout());
    if (pattern == 0) found = numerics::zeros(patterns * inputs_.size(), map.size());
    for (Index i = 0; i < inputs_.size(); ++i) map(inputs_[i], found[pattern * inputs_.size() + i]);
  }
  return found;
}

double Probes::largest(const Expr& formula, Index rows) const {
  if (formula.is_constant()) return formula.value();
  double most = 0;
  for (const double value : values({{formula, rows}}).values)
    most = std::isfinite(value) ? larger(most, value) : most;
  return most;
}

double Probes::upper_bound(const Expr& formula, Index rows) const {
  // Variables stand for the row, for any input that may be anything, and for each vector of parameters.
  std::vector<numerics::Interval> ranges{{0, static_cast<double>(larger<Index>(rows - 1, 0))},
                                         numerics::Interval::whole_line()};
  const std::vector<Axis>& axes = chain_.instance.domain.axes;
  const Expr plain =
      rewritten(substitute(formula, {{row_index(), Expr::variable(0)}}), kAnyInput, [&](const Expr& node) {
        if (!node.is(kElement) || node.source()->is_data()) return node;
        const Index first = node.source()->offset, last = first + larger<Index>(node.source()->rows, 1);
        if (RandomVectors::is_element(node) || last > std::ssize(axes) || ranges.size() == model::kVariables)
          return Expr::variable(1);
        numerics::Interval range{kInfinity, -kInfinity};
        for (Index k = first; k < last; ++k) range = hull(range, {axes[k].low, axes[k].high});
        ranges.push_back(range);
        return Expr::variable(static_cast<int>(ranges.size()) - 1);
      });
  return model::enclosure(plain, ranges).high;
}

}  // namespace pirp::sampled
