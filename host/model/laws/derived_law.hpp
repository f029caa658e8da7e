// Laws that are made from other laws, or from other statistics.
#pragma once

#include "host/model/laws/law.hpp"

namespace pirp::model {

/// Values of a function of counts that agree to this share of their size are one value.
inline constexpr double kSameValueOfFunction = 1e-12;

/// Notes that `law` varies only as `origin` and two places on its line do. Its features are then sought in
/// those, whose enclosures are far tighter than those of its own formulas.
void derive_from(Law& law, const Law& origin, const SymbolicInterval& places,
                 const std::vector<Expr>& transitions = {});

/// The bumps of a law, or of the one that it was cut from. Those of a count are read off its reach.
std::vector<Bump> original_bumps(const Law& law);

/// For Law::transitions: a step as each bump of the law passes each cut.
std::vector<Expr> transitions_at(std::span<const Expr> cuts, const Law& law);

/// The law of a count plus earlier ones. Unlike Law::shifted(), it keeps the count's normal limit.
Law shifted_count(const Law& count, const Expr& offset);

/// All the mass lies at `function`, which is the law's only argument. `possible` is 0 at values of the
/// earlier counts that cannot occur together.
Law point_mass(const Expr& function, const Expr& possible, const Expr& variable);

}  // namespace pirp::model
