// Finds the peaks and the tails of a log density on the whole line, from its values alone.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "common/portable.hpp"
#include "pirp/error.hpp"

namespace pirp::model {

/// A law cannot be put on nodes, or needs too many. The message lacks the place.
class CannotDiscretize : public InputError {
 public:
  using InputError::InputError;
};

/// Somewhere from `from` to `to`, a density varies over a distance of `scale`.
struct Stretch {
  double from, to, scale;
};

/// Where mass lies, and how finely it varies there. With low > high, or a NaN, none was found.
struct MassProfile {
  double low = kInfinity, high = -kInfinity;
  std::vector<Stretch> stretches;
};

struct PeakSearch {
  std::function<double(double)> log_density;
  double tail = 0;     ///< Masses below exp(-tail) of the whole do not matter.
  bool rough = false;  ///< The density has jumps or kinks, whose steep sides say nothing of its scale.
  double low_hint = NAN, high_hint = NAN;  ///< If finite, they enclose the mass.
  std::span<const double> landmarks;       ///< Places at which a peak is likely.
};

/// Each stretch is one peak. Throws CannotDiscretize.
MassProfile find_peaks(const PeakSearch& search);

}  // namespace pirp::model
