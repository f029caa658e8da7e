// Where a law's mass can lie as its parents roam a region, and how finely it varies there.
#pragma once

#include <vector>

#include "host/model/laws/law.hpp"
#include "host/model/region.hpp"
#include "pirp/error.hpp"

namespace pirp::model {

/// A law cannot be put on nodes, or needs too many. The message lacks the place.
class CannotDiscretize : public InputError {
 public:
  using InputError::InputError;
};

/// Opens an interval onto the whole line: by the identity, a logarithm or a logit.
struct LineTransform {
  SymbolicInterval ends;

  [[nodiscard]] Expr to_line(const Expr& y) const;
  [[nodiscard]] Expr from_line(const Expr& u) const;
  /// log dy/du
  [[nodiscard]] Expr log_slope(const Expr& u) const;
  /// Rereads `variable` as a place on the line. The logarithms of its distances from the ends stay accurate.
  [[nodiscard]] Substitution opening(const Expr& variable) const;
};

/// Somewhere from `from` to `to`, a density varies over a distance of `scale`.
struct Stretch {
  double from, to, scale;
};

struct MassProfile {
  double low = kInfinity, high = -kInfinity;
  std::vector<Stretch> stretches;
};

/// In the law's own units, or else on the line that its support opens onto. `tail` stands for kTail.
MassProfile mass_profile(const Law& law, const Region& region, bool on_line, double tail);

}  // namespace pirp::model
