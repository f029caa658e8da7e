// n draws of an exponential family, log p(y) = eta t(y) + log b(y) - A, censored at fixed ends. With k draws
// seen as they are, and the others beyond ends of mass P and Q, the counts and the total s of t are
// sufficient:
//
//     p(i, j, s) = n! / (i! j! k!) P^i Q^j B_k(s) exp(eta s - k A),
//
// where B_k is the k-fold convolution of b between the ends. It has kinks, but whatever is integrated against
// it is analytic in s, on the scale 1 / (the range of eta). So within each bin of that width, B_k is replaced
// by its own Gauss rule, and the channel is exact to rounding.
#include <algorithm>
#include <numeric>

#include "host/expr/logarithm.hpp"
#include "host/model/laws/restriction.hpp"
#include "host/model/quadrature/output_grid.hpp"
#include "host/model/reduction/reduction.hpp"
#include "host/numerics/gauss_rule.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::model {
namespace {

using numerics::DiscreteMeasure;

/// The nearest pole of log(mixture) is pi / (range of eta) away, so these nodes to a bin of 2 / (that range)
/// leave 1e-13.
constexpr int kNodesInBin = 8;
constexpr double kBinWidth = 2;
/// Of the nodes for one draw.
constexpr double kDrawFineness = 8;
/// Pairs of nodes in all the convolutions, which then take a second or two.
constexpr double kMostPairs = 3e7;
/// Nodes that are closer than this share of a bin are one node, and lighter ones than this have no say in it.
constexpr double kSameNode = 1e-9, kLightNode = 1e-30;

/// Places, and the logarithms of their weights.
using LogMeasure = std::vector<std::pair<double, double>>;

void add_gauss_rule(std::span<const LogMeasure::value_type> bin, double width, LogMeasure& into) {
  const double origin = bin.front().first;
  std::vector<double> weights(bin.size());
  std::ranges::transform(bin, weights.begin(), &LogMeasure::value_type::second);
  const double log_total = numerics::normalize_log_weights(weights);
  DiscreteMeasure rule{{1}};
  for (std::size_t i = 0; i < bin.size(); ++i) {
    const double share = (bin[i].first - origin) / width;
    if (weights[i] < kLightNode) continue;
    if (rule.size() == 0 || share > rule.points.values.back() + kSameNode) {
      rule.add({&share, 1}, weights[i]);
    } else {
      rule.weights.back() += weights[i];
      rule.points.values.back() += (share - rule.points.values.back()) * weights[i] / rule.weights.back();
    }
  }
  if (rule.size() > kNodesInBin) rule = numerics::gauss_rule(rule, kNodesInBin);
  for (Index i = 0; i < rule.size(); ++i)
    into.emplace_back(origin + width * rule.points.values[i], log_total + std::log(rule.weights[i]));
}

LogMeasure compressed(LogMeasure measure, double width) {
  std::ranges::sort(measure);
  LogMeasure rules;
  for (auto first = measure.begin(); first != measure.end();) {
    const auto last = std::ranges::upper_bound(first, measure.end(), first->first + width, {},
                                               &LogMeasure::value_type::first);
    add_gauss_rule({first, last}, width, rules);
    first = last;
  }
  return rules;
}

/// b(y) exp(tilt t(y)) between the ends, as a measure on t.
LogMeasure tilted_base_measure(const Law& seen, const Expr& feature, const Expr& log_base, double tilt,
                               const Region& region) {
  OutputGrid grid(seen, region);
  const Nodes nodes = grid.nodes(kDrawFineness);
  // What the grid's masses have beyond the density is the slope of its map.
  const Expr on_grid = grid.log_mass(0) - substitute(seen.log_density, grid.to_position());
  const Function parts({substitute(feature, grid.to_position()),
                        substitute(log_base + tilt * feature, grid.to_position()) + on_grid});
  LogMeasure measure;
  Values at{};
  for (int k = 0; k < kFirstOutput; ++k) at[k] = region.extents[k].at(0.5);
  for (std::size_t i = 0; i < nodes.positions.size(); ++i) {
    at[index_of(seen.variable)] = nodes.positions[i];
    std::array<double, 2> found{};
    parts(at, found);
    if (std::isfinite(found[0] + found[1])) measure.emplace_back(found[0], found[1] + nodes.log_weights[i]);
  }
  return measure;
}

/// B_0 to B_n.
std::optional<std::vector<LogMeasure>> powers_of(const LogMeasure& base, Index n, double width) {
  std::vector<LogMeasure> powers = {{{0, 0}}};
  // Each power is about as much longer than the last as the first is.
  if (std::pow(static_cast<double>(std::ssize(base) * n), 2) / 2 > kMostPairs) return {};
  while (std::ssize(powers) <= n) {
    LogMeasure pairs;
    for (const auto& [place, log_weight] : powers.back()) {
      for (const auto& [step, log_share] : base) pairs.emplace_back(place + step, log_weight + log_share);
    }
    powers.push_back(compressed(std::move(pairs), width));
  }
  return powers;
}

}  // namespace

