// Gathers the values of an ordered output into bins, as narrow as the data show that they need to be.
#pragma once

#include "common/run_context.hpp"
#include "host/estimate/sample.hpp"

namespace pirp::estimate {

struct Binned {
  /// For the decoder and the test, which merge bins by themselves. These bins owe nothing to the inputs, or a
  /// held-out observation would show its own by the bin that it is in.
  CountTable narrow;
  /// For resampling, and for the result. Rare inputs get their share of these bins.
  CountTable wide;
};

/// `values` has a column for each distinct value, in order.
Binned gather_into_bins(const CountTable& values, const RunContext& context);

/// Each row's place along a path through the cells of a k-d tree of the outputs. Near places have near
/// outputs, so that several outputs can be treated as one. Equal rows share a place.
std::vector<Code> places_along_tree(const Sample& sample, const RunContext& context);

}  // namespace pirp::estimate
