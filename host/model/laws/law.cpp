#include "host/model/laws/law.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>

namespace pirp::model {
namespace {

/// E (offset + scale Z)^power, from the moments of Z.
Expr affine_moment(const Expr& offset, const Expr& scale, int power, const std::function<Expr(int)>& of_z) {
  Expr total = 0;
  double ways = 1;
  for (int k = 0; k <= power; ++k) {
    total += ways * of_z(k) * pow(scale, k) * pow(offset, power - k);
    ways = ways * (power - k) / (k + 1);
  }
  return total;
}

/// factor(0) * ... * factor(count - 1)
Expr product(int count, const std::function<Expr(int)>& factor) {
  Expr total = 1;
  for (int i = 0; i < count; ++i) total *= factor(i);
  return total;
}

/// From the factorial moments, whose successive ratios are given, by Stirling's numbers of the second kind.
Expr count_moment(int power, const std::function<Expr(int)>& ratio) {
  std::vector<double> stirling(power + 1);
  stirling[0] = 1;
  for (int row = 1; row <= power; ++row) {
    for (int k = row; k >= 0; --k) stirling[k] = k == 0 ? 0 : k * stirling[k] + stirling[k - 1];
  }
  Expr total = 0;
  for (int k = 0; k <= power; ++k) total += stirling[k] * product(k, ratio);
  return total;
}

/// Adds the zeros of g, which is linear in y apart from absolute values.
void add_zeros(const Expr& g, const Expr& y, int depth, std::vector<Expr>& zeros) {
  const Expr slope = derivative(g, y);
  if (!slope.uses(y)) {
    if (!slope.is(0)) zeros.push_back(-substitute(g, {{y, 0}}) / slope);
    return;
  }
  Expr bent = g;
  while (!bent.is(Op::kAbs) && !bent.operands().empty()) {
    bent = Expr(*std::ranges::find_if(bent.operands(), [&](const Expr& e) { return e.uses(y); }));
  }
  if (depth == 0 || !bent.is(Op::kAbs)) return zeros.push_back(NAN);
  for (const Expr& side : {bent[0], -bent[0]}) add_zeros(substitute(g, {{bent, side}}), y, depth - 1, zeros);
}

}  // namespace

Expr Law::valid() const {
  Expr all = 1;
  for (const Check& check : checks) all *= check.holds;
  return all;
}

Law Law::with(const Substitution& replacements) const {
  Law law = *this;
  std::vector<Expr*> parts = {&law.variable,    &law.support.low, &law.support.high,
                              &law.log_density, &law.reach.low,   &law.reach.high};
  if (law.tails) parts.insert(parts.end(), {&law.tails->below, &law.tails->above});
  for (Expr& argument : law.arguments) parts.push_back(&argument);
  for (Expr& place : law.breaks) parts.push_back(&place);
  for (Bump& bump : law.bumps) parts.insert(parts.end(), {&bump.centre, &bump.scale, &bump.spread});
  for (Check& check : law.checks) parts.insert(parts.end(), {&check.holds, &check.value});
  for (Expr* part : parts) *part = substitute(*part, replacements);
  for (Law& component : law.components) component = component.with(replacements);
  return law;
}

Law Law::shifted(const Expr& offset) const {
  if (offset.is(0)) return *this;
  Law law = with({{variable, variable - offset}});
  law.variable = variable;
  law.family.clear();
  law.components.clear();
  for (Expr* end : {&law.support.low, &law.support.high, &law.reach.low, &law.reach.high}) {
    if (!std::isinf(end->value())) *end += offset;
  }
  for (Expr& place : law.breaks) place += offset;
  for (Bump& bump : law.bumps) bump.centre += offset;
  return law;
}

std::vector<Expr> Law::all_breaks() const {
  std::vector<Expr> all = breaks;
  for (const Expr& end : {support.low, support.high}) {
    if (!std::isinf(end.value())) all.push_back(end);
  }
  return all;
}

Mask Law::parents() const {
  return (log_density.mask() | support.low.mask() | support.high.mask() | valid().mask()) & ~variable.mask();
}

std::optional<Expr> Law::moment(int power) const {
  const std::vector<Expr>& a = arguments;
  const auto symmetric = [&](const Expr& centre, const Expr& scale, const std::function<Expr(int)>& ratio) {
    return affine_moment(centre, scale, power, [&](int k) { return k % 2 != 0 ? 0 : product(k / 2, ratio); });
  };
  if (power == 0) return 1;
  if (family == "bernoulli") return a[0];
  if (family == "binomial") return count_moment(power, [&](int i) { return (a[0] - i) * a[1]; });
  if (family == "poisson") return count_moment(power, [&](int) { return a[0]; });
  if (family == "neg_binomial") return count_moment(power, [&](int i) { return (a[0] + i) / a[1]; });
  if (family == "normal") return symmetric(a[0], a[1], [](int i) { return 2 * i + 1; });
  if (family == "lognormal") return exp(power * a[0] + square(power * a[1]) / 2);
  if (family == "exponential") return product(power, [&](int i) { return (1 + i) / a[0]; });
  if (family == "gamma") return product(power, [&](int i) { return (a[0] + i) / a[1]; });
  if (family == "chi_square") return product(power, [&](int i) { return a[0] + 2 * i; });
  if (family == "beta") return product(power, [&](int i) { return (a[0] + i) / (a[0] + a[1] + i); });
  if (family == "double_exponential") {
    return symmetric(a[0], a[1], [](int i) { return (2 * i + 1) * (2 * i + 2); });
  }
  if (family == "uniform") {
    return affine_moment(a[0], a[1] - a[0], power, [](int k) { return 1.0 / (k + 1); });
  }
  if (family == "student_t" || family == "cauchy") {
    if (family == "cauchy") return NAN;
    const auto ratio = [&](int i) { return (2 * i + 1) * a[0] / (a[0] - 2 * i - 2); };
    return select(power < a[0], symmetric(a[1], a[2], ratio), NAN);
  }
  if (family != "categorical" && family != "mixture") return {};
  Expr total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto part = family == "mixture" ? components[i].moment(power) : pow(Expr(i + 1.0), power);
    if (!part) return {};
    total += a[i] * *part;
  }
  return total;
}

