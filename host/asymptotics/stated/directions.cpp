#include "host/asymptotics/stated/directions.hpp"

#include <algorithm>

#include "host/expr/gradient.hpp"
#include "host/expr/logarithm.hpp"
#include "host/expr/saturation.hpp"
#include "host/model/laws/family.hpp"

namespace pirp::asymptotics {

using namespace model;

namespace {

bool is_any_of(const Expr& node, std::initializer_list<Op> operations) {
  return std::ranges::any_of(operations, [&](Op op) { return node.is(op); });
}

/// Whether it has a function that levels off, or underflows.
bool has_far_tail(const Expr& formula) {
  return std::ranges::any_of(all_nodes({&formula, 1}), [](const Expr& node) {
    const bool is_high_power = node.is(Op::kPow) && !(std::abs(node[1].value()) <= kHighestExpandedPower);
    return is_high_power || is_any_of(node, {Op::kExp, Op::kErfc, Op::kTanh, Op::kExpm1});
  });
}

/// sqrt(information) * |slope|
Expr root_weight(const Expr& information, const Composition& argument) {
  const Expr plain = sqrt(information) * argument.outer_slope, predictor = Expr::variable(kTermWeight);
  const Expr of_link = substitute(plain, {{argument.inner, predictor}});
  if (!has_far_tail(of_link)) return plain;
  return substitute(exp(log_magnitude(of_link)), {{predictor, argument.inner}});
}

/// Whether its tails lie within its predictor, and so beyond root_weight(), as in g + (1 - g) Phi(u).
bool has_tail_within(const Expr& chance, Mask mask) {
  const Expr inner = innermost(chance, mask).inner;
  return inner.uses(mask) && has_far_tail(inner) &&
         !has_far_tail(substitute(chance, {{inner, Expr::variable(kTermWeight)}}));
}

/// For such chances: J = trials * the sum over the outcomes of p (grad log p) (grad log p)', all in
/// logarithms.
std::optional<std::vector<Direction>> directions_of_outcomes(const Law& law, Mask mask) {
  const bool is_binary = law.family == &families::bernoulli() || law.family == &families::binomial();
  const bool has_trials = law.family == &families::binomial() || law.family == &families::multinomial();
  if (!is_binary && !has_trials && law.family != &families::categorical()) return {};
  const Expr trials = has_trials ? law.arguments[0] : 1;
  std::vector<Expr> chances(law.arguments.begin() + (has_trials ? 1 : 0), law.arguments.end());
  // A list of chances has each as it is wanted, and only a difference among them loses digits.
  const auto loses_digits = [&](const Expr& chance) {
    return (is_binary || chance.is(Op::kSubtract)) && has_tail_within(chance, mask);
  };
  if (trials.uses(mask) || std::ranges::none_of(chances, loses_digits)) return {};
  if (is_binary) chances.push_back(1 - chances[0]);
  std::vector<Direction> directions;
  for (const Expr& chance : chances) {
    const Expr log_chance = log_magnitude(chance);
    directions.push_back({sqrt(trials) * exp(log_chance / 2), {{1, log_chance}}});
  }
  return directions;
}

/// The logistic link is so common that it gets a short formula: the information about the log odds u is
/// trials * p (1 - p), whose root is h / (1 + h^2) with h = exp(-|u| / 2).
std::optional<Direction> logistic_direction(const Law& law, Mask mask) {
  const bool has_trials = law.family == &families::binomial() && !law.arguments[0].uses(mask);
  const std::optional<Expr> log_odds =
      has_trials || law.family == &families::bernoulli() ? log_odds_of(law.arguments.back()) : std::nullopt;
  if (!log_odds || !log_odds->uses(mask)) return {};
  const Expr h = exp(-0.5 * abs(*log_odds));
  return Direction{sqrt(has_trials ? law.arguments[0] : 1) * h / (1 + h * h), {{1, *log_odds}}};
}

/// The share of a diagonal entry below which what the earlier directions leave of it is rounding.
constexpr double kExplained = 1e-13;

}  // namespace

// Cholesky's method, which takes one direction out of the matrix at a time.
std::vector<Direction> directions_of(FisherMatrix matrix, const std::vector<Composition>& arguments) {
  const FisherMatrix whole = matrix;
  std::vector<Direction> directions;
  for (std::size_t r = 0; r < matrix.size(); ++r) {
    const Expr left = matrix[r][r];
    if (left.is(0)) continue;
    const auto is_zero = [](const Expr& entry) { return entry.is(0); };
    if (left.same(whole[r][r]) &&
        std::all_of(matrix[r].begin() + std::ptrdiff_t(r) + 1, matrix[r].end(), is_zero)) {
      directions.push_back({root_weight(left, arguments[r]), {{1, arguments[r].inner}}});
      continue;
    }
    // A pivot of 1 stands in for one that is spent, so that no quotient or slope is undefined.
    const Expr is_spent = left <= kExplained * whole[r][r], pivot = select(is_spent, 1, left);
    Direction& direction = directions.emplace_back(
        Direction{select(is_spent, 0, sqrt(pivot)), {{arguments[r].outer_slope, arguments[r].inner}}});
    for (std::size_t k = r + 1; k < matrix.size(); ++k) {
      if (matrix[r][k].is(0)) continue;
      const Expr ratio = matrix[r][k] / pivot;
      direction.terms.push_back({ratio * arguments[k].outer_slope, arguments[k].inner});
      for (std::size_t l = k; l < matrix.size(); ++l) matrix[k][l] = matrix[k][l] - ratio * matrix[r][l];
    }
  }
  return directions;
}

std::optional<std::vector<Direction>> information_directions(const Law& law, Mask mask) {
  if (const std::optional<Direction> logistic = logistic_direction(law, mask)) return {{*logistic}};
  if (auto outcomes = directions_of_outcomes(law, mask)) return outcomes;
  const std::optional<FisherMatrix> whole =
      law.family == nullptr ? std::nullopt : law.family->fisher_information(law.arguments);
  if (!whole) return {};
  std::vector<std::size_t> moving;
  std::vector<Composition> arguments;
  for (std::size_t k = 0; k < law.arguments.size(); ++k) {
    if (!law.arguments[k].uses(mask)) continue;
    moving.push_back(k);
    arguments.push_back(innermost(law.arguments[k], mask));
  }
  FisherMatrix part(moving.size());
  for (std::size_t r = 0; r < moving.size(); ++r) {
    for (const std::size_t k : moving) {
      const Expr& entry = part[r].emplace_back((*whole)[moving[r]][k]);
      if (entry.is_constant() && std::isnan(entry.value())) return {};
    }
  }
  return directions_of(std::move(part), arguments);
}

Expr within_monotone_link(const Expr& formula, Mask mask) {
  const auto moves = [&](const Expr& operand) { return operand.uses(mask); };
  const bool is_monotone =
      is_any_of(formula, {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide, Op::kNegate, Op::kSqrt,
                          Op::kExp, Op::kLog, Op::kLog1p, Op::kExpm1, Op::kErfc, Op::kAtan, Op::kTanh});
  if (!is_monotone || std::ranges::count_if(formula.operands(), moves) != 1) return formula;
  return within_monotone_link(*std::ranges::find_if(formula.operands(), moves), mask);
}

}  // namespace pirp::asymptotics
