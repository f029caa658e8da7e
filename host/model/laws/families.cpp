// The named laws. Each is written here once, and serves the host and the device alike.
#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "host/model/laws/law.hpp"

namespace pirp::model {
namespace {

using std::numbers::pi;

Expr tail() { return Expr::variable(kTail); }

/// Hands out a law's arguments, noting what each must satisfy.
struct Demands {
  Law& law;

  Expr that(int i, const Expr& holds, const char* role, const char* demand) const {
    law.checks.push_back(
        {holds, law.arguments[i], fmt::format("the {} of {} must {}", role, law.family, demand)});
    return law.arguments[i];
  }
  [[nodiscard]] Expr is_finite(int i) const { return abs(law.arguments[i]) < kInfinity; }
  Expr finite(int i, const char* role) const { return that(i, is_finite(i), role, "be finite"); }
  Expr positive(int i, const char* role) const {
    return that(i, (0 < law.arguments[i]) * is_finite(i), role, "be positive and finite");
  }
  Expr not_negative(int i, const char* role) const {
    const Expr holds = (-kEdgeRounding <= law.arguments[i]) * is_finite(i);
    return max(that(i, holds, role, "be finite and not negative"), 0);
  }
  [[nodiscard]] Expr probability(int i) const {
    const Expr holds = SymbolicInterval{-kEdgeRounding, 1 + kEdgeRounding}.contains(law.arguments[i]);
    return clamp(that(i, holds, "probability", "lie in [0, 1]"), 0, 1);
  }
  [[nodiscard]] Expr count(int i) const {
    const Expr &given = law.arguments[i], whole = floor(given + 0.5);
    const Expr holds = (0 <= whole) * (abs(given - whole) <= kEdgeRounding + 8 * kEpsilon * whole);
    that(i, holds, "number of trials", "be a whole number, 0 or more");
    return whole;
  }
  /// Probabilities from argument `first` on, which sum to 1.
  [[nodiscard]] std::vector<Expr> simplex(int first) const {
    std::vector<Expr> chances;
    for (int i = first; i < std::ssize(law.arguments); ++i) chances.push_back(probability(i));
    const Expr total = reduce(Op::kAdd, chances);
    law.checks.push_back(
        {abs(total - 1) <= 1e-8, total, fmt::format("the probabilities of {} must sum to 1", law.family)});
    return chances;
  }
};

/// Bernstein's bound on how far a sum of terms of size 1 strays.
Expr bernstein(const Expr& variance) { return tail() / 3 + sqrt(square(tail() / 3) + 2 * tail() * variance); }

SymbolicInterval poisson_reach(const SymbolicInterval& mean) {
  return {max(mean.low - sqrt(2 * tail() * mean.low), 0), mean.high + bernstein(mean.high)};
}

/// The lower end is an exponential, so that its logarithm survives where it would underflow.
SymbolicInterval gamma_reach(const Expr& shape, const Expr& rate) {
  const Expr spread = sqrt(2 * tail() * shape);
  const Expr log_low = max(log(max(shape - spread, 0)), (lgamma(shape + 1) - tail()) / shape);
  return {exp(log_low - log(rate)), (shape + spread + tail()) / rate};
}

SymbolicInterval around(const Expr& centre, const Expr& radius) { return {centre - radius, centre + radius}; }

/// For a large n, Stirling's series keeps n! / (n - k)! accurate where k is small.
Expr log_choose(const Expr& n, const Expr& y) {
  if (!(n.value() > 1e4)) return lgamma(n + 1) - lgamma(y + 1) - lgamma(n - y + 1);
  const Expr k = min(y, n - y), rest = n - k;
  return k * (log(n) - 1) + (rest + 0.5) * log1p(k / rest) + (1 / n - 1 / rest) / 12 - lgamma(k + 1);
}

void binomial_of(Law& law, const Expr& n, const Expr& p) {
  const Expr& y = law.variable;
  law.discrete = true;
  law.support = {0, n};
  law.log_density = times(y, log(p)) + times(n - y, log1p(-p)) + log_choose(n, y);
  const SymbolicInterval likely = around(n * p, bernstein(n * p * (1 - p)));
  law.reach = {max(likely.low, 0), min(likely.high, n)};
}

void bernoulli(Law& law, Demands need) { binomial_of(law, 1, need.probability(0)); }

void binomial(Law& law, Demands need) {
  const Expr trials = need.count(0);
  binomial_of(law, trials, need.probability(1));
}

void categorical(Law& law, Demands need) {
  const std::vector<Expr> chances = need.simplex(0);
  const auto count = static_cast<double>(chances.size());
  Expr chance = chances.back();
  for (int i = 1; i < count; ++i) chance = select(equal(law.variable, i), chances[i - 1], chance);
  law.discrete = true;
  law.support = law.reach = {1, count};
  law.log_density = log(chance);
}

void poisson(Law& law, Demands need) {
  const Expr &y = law.variable, mean = need.not_negative(0, "mean");
  law.discrete = true;
  law.support.low = 0;
  law.log_density = times(y, log(mean)) - mean - lgamma(y + 1);
  law.reach = poisson_reach({mean, mean});
}

void neg_binomial(Law& law, Demands need) {
  const Expr &y = law.variable, shape = need.positive(0, "shape"), rate = need.positive(1, "inverse scale");
  law.discrete = true;
  law.support.low = 0;
  law.log_density =
      lgamma(y + shape) - lgamma(shape) - lgamma(y + 1) - shape * log1p(1 / rate) - y * log1p(rate);
  law.reach = poisson_reach(gamma_reach(shape, rate));
}

void normal_of(Law& law, const Expr& x, const Expr& mean, const Expr& scale) {
  const Expr z = (x - mean) * (std::sqrt(0.5) / scale);
  law.log_density = -log(scale * std::sqrt(2 * pi)) - square(z);
  law.reach = around(mean, sqrt(2 * tail()) * scale);
  law.tails = {erfc(-z) / 2, erfc(z) / 2};
  law.bumps = {{mean, scale}};
}

void normal(Law& law, Demands need) {
  const Expr mean = need.finite(0, "mean");
  normal_of(law, law.variable, mean, need.positive(1, "scale"));
}

void lognormal(Law& law, Demands need) {
  const Expr &y = law.variable, mean = need.finite(0, "location"), scale = need.positive(1, "scale");
  normal_of(law, log(y), mean, scale);
  law.support.low = 0;
  law.log_density = law.log_density - log(y);
  law.reach = {exp(law.reach.low), exp(law.reach.high)};
  law.tails = {select(0 < y, law.tails->below, 0), select(0 < y, law.tails->above, 1)};
  law.bumps = {{exp(mean), exp(mean) * scale}};
  law.singular = true;
}

void gamma_of(Law& law, const Expr& shape, const Expr& rate) {
  const Expr &y = law.variable, bulk = max(shape, 1);
  law.support.low = 0;
  law.log_density = times(shape - 1, log(y)) - rate * y + shape * log(rate) - lgamma(shape);
  law.reach = gamma_reach(shape, rate);
  law.bumps = {{bulk / rate, sqrt(bulk) / rate}};
  law.singular = !floor(shape).same(shape);
  if (shape.is(1)) law.tails = {-expm1(-rate * max(y, 0)), exp(-rate * max(y, 0))};
}

void exponential(Law& law, Demands need) { gamma_of(law, 1, need.positive(0, "rate")); }
void chi_square(Law& law, Demands need) { gamma_of(law, need.positive(0, "degrees of freedom") / 2, 0.5); }

void gamma(Law& law, Demands need) {
  const Expr shape = need.positive(0, "shape");
  gamma_of(law, shape, need.positive(1, "rate"));
}

void beta(Law& law, Demands need) {
  const Expr &y = law.variable, a = need.positive(0, "first shape"), b = need.positive(1, "second shape");
  law.support = {0, 1};
  law.log_density = times(a - 1, log(y)) + times(b - 1, log1p(-y)) + lgamma(a + b) - lgamma(a) - lgamma(b);
  const SymbolicInterval likely = around(a / (a + b), sqrt(tail() / (2 * (a + b + 1))));
  law.reach = {max(likely.low, 0), min(likely.high, 1)};
  const Expr total = max(a, 1) + max(b, 1), centre = max(a, 1) / total;
  law.bumps = {{centre, sqrt(centre * (1 - centre) / total)}};
  law.singular = true;
}

void student_of(Law& law, const Expr& freedom, const Expr& centre, const Expr& scale) {
  const Expr z = (law.variable - centre) * (1 / (scale * sqrt(freedom))), power = (freedom + 1) / 2;
  law.log_density =
      lgamma(power) - lgamma(freedom / 2) - log(scale * sqrt(pi * freedom)) - power * log1p(square(z));
  law.reach = around(centre, scale * min(sqrt(freedom * expm1(2 * tail() / freedom)), 1e140));
  law.bumps = {{centre, scale * sqrt(freedom / (freedom + 1))}};
  if (!freedom.is(1)) return;
  const Expr outer = Expr(Op::kAtan, 1 / abs(z)) / pi;
  law.tails = {select(z < 0, outer, 1 - outer), select(z < 0, 1 - outer, outer)};
}

void student_t(Law& law, Demands need) {
  const Expr freedom = need.positive(0, "degrees of freedom"), centre = need.finite(1, "location");
  student_of(law, freedom, centre, need.positive(2, "scale"));
}

void cauchy(Law& law, Demands need) {
  const Expr centre = need.finite(0, "location");
  student_of(law, 1, centre, need.positive(1, "scale"));
}

void double_exponential(Law& law, Demands need) {
  const Expr &y = law.variable, centre = need.finite(0, "location"), scale = need.positive(1, "scale");
  const Expr distance = abs(y - centre) * (1 / scale), outer = exp(-distance) / 2;
  law.log_density = -log(2 * scale) - distance;
  law.reach = around(centre, tail() * scale);
  law.tails = {select(y < centre, outer, 1 - outer), select(y < centre, 1 - outer, outer)};
  law.bumps = {{centre, scale}};
  law.breaks = {centre};
}

void uniform(Law& law, Demands need) {
  const Expr &y = law.variable, low = need.finite(0, "lower end");
  const Expr high = need.that(1, (low < law.arguments[1]) * need.is_finite(1), "upper end",
                              "be finite and above the lower end");
  law.support = law.reach = {low, high};
  law.log_density = -log(high - low);
  law.tails = {clamp((y - low) / (high - low), 0, 1), clamp((high - y) / (high - low), 0, 1)};
  law.bumps = {{(low + high) / 2, (high - low) / 4}};
}

struct Family {
  std::string name, signature;
  void (*define)(Law&, Demands);
};

const std::vector<Family>& families() {
  static const std::vector<Family> kAll = {
      {"bernoulli", "p", bernoulli},
      {"binomial", "n, p", binomial},
      {"multinomial", "n, p1, p2, ...", nullptr},
      {"categorical", "p1, p2, ...", categorical},
      {"poisson", "lambda", poisson},
      {"neg_binomial", "alpha, beta", neg_binomial},
      {"normal", "mu, sigma", normal},
      {"lognormal", "mu, sigma", lognormal},
      {"exponential", "rate", exponential},
      {"gamma", "shape, rate", gamma},
      {"beta", "alpha, beta", beta},
      {"chi_square", "nu", chi_square},
      {"student_t", "nu, mu, sigma", student_t},
      {"cauchy", "mu, sigma", cauchy},
      {"double_exponential", "mu, sigma", double_exponential},
      {"uniform", "low, high", uniform},
      {"mixture", "w1, law1, w2, law2, ...", nullptr},
  };
  return kAll;
}

Law make_mixture(const std::vector<Expr>& weights, const std::vector<Law>& components) {
  const Law& first = components[0];
  Law law{"mixture", weights, components, first.variable, first.discrete, true, first.support};
  const std::vector<Expr> shares = Demands{law}.simplex(0);
  law.reach = first.reach;
  law.tails = Tails{};
  for (const Law& part : components) {
    law.support = {min(law.support.low, part.support.low), max(law.support.high, part.support.high)};
    law.reach = {min(law.reach.low, part.reach.low), max(law.reach.high, part.reach.high)};
  }
  std::vector<Expr> terms;
  for (const Law& part : components) {
    const Expr& share = shares[terms.size()];
    const bool fills = part.support.low.same(law.support.low) && part.support.high.same(law.support.high);
    terms.push_back(log(share) + (fills ? part.log_density : part.log_density_anywhere()));
    if (law.tails && part.tails) {
      law.tails = {law.tails->below + share * part.tails->below,
                   law.tails->above + share * part.tails->above};
    } else {
      law.tails.reset();
    }
    if (!part.support.low.same(law.support.low)) law.breaks.push_back(part.support.low);
    if (!part.support.high.same(law.support.high)) law.breaks.push_back(part.support.high);
    law.breaks.insert(law.breaks.end(), part.breaks.begin(), part.breaks.end());
    law.bumps.insert(law.bumps.end(), part.bumps.begin(), part.bumps.end());
    law.checks.insert(law.checks.end(), part.checks.begin(), part.checks.end());
    law.singular |= part.singular;
  }
  law.log_density = log_sum_exp(terms);
  return law;
}

std::vector<Law> read_call(const Syntax& call, const Formula& source, const Scope& scope, int variable) {
  const auto family = std::ranges::find(families(), call.name, &Family::name);
  if (call.kind != Syntax::kCall || family == families().end()) {
    source.fail("expected a law, such as binomial(n, p); a function of a sample needs [observations]");
  }
  const bool open = family->signature.ends_with("..."), mixes = call.name == "mixture";
  const Index given = std::ssize(call.arguments), commas = std::ranges::count(family->signature, ',');
  if ((open ? given < commas : given != commas + 1) || (mixes && given % 2 != 0)) {
    source.fail(fmt::format("the law is written {}({})", call.name, family->signature));
  }
  std::vector<Expr> arguments;
  std::vector<Law> components;
  for (Index i = 0; i < given; ++i) {
    if (!mixes || i % 2 == 0) {
      arguments.push_back(scope.expression(call.arguments[i], source));
      continue;
    }
    components.push_back(read_call(call.arguments[i], source, scope, variable)[0]);
    if (components.back().family == "multinomial" || components.back().discrete != components[0].discrete) {
      source.fail("the laws of a mixture must be of one number each, and all discrete or all continuous");
    }
  }
  if (mixes) return {make_mixture(arguments, components)};
  if (family->define != nullptr) return {make_law(call.name, arguments, Expr::variable(variable))};
  if (variable + given - 2 > kFirstScratch) {
    source.fail(variable >= kFirstScratch
                    ? "a multinomial can only be a statistic; one draw of it is categorical"
                    : fmt::format("the statistics have over {} components", kMaxOutputs));
  }
  return make_multinomial(arguments[0], {arguments.begin() + 1, arguments.end()}, variable);
}

}  // namespace

std::vector<std::string> law_names() {
  std::vector<std::string> names;
  for (const Family& family : families()) names.push_back(family.name);
  return names;
}

Law make_law(const std::string& family, const std::vector<Expr>& arguments, const Expr& variable) {
  Law law{family, arguments, {}, variable};
  std::ranges::find(families(), family, &Family::name)->define(law, Demands{law});
  return law;
}

std::vector<Law> make_multinomial(const Expr& trials, std::vector<Expr> chances, int first_variable) {
  Law whole{"multinomial", {trials}};
  whole.arguments.insert(whole.arguments.end(), chances.begin(), chances.end());
  Expr left = Demands{whole}.count(0);
  chances = Demands{whole}.simplex(1);
  std::vector<Law> counts;
  for (std::span<const Expr> rest = chances; rest.size() > 1; rest = rest.subspan(1)) {
    Law& law = counts.emplace_back(whole);
    law.variable = Expr::variable(first_variable++);
    binomial_of(law, left, select(0 < rest[0], rest[0] / reduce(Op::kAdd, rest), 0));
    left = left - law.variable;
    whole.checks.clear();
  }
  return counts;
}

std::vector<Law> read_laws(const Definition& definition, Scope scope, const std::string& name,
                           int first_variable) {
  const Formula& source = definition.formula;
  if (definition.support.empty()) return read_call(source.tree, source, scope, first_variable);
  const SymbolicInterval support{scope.expression(definition.support[0]),
                                 scope.expression(definition.support[1])};
  const Expr variable = scope.names[name] = Expr::variable(first_variable);
  return {make_density(scope.expression(source), support, definition.discrete, variable)};
}

}  // namespace pirp::model
