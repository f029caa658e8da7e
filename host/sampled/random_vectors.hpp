// The two sides of a formula that is simulated: what a point in parameter space sets, and what is drawn.
#pragma once

#include "host/model/variables.hpp"

namespace pirp::sampled {

using namespace expr;

/// The parameters of interest, those that are integrated out, and the results of the user's functions.
inline constexpr Mask kPointSide = kInterestInput;
/// The statistics, the parameters that are averaged over, and the noise behind them.
inline constexpr Mask kDataSide = kOtherInput;

/// How often something is repeated in one data set.
struct Plate {
  Index rows = 0;    ///< 0 where it is one number.
  Index copies = 1;  ///< n, for an observation.

  [[nodiscard]] Index row_count() const { return larger(rows, Index{1}); }
  [[nodiscard]] Index size() const { return row_count() * copies; }
  bool operator==(const Plate&) const = default;
};

struct RandomVector {
  /// In the order of their slots.
  enum Kind { kNormal, kUniform, kValue, kFeature, kKept, kKinds };

  Kind kind;
  Plate plate;
  Index start;  ///< Among the slots of its kind.
};

/// Each is an input of the formulas, whose offset is its number here.
class RandomVectors {
 public:
  /// Returns its element, in row_index().
  Expr add(RandomVector::Kind kind, const Plate& plate) {
    const Array input = Array::of_input(std::ssize(all_), {plate.rows}, kDataSide, {});
    all_.push_back({kind, plate, std::exchange(sizes_[kind], sizes_[kind] + plate.size())});
    return input.element;
  }

  [[nodiscard]] static bool is_element(const Expr& node) {
    return node.is(kElement) && node.source()->mask == kDataSide;
  }
  [[nodiscard]] static Index number_of(const Expr& element) { return element.source()->offset; }
  [[nodiscard]] const RandomVector& of(const Expr& element) const { return all_[number_of(element)]; }
  [[nodiscard]] Index size_of(RandomVector::Kind kind) const { return sizes_[kind]; }

 private:
  std::vector<RandomVector> all_;
  std::array<Index, RandomVector::kKinds> sizes_{};
};

/// Writes out each sum that uses the data, and each look-up among the data at a place that is not known in
/// advance. What is left on that side are elements whose indices use the row alone.
inline Expr flattened(const Expr& formula) {
  return rewritten(formula, kDataSide, [](const Expr& node) {
    if (node.is(kSum)) return flattened(unrolled(node));
    if (!node.is(kElement) || !(node[0].uses(kAnyInput) || node[1].uses(kAnyInput))) return node;
    return by_choices(node);
  });
}

}  // namespace pirp::sampled
