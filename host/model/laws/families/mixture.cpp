// p(y) = w1 p1(y) + w2 p2(y) + ... The weights are the law's arguments, and the laws its components.
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Mixture final : public LawFamily {
 public:
  Mixture()
      : LawFamily({.name = "mixture",
                   .signature = "w1, law1, w2, law2, ...",
                   .examples = {"0.3, normal(-2, 0.5), 0.7, exponential(1)",
                                "0.5, poisson(2), 0.5, binomial(30, 0.8)"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const std::vector<Expr> weights = need.simplex(0);
    span_components(law);
    law.tails = mixed_tails(law, [](const Law& part) { return part.tails; });
    std::vector<Expr> terms;
    for (const Law& part : law.components) {
      const Expr& weight = weights[terms.size()];
      const bool fills = part.support.low.same(law.support.low) && part.support.high.same(law.support.high);
      terms.push_back(log(weight) + (fills ? part.log_density : part.log_density_anywhere()));
      inherit_features(law, part);
    }
    law.log_density = log_sum_exp(terms);
  }

  [[nodiscard]] std::optional<Tails> costly_tails(const Law& law) const override {
    return mixed_tails(law, tails_of);
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    Expr total = 0;
    for (std::size_t i = 0; i < law.components.size(); ++i) {
      const std::optional<Expr> part = law.components[i].moment(power);
      if (!part) return {};
      total += law.arguments[i] * *part;
    }
    return total;
  }

 private:
  static std::optional<Tails> mixed_tails(const Law& law, std::optional<Tails> (*of_part)(const Law&)) {
    Tails total;
    for (std::size_t i = 0; i < law.components.size(); ++i) {
      const std::optional<Tails> part = of_part(law.components[i]);
      if (!part) return {};
      const Expr weight = clamp(law.arguments[i], 0, 1);
      total = {total.below + weight * part->below, total.above + weight * part->above};
    }
    return total;
  }

  static void span_components(Law& law) {
    const auto hull = [](const SymbolicInterval& a, const SymbolicInterval& b) {
      return SymbolicInterval{min(a.low, b.low), max(a.high, b.high)};
    };
    const Law& first = law.components[0];
    law.discrete = first.discrete;
    law.support = first.support;
    law.reach = first.reach;
    for (const Law& part : law.components) {
      law.support = hull(law.support, part.support);
      law.reach = hull(law.reach, part.reach);
    }
  }

  static void inherit_features(Law& law, const Law& part) {
    if (!part.support.low.same(law.support.low)) law.breaks.push_back(part.support.low);
    if (!part.support.high.same(law.support.high)) law.breaks.push_back(part.support.high);
    law.breaks.insert(law.breaks.end(), part.breaks.begin(), part.breaks.end());
    law.bumps.insert(law.bumps.end(), part.bumps.begin(), part.bumps.end());
    law.checks.insert(law.checks.end(), part.checks.begin(), part.checks.end());
    law.singular |= part.singular;
  }
};

}  // namespace

const LawFamily& mixture() {
  static const Mixture kFamily;
  return kFamily;
}

}  // namespace pirp::model::families
