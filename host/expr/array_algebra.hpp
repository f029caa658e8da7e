// The functions of a formula that take whole vectors and matrices.
#pragma once

#include "host/expr/array.hpp"
#include "host/expr/formula.hpp"

namespace pirp::expr {

class ArrayAlgebra {
 public:
  /// `repeats` is how often the loops around the call will run it.
  ArrayAlgebra(const Formula& source, bool keeps_sums, double repeats)
      : source_(source), keeps_sums_(keeps_sums), repeats_(repeats) {}

  /// Those of one argument, but for `min` and `max`, which take numbers too.
  static std::vector<std::string> function_names();
  /// Nothing if there is no such function.
  [[nodiscard]] std::optional<Array> call(const std::string& name, const Array& argument) const;
  /// left @ right
  [[nodiscard]] Array product(const Array& left, const Array& right) const;

 private:
  [[nodiscard]] Expr sum_over(const Expr& index, Index count, const Expr& term, Index copies = 1) const;
  [[nodiscard]] Expr total(const Array& array, const Expr& term) const;
  [[nodiscard]] Expr variance(const Array& array) const;
  [[nodiscard]] Expr product_of_elements(const Array& array) const;
  [[nodiscard]] Expr extreme(const Array& array, Op op) const;
  [[nodiscard]] Array softmax(const Array& array) const;
  void require_rank(const Array& array, int rank, const std::string& function) const;

  const Formula& source_;
  bool keeps_sums_;
  double repeats_;
};

}  // namespace pirp::expr