Law make_density(const Expr& log_density, const SymbolicInterval& support, bool discrete,
                 const Expr& variable) {
  Law law{.variable = variable, .discrete = discrete, .normalized = false, .support = support};
  law.log_density = log_density;
  law.reach = support;
  law.singular = true;
  if (!discrete) law.breaks = find_breaks(log_density, variable);
  std::erase_if(law.breaks, [&](const Expr& at) { return at.same(support.low) || at.same(support.high); });
  law.checks = {{discrete ? support.low <= support.high : support.low < support.high, support.high,
                 "the upper end of the support must lie above the lower"}};
  return law;
}

std::vector<Expr> find_landmarks(const Expr& expr, const Expr& variable) {
  constexpr std::size_t kMostLandmarks = 32;
  constexpr double kLargestPart = 100;
  std::vector<Expr> found;
  std::unordered_set<std::uint64_t> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& e) {
    if (!e.uses(variable) || found.size() >= kMostLandmarks || !seen.insert(e.hash()).second) return;
    if ((e.is(Op::kAdd) || e.is(Op::kSubtract)) && e.size() < kLargestPart) {
      for (const bool logged : {false, true}) {
        const Expr line = logged ? substitute(e, {{variable, exp(variable)}}) : e,
                   slope = derivative(line, variable);
        if (slope.uses(variable) || slope.is(0)) continue;
        const Expr zero = -substitute(line, {{variable, 0}}) / slope;
        return found.push_back(logged ? exp(zero) : zero);
      }
    }
    std::ranges::for_each(e.operands(), std::cref(visit));
  };
  visit(expr);
  return found;
}

std::vector<Expr> find_breaks(const Expr& expr, const Expr& variable) {
  std::vector<Expr> breaks;
  std::unordered_set<std::uint64_t> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& e) {
    if (!e.uses(variable) || !seen.insert(e.hash()).second) return;
    if (e.is(Op::kAbs)) add_zeros(e[0], variable, 2, breaks);
    if (e.is(Op::kMin) || e.is(Op::kMax) || e.is(Op::kLess) || e.is(Op::kLessEqual)) {
      add_zeros(e[0] - e[1], variable, 2, breaks);
    }
    if (e.is(Op::kFloor)) breaks.emplace_back(NAN);
    std::ranges::for_each(e.operands(), std::cref(visit));
  };
  visit(expr);
  seen.clear();
  std::erase_if(breaks, [&](const Expr& place) { return !seen.insert(place.hash()).second; });
  return breaks;
}

}  // namespace pirp::model
