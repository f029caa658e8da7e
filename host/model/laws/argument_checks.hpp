#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// Hands out a law's arguments by their index, and notes in the law what each must satisfy. `role` is what
/// a message calls the argument. Rounding just past a bound is forgiven, and undone in what is returned.
class ArgumentChecks {
 public:
  explicit ArgumentChecks(Law& law) : law_(law) {}

  Expr finite(int i, const char* role) const;
  Expr positive(int i, const char* role) const;
  Expr not_negative(int i, const char* role) const;
  /// Finite, and above `bound`, which a message calls `bound_role`.
  Expr above(int i, const char* role, const Expr& bound, const char* bound_role) const;
  [[nodiscard]] Expr probability(int i) const;
  /// A whole number, 0 or more.
  Expr count(int i, const char* role) const;
  [[nodiscard]] Expr trials(int i) const { return count(i, "number of trials"); }
  /// The arguments from `first` on, which are probabilities with sum 1.
  [[nodiscard]] std::vector<Expr> simplex(int first) const;

 private:
  Expr require(int i, const Expr& holds, const char* role, const std::string& demand) const;
  [[nodiscard]] Expr is_finite(int i) const { return abs(law_.arguments[i]) < kInfinity; }

  Law& law_;
};

}  // namespace pirp::model
