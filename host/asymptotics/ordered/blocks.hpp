// How far an ordered prior factorises.
//
// The prior of group j is exp E log h_j^(1/2), with the mean over the later groups. A term of log h_j that
// does not have the group's own parameters in it drops out on normalising, unless the law of what it has in
// it depends on them. So a parameter needs only what it is connected with, through terms of log h_j and
// through the priors of later parameters. Where that is nothing, its prior is a factor of its own.
#pragma once

#include "host/asymptotics/ordered/group_information.hpp"

namespace pirp::asymptotics {

/// Parameters of one group that have a density together. All lists ascend.
struct Block {
  std::vector<int> members;
  std::vector<int> parents;   ///< The earlier parameters that it depends on.
  std::vector<int> averaged;  ///< The later ones that its mean is over.
  bool is_flat = false;       ///< The information does not change with its only member.

  /// What the prior of one member depends on.
  [[nodiscard]] std::vector<int> parents_of(int member) const;
};

/// Those of the parameters from `first` to before `end`, by their first members. The information may be null
/// if none of them follows a rule.
std::vector<Block> find_blocks(const OpenParameters& parameters, const GroupInformation* information,
                               int first, int end);

/// Half of log h for each group, about the shares of the ranges that move. NaN where `where` fails.
std::vector<double> log_roots(const OpenParameters& parameters, const GroupInformation& information,
                              const Point& positions, bool is_strict = false);

}  // namespace pirp::asymptotics
