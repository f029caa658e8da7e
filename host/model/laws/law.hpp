// The law of one scalar, as expressions in that scalar and in whatever its arguments use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/model/variables.hpp"
#include "host/numerics/interval.hpp"

namespace pirp::model {

struct SymbolicInterval {
  Expr low = -kInfinity, high = kInfinity;

  [[nodiscard]] Expr contains(const Expr& x) const { return (low <= x) * (x <= high); }
  [[nodiscard]] SymbolicInterval overlap(const SymbolicInterval& other) const {
    return {max(low, other.low), min(high, other.high)};
  }
  /// Unlike the overlap, it is never empty.
  [[nodiscard]] SymbolicInterval clamped(const SymbolicInterval& ends) const {
    return {clamp(low, ends.low, ends.high), clamp(high, ends.low, ends.high)};
  }
};

/// A place where a density varies, and the distance over which it does.
struct Bump {
  Expr centre, scale;
  Expr spread = 0;  ///< It varies so for this far to either side.
};

/// P(X <= x) and P(X > x), each accurate where it is small. They hold on the whole line.
struct Tails {
  Expr below, above;

  /// From the mass beyond the point, on the side that `is_left` names.
  static Tails from_outer(const Expr& is_left, const Expr& outer_mass);

  /// At a place that may be infinite. `x` is the variable that the tails are in.
  [[nodiscard]] Tails at(const Expr& x, const Expr& place) const;
  /// P(from < X <= to), for finite places.
  [[nodiscard]] Expr mass_between(const Expr& x, const Expr& from, const Expr& to) const;
};

/// The mass between two places, from the smaller of the tails there.
Expr mass_between(const Tails& start, const Tails& end);

/// Tails of mass exp(-kNegligibleTail), two for each output, add up to less than kNegligibleMass.
inline constexpr double kNegligibleTail = 45;

/// For a variable that only stands for its statistic. Both are written in the variable.
struct Coding {
  Expr value;  ///< Of the statistic.
  Expr place;  ///< Of the variable, where the statistic has this value. Infinite if it never has.
};

class LawFamily;

struct Law {
  const LawFamily* family = nullptr;  ///< Null for any other density than a named law's.
  std::vector<Expr> arguments;        ///< For a mixture, the weights.
  std::vector<Law> components;        ///< Of a mixture.
  Expr variable;
  bool discrete = false;   ///< On the whole numbers.
  bool normalized = true;  ///< False for the user's own density, until normalize().
  SymbolicInterval support;
  Expr log_density;  ///< Holds within the support.
  /// Within the support, and with a mass of at most exp(-kTail) beyond each end.
  SymbolicInterval reach;
  std::optional<Tails> tails;
  std::vector<Bump> bumps;            ///< Of a continuous law. Empty: they have to be searched for.
  std::vector<Expr> breaks;           ///< Jumps and kinks inside the support, as find_breaks() gives them.
  bool singular = false;              ///< The density may be unbounded, or like a root, at an end or a break.
  bool has_integrand_breaks = false;  ///< Between two of those, an integrand may vary as fast as it likes.
  std::vector<Check> checks;
  std::vector<Law> origin;   ///< At most one: the law that this was made from; see derive_from().
  bool is_censored = false;  ///< It is its origin, clamped to its two arguments.
  /// Bounded formulas that step where the mass passes a cut. Between those, the model may be level.
  std::vector<Expr> transitions;
  std::optional<Coding> coding;
  /// The variable is this function of earlier counts, and need not be whole. NaN where those are impossible.
  std::optional<Expr> determined;

  /// What later laws and functions see.
  [[nodiscard]] Expr value() const { return coding ? coding->value : variable; }
  /// Minus infinity outside the support.
  [[nodiscard]] Expr log_density_anywhere() const {
    return select(support.contains(variable), log_density, -kInfinity);
  }
  /// 1 where every check holds, and otherwise 0.
  [[nodiscard]] Expr valid() const;
  /// The same law with other variables or values put in. `variable` may only be renamed.
  [[nodiscard]] Law with(const Substitution& replacements) const;
  /// The same law with these values of its parents.
  [[nodiscard]] Law at_parents(const Values& values) const { return with(parents_at(values)); }
  [[nodiscard]] Substitution parents_at(const Values& values) const;
  /// The law of X + offset.
  [[nodiscard]] Law shifted(const Expr& offset) const;
  /// The breaks, and the finite ends of the support.
  [[nodiscard]] std::vector<Expr> all_breaks() const;
  /// Every variable that the law depends on, but its own.
  [[nodiscard]] Mask parents() const;
  [[nodiscard]] bool is_part_of_vector() const;
  /// E X^power, where it has a closed form. It is NaN where the integral diverges.
  [[nodiscard]] std::optional<Expr> moment(int power) const;

  /// For a law that has been changed into something that its family does not describe.
  void forget_family();
  /// Adds the jumps and kinks of a function of the variable, so that a quadrature will respect them.
  void add_breaks_of(const Expr& integrand);
};

/// Bounds on a formula, where its first variables have these ranges and the others may be anything.
numerics::Interval enclosure(const Expr& formula, std::span<const numerics::Interval> ranges = {});

/// Any density, normalised or not.
Law make_density(const Expr& log_density, const SymbolicInterval& support, bool discrete,
                 const Expr& variable);

/// log p(y) = sum of coefficient * feature(y) + log_scale + log_base(y), within the support. The features are
/// the sufficient statistics of an exponential family, and their coefficients its natural parameters.
struct NaturalForm {
  std::vector<Term> terms;
  Expr log_scale, log_base;
};
std::optional<NaturalForm> natural_form(const Law& law);

}  // namespace pirp::model
