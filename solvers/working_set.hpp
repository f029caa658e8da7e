// Newton's method on the few rows that matter, with a sweep between rounds to find the rows it lacks.
//
// This is column generation. The best prior on some rows is the best on all if no other row's priced score is
// above the lower bound (Gallager, Information Theory and Reliable Communication, Theorem 4.5.1). Those that
// are above it enter, and those that the fit does not use leave.
#pragma once

#include <unordered_set>

#include "solvers/budgets.hpp"
#include "solvers/fit.hpp"

namespace pirp {

class WorkingSet {
 public:
  /// Starts from the rows, weights and multipliers of `start`, whose gap is about `gap`.
  WorkingSet(Channel& channel, const Budgets& budgets, const Solution& start, double gap,
             CertificateGate& gate);

  /// Runs searches on one channel, each until its gate has finished or it gets no further. They go in step,
  /// so that they share each sweep.
  static void run(Channel& channel, std::vector<WorkingSet*> searches);

 private:
  struct Member {
    Index row;
    double weight;
  };

  static void for_each(Channel& channel, std::span<WorkingSet* const> searches,
                       const std::function<void(Index)>& work);
  bool fit_members();
  [[nodiscard]] double violation_level() const;
  void take(const Scan& scan);
  void admit(std::span<const Index> entering, double share);
  void prune(double gap);

  Channel& channel_;
  const Budgets& budgets_;
  CertificateGate& gate_;
  std::vector<Member> members_;
  std::vector<Index> rows_;
  std::unordered_set<Index> let_go_;
  Fit fit_;
  double gap_, best_gap_ = kInfinity;
  int idle_ = 0, failures_ = 0;
  bool closing_ = false, done_ = false;
};

}  // namespace pirp
