// The delta method: a smooth function g of sums U is about normal, with mean g(E U) and variance g' Cov(U)
// g'. An LDL factorisation of the statistics' covariance makes them a chain, each normal given those before
// it.
#include "host/model/quadrature/expectations.hpp"
#include "host/model/sample/sample_law.hpp"

namespace pirp::model {
namespace {

/// A variance below this share of what it was before regression is rounding.
constexpr double kLeastUnexplained = 1e-10;
/// Of a mean square. A smaller variance has under seven digits.
constexpr double kLeastVarianceShare = 1e-9;
/// Below this it is no offset that makes the variance small, but an outcome that is nearly sure.
constexpr double kFarMeanSquare = 100;
/// A statistic's centre moves by this many standard deviations of what the others explain.
constexpr double kCentreSpread = 4;

class DeltaMethod {
 public:
  DeltaMethod(const Sample& sample, const Region& region) : sums_(sample.summaries) {
    std::vector<Expr> wanted;
    for (const Summary& a : sums_) {
      if (a.rank > 0) {
        sample.source->fail("approximation = \"normal\" is for sums; leave it out for a median, min or max");
      }
      wanted.push_back(a.feature);
      for (const Summary& b : sums_) wanted.push_back(a.first == b.first ? a.feature * b.feature : 0);
    }
    moments_ = expectations(sample.draw, wanted, region);
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      at_mean_.emplace_back(summary_variable(i), sums_[i].count() * feature_mean(i));
    }
  }

  [[nodiscard]] Expr mean(const Expr& f) const { return substitute(f, at_mean_); }

  [[nodiscard]] Expr covariance(const Expr& f, const Expr& g) const {
    Expr total = 0;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      for (std::size_t j = 0; j < sums_.size(); ++j) {
        if (sums_[i].first != sums_[j].first) continue;
        const Expr slopes = mean(derivative(f, summary_variable(i)) * derivative(g, summary_variable(j)));
        total += slopes * sums_[i].count() * (product_mean(i, j) - feature_mean(i) * feature_mean(j));
      }
    }
    return total;
  }

  /// Variances are differences of moments, which cancel where a mean is far from 0.
  [[nodiscard]] std::vector<Check> rounding_checks() const {
    std::vector<Check> checks;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const Expr mean_square = product_mean(i, i), variance = mean_square - square(feature_mean(i));
      checks.push_back({1 - (variance < kLeastVarianceShare * mean_square) * (kFarMeanSquare < mean_square),
                        feature_mean(i),
                        "the normal approximation needs the mean of what is summed within 30,000 of its "
                        "standard deviations of 0"});
    }
    return checks;
  }

 private:
  [[nodiscard]] const Expr& feature_mean(std::size_t i) const { return moments_[i * (sums_.size() + 1)]; }
  [[nodiscard]] const Expr& product_mean(std::size_t i, std::size_t j) const {
    return moments_[i * (sums_.size() + 1) + 1 + j];
  }

  const std::vector<Summary>& sums_;
  std::vector<Expr> moments_;
  Substitution at_mean_;
};

}  // namespace

Joint central_limit_law(const Sample& sample, const Region& region) {
  const DeltaMethod delta(sample, region);
  Joint joint;
  std::vector<std::vector<Expr>> slopes;  // Of each statistic on the residuals before it.
  std::vector<Expr> residuals, variances;
  for (const SampleStatistic& statistic : sample.statistics) {
    const Expr whole = delta.covariance(statistic.value, statistic.value);
    Expr centre = delta.mean(statistic.value), drift = 0, explained = 0, variance = whole;
    std::vector<Expr> slope;
    for (std::size_t j = 0; j < residuals.size(); ++j) {
      Expr shared = delta.covariance(statistic.value, sample.statistics[j].value);
      for (std::size_t i = 0; i < j; ++i) shared = shared - slope[i] * slopes[j][i] * variances[i];
      slope.push_back(shared / variances[j]);
      variance = variance - slope[j] * shared;
      const bool fixed = sample.statistics[j].role == Role::kFixed;
      (fixed ? centre : drift) += slope[j] * residuals[j];
      if (!fixed) explained += slope[j] * shared;
    }
    const Expr y = joint.next_variable();
    Output output{statistic.name, make_law(families::normal(), {centre + drift, sqrt(variance)}, y),
                  statistic.role, statistic.source,
                  make_law(families::normal(), {centre, sqrt(variance + explained)}, y)};
    output.law.checks = sample.draw.checks;
    output.law.checks.push_back({(kLeastUnexplained * whole < variance) * (whole < kInfinity), variance,
                                 "the normal approximation needs a positive, finite variance beyond what the "
                                 "other statistics explain"});
    if (joint.outputs.empty())
      std::ranges::copy(delta.rounding_checks(), std::back_inserter(output.law.checks));
    output.guide->bumps = {{centre, sqrt(variance), kCentreSpread * sqrt(explained)}};
    const Expr value = joint.add(std::move(output), statistic.fixed);
    if (statistic.role == Role::kAveraged) joint.conditions.emplace_back(statistic.name, value);
    residuals.push_back(value - centre - drift);
    variances.push_back(variance);
    slopes.push_back(slope);
  }
  return joint;
}

}  // namespace pirp::model
