// A model that is valid on both sides of a denominator's zero has a removable pole there, as in sin(x) / x.
// No enclosure shows that it is harmless, and close to it the formula is all rounding. So a cell in which a
// denominator changes sign is judged with a constant in its place, and no edge is drawn towards the pole.
#pragma once

#include <map>

#include "host/model/variables.hpp"
#include "host/numerics/partition.hpp"

namespace pirp::model {

class RemovablePoles {
 public:
  explicit RemovablePoles(std::vector<Expr> formulas);

  /// The formulas without the poles in this cell, or null if it has none. Axis k is variable `variables[k]`.
  /// `context` holds the other variables, and gains the constant.
  const Function* without_those_in(const numerics::Box& cell, std::span<const int> variables,
                                   Values& context) const;

 private:
  std::vector<Expr> formulas_, quotients_;
  Function denominators_;
  mutable std::map<std::vector<bool>, Function> compiled_;  ///< By which denominators change sign.
};

}  // namespace pirp::model
