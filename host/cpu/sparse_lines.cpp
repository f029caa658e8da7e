#include "host/cpu/sparse_lines.hpp"

#include <array>
#include <numeric>

namespace pirp::cpu {

Index SparseLines::bytes() const {
  constexpr Index kPerLine = sizeof(Index) + 2 * sizeof(std::int32_t),
                  kPerCell = sizeof(double) + sizeof(std::int32_t);
  return kPerLine * size() + kPerCell * cells();
}

void SparseLines::reserve(Index cells) {
  places_.reserve(cells);
  cells_.reserve(cells);
}

void SparseLines::extend(std::span<const std::int32_t> lengths) {
  const auto kind = [](std::int32_t length) { return smaller<Index>(length, kLongestSum); };
  while (!lengths.empty()) {
    const std::span<const std::int32_t> block = lengths.first(smaller<std::size_t>(lengths.size(), kBlock));
    lengths = lengths.subspan(block.size());
    const auto first = static_cast<std::int32_t>(size());
    std::array<std::int32_t, kLongestSum + 1> next_slot{};
    for (const std::int32_t length : block) ++next_slot[kind(length)];
    std::exclusive_scan(next_slot.begin(), next_slot.end(), next_slot.begin(), first);
    line_in_slot_.resize(first + block.size());
    for (std::int32_t k = 0; k < std::ssize(block); ++k) {
      slot_of_.push_back(next_slot[kind(block[k])]++);
      line_in_slot_[slot_of_.back()] = first + k;
    }
    for (Index slot = first; slot < size(); ++slot)
      starts_.push_back(cells() + block[line_in_slot_[slot] - first]);
  }
  places_.resize(cells());
  cells_.resize(cells());
}

SparseLines SparseLines::transposed(Index places) {
  std::vector<std::int32_t> lengths(places);
  for (const std::int32_t place : places_) ++lengths[place];
  SparseLines other;
  other.extend(lengths);
  std::vector<Index> next(places);
  for (Index place = 0; place < places; ++place) next[place] = other.starts_[other.slot_of_[place]];
  for (Index slot = 0; slot < size(); ++slot) {
    for (Index k = starts_[slot]; k < starts_[slot + 1]; ++k) {
      const Index at = next[places_[k]]++;
      other.places_[at] = line_in_slot_[slot];
      other.cells_[at] = cells_[k];
    }
  }
  return other;
}

}  // namespace pirp::cpu
