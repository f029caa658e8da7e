// Reading channels, and turning results into text. Bad input throws InputError.
#pragma once

#include <atomic>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "pirp/devices.hpp"
#include "pirp/matrix.hpp"
#include "pirp/options.hpp"
#include "pirp/report.hpp"

namespace pirp {

struct ReadOptions {
  bool transpose = false;      ///< The file's columns are the inputs.
  std::optional<bool> header;  ///< Whether the first line names the columns, where it could be a row.
  std::optional<bool> labels;  ///< Whether the first column names the rows, where it could be an output.
  const std::atomic<bool>* interrupt = nullptr;  ///< Once it is true, reading ends with ReadInterrupted.
  std::optional<bool> totals;  ///< Whether a last row or column that holds the others' sums is left out.
  bool normalize = false;      ///< The rows are counts, so that sums of 1 do not show how to read a table.
};

class ReadInterrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The channels in a text table, a Matrix Market file, a .npy or a .npz; the contents tell which.
/// It may be compressed by gzip, xz or zstd, and "-" is standard input.
/// A row-major .npy of doubles is mapped, not loaded, and a sparse file stays sparse.
std::vector<Matrix> read_matrices(const std::string& path, const ReadOptions& options = {});
/// The same, from a file's contents. `name` stands for the file in messages.
std::vector<Matrix> parse_matrices(std::string contents, const std::string& name,
                                   const ReadOptions& options = {});

/// Leaves out a dense matrix's margins, as read_matrices() does. `totals` is ReadOptions::totals.
void drop_totals(Matrix& matrix, std::optional<bool> totals = {});

/// One cost per row of `channel`, from a text file or a .npy.
std::vector<double> read_costs(const std::string& path, const Matrix& channel);
/// One label per column of `channel`, numbered in order of appearance.
std::vector<Index> read_groups(const std::string& path, const Matrix& channel);

/// Every field of the report. Numbers survive from_json() exactly.
std::string to_json(const Report& report);
std::string to_json(const std::vector<DeviceStatus>& devices);
Report from_json(std::string_view json, const std::string& name = "result");
Report read_report(const std::string& path);

/// An aligned table in nats and bits, with a small picture of the prior. Longer tables are thinned out.
std::string to_text(const Report& report, Index most_rows = 1000);
/// One line of a trace, with its line feed.
std::string to_text(const Iteration& step);

/// The report of one result or evaluation alone, with the continuous priors that belong to it.
Report member(const Report& report, Index index);

/// How many results, evaluations and limits stopped before their tolerance.
Index unconverged(const Report& report);

/// Gives the rows of the matrices in a report their parameter values, so that each prior has atoms.
void set_parameters(Report& report, const Coordinates& per_row);

/// A number as people type it: 0.25, 2.5e-1, 1/4 or 25%. Empty unless all of `text` is a finite number.
std::optional<double> parse_number(std::string_view text);
/// A size such as 512M or 2G, in powers of 1024. Empty unless it is one.
std::optional<std::int64_t> parse_bytes(std::string_view text);

/// The names that JSON uses.
std::string_view name_of(Covers covers);
std::string_view name_of(Regime regime);
std::string_view name_of(Stop stop);

}  // namespace pirp
