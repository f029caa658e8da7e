#include "host/asymptotics/stated/rule_formula.hpp"

#include <algorithm>

#include "host/expr/logarithm.hpp"
#include "host/model/laws/formulas.hpp"
#include "host/model/laws/restriction.hpp"
#include "host/model/quadrature/line_transform.hpp"
#include "host/numerics/gauss_legendre.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;
using numerics::GaussLegendre;

/// At level 0, of the values of a count.
constexpr Index kFirstCounts = 32;
/// The nodes leave out tails of mass exp(-this).
constexpr double kTailDepth = 32;
/// An end that is further out than this leaves nothing beyond it, and may be infinite.
constexpr double kFarDepth = 300;
/// An end is remote if it lies beyond that depth by this share of the way there from the last node. No tail
/// that ends as a low power does.
constexpr double kRemoteShare = 0.01;
/// Each adds three panels.
constexpr std::size_t kMostBumps = 4;

Expr at_depth(const Expr& reach, double depth) { return substitute(reach, {{tail_depth(), depth}}); }

Expr by_node(std::vector<double> values) { return Array::of_values(std::move(values)).at(spare_index()); }

/// Takes some nodes, which spare_index() numbers.
using Placement = std::function<void(const Expr& place, const Expr& weight, Index count)>;

/// Gauss's rule from a bump outwards, in t, where the distance is scale * sinh(t).
void place_from_bump(const Expr& from, const Expr& to, const Expr& scale, int level, const Placement& place) {
  const GaussLegendre& rule = GaussLegendre::of(GaussLegendre::kMostNodes);
  const int pieces = 1 << level;
  std::vector<double> shares, weights;
  for (int piece = 0; piece < pieces; ++piece) {
    for (std::size_t i = 0; i < rule.nodes.size(); ++i) {
      shares.push_back((piece + (1 + rule.nodes[i]) / 2) / pieces);
      weights.push_back(rule.weights[i] / 2 / pieces);
    }
  }
  const Expr ratio = abs(to - from) / scale,
             length = log1p(ratio + square(ratio) / (1 + sqrt(1 + square(ratio))));
  const Expr growth = exp(length * by_node(shares));
  place(from + select(from < to, scale, -scale) * (growth - 1 / growth) / 2,
        by_node(weights) * length * scale * (growth + 1 / growth) / 2, std::ssize(shares));
}

/// `kept` is the law given that its value is seen. The places are on the line.
void place_continuous(const Law& kept, const Law& whole, const LineTransform& line, int level,
                      const Placement& place) {
  const Expr low = line.to_line(at_depth(kept.reach.low, kTailDepth)),
             high = line.to_line(at_depth(kept.reach.high, kTailDepth));
  std::vector<Expr> centres;
  Expr scale = kInfinity;
  for (const Bump& bump : whole.bumps) {
    const Expr centre = line.to_line(bump.centre);
    centres.push_back(centre);
    scale = min(scale, bump.scale / exp(line.log_slope(centre)));
  }
  const std::vector<Expr> cuts = sorted_cuts(low, centres, high);
  place_from_bump(cuts[1], low, scale, level, place);
  place_from_bump(cuts.end()[-2], high, scale, level, place);
  for (std::size_t i = 1; i + 2 < cuts.size(); ++i) {
    for (const Expr& from : {cuts[i], cuts[i + 1]})
      place_from_bump(from, (cuts[i] + cuts[i + 1]) / 2, scale, level, place);
  }
}

void add_leaf_arguments(const Law& law, std::vector<Expr>& into) {
  if (!law.origin.empty()) return add_leaf_arguments(law.origin[0], into);
  std::ranges::copy(
      law.family != nullptr ? law.arguments : parts_within({&law.log_density, 1}, ~law.variable.mask()),
      std::back_inserter(into));
  for (const Law& part : law.components) add_leaf_arguments(part, into);
}

