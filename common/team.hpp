// A team runs the solver's steps: one CPU thread, or one CUDA block. Every member makes the same calls.
// Each call spreads [0, n) over the members and ends with a barrier, and a reduction gives all the same
// value.
#pragma once

#include "common/portable.hpp"

namespace pirp {

struct SerialTeam {
  template <class F>
  PIRP_HD void each(int n, F&& visit) const {
    for (int i = 0; i < n; ++i) visit(i);
  }
  template <class F>
  PIRP_HD double sum(int n, F&& term) const {
    double total = 0;
    for (int i = 0; i < n; ++i) total += term(i);
    return total;
  }
  template <class F>
  PIRP_HD double max(int n, F&& term) const {
    double most = -kInfinity;
    for (int i = 0; i < n; ++i) most = larger(most, term(i));
    return most;
  }
};

}  // namespace pirp
