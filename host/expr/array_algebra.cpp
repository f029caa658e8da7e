#include "host/expr/array_algebra.hpp"

#include <fmt/format.h>

#include <numeric>

#include "host/expr/array_function.hpp"

namespace pirp::expr {
namespace {

/// A sum is written out if it has this few terms, which every sum over scalar parameters has, or if it then
/// has this few nodes.
constexpr Index kFewTerms = 20;
constexpr double kFewNodes = 1000;
/// Products and extremes have no loop of their own, and are written out up to this length.
constexpr Index kMostFactors = 256;
/// Of one evaluation of a formula, which then takes a second or so.
constexpr double kMostSummedTerms = 2e9;

std::vector<Expr> elements_of(const Array& array) {
  const Index rows = larger(array.shape.rows, Index{1});
  std::vector<Expr> all(array.shape.size());
  for (Index i = 0; i < std::ssize(all); ++i) {
    const Index column = i / rows;
    all[i] = array.at(static_cast<double>(i % rows), static_cast<double>(column));
  }
  return all;
}

}  // namespace

std::vector<std::string> ArrayAlgebra::function_names() {
  return {"sum", "mean", "prod", "var", "sd", "size", "rows", "cols", "softmax", "transpose", "diag_matrix"};
}

Expr ArrayAlgebra::sum_over(const Expr& index, Index count, const Expr& term, Index copies) const {
  if (repeats_ * static_cast<double>(copies) * static_cast<double>(count) > kMostSummedTerms)
    source_.fail(fmt::format("its sums have over {:.0e} terms in all", kMostSummedTerms));
  const Expr sum = Expr::sum(index, count, term);
  const bool is_short = count <= kFewTerms || static_cast<double>(count) * term.size() <= kFewNodes;
  return !keeps_sums_ && is_short && term.uses_index(index) && count > 1 && sum.is(kSum) ? unrolled(sum)
                                                                                         : sum;
}

Expr ArrayAlgebra::total(const Array& array, const Expr& term) const {
  const auto [rows, columns] = array.shape;
  const Expr of_row = columns == 0 ? term : sum_over(column_index(), columns, term, rows);
  return rows == 0 ? term : sum_over(row_index(), rows, of_row);
}

Expr ArrayAlgebra::variance(const Array& array) const {
  const auto count = static_cast<double>(array.shape.size());
  if (count < 2) source_.fail("a variance needs at least 2 elements");
  return total(array, square(array.element - total(array, array.element) / count)) / (count - 1);
}

Expr ArrayAlgebra::product_of_elements(const Array& array) const {
  if (array.shape.size() <= kMostFactors) return reduce(Op::kMultiply, elements_of(array));
  const Expr half_negatives = total(array, array.element < 0) / 2;
  return select(equal(half_negatives, floor(half_negatives)), 1, -1) *
         exp(total(array, log(abs(array.element))));
}

Expr ArrayAlgebra::extreme(const Array& array, Op op) const {
  if (array.shape.size() <= kMostFactors) return reduce(op, elements_of(array));
  const IndexSet axes = row_index().indices() | column_index().indices();
  if (array.element.uses(~kAnyIndex) || (array.element.indices() & ~axes) != 0)
    source_.fail(fmt::format("min and max take data, or else {} elements at most", kMostFactors));
  const std::vector<double> values = values_of(array);
  return std::accumulate(values.begin(), values.end(), values[0],
                         op == Op::kMin ? on_doubles::min : on_doubles::max);
}

/// Of a matrix, it is that of each row.
Array ArrayAlgebra::softmax(const Array& array) const {
  const bool by_rows = array.shape.rank() == 2;
  const Expr other = by_rows ? array.at(row_index(), spare_index()) : array.at(spare_index());
  const Index count = by_rows ? array.shape.columns : array.shape.rows;
  // Only differences are exponentiated, so an overflow gives the right limit, 0.
  return {1 / sum_over(spare_index(), count, exp(other - array.element), array.shape.size()), array.shape,
          array.name};
}

void ArrayAlgebra::require_rank(const Array& array, int rank, const std::string& function) const {
  if (array.shape.rank() != rank)
    source_.fail(fmt::format("{} takes a {}", function, rank == 1 ? "vector" : "matrix"));
}

std::optional<Array> ArrayAlgebra::call(const std::string& name, const Array& argument) const {
  const auto [rows, columns] = argument.shape;
  const auto size = static_cast<double>(argument.shape.size());
  if (name == "sum") return Array{total(argument, argument.element)};
  if (name == "mean") return Array{total(argument, argument.element) / size};
  if (name == "prod") return Array{product_of_elements(argument)};
  if (name == "var") return Array{variance(argument)};
  if (name == "sd") return Array{sqrt(variance(argument))};
  if (name == "min" || name == "max") return Array{extreme(argument, name == "min" ? Op::kMin : Op::kMax)};
  if (name == "size") return Array{size};
  if (name == "rows" || name == "cols")
    return Array{static_cast<double>(larger(name == "rows" ? rows : columns, Index{1}))};
  if (name == "softmax") {
    if (rows == 0) source_.fail("softmax takes a vector, or a matrix row by row");
    return softmax(argument);
  }
  if (name == "transpose") {
    require_rank(argument, 2, name);
    return Array{argument.at(column_index(), row_index()),
                 {columns, rows},
                 fmt::format("the transpose of {}", argument.name)};
  }
  if (name == "diag_matrix") {
    require_rank(argument, 1, name);
    return Array{select(equal(row_index(), column_index()), argument.element, 0), {rows, rows}, name};
  }
  return {};
}

Array ArrayAlgebra::product(const Array& left, const Array& right) const {
  if (left.shape.rank() == 0 || right.shape.rank() == 0)
    source_.fail("@ takes vectors and matrices; multiply by a number with *");
  const bool has_rows = left.shape.rank() == 2, has_columns = right.shape.rank() == 2;
  const Index inner = has_rows ? left.shape.columns : left.shape.rows;
  if (inner != right.shape.rows) {
    source_.fail(fmt::format("{} has {}, but {} has {}, so they cannot be multiplied", left.name,
                             left.shape.text(), right.name, right.shape.text()));
  }
  const Expr j = spare_index();
  const ArrayShape shape =
      has_rows ? ArrayShape{left.shape.rows, right.shape.columns} : ArrayShape{right.shape.columns};
  const Expr term = (has_rows ? left.at(row_index(), j) : left.at(j)) *
                    right.at(j, has_rows && has_columns ? column_index() : row_index());
  return {sum_over(j, inner, term, shape.size()), shape, fmt::format("{} @ {}", left.name, right.name)};
}

}  // namespace pirp::expr