std::vector<Expr> predictors_of(const Law& law, Mask mask) {
  std::vector<Expr> arguments, predictors;
  add_leaf_arguments(law, arguments);
  for (const Expr& argument : arguments) {
    if (!argument.uses(mask)) continue;
    const Expr inner = innermost(argument, mask).inner;
    if (std::ranges::none_of(predictors, [&](const Expr& known) { return known.same(inner); }))
      predictors.push_back(inner);
  }
  return predictors;
}

/// The sums of the masses, of the scores and of their products, with predictor k as variable k.
class Moments {
 public:
  explicit Moments(std::size_t count) : first_(count), second_(count, std::vector<Expr>(count)) {}

  /// At `count` nodes, which spare_index() numbers.
  void add(const Expr& mass, const Expr& log_density, const Substitution& at_node, Index count) {
    std::vector<Expr> scores(first_.size());
    for (int k = 0; k < std::ssize(scores); ++k)
      scores[k] = substitute(derivative(log_density, Expr::variable(k)), at_node);
    const auto total = [&](const Expr& term) { return Expr::sum(spare_index(), count, times(mass, term)); };
    mass_ += total(1);
    for (std::size_t k = 0; k < scores.size(); ++k) {
      first_[k] += total(scores[k]);
      for (std::size_t l = k; l < scores.size(); ++l) second_[k][l] += total(scores[k] * scores[l]);
    }
  }

  [[nodiscard]] const Expr& mass() const { return mass_; }

  [[nodiscard]] FisherMatrix information(bool is_normalized) const {
    FisherMatrix matrix = second_;
    for (std::size_t k = 0; !is_normalized && k < first_.size(); ++k) {
      for (std::size_t l = k; l < first_.size(); ++l)
        matrix[k][l] = (second_[k][l] - first_[k] * first_[l] / mass_) / mass_;
    }
    return matrix;
  }

 private:
  Expr mass_;
  std::vector<Expr> first_;
  FisherMatrix second_;
};

/// The values that are seen as they are. False if no rule serves.
bool add_seen_values(const Law& law, const Law& kept, int level, Moments& moments) {
  const Expr& y = law.variable;
  if (law.discrete) {
    const Expr low = -floor(-at_depth(kept.reach.low, kTailDepth)),
               high = floor(at_depth(kept.reach.high, kTailDepth));
    const double all = (high - low).value() + 1, most = static_cast<double>(kFirstCounts << level);
    // Without a normaliser, nothing would show that values are missing.
    if (!law.normalized && !(all <= most)) return false;
    const Substitution at_node = {{y, min(low + spare_index(), max(low, high))}};
    const Expr mass = select(low + spare_index() <= high, exp(substitute(law.log_density, at_node)), 0);
    moments.add(mass, law.log_density, at_node, static_cast<Index>(std::fmin(all, most)));
    return true;
  }
  const Law* whole = &law;
  while (!whole->origin.empty()) whole = whole->origin.data();
  if (!law.normalized || whole->bumps.empty() || whole->bumps.size() > kMostBumps) return false;
  const bool opens = whole->support.low.is_constant() && whole->support.high.is_constant();
  const LineTransform line{opens ? whole->support : SymbolicInterval{}};
  const Expr on_line = substitute(law.log_density, line.opening(y)) + line.log_slope(y);
  place_continuous(kept, *whole, line, level, [&](const Expr& place, const Expr& weight, Index count) {
    moments.add(times(weight, exp(substitute(on_line, {{y, place}}))), on_line, {{y, place}}, count);
  });
  return true;
}

/// `tail` is in the law's variable, which becomes `end`.
void add_censored_mass(const Expr& tail, const Expr& y, const Expr& end, Moments& moments) {
  // The end is put in after the derivative is taken, since clamping it to the reach makes it seem to move.
  const Substitution at_end = {{y, end}};
  moments.add(substitute(tail, at_end), log_magnitude(tail), at_end, 1);
}

