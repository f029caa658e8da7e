// The C++ column of interfaces.py. Usage: interfaces_bench COMMAND FILE RESULT.json
// Prints the best seconds for the whole job, and for the library's call alone.
#include <fmt/core.h>

#include <chrono>
#include <fstream>

#include "pirp/pirp.hpp"

namespace {

using Clock = std::chrono::steady_clock;

double since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

pirp::Report run(const std::string& command, const pirp::Model& model) {
  if (command == "solve") return pirp::solve(model);
  if (command == "converge") return pirp::converge(model);
  return command == "limit" ? pirp::limit(model) : pirp::evaluate(model);
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) return fmt::print(stderr, "Run this through bench/interfaces.py\n"), 2;
  const std::string command = words[1];
  double whole = 1e9, call = 1e9;
  const auto began = Clock::now();
  for (int round = 0; round < 3 || since(began) < 0.5; ++round) {
    const auto start = Clock::now();
    const auto matrices = command == "capacity" ? pirp::read_matrices(words[2]) : std::vector<pirp::Matrix>();
    const auto model = command == "capacity" ? pirp::Model() : pirp::Model::from_file(words[2]);
    const auto read = Clock::now();
    const pirp::Report report = command == "capacity" ? pirp::capacity(matrices) : run(command, model);
    call = std::min(call, since(read));
    std::ofstream(words[3], std::ios::app) << pirp::to_json(report);
    whole = std::min(whole, since(start));
    std::remove(words[3]);
  }
  fmt::print("{} {}\n", whole, call);
}
