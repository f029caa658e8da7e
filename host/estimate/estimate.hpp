// The capacity of the process behind measured data. docs/measured.md has the method.
// These throw Stopped and TooLarge.
#pragma once

#include "host/estimate/sample.hpp"
#include "host/estimate/workspace.hpp"

namespace pirp::estimate {

struct Estimated {
  CountTable table;                 ///< What the data come to, with numbers gathered into bins.
  std::vector<Estimate> estimates;  ///< One for each budget.
};

/// Of whole numbers. Empty rows are no inputs. `groups` has each column's stratum, or is empty.
std::vector<Estimate> estimate_counts(const MatrixView& counts, std::span<const Index> groups,
                                      const Workspace& workspace);
Estimated estimate_sample(const Sample& sample, const Workspace& workspace);

}  // namespace pirp::estimate