std::optional<Law> law_of_censored_totals(const StatedLaw& stated, double draws, const Instance& instance,
                                          int variable) {
  const Law law = stated.uncensored(row_index(), kDraw);
  const SymbolicInterval ends = stated.censoring().value_or(SymbolicInterval{});
  const std::optional<NaturalForm> form = natural_form(law);
  const std::optional<Tails> tails = tails_of(law);
  const auto is_fixed = [](const SymbolicInterval& both) {
    return both.low.is_constant() && both.high.is_constant();
  };
  if (!stated.censoring() || law.discrete || law.log_density.indices() != 0 || !form ||
      form->terms.size() != 1 || !tails || !is_fixed(ends) || !is_fixed(law.support) ||
      !(ends.low.value() < ends.high.value()))
    return {};
  const Term& term = form->terms[0];
  std::vector<numerics::Interval> ranges;
  for (const FreeParameter& parameter : instance.parameters)
    ranges.emplace_back(parameter.low, parameter.high);
  const numerics::Interval eta = enclosure(term.coefficient, ranges);
  if (!(eta.width() > 0 && eta.width() < kInfinity)) return {};
  const double tilt = std::midpoint(eta.low, eta.high), width = kBinWidth / eta.width();

  std::optional<std::vector<LogMeasure>> powers;
  try {
    const Law seen = conditioned(law, *tails, ends);
    const LogMeasure base =
        compressed(tilted_base_measure(seen, term.feature, form->log_base, tilt, instance.region), width);
    if (!base.empty()) powers = powers_of(base, static_cast<Index>(draws), width);
  } catch (const CannotDiscretize&) {
    return {};
  }
  if (!powers) return {};

  const bool has_low = ends.low.value() > law.support.low.value(),
             has_high = ends.high.value() < law.support.high.value();
  std::vector<double> below, above, totals, log_bases;
  const int n = static_cast<int>(draws);
  for (int k = 0; k <= n; ++k) {
    for (int i = has_high ? 0 : n - k; i <= (has_low ? n - k : 0); ++i) {
      const int j = n - k - i;
      const double log_ways =
          std::lgamma(n + 1) - std::lgamma(i + 1) - std::lgamma(j + 1) - std::lgamma(k + 1);
      for (const auto& [total, log_weight] : (*powers)[k]) {
        below.push_back(i);
        above.push_back(j);
        totals.push_back(total);
        log_bases.push_back(log_ways + log_weight);
      }
      if (std::ssize(totals) > kMostTabulated) return {};
    }
  }
  Law table = numbered_outcomes(std::ssize(totals), variable);
  const auto column = [&](std::vector<double> values) {
    return Array::of_values(std::move(values)).at(table.variable);
  };
  const Expr low_count = has_low ? column(below) : 0, high_count = has_high ? column(above) : 0;
  table.log_density = column(log_bases) + (term.coefficient - tilt) * column(totals) +
                      (draws - low_count - high_count) * form->log_scale +
                      times(low_count, log_magnitude(tails->at(law.variable, ends.low).below)) +
                      times(high_count, log_magnitude(tails->at(law.variable, ends.high).above));
  table.checks = law.checks;
  return table;
}

}  // namespace pirp::model
