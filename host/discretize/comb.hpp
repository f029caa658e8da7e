// A draw that nearly lies on a lattice, as tanh(20 x) does, gives its sum a comb of narrow teeth. The sum's
// characteristic function then dies away and rises again, and two coarse lattices would agree in missing
// that.
#pragma once

#include <span>
#include <vector>

namespace pirp::model {

/// So many draws of a function, which has these values at a rule's nodes, in their order along the line.
struct SumPart {
  double count;
  std::span<const double> values;
};

/// About the standard deviation of a tooth, or infinity if there is no comb. `variance` is that of the sum.
double tooth_width(std::span<const SumPart> parts, std::span<const double> masses, double variance);

}  // namespace pirp::model
