// The counts of k kinds in n trials. Given the counts before it, each is binomial in the trials that are
// left. The last count follows from the others, and takes no variable.
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class Multinomial final : public LawFamily {
 public:
  Multinomial()
      : LawFamily({.name = "multinomial",
                   .signature = "n, p1, p2, ...",
                   .examples = {"12, 0.2, 0.5, 0.3", "5, 0.1, 0.2, 0.3, 0.4"},
                   .limit = Limit::kNormal,
                   .is_vector = true}) {}

  /// The first count alone.
  void define(Law& law, const ArgumentChecks&) const override { law = define_each(law).front(); }

  [[nodiscard]] std::vector<Law> define_each(Law whole) const override {
    const ArgumentChecks need(whole);
    Expr trials_left = need.trials(0);
    const std::vector<Expr> chances = need.simplex(1);
    std::vector<Law> counts;
    for (Arguments rest = chances; rest.size() > 1; rest = rest.subspan(1)) {
      Law& law = counts.emplace_back(whole);
      define_binomial(law, trials_left, select(0 < rest[0], rest[0] / reduce(Op::kAdd, rest), 0));
      trials_left = trials_left - law.variable;
      whole.variable = Expr::variable(index_of(whole.variable) + 1);
      whole.checks.clear();
    }
    return counts;
  }

  /// Along the simplex.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    std::vector<Expr> entries = {NAN};
    for (const Expr& chance : arguments.subspan(1)) entries.push_back(arguments[0] / chance);
    return diagonal_matrix(entries);
  }
};

}  // namespace

const LawFamily& multinomial() {
  static const Multinomial kFamily;
  return kFamily;
}

}  // namespace pirp::model::families
