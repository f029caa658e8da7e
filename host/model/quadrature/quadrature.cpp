#include "host/model/quadrature/quadrature.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

namespace pirp::model {
namespace {

constexpr int kHighestPower = 16;

using Terms = std::vector<Term>;

int power_of(const Expr& feature, const Expr& variable) {
  for (int power = 0; power <= kHighestPower; ++power) {
    if (feature.same(pow(variable, power))) return power;
  }
  return -1;
}

void add_term(Terms& terms, const Expr& feature, const Expr& coefficient) {
  const auto found =
      std::ranges::find_if(terms, [&](const Term& term) { return term.feature.same(feature); });
  if (found == terms.end()) return terms.push_back({feature, coefficient});
  found->coefficient += coefficient;
}

std::optional<Terms> product_of(const Terms& left, const Terms& right, const Expr& variable) {
  Terms terms;
  for (const Term& a : left) {
    for (const Term& b : right) {
      const int i = power_of(a.feature, variable), j = power_of(b.feature, variable);
      const auto [first, second] =
          std::minmax({a.feature, b.feature}, [](auto& p, auto& q) { return p.hash() < q.hash(); });
      add_term(terms, i >= 0 && j >= 0 ? pow(variable, i + j) : first * second,
               a.coefficient * b.coefficient);
    }
  }
  return terms.size() > 64 ? std::nullopt : std::optional(terms);
}

std::optional<Terms> expanded(const Expr& e, const Expr& variable) {
  if (e.is(Op::kNegate)) return separate(-1 * e[0], variable);
  if (e.is(Op::kDivide) && !e[1].same(e[0])) {
    if (!e[1].uses(variable)) return separate(e[0] * (1 / e[1]), variable);
    if (!e[0].is(1)) return separate(e[0] * (1 / e[1]), variable);
  }
  if (e.is(Op::kLog) && e[0].is(Op::kMultiply) && e.uses(~variable.mask())) {
    return separate(log(abs(e[0][0])) + log(abs(e[0][1])), variable);
  }
  const bool is_sum = e.is(Op::kAdd) || e.is(Op::kSubtract);
  if (!is_sum && !e.is(Op::kMultiply) && !e.is(Op::kTimes)) return {};
  std::optional<Terms> left = separate(e[0], variable);
  const std::optional<Terms> right = e[1].same(e[0]) ? left : separate(e[1], variable);
  if (!left || !right) return {};
  if (!is_sum) return product_of(*left, *right, variable);
  for (const Term& term : *right)
    add_term(*left, term.feature, e.is(Op::kAdd) ? term.coefficient : -term.coefficient);
  return left;
}

std::optional<Expr> closed_expectation(const Law& law, const Expr& function) {
  const auto terms = separate(function, law.variable);
  if (!terms) return {};
  Expr total = 0;
  for (const Term& term : *terms) {
    const int power = power_of(term.feature, law.variable);
    const auto moment = power < 0 ? std::nullopt : law.moment(power);
    if (!moment) return {};
    total += term.coefficient * *moment;
  }
  return total;
}

/// The masses of a grid's nodes, as expressions in the law's parents.
struct SymbolicRule {
  OutputGrid grid;
  Nodes nodes;
  std::vector<Expr> log_masses;

