#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pirp::cli {

/// The command line, as it was typed.
struct Arguments {
  std::string command;
  std::vector<std::string> inputs;  ///< The model, or the matrices.
  std::vector<std::string> n, set, at, out, costs, budgets;
  std::optional<std::string> tolerance, threads, time_limit, memory_limit, draws, seed, scale;
  std::string method = "auto", device = "auto", columns = "auto", prior, groups, checkpoint, save_channel;
  std::vector<std::string> input, output, given, categories;  ///< Columns of a list of observations.
  std::string count;
  std::optional<bool> header, labels, totals;
  bool json = false, trace = false, transpose = false, normalize = false, no_estimate = false;
};

/// Throws InputError on bad usage. Empty once it has answered --help or --version.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace pirp::cli
