// The argument is negative only if a sum over the draws is, and Chernoff's bound on the chance of that is
//
//     P(sum of g(X) < 0) <= product of E exp(-t g(X)),  for any t > 0.
#include "host/model/sample/undefined_statistics.hpp"

#include <algorithm>
#include <map>

#include "host/expr/derivative.hpp"
#include "host/model/quadrature/quadrature.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

constexpr double kNegligibleChance = 1e-9;
constexpr Index kParameterProbes = 9;
/// The bound is tried at this many values of t, which double from the reciprocal of the sum's scale.
constexpr int kTilts = 60;
/// A sum whose least value is within this share of its scale may be a sum of squares, written out.
constexpr double kSumRounding = 1e-12;

/// A likely value of a draw has this much of the mass beyond it.
constexpr double kLikelyLevel = 0.1;

/// So many draws, and what each adds to a sum.
struct Slice {
  double draws = 0;
  Expr term;
};

/// What must not be negative for a formula to be defined.
std::vector<Expr> signed_arguments(const Expr& formula) {
  std::vector<Expr> arguments;
  // A choice may guard what lies within it.
  for (const Expr& node :
       in_order({&formula, 1}, [](const Expr& e) { return e.is(Op::kSelect) || is_step(e); })) {
    const bool is_root = node.is(Op::kPow) && std::fmod(node[1].value(), 1) != 0;
    if (node.is(Op::kLog) || node.is(Op::kSqrt) || is_root) arguments.push_back(node[0]);
    if (node.is(Op::kLog1p)) arguments.push_back(1 + node[0]);
  }
  return arguments;
}

/// A sum that is negative if `event` holds for at least `least` of the draws.
std::vector<Slice> count_reaches(const Expr& event, double least, double draws) {
  constexpr double kJustUnder = 0.01;
  return {{1, least - kJustUnder}, {draws, -event}};
}

/// A sum that is negative whenever the argument is. Empty unless that is linear in sums or in one rank.
std::vector<Slice> as_sum(const Expr& argument, const Sample& sample) {
  const double offset = substitute(argument, particular_summaries({}, {}, sample.summaries.size())).value();
  std::map<Index, Slice> by_first;
  for (std::size_t i = 0; i < sample.summaries.size(); ++i) {
    if (!argument.uses(summary_variable(i))) continue;
    const Summary& summary = sample.summaries[i];
    const double slope = derivative(argument, summary_variable(i)).value(), draws = summary.count();
    if (!std::isnormal(slope)) return {};
    if (summary.rank > 0) {
      if (argument.uses(~summary_variable(i).mask())) return {};
      const auto rank = static_cast<double>(summary.rank);
      return count_reaches(offset + slope * summary.feature<0, slope> 0 ? rank : draws + 1 - rank, draws);
    }
    Slice& slice = by_first[summary.first];
    slice = {draws, slice.term + slope * summary.feature};
  }
  std::vector<Slice> slices = {{1, offset}};
  for (const auto& entry : by_first) slices.push_back(entry.second);
  return slices;
}

/// For a law without parents.
bool may_be_negative(const std::vector<Slice>& slices, Law law) {
  for (const Slice& slice : slices) law.add_breaks_of(slice.term);
  const DiscreteMeasure rule = quadrature(law, 1);
  std::vector<std::vector<double>> terms;
  double least = 0, scale = 0;
  for (const Slice& slice : slices) {
    const Function term(substitute(slice.term, {{law.variable, Expr::variable(0)}}));
    std::vector<double>& at_nodes = terms.emplace_back(rule.size());
    for (Index i = 0; i < rule.size(); ++i) {
      at_nodes[i] = term(rule.points[i]);
      scale += slice.draws * rule.weights[i] * std::abs(at_nodes[i]);
    }
    least += slice.draws * std::ranges::min(at_nodes);
  }
  if (!(least < -kSumRounding * scale)) return false;

  std::vector<double> logs(rule.size());
  for (int doublings = 0; doublings < kTilts; ++doublings) {
    const double tilt = std::ldexp(1 / scale, doublings);
    double log_bound = 0;
    for (std::size_t k = 0; k < slices.size(); ++k) {
      for (Index i = 0; i < rule.size(); ++i) logs[i] = std::log(rule.weights[i]) - tilt * terms[k][i];
      log_bound += slices[k].draws * numerics::log_sum_exp(logs);
    }
    if (log_bound < std::log(kNegligibleChance)) return false;
  }
  return true;
}

/// For any other argument: whether it is negative where all draws have one likely value, as var(x) - 1 is.
bool is_negative_on_equal_draws(const Expr& argument, const Sample& sample, const Law& law) {
  const DiscreteMeasure rule = quadrature(law, 1);
  for (const double level : {kLikelyLevel, 1 - kLikelyLevel}) {
    Substitution summaries;
    for (std::size_t i = 0; i < sample.summaries.size(); ++i) {
      const Summary& summary = sample.summaries[i];
      const double value = substitute(summary.feature, {{law.variable, rule.quantile(level)}}).value();
      summaries.emplace_back(summary_variable(i), summary.rank > 0 ? value : summary.count() * value);
    }
    double size = 0;
    for (const Expr& part : all_nodes({&argument, 1}))
      size = std::fmax(size, std::abs(substitute(part, summaries).value()));
    if (substitute(argument, summaries).value() < -kSumRounding * size) return true;
  }
  return false;
}

void refuse_if(const std::function<bool(const Law&)>& may_fail, const Law& draw, const Region& region,
               const Formula& source) {
  const Function is_valid(draw.valid());
  ProbeGrid(region, draw.parents(), kParameterProbes).for_each([&](const Values& at) {
    if (is_valid(at) == 1 && may_fail(draw.at_parents(at))) {
      source.fail(
          "it may take the logarithm or the root of a negative number; leave that function out, since a "
          "one-to-one function changes no information");
    }
  });
}

}  // namespace

void refuse_undefined_statistics(const Sample& sample, const Region& region) {
  for (const RankedFeature& ranked : sample.ranked_features) {
    for (const Expr& argument : signed_arguments(ranked.feature)) {
      const std::vector<Slice> slices = count_reaches(argument < 0, 1, ranked.draws);
      refuse_if([&](const Law& law) { return may_be_negative(slices, law); }, sample.draw, region,
                *ranked.source);
    }
  }
  for (const SampleStatistic& statistic : sample.statistics) {
    if (statistic.role == Role::kFixed) continue;
    for (const Expr& argument : signed_arguments(statistic.value)) {
      if (range_over_samples(argument, sample).low >= 0) continue;
      const std::vector<Slice> slices = as_sum(argument, sample);
      const auto may_fail = [&](const Law& law) {
        return slices.empty() ? is_negative_on_equal_draws(argument, sample, law)
                              : may_be_negative(slices, law);
      };
      refuse_if(may_fail, sample.draw, region, *statistic.source);
    }
  }
}

}  // namespace pirp::model
