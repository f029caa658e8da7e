// A search through every combination of some variables' values, by branch and bound.
#pragma once

#include <optional>

#include "host/model/variables.hpp"
#include "host/numerics/partition.hpp"

namespace pirp::model {

inline Mask mask_of(int variable) { return Mask{1} << variable; }

/// The values of a variable that a partition has no axis for.
struct ValueSet {
  int variable = 0;
  Axis axis;
  bool is_discrete = false;  ///< If its axis lists no values, it has the whole numbers there.
  bool is_complete = true;   ///< False if there were too many values to find them all.

  [[nodiscard]] bool is_continuum() const { return !is_discrete && axis.is_free(); }
  /// One of the values within a range whose ends are values too.
  [[nodiscard]] double middle(const numerics::Interval& range) const;
  /// The values up to that one, and the rest.
  [[nodiscard]] std::array<numerics::Interval, 2> halves(const numerics::Interval& range) const;
};

/// The variables that stand inside a function together with another one, which is in `beside`. They may put a
/// feature elsewhere at each of their values.
Mask moving_variables(std::span<const Expr> formulas, Mask beside);

class CombinationSearch {
 public:
  enum class Outcome { kNone, kFound, kUndecided };
  /// False only if no combination within these ranges, one for each set, can be what is looked for.
  using MayHold = std::function<bool(const numerics::Box&)>;
  /// Whether the combination in the middle of these ranges is.
  using Holds = std::function<bool(const numerics::Box&)>;

  /// The variables in `first` are split before the others.
  CombinationSearch(std::vector<ValueSet> sets, Mask first) : sets_(std::move(sets)), first_(first) {}

  [[nodiscard]] const std::vector<ValueSet>& sets() const { return sets_; }
  /// The variables outside `varied` stay at their middle values. All searches draw on one allowance of work.
  Outcome find(Mask varied, const MayHold& may_hold, const Holds& holds);

 private:
  Outcome descend(numerics::Box ranges, const MayHold& may_hold, const Holds& holds, int& splits_left);
  [[nodiscard]] std::optional<int> set_to_split(numerics::Box ranges, const MayHold& may_hold) const;

  std::vector<ValueSet> sets_;
  Mask first_;
  Index splits_made_ = 0;
};

}  // namespace pirp::model
