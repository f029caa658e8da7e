// The normal law of a vector. Its arguments are a vector and a matrix, so it is no LawFamily.
#pragma once

#include "common/table.hpp"
#include "host/model/laws/law.hpp"

namespace pirp::model {

struct MultiNormal {
  static constexpr const char* kName = "multi_normal";
  /// Each value of the parameters takes a Cholesky factor, and for each parameter two solves with it.
  static constexpr Index kMostComponents = 2000;
  /// Entries that are equal in exact arithmetic may differ by this share of the diagonal's size.
  static constexpr double kAsymmetry = 1e-9;

  Array mean, covariance;

  /// From its call. An index in it may add to `checks`. Throws InputError.
  MultiNormal(const Formula& call, const Scope& scope, std::vector<Check>& checks);

  /// The normal law of each component, given those before it, in consecutive variables.
  [[nodiscard]] std::vector<Law> chain(int first_variable) const;
  /// For a covariance that uses no parameter, the lower triangular L with L L' = Sigma, if there is one.
  [[nodiscard]] std::optional<Table> constant_factor() const;
};

}  // namespace pirp::model
