#include "host/model/quadrature/line_transform.hpp"

namespace pirp::model {

Expr LineTransform::to_line(const Expr& y) const {
  if (is_open(ends.low) && is_open(ends.high)) return y;
  return (is_open(ends.low) ? 0 : log(y - ends.low)) - (is_open(ends.high) ? 0 : log(ends.high - y));
}

Expr LineTransform::from_line(const Expr& u) const {
  if (is_open(ends.low)) return is_open(ends.high) ? u : ends.high - exp(-u);
  if (is_open(ends.high)) return ends.low + exp(u);
  const Expr inset = (ends.high - ends.low) / (1 + exp(abs(u)));
  return select(u < 0, ends.low + inset, ends.high - inset);
}

Expr LineTransform::log_slope(const Expr& u) const {
  if (is_open(ends.low)) return is_open(ends.high) ? 0 : -u;
  return is_open(ends.high) ? u : log(ends.high - ends.low) - log1p_exp(u) - log1p_exp(-u);
}

Substitution LineTransform::opening(const Expr& variable) const {
  const Expr &y = variable, log_width = log(ends.high - ends.low);
  Substitution all = {{y, from_line(y)}};
  if (!is_open(ends.low))
    all.emplace_back(log(y - ends.low), is_open(ends.high) ? y : log_width - log1p_exp(-y));
  if (!is_open(ends.high))
    all.emplace_back(log(ends.high - y), is_open(ends.low) ? -y : log_width - log1p_exp(y));
  if (is_open(ends.high) && ends.low.value() > 0)
    all.emplace_back(log(y), log(ends.low) + log1p_exp(y - log(ends.low)));
  if (ends.high.is(1)) all.emplace_back(log1p(-y), Expr(all.back().second));
  return all;
}

}  // namespace pirp::model
