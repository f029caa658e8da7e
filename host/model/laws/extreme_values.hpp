// What the laws of extreme values share. Each is y = mu + sigma (exp(xi w) - 1) / xi, for a fixed law of w.
#pragma once

#include "host/model/laws/family.hpp"

namespace pirp::model {

class ExtremeValueMap {
 public:
  /// From the arguments mu, sigma and xi.
  explicit ExtremeValueMap(const ArgumentChecks& need);

  /// y as a function of w.
  [[nodiscard]] Expr value_at(const Expr& w) const;
  /// The upper end of the reach, for a law of w whose upper tail is at most exp(-w).
  [[nodiscard]] Expr highest() const;
  /// w as a function of y. Beyond the ends it is huge, but finite.
  [[nodiscard]] Expr reduced(const Expr& y) const;
  /// That of y, from that of w.
  [[nodiscard]] Expr log_density(const Expr& w, const Expr& of_w) const;
  /// The values of y as w runs over the line. An end that no mass comes near is left open.
  [[nodiscard]] SymbolicInterval ends() const;
  /// Where the density varies, if that of w does so around this value, on a scale of 1.
  [[nodiscard]] Bump bump_at(const Expr& w) const;

 private:
  [[nodiscard]] Expr end() const { return location_ - scale_ / shape_; }

  Expr location_, scale_, shape_;
};

/// y at the arguments mu, sigma and xi.
Expr extreme_value_at(Arguments arguments, const Expr& w);

/// An entry of the Fisher information, which exists only for xi > -1/2 (Smith 1985).
inline Expr where_regular(const Expr& shape, const Expr& entry) { return select(-0.5 < shape, entry, NAN); }

}  // namespace pirp::model
