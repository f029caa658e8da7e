// Progress kept in a file. It holds priors only, so it suits either back end, and bounds are always
// recomputed.
#pragma once

#include <chrono>
#include <iosfwd>
#include <map>
#include <string>

#include "solvers/resume.hpp"

namespace pirp {

class Checkpoint final : public PriorStore {
 public:
  /// Reads the file if it exists. Throws InputError if it is no checkpoint, or cannot be written.
  explicit Checkpoint(std::string path);

  /// The prior kept for a problem, if any. A command's first problem must be the one that the file began
  /// with.
  const Solution* find(std::uint64_t problem) override;
  /// Writes at most once a second.
  void keep(std::uint64_t problem, const Solution& solution) override;
  void flush() override;
  [[nodiscard]] const std::map<std::uint64_t, Solution>& priors() const { return priors_; }

 private:
  void read(std::istream& file);

  std::string path_;
  std::uint64_t first_problem_ = 0;
  bool checked_ = false, unsaved_ = false;
  std::map<std::uint64_t, Solution> priors_;
  std::chrono::steady_clock::time_point next_write_;
};

}  // namespace pirp
