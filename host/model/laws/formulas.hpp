// Pieces of mathematics that several families share.
#pragma once

#include "host/model/laws/family.hpp"

namespace pirp::model {

/// A law's reach leaves a mass of at most exp(-tail_depth()) beyond each end.
inline Expr tail_depth() { return Expr::variable(kTail); }

inline SymbolicInterval around(const Expr& centre, const Expr& radius) {
  return {centre - radius, centre + radius};
}

inline Expr inv_logit(const Expr& x) { return 1 / (1 + exp(-x)); }

/// How far from its mean a sum of terms of size 1 reaches, by Bernstein's inequality.
Expr bernstein_radius(const Expr& variance);

/// The reach of Poisson laws with means in this range.
SymbolicInterval poisson_reach(const SymbolicInterval& mean);

Expr log_choose(const Expr& n, const Expr& y);

/// The number of successes in n trials, for arguments that need no more checks.
void define_binomial(Law& law, const Expr& n, const Expr& p);

/// The tails of a count on the whole line, from those at a count of its support other than the last.
Tails count_tails(const Law& law, const std::function<Tails(const Expr&)>& at_count);
Tails binomial_tails(const Law& law, const Expr& p);
/// For the failures before `shape` successes, whose odds are `stop` to `go`.
Tails negative_binomial_tails(const Law& law, const Expr& shape, const Expr& stop, const Expr& go);

/// Of a negative binomial about its shape, at a fixed mean. With G its generating function, that is the
/// integral over t > 0 of exp(-shape t) (t (1 - G(exp(-t))) / (1 - exp(-t)) - 1 + exp(-mean t)).
Expr shape_information(const Expr& mean, const Expr& shape);

FisherMatrix diagonal_matrix(const std::vector<Expr>& entries);

using Sequence = std::function<Expr(int)>;

/// factor(0) * ... * factor(count - 1)
Expr product_of_first(int count, const Sequence& factor);

/// E (offset + scale Z)^power, from the moments of Z.
Expr affine_moment(const Expr& offset, const Expr& scale, int power, const Sequence& moment_of_z);

/// The same for a symmetric Z, from the ratios E Z^(2i + 2) / E Z^(2i).
Expr symmetric_moment(const Expr& centre, const Expr& scale, int power, const Sequence& ratio);

/// E X^power from the ratios of X's successive factorial moments, by Stirling's numbers of the second kind.
Expr count_moment(int power, const Sequence& ratio);

inline double draw_uniform(Random& random) { return std::uniform_real_distribution<>()(random); }
inline double draw_gamma(double shape, Random& random) { return std::gamma_distribution<>(shape)(random); }

}  // namespace pirp::model
