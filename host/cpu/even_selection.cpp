// The points are put in the order of a k-d tree, and halved again and again. Of two neighbours one stays,
// which shifts their sum by a small vector. Going up the tree, all the choices in one branch are reversed if
// that makes its shift cancel its sibling's, so that the selection has the right mean at every scale. A last
// coin may reverse them all, which gives each point an even chance.
#include "host/cpu/even_selection.hpp"

#include <algorithm>
#include <array>

#include "common/noise.hpp"

namespace pirp::cpu {
namespace {

using Shift = std::array<float, kSelectionAxes>;

void sort_as_tree(std::span<Candidate> points) {
  // A few of the points show which axis is widest.
  constexpr std::size_t kLookedAt = 16;
  if (points.size() <= 2) return;
  Shift sums{}, squares{};
  const std::size_t count = smaller(kLookedAt, points.size());
  for (std::size_t i = 0; i < points.size(); i += points.size() / count) {
    for (int k = 0; k < kSelectionAxes; ++k) {
      sums[k] += points[i].place[k];
      squares[k] += points[i].place[k] * points[i].place[k];
    }
  }
  for (int k = 0; k < kSelectionAxes; ++k) squares[k] -= sums[k] * sums[k] / static_cast<float>(count);
  const auto axis = std::ranges::max_element(squares) - squares.begin();
  const std::size_t half = points.size() / 2;
  std::ranges::nth_element(points, points.begin() + half, {},
                           [axis](const Candidate& point) { return point.place[axis]; });
  sort_as_tree(points.first(half));
  sort_as_tree(points.last(half));
}

/// `takes_second` has a choice for each pair.
Shift balance(std::span<const Candidate> points, std::span<char> takes_second) {
  Shift shift;
  if (points.size() == 2) {
    for (int k = 0; k < kSelectionAxes; ++k) shift[k] = points[0].place[k] - points[1].place[k];
    return shift;
  }
  const std::size_t half = points.size() / 2;
  shift = balance(points.first(half), takes_second.first(half / 2));
  const Shift other = balance(points.last(half), takes_second.last(half / 2));
  float agreement = 0;
  for (int k = 0; k < kSelectionAxes; ++k) agreement += shift[k] * other[k];
  const bool reverses = agreement > 0;
  for (char& choice : takes_second.last(half / 2)) choice ^= static_cast<char>(reverses);
  for (int k = 0; k < kSelectionAxes; ++k) shift[k] += reverses ? -other[k] : other[k];
  return shift;
}

}  // namespace

void select_evenly(std::vector<Candidate>& candidates, Index count, std::uint64_t seed) {
  sort_as_tree(candidates);
  while (std::ssize(candidates) > count) {
    std::vector<char> takes_second(candidates.size() / 2);
    balance(candidates, takes_second);
    const auto coin = static_cast<char>(child_seed(seed, candidates.size()) & 1);
    for (std::size_t i = 0; i < takes_second.size(); ++i)
      candidates[i] = candidates[2 * i + (takes_second[i] ^ coin)];
    candidates.resize(takes_second.size());
  }
}

}  // namespace pirp::cpu
