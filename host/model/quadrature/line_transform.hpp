#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// Whether an end of an interval is at infinity.
inline bool is_open(const Expr& end) { return std::isinf(end.value()); }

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

}  // namespace pirp::model
