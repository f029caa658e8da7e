// A list of observations, checked, with its categories numbered and its incomplete rows left out.
#pragma once

#include "host/estimate/count_table.hpp"
#include "pirp/observations.hpp"

namespace pirp::estimate {

/// A value for each row, as its place among the distinct ones.
struct Coded {
  std::vector<Code> codes;  ///< -1 where it is missing.
  Index levels = 0;
};

/// Rows get one code if they agree in every column. The codes are in the columns' lexicographic order.
Coded code_jointly(std::span<const ObservedColumn> columns, Index rows, const RunContext& context = {});

/// The name of each code.
std::vector<std::string> labels_of(const Coded& coded, std::span<const ObservedColumn> columns);

struct Sample {
  std::vector<std::string> labels;  ///< Of every input in the list.
  std::vector<Index> seen;          ///< Those that have a complete row. `input` counts among these.
  Index incomplete_rows = 0;

  Coded input, stratum;
  std::vector<ObservedColumn> outputs;
  std::vector<double> counts;

  [[nodiscard]] Index rows() const { return std::ssize(counts); }
  /// With value(row) telling the columns apart.
  [[nodiscard]] CountTable table(const auto& value, const RunContext& context) const {
    std::vector<Sighting> sightings(rows());
    for (Index i = 0; i < rows(); ++i)
      sightings[i] = {stratum.codes[i], input.codes[i], static_cast<double>(value(i)), counts[i]};
    return tabulate(std::move(sightings), input.levels, context);
  }
};

/// Throws InputError unless the columns are there, of one length, and with valid codes and counts.
void check_observations(const Observations& observations);

/// Throws InputError, also if no row is complete, and Stopped.
Sample make_sample(const Observations& observations, const RunContext& context);

}  // namespace pirp::estimate