/// 1 where an end of the support moves with the first variables, and some mass is near it. For the laws of
/// extreme values, that depends on the shape.
Expr support_moves(const Law& law, std::size_t count) {
  Expr moves = 0;
  for (const auto side : {&SymbolicInterval::low, &SymbolicInterval::high}) {
    const Expr &end = law.support.*side, far = at_depth(law.reach.*side, kFarDepth);
    if (!end.uses(first_variables(static_cast<int>(count)))) continue;
    if (law.discrete) return 1;
    Expr speed = 0;
    for (int k = 0; k < static_cast<int>(count); ++k) speed += abs(derivative(end, Expr::variable(k)));
    const Expr is_remote = kRemoteShare * abs(far - at_depth(law.reach.*side, kTailDepth)) < abs(end - far);
    moves = max(moves, select(equal(speed, 0), 0, 1 - is_remote));
  }
  return moves;
}

}  // namespace

std::optional<RuleMatrix> rule_matrix(const Law& law, const std::optional<SymbolicInterval>& ends,
                                      std::size_t count, int level) {
  const SymbolicInterval censoring = ends.value_or(SymbolicInterval{});
  const Expr moves = support_moves(law, count);
  if (moves.is(1)) return {};
  Moments moments(count);
  Law kept = law;
  if (const std::optional<Tails> tails = ends ? tails_of(law) : std::nullopt) {
    // A count at an end is lumped with those beyond it.
    const double lumped = law.discrete ? 1 : 0;
    kept = conditioned(law, *tails, {censoring.low + lumped, censoring.high - lumped});
    const SymbolicInterval far{at_depth(law.reach.low, kFarDepth), at_depth(law.reach.high, kFarDepth)};
    if (!censoring.low.is(-kInfinity))
      add_censored_mass(tails->below, law.variable, max(censoring.low, floor(far.low) - lumped), moments);
    if (!censoring.high.is(kInfinity))
      add_censored_mass(tails->above, law.variable, min(censoring.high - lumped, -floor(-far.high)), moments);
  }
  if (!add_seen_values(law, kept, level, moments)) return {};

  RuleMatrix rule{moments.information(law.normalized),
                  moves + (law.normalized ? abs(moments.mass() - 1) : 0)};
  if (!ends) return rule;
  // As for a lifetime that is censored at time 0. There the nodes have no place.
  const Expr shows_nothing = max(censoring.high <= law.support.low, law.support.high <= censoring.low);
  for (std::vector<Expr>& row : rule.information) {
    for (Expr& entry : row) entry = entry.is(0) ? entry : select(shows_nothing, 0, entry);
  }
  rule.mass_error = select(shows_nothing, 0, rule.mass_error);
  return rule;
}

std::optional<RuleFormula> rule_formula(const StatedLaw& stated, Mask mask, int level) {
  const SymbolicInterval censoring = stated.censoring().value_or(SymbolicInterval{});
  const Law given = stated.uncensored(row_index(), kDraw);
  const std::vector<Expr> predictors = predictors_of(given, mask);
  if (std::ssize(predictors) > kMaxScalarParameters) return {};
  Substitution to_variables, back;
  std::vector<Composition> arguments;
  for (const Expr& predictor : predictors) {
    const Expr variable = Expr::variable(static_cast<int>(back.size()));
    to_variables.emplace_back(predictor, variable);
    back.emplace_back(variable, predictor);
    arguments.push_back({predictor, 1});
  }
  const Law law = given.with(to_variables);
  for (const Expr& part :
       {law.log_density, law.support.low, law.support.high, censoring.low, censoring.high}) {
    if (part.uses(mask)) return {};
  }
  std::optional<RuleMatrix> rule = rule_matrix(law, stated.censoring(), predictors.size(), level);
  if (!rule) return {};
  for (std::vector<Expr>& row : rule->information) {
    for (Expr& entry : row) entry = substitute(entry, back);
  }
  return RuleFormula{directions_of(std::move(rule->information), arguments), predictors,
                     substitute(rule->mass_error, back)};
}

}  // namespace pirp::asymptotics
