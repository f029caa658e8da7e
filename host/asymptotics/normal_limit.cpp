#include "host/asymptotics/normal_limit.hpp"

#include "host/expr/logarithm.hpp"
#include "host/model/laws/family.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// A slope below this, at n = 2^260 or more, may be far in a tail, or information that stays bounded. It is
/// the latter if its logarithm differs by over the second figure at an n that is less by the third.
constexpr double kTiny = 1e-29, kSameSlope = 1e-6, kSmallerSize = 0x1p-40;
/// A logarithm may itself be so large that this share of it, which is rounding, is more.
constexpr double kRoundingOfLogarithm = 1e-13;
/// A count's chance below this may have lost its digits to a difference, as in 1 - Phi(x).
constexpr double kRareChance = 1e-7;
/// This keeps the precision finite where a chance is 0.
constexpr double kLeastChance = 1e-305;

using Row = std::array<double, std::size_t{2} * kFirstScratch>;

/// Rounding a large count changes nothing in the limit, but it hides the slope.
Expr unrounded(const Expr& expr, Mask counts) {
  if (!expr.uses(counts) || expr.operands().empty()) return expr;
  if (expr.is(Op::kFloor)) return unrounded(expr[0], counts);
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(unrounded(operand, counts));
  return expr.with_operands(operands);
}

}  // namespace

/// The centre is the law's reach at no distance, and the precision is minus the curvature there.
NormalLimit::NormalLimit(const Law& law, std::span<const int> columns, Mask counts)
    : centre_(unrounded(substitute(law.reach.high, {{Expr::variable(kTail), 0}}), counts)) {
  const Expr size = Expr::variable(kSize);
  Expr precision = -derivative(derivative(law.log_density, law.variable), law.variable);
  precision = substitute(precision, {{law.variable, centre_}});
  // A chance that rounds to 1 still has the variance of that rounding.
  if (law.discrete) precision = min(precision, 1 / (kEpsilon / 4 * centre_));
  const std::optional<Expr> variance = law.family->variance(law.arguments);
  const Expr log_precision = variance ? -log_magnitude(*variance) : log_magnitude(max(precision, 0));
  has_variance_ = variance.has_value();
  if (variance) precision = 1 / max(*variance, kLeastChance * size);

  std::vector<Expr> plain = {sqrt(max(precision, 0))}, logarithms, signs;
  for (const int variable : columns) {
    const Expr column = Expr::variable(variable);
    const Expr slope = column.same(law.variable) ? -1 : derivative(centre_, column);
    moves_.push_back(!slope.is(0));
    plain.push_back(slope);
    logarithms.push_back((log_precision - log(size)) / 2 + log_magnitude(slope));
    signs.push_back(sign(slope));
  }
  logarithms.insert(logarithms.end(), signs.begin(), signs.end());
  plain_ = Function(plain);
  logarithms_ = Function(logarithms);
}

NormalLimit::Slopes NormalLimit::slopes(const Values& values, Index unknowns) const {
  Row row;
  plain_(values, std::span(row).first(plain_.outputs()));
  Slopes found{.standard_error = row[0] > 0 ? 1 / row[0] : 0};
  bool is_in_range = !has_variance_ || row[0] * row[0] * values[kSize] * kRareChance < 1;
  for (std::size_t i = 0; i < moves_.size(); ++i) {
    found.factors[i] = row[0] / std::sqrt(values[kSize]) * row[i + 1];
    const double size = std::abs(found.factors[i]);
    is_in_range &= !moves_[i] || (size < kInfinity && (size >= kTiny || std::cmp_greater_equal(i, unknowns)));
  }
  if (!is_in_range) retake_in_logarithms(values, unknowns, found);
  return found;
}

void NormalLimit::retake_in_logarithms(Values values, Index unknowns, Slopes& slopes) const {
  const Index count = std::ssize(moves_);
  Row now, earlier;
  logarithms_(values, std::span(now).first(2 * count));
  values[kSize] *= kSmallerSize;
  bool has_earlier = false;
  const auto grows = [&](Index i) {
    if (!std::exchange(has_earlier, true)) logarithms_(values, std::span(earlier).first(count));
    return std::abs(earlier[i] - now[i]) < kSameSlope + kRoundingOfLogarithm * std::abs(now[i]);
  };
  for (Index i = 0; i < count; ++i) {
    double& factor = slopes.factors[i];
    const bool is_finite = std::isfinite(now[i]);
    const bool is_tiny = is_finite ? now[i] < std::log(kTiny) : std::abs(factor) < kTiny;
    if (!moves_[i] || now[i] == -kInfinity || (i < unknowns && is_tiny && !grows(i))) {
      factor = 0;
    } else if (is_finite) {
      factor = now[count + i];
      slopes.exponents[i] = now[i];
    }
  }
}

}  // namespace pirp::asymptotics
