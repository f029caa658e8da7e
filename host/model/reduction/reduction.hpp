// Independent rows, reduced to a statistic that is sufficient for every parameter. It has exactly their
// information, under any prior, and far fewer outcomes.
#pragma once

#include "host/model/joint.hpp"

namespace pirp::model {

/// The laws of such a statistic of `copies` independent copies of the rows, in consecutive variables. Nothing
/// if there is none that a channel could list.
std::optional<std::vector<Law>> sufficient_laws(const StatedLaw& stated, double copies,
                                                const Instance& instance, int first_variable);

/// For n draws of several laws that each have a few values: how often each outcome is seen.
std::optional<Joint> counts_of_outcomes(const Joint& draw, double n, const Instance& instance);

// The parts of sufficient_laws().

/// Each row of a channel has a cell for every value in a table, and a solve builds thousands of rows.
inline constexpr Index kMostTabulated = 400'000;

/// A count that numbers the rows of such a table. It has no density yet.
Law numbered_outcomes(Index count, int variable);

/// Rows with one law, and how many there are of each.
struct RowGroups {
  Law law;                     ///< In row_index(), which numbers the groups.
  std::vector<double> counts;  ///< For a Poisson law, exposures, which need not be whole.

  [[nodiscard]] Index size() const { return std::ssize(counts); }
};

/// A formula in the row as offset(row) + the sum of coefficient * feature(row), with the data worked out.
struct LinearForm {
  std::vector<Expr> coefficients;
  Table features;  ///< One vector for each coefficient.
  std::vector<double> offsets;
};
/// Nothing if it has no such form, or the data are not finite.
std::optional<LinearForm> linear_form(const Expr& formula, Index rows);

/// The projection of normal rows onto the span of their means, and the sum of squares of the rest.
std::optional<std::vector<Law>> normal_projections(const RowGroups& groups, int first_variable);
std::optional<std::vector<Law>> normal_projections(const MultiNormal& law, double copies, int first_variable);

/// For identical, censored draws of an exponential family: how many are censored, and the total of the
/// others.
std::optional<Law> law_of_censored_totals(const StatedLaw& stated, double draws, const Instance& instance,
                                          int variable);

/// X' y for a logistic or a log-linear regression whose covariates lie on a lattice.
std::optional<Law> law_of_covariate_sums(const RowGroups& groups, const Instance& instance, int variable);

}  // namespace pirp::model
