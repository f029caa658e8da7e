// P(Y <= k) = F_k = inv_logit(c_k - eta), for k from 1. With S_k = 1 - F_k, a chance is a product that keeps
// its digits in both tails:
//
//     P(k) = F_k S_(k-1) (1 - exp(c_(k-1) - c_k)).
#include "host/model/laws/formulas.hpp"

namespace pirp::model::families {
namespace {

class OrderedLogistic final : public LawFamily {
 public:
  OrderedLogistic()
      : LawFamily({.name = "ordered_logistic",
                   .signature = "eta, c1, ...",
                   .examples = {"0.4, -1, 0.5, 2", "-3, 1"}}) {}

  void define(Law& law, const ArgumentChecks& need) const override {
    need.finite(0, "predictor");
    need.finite(1, "cut point");
    const int count = static_cast<int>(law.arguments.size());
    for (int i = 2; i < count; ++i) need.above(i, "cut point", law.arguments[i - 1], "one before it");
    const Expr &y = law.variable, &eta = law.arguments[0];
    std::vector<Expr> logs, cuts = {-kInfinity};
    for (int k = 1; k <= count; ++k) {
      const Expr log_below = k < count ? -log1p_exp(eta - law.arguments[k]) : 0;
      const Expr log_above = k > 1 ? -log1p_exp(law.arguments[k - 1] - eta) : 0;
      logs.push_back(log_below + log_above + log(gap_factor(law.arguments, k)));
      cuts.push_back(k < count ? law.arguments[k] : kInfinity);
    }
    law.discrete = true;
    law.support = law.reach = {1, count};
    law.log_density = look_up(logs, y - 1);
    const Expr excess = look_up(cuts, y) - eta;
    law.tails = {inv_logit(excess), inv_logit(-excess)};
  }

  /// It is tridiagonal in the cut points. A shift of them all is one of eta the other way.
  [[nodiscard]] std::optional<FisherMatrix> fisher_information(Arguments arguments) const override {
    const int count = static_cast<int>(arguments.size());
    FisherMatrix matrix = diagonal_matrix(std::vector<Expr>(count));
    const auto slope = [&](int k) { return below(arguments, k) * above(arguments, k); };
    for (int k = 1; k < count; ++k) {
      const Expr here = chance(arguments, k), next = chance(arguments, k + 1);
      matrix[0][0] += slope(k) * (here + next);
      matrix[0][k] = matrix[k][0] = -slope(k) * (here + next);
      matrix[k][k] = slope(k) * (slope(k) / here + slope(k) / next);
      if (k + 1 < count) matrix[k][k + 1] = matrix[k + 1][k] = -slope(k) * (slope(k + 1) / next);
    }
    return matrix;
  }

  [[nodiscard]] std::optional<Expr> moment(const Law& law, int power) const override {
    Expr total = 0;
    for (int k = 1; k <= std::ssize(law.arguments); ++k)
      total += chance(law.arguments, k) * std::pow(k, power);
    return total;
  }

 private:
  static Expr below(Arguments arguments, int k) {
    return k < std::ssize(arguments) ? inv_logit(arguments[k] - arguments[0]) : 1;
  }
  static Expr above(Arguments arguments, int k) { return k > 0 ? inv_logit(arguments[0] - arguments[k]) : 1; }
  static Expr gap_factor(Arguments arguments, int k) {
    return k > 1 && k < std::ssize(arguments) ? -expm1(arguments[k - 1] - arguments[k]) : 1;
  }
  static Expr chance(Arguments arguments, int k) {
    return below(arguments, k) * above(arguments, k - 1) * gap_factor(arguments, k);
  }
};

}  // namespace

const LawFamily& ordered_logistic() {
  static const OrderedLogistic kFamily;
  return kFamily;
}

}  // namespace pirp::model::families
