// P(i) = p_i, for i from 1.
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Categorical final : public LawFamily {
 public:
  Categorical()
      : LawFamily({.name = "categorical",
                   .signature = "p1, p2, ...",
                   .examples = {"0.2, 0.5, 0.3", "0.9, 0.1"},
                   .limit = Limit::kNormal}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    const std::vector<Expr> chances = need.simplex(0);
    const auto count = static_cast<double>(chances.size());
    Expr chance = chances.back();
    for (int i = 1; i < count; ++i) chance = select(equal(law.variable, i), chances[i - 1], chance);
    law.discrete = true;
    law.support = law.reach = {1, count};
    law.log_density = log(chance);
  }

  /// Along the simplex.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    std::vector<Expr> entries;
    for (const Expr& chance : arguments) entries.push_back(1 / chance);
    return diagonal_matrix(entries);
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    Expr total = 0;
    for (int i = 0; i < std::ssize(law.arguments); ++i) total += law.arguments[i] * std::pow(i + 1, power);
    return total;
  }
};

}  // namespace

const LawFamily& categorical() {
  static const Categorical kFamily;
  return kFamily;
}

}  // namespace pirp::model::families