  SymbolicRule(const Law& law, const Region& region, double tail)
      : grid(law, region, tail), nodes(grid.nodes(grid.kind() == OutputGrid::kCells ? 16 * kFine : kFine)) {
    constexpr Index kMostNodes = 4000;
    if (std::ssize(nodes.positions) > kMostNodes) {
      throw CannotDiscretize("an integral over the law needs too many nodes; narrow the ranges");
    }
    const Expr width = Expr::variable(kColumnWeight), log_mass = grid.log_mass(width);
    const bool inside = grid.kind() == OutputGrid::kSmooth || grid.kind() == OutputGrid::kCells;
    const Expr anywhere =
        inside ? log_mass : select(law.support.contains(law.variable), log_mass, -kInfinity);
    for (std::size_t i = 0; i < nodes.positions.size(); ++i) {
      log_masses.push_back(
          substitute(anywhere, {{law.variable, nodes.positions[i]}, {width, nodes.widths[i]}}) +
          nodes.log_weights[i]);
    }
  }
};

/// Gauss's rule for a measure that is given by many more nodes, by the Lanczos recurrence.
Quadrature gauss_rule(const Quadrature& fine, int count) {
  const Eigen::Map<const Eigen::ArrayXd> x(fine.values.data(), std::ssize(fine.values));
  Eigen::ArrayXd now = Eigen::Map<const Eigen::ArrayXd>(fine.weights.data(), x.size()).sqrt();
  Eigen::ArrayXd before = Eigen::ArrayXd::Zero(x.size());
  Eigen::VectorXd diagonal(count), beside(count);
  for (int k = 0; k < count; ++k) {
    diagonal[k] = (x * now.square()).sum();
    before = (x - diagonal[k]) * now - (k == 0 ? 0 : beside[k - 1]) * before;
    beside[k] = std::sqrt(before.square().sum());
    before /= beside[k];
    now.swap(before);
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> roots;
  roots.computeFromTridiagonal(diagonal, beside.head(count - 1), Eigen::EigenvaluesOnly);
  Quadrature rule{.log_normalizer = fine.log_normalizer};
  for (const double root : roots.eigenvalues()) {
    double previous = 0, polynomial = 1, squares = 1;
    for (int k = 0; k + 1 < count; ++k) {
      const double next =
          ((root - diagonal[k]) * polynomial - (k == 0 ? 0 : beside[k - 1]) * previous) / beside[k];
      previous = std::exchange(polynomial, next);
      squares += next * next;
    }
    if (!(squares < 1e25)) continue;
    rule.values.push_back(std::clamp(root, fine.values.front(), fine.values.back()));
    rule.weights.push_back(1 / squares);
  }
  const double total = std::accumulate(rule.weights.begin(), rule.weights.end(), 0.0);
  for (double& weight : rule.weights) weight /= total;
  return rule;
}

}  // namespace

std::optional<Terms> separate(const Expr& expr, const Expr& variable) {
  if (!expr.uses(variable)) return Terms{{1, expr}};
  if (std::optional<Terms> terms = expanded(expr, variable)) {
    std::erase_if(*terms, [](const Term& term) { return term.coefficient.is(0); });
    return terms;
  }
  return expr.uses(~variable.mask()) ? std::nullopt : std::optional(Terms{{expr, 1}});
}

Quadrature quadrature(const Law& law, double fineness, double tail) {
  const OutputGrid grid(law, Region{}, tail);
  const Nodes nodes = grid.nodes(grid.kind() == OutputGrid::kCells ? 64 * fineness : fineness);
  const Function log_mass(grid.log_mass(Expr::variable(kColumnWeight)));
  std::vector<double> logs = nodes.log_weights;
  Values at{};
  for (std::size_t i = 0; i < logs.size(); ++i) {
    at[index_of(law.variable)] = nodes.positions[i];
    at[kColumnWeight] = nodes.widths[i];
    logs[i] += log_mass(at);
    if (!(logs[i] < kInfinity))
      throw CannotDiscretize("the density is not a finite number throughout its support");
  }
  const double top = std::ranges::max(logs);
  const std::vector<double> values = grid.values(nodes.positions);
  Quadrature rule;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (!(std::exp(logs[i] - top) > 0)) continue;
    rule.values.push_back(values[i]);
    rule.weights.push_back(std::exp(logs[i] - top));
  }
  if (rule.values.empty()) throw CannotDiscretize("the density is nowhere positive");
  const double total = std::accumulate(rule.weights.begin(), rule.weights.end(), 0.0);
  for (double& weight : rule.weights) weight /= total;
  rule.log_normalizer = top + std::log(total);
  return rule;
}

Quadrature prior_quadrature(const FreeParameter& parameter, int count) {
  if (!parameter.weights.empty()) {
    Quadrature rule;
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (parameter.weights[i] == 0) continue;
      rule.values.push_back(parameter.values[i]);
      rule.weights.push_back(parameter.weights[i]);
    }
    return rule;
  }
  if (!parameter.prior) throw InputError(parameter.place + ": " + parameter.name + " states no prior");
  try {
    const Law& law = *parameter.prior;
    if (law.discrete) return quadrature(law);
    const Quadrature fine = quadrature(law, std::max(kFine, 2.0 * count));
    // Polynomials cannot follow a heavy tail or a wide spread of scales, but the grid's own nodes can.
    const auto quantile = [&](double level) {
      std::size_t i = 0;
      while (i + 1 < fine.weights.size() && (level -= fine.weights[i]) > 0) ++i;
      return fine.values[i];
    };
    if (fine.values.back() - fine.values.front() > 100 * (quantile(0.9) - quantile(0.1))) {
      return quadrature(law, count / 8.0);
    }
    return gauss_rule(fine, count);
  } catch (const CannotDiscretize& error) {
    throw InputError(parameter.place + ": in the prior of " + parameter.name + ", " + error.what());
  }
}

std::vector<Expr> expectations(const Law& law, const std::vector<Expr>& functions, const Region& region) {
  std::vector<Expr> means, shares;
  std::optional<SymbolicRule> rule;
  for (const Expr& function : functions) {
    if (const auto mean = closed_expectation(law, function)) {
      means.push_back(*mean);
      continue;
    }
    if (!rule) {
      Law cut = law;
      for (const Expr& place :
           law.discrete ? std::vector<Expr>() : find_breaks(reduce(Op::kAdd, functions), law.variable)) {
        if (!(place.value() <= law.support.low.value() || place.value() >= law.support.high.value()))
          cut.breaks.push_back(place);
      }
      cut.singular |= !cut.breaks.empty();
      rule.emplace(cut, region, 1.5 * kNegligibleTail);
      const Expr log_total = log_sum_exp(rule->log_masses);
      for (const Expr& log_mass : rule->log_masses) shares.push_back(exp(log_mass - log_total));
    }
    const Expr at_position = substitute(function, rule->grid.to_position());
    std::vector<Expr> terms;
    for (const double position : rule->nodes.positions) {
      terms.push_back(times(shares[terms.size()], substitute(at_position, {{law.variable, position}})));
    }
    // An integral to which the outermost nodes still contribute diverges, or as good as.
    std::vector<Expr> sizes = terms;
    for (Expr& size : sizes) size = abs(size);
    const bool smooth = rule->grid.kind() == OutputGrid::kSmooth;
    const Expr fringe = (smooth || law.support.low.is(-kInfinity) ? sizes.front() : 0) +
                        (smooth || law.support.high.is(kInfinity) ? sizes.back() : 0);
    means.push_back(select(fringe <= 1e-9 * reduce(Op::kAdd, sizes), reduce(Op::kAdd, terms), NAN));
  }
  return means;
}

Law normalize(const Law& law, const Region& region) {
  Law scaled = law;
  scaled.normalized = true;
  if (!law.normalized) {
    scaled.log_density = law.log_density - log_sum_exp(SymbolicRule(law, region, kNegligibleTail).log_masses);
  }
  return scaled;
}

}  // namespace pirp::model
