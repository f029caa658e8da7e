// The rows, or the columns, of a matrix whose cells lie alone.
#pragma once

#include <span>
#include <vector>

#include "common/parallel.hpp"

namespace pirp::cpu {

/// Lines are stored by length within each block, since guessing where a short loop ends costs more than the
/// loop.
class SparseLines {
 public:
  static constexpr Index kBlock = 2048;

  struct Line {
    std::span<std::int32_t> places;
    std::span<double> cells;
  };

  [[nodiscard]] Index size() const { return std::ssize(line_in_slot_); }
  [[nodiscard]] Index cells() const { return starts_.back(); }
  [[nodiscard]] Index bytes() const;

  void reserve(Index cells);
  /// Adds lines of these lengths, which the caller then fills.
  void extend(std::span<const std::int32_t> lengths);
  [[nodiscard]] Line operator[](Index line) {
    const Index first = starts_[slot_of_[line]];
    const auto length = static_cast<std::size_t>(starts_[slot_of_[line] + 1] - first);
    return {{places_.data() + first, length}, {cells_.data() + first, length}};
  }
  [[nodiscard]] SparseLines transposed(Index places);

  /// Calls take(line, the sum of term(place, cell) along it) for each line.
  template <class Term, class Take>
  void sum_each(int threads, Term term, Take take) const {
    in_parts(cells(), parts_for(2 * cells(), threads), [&](int, Index first, Index last) {
      const Index end = last == cells() ? size() : slot_from(last);
      for (Index slot = slot_from(first); slot < end; ++slot)
        take(line_in_slot_[slot], sum(starts_[slot], starts_[slot + 1], term));
    });
  }

 private:
  /// A longer line is summed by halves, which keeps its rounding small.
  static constexpr Index kLongestSum = 128;

  [[nodiscard]] Index slot_from(Index cell) const {
    return std::lower_bound(starts_.begin(), starts_.end(), cell) - starts_.begin();
  }

  template <class Term>
  [[gnu::always_inline]] double sum(Index first, Index last, const Term& term) const {
    if (last - first > kLongestSum) return sum_by_halves(first, last, term);
    double even = 0, odd = 0;
    for (; first + 1 < last; first += 2) {
      even += term(places_[first], cells_[first]);
      odd += term(places_[first + 1], cells_[first + 1]);
    }
    return (first < last ? even + term(places_[first], cells_[first]) : even) + odd;
  }

  template <class Term>
  [[gnu::noinline]] double sum_by_halves(Index first, Index last, const Term& term) const {
    const Index middle = (first + last) / 2;
    return sum(first, middle, term) + sum(middle, last, term);
  }

  std::vector<Index> starts_{0};  ///< By slot.
  std::vector<std::int32_t> line_in_slot_, slot_of_, places_;
  std::vector<double> cells_;
};

}  // namespace pirp::cpu
