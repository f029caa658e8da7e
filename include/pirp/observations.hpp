// The capacity of the process behind a list of measurements. Bad input throws InputError.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "pirp/capacity.hpp"

namespace pirp {

/// One thing that was recorded in each observation.
struct ObservedColumn {
  std::string name;
  std::vector<double> values;           ///< NaN where it is missing.
  std::vector<std::string> categories;  ///< If there are any, each value is a place in this list, from 0.
};

struct Observations {
  std::vector<ObservedColumn> input;   ///< Each combination of their values is one input.
  std::vector<ObservedColumn> output;  ///< Numbers are ordered, so that near values share their evidence.
  std::vector<ObservedColumn> given;   ///< Each combination is a value of S, in I(X;T|S).
  std::vector<double> count;           ///< How often each row was seen. Empty: once.
  std::string name;                    ///< For messages.
  std::string read;                    ///< What was left out of its file, for Result::read.
};

/// Which columns of a table to read. Each is a heading, or else a number from 1, or several with commas.
struct ObservationOptions {
  std::vector<std::string> input, output, given;
  std::vector<std::string> categories;  ///< Columns whose values are only names, as they are written.
  std::string count;
  std::optional<bool> header;  ///< Whether the first line names the columns, where it could be a row.
  const std::atomic<bool>* interrupt = nullptr;  ///< Once it is true, reading ends with ReadInterrupted.
};

/// From a text table with a line for each observation. It may be compressed, and "-" is standard input.
Observations read_observations(const std::string& path, const ObservationOptions& options);

/// A channel without outputs, whose rows and labels are the inputs: numbers ascending, and categories in the
/// order of their list. Costs go in that order, and read_costs() takes it.
Matrix inputs_of(const Observations& observations);

/// One result for each list and combination of budgets, with its `estimate`. Its bounds and prior are those
/// of the table of counts that the observations make. Rows with a missing value are left out.
Report capacity(std::span<const Observations> lists, const CapacityOptions& options = {});

inline Report capacity(const Observations& list, const CapacityOptions& options = {}) {
  return capacity(std::span(&list, 1), options);
}

}  // namespace pirp
