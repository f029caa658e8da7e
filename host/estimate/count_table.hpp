// How often each input gave each output. Every kind of data becomes such a table at some point.
#pragma once

#include <span>
#include <vector>

#include "common/run_context.hpp"

namespace pirp::estimate {

using Code = std::int32_t;

struct CountTable {
  struct Cell {
    Code input, column;
    double count;
  };

  Index inputs = 0;
  std::vector<Code> stratum_of;  ///< For each column, the value of what is conditioned on. Ascending.
  std::vector<Cell> cells;       ///< Those that are not 0, in the order of their columns.
  bool ordered = false;          ///< Within a stratum, the columns are rising values of one number.

  [[nodiscard]] Index columns() const { return std::ssize(stratum_of); }
  [[nodiscard]] Index strata() const { return stratum_of.back() + 1; }
  [[nodiscard]] double total() const;
  [[nodiscard]] std::vector<double> input_totals() const;
  /// With each observation of input x weighing weights[x], or 1 if there are no weights.
  [[nodiscard]] std::vector<double> column_totals(std::span<const double> weights = {}) const;
  /// The strata as a solver takes them: none, where there is only one.
  [[nodiscard]] std::vector<Index> groups() const;
};

/// One row of a list, seen `count` times.
struct Sighting {
  Code stratum, input;
  double value, count;
};

/// A column for each distinct stratum and value.
CountTable tabulate(std::vector<Sighting> sightings, Index inputs, const RunContext& context);
/// Of a matrix of counts, without its empty rows and columns. `groups` has each column's stratum, or none.
CountTable tabulate(const MatrixView& counts, std::span<const Index> groups, const RunContext& context = {});

/// For each column, which of about `bins` runs of neighbours it is in. The runs have equal weight, as
/// column_totals() weighs them, and stay within a stratum.
std::vector<Code> quantile_bins(const CountTable& table, Index bins, std::span<const double> weights = {});
/// `bin_of` must rise from 0 without gaps.
CountTable merge_columns(const CountTable& table, std::span<const Code> bin_of);

/// Dense if a back end can then solve it whole, and else sparse.
Matrix to_matrix(const CountTable& table);

/// The weight of one observation of each input, under which inputs count alike unless they are rare.
/// Capacity does not depend on how often each input was tried, so what is fitted should not either.
std::vector<double> balancing_weights(std::span<const double> input_totals);

}  // namespace pirp::estimate
