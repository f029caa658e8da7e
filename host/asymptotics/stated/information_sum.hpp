// A Fisher information, gathered as a sum of outer products b b'.
//
// Forming the products is fast, but squares the condition number. Where that would cost digits, the vectors
// are instead rotated one by one into a triangular root (Gentleman, 1973).
#pragma once

#include <span>

#include "common/run_context.hpp"
#include "common/table.hpp"
#include "host/expr/array_function.hpp"
#include "host/simd/kernels.hpp"

namespace pirp::asymptotics {

/// One term of each of many vectors b. For vector i it is factor(i) * values(i) at one entry: the
/// `first`, or where there are components, the first + component(i).
struct ColumnTerm {
  Index first;
  expr::ArrayView factor, values;
  std::optional<expr::ArrayView> component;
};

class InformationSum {
 public:
  /// Adds all of the vectors to the sum that it is given.
  using Gather = std::function<void(InformationSum&)>;

  /// An upper triangular R with R' R = the sum, by columns: a root as in numerics/square_roots.hpp.
  static Table root(Index dimension, const Gather& gather, const RunContext& context);
  /// The same, with full accuracy in its smallest pivots.
  static Table careful_root(Index dimension, const Gather& gather, const RunContext& context);

  [[nodiscard]] Index dimension() const { return matrix_.size(); }
  /// Adds scale^2 b b'.
  void add(std::span<const double> vector, double scale);
  void add(std::span<const ColumnTerm> terms, Index count, double scale);

 private:
  InformationSum(Index dimension, bool rotates, const RunContext& context);

  /// Adds the outer product of vector_, which it may spoil.
  void add_vector();
  void rotate_in();
  void add_products(std::span<const ColumnTerm> dense, Index count, double scale);
  void add_scattered(std::span<const ColumnTerm> terms, std::size_t dense, Index count, double scale);
  /// Adds to entries (a, b) and (b, a), of which only the lower is kept.
  void add_entry(Index a, Index b, double value) { matrix_[larger(a, b)][smaller(a, b)] += value; }
  [[nodiscard]] std::optional<Table> cholesky() const;

  bool rotates_;
  const RunContext& context_;
  Table matrix_;  ///< The lower triangle of the sum, or else R by rows.
  std::vector<double> vector_;
};

/// Half the log determinant, from such a root.
double log_root_determinant(const Table& root);

/// The first column of such a root that those before it span, but for this share of its length. By default
/// that is rounding.
std::optional<Index> first_dependent_column(const Table& root, double share = 1e-11);

}  // namespace pirp::asymptotics
