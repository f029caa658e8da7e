#include "host/sampled/point_map.hpp"

#include <algorithm>

#include "host/expr/gradient.hpp"

namespace pirp::sampled {
namespace {

/// A power runs one lane at a time, and an exponential in SIMD. What uses the data alone is worked out once.
Expr with_fast_powers(const Expr& formula) {
  return rewritten(formula, kPointSide, [](const Expr& node) {
    if (!node.is(Op::kPow) || node[1].uses(kPointSide)) return node;
    const Expr &base = node[0], &degree = node[1];
    return exp(times(degree, log(abs(base)))) * select(base < 0, pow(-1, degree), 1);
  });
}

}  // namespace

PointMap::PointMap(std::vector<MapEntry> entries, Index sloped, const InputLayout& layout)
    : entries_(std::move(entries)), sloped_(sloped), layout_(layout) {
  for (const MapEntry& entry : entries_)
    size_ = larger(size_, entry.first + (entry.is_summed ? 1 : larger(entry.rows, Index{1})));
}

std::vector<Array> PointMap::value_arrays() const {
  std::vector<Array> arrays;
  for (const MapEntry& entry : entries_) arrays.push_back({with_fast_powers(entry.element), {entry.rows}});
  return arrays;
}

void PointMap::compile_slopes() {
  std::vector<Array> arrays = value_arrays();
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const MapEntry& entry = entries_[i];
    if (entry.first >= sloped_) continue;
    for (const Slope& slope : gradient(entry.element, kPointSide, column_index())) {
      const Source& source = *slope.source;
      if (source.offset >= layout_.dimension && source.offset < layout_.parameters) continue;
      terms_.push_back({i, source.offset, source.rows, slope.component.has_value()});
      arrays.push_back({with_fast_powers(slope.factor), {entry.rows}});
      arrays.push_back(slope.component ? Array{*slope.component, {entry.rows}}
                                       : Array{with_fast_powers(slope.across),
                                               {larger(entry.rows, Index{1}), source.rows}});
    }
  }
  values_and_slopes_.emplace(arrays);
}

void PointMap::add_values(std::span<const ArrayView> views, std::span<double> values) const {
  std::ranges::fill(values, 0);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const MapEntry& entry = entries_[i];
    for (Index row = 0; row < larger(entry.rows, Index{1}); ++row)
      values[entry.first + (entry.is_summed ? 0 : row)] += views[i](row);
  }
}

void PointMap::operator()(std::span<const double> inputs, std::span<double> values) {
  if (!values_) values_.emplace(value_arrays());
  add_values((*values_)(inputs), values);
}

void PointMap::operator()(std::span<const double> inputs, std::span<const double> tangents,
                          std::span<double> values, std::span<double> slopes) {
  if (!values_and_slopes_) compile_slopes();
  const std::span<const ArrayView> views = (*values_and_slopes_)(inputs);
  add_values(views, values);
  std::ranges::fill(slopes, 0);
  const int dimension = layout_.dimension;
  const auto add = [&](Index input, double slope, double* gradient) {
    if (!std::isfinite(slope)) return;
    if (input < dimension) {
      gradient[input] += slope;
      return;
    }
    const double* tangent = &tangents[(input - layout_.parameters) * dimension];
    for (int k = 0; k < dimension; ++k) gradient[k] += slope * tangent[k];
  };
  const ArrayView* view = views.data() + entries_.size();
  for (const SlopeTerm& term : terms_) {
    const MapEntry& entry = entries_[term.entry];
    const ArrayView factor = *view++, other = *view++;
    for (Index row = 0; row < larger(entry.rows, Index{1}); ++row) {
      double* gradient = &slopes[(entry.first + (entry.is_summed ? 0 : row)) * dimension];
      if (!term.has_component) {
        for (Index k = 0; k < term.length; ++k) add(term.offset + k, factor(row) * other(row, k), gradient);
      } else if (other(row) >= 0 && other(row) < static_cast<double>(term.length)) {
        add(term.offset + static_cast<Index>(other(row)), factor(row), gradient);
      }
    }
  }
}

}  // namespace pirp::sampled
