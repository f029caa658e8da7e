// Going on from an earlier prior: one in a checkpoint, or the best that a failing card reached.
#pragma once

#include "solvers/problem.hpp"

namespace pirp {

/// Keeps the best prior of each problem, by a digest of the problem.
class PriorStore {
 public:
  virtual ~PriorStore() = default;
  virtual const Solution* find(std::uint64_t problem) = 0;
  virtual void keep(std::uint64_t problem, const Solution& solution) = 0;
  /// Makes what was kept outlive the program.
  virtual void flush() = 0;
};

/// A stable 64-bit digest, which tells one problem from another. Stored checkpoints depend on it.
class Digest {
 public:
  template <class T>
  Digest& add(std::span<const T> items) {
    add_bytes(items.data(), items.size_bytes());
    return *this;
  }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  void add_bytes(const void* bytes, std::size_t count);

  std::uint64_t value_ = 0xcbf29ce484222325;
};

/// Runs solve(context, start), from the checkpoint's prior if there is one for this problem. If the card
/// fails, it is run again, from the best prior so far.
void solve_resumably(const RunContext& context, const std::function<std::uint64_t()>& problem,
                     const Solution* start,
                     const std::function<void(const RunContext&, const Solution*)>& solve);

}  // namespace pirp
