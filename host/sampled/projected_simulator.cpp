#include "host/sampled/projected_simulator.hpp"

#include <bit>

#include "host/numerics/geometry.hpp"
#include "host/numerics/matrices.hpp"
#include "host/numerics/principal_axes.hpp"
#include "host/numerics/sobol.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::sampled {
namespace {

/// More directions than this, or than this share of the features, do not repay the projection.
constexpr int kMostDirections = 128;
constexpr double kMostShare = 0.8;
/// Of one point, where parameters are integrated out.
constexpr Index kLeastSources = 8, kMostSources = 64;
/// Where fixed statistics tilt the prior of those, so many draws from it stand for it.
constexpr Index kLeastDrawsToTilt = 256, kMostDrawsToTilt = 1 << 15;

/// How many independent draws from the tilted prior these shares are worth. None if they lie so far out that
/// the prior's quantiles are lost in rounding.
double effective_size(std::span<const double> shares, std::span<const double> prior_weights) {
  constexpr double kFarWeight = 1e-9, kMostFarShare = 1e-3;
  double squares = 0, far = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    squares += shares[i] * shares[i];
    if (prior_weights[i] * static_cast<double>(shares.size()) < kFarWeight) far += shares[i];
  }
  return far > kMostFarShare ? 0 : 1 / squares;
}

/// By systematic resampling, from each point's `count` lists.
void add_sources(const std::pair<Table, std::vector<double>>& lists, Index count, std::uint64_t seed,
                 search::Sources& into) {
  const auto& [all, shares] = lists;
  into.coefficients.width = all.width;
  for (Index point = 0; point < all.size() / count; ++point) {
    const double offset = numerics::sobol_uniform(child_seed(seed, point), 0, 0);
    Index list = point * count;
    double passed = shares[list];
    for (int k = 0; k < into.each; ++k) {
      while (passed < (k + offset) / into.each && list + 1 < (point + 1) * count) passed += shares[++list];
      into.coefficients.push_back(all[list]);
    }
  }
}

/// Where an outcome becomes impossible on a border, R falls away from it with an infinite slope, which the
/// slopes of the coefficients there do not show. A hair inside, they do.
Table just_inside(const Domain& domain, Table points) {
  constexpr double kInset = 1e-8;
  for (Index i = 0; i < points.size(); ++i) {
    Point point = to_point(points[i]);
    for (std::size_t k = 0; k < point.size(); ++k) {
      const Axis& axis = domain.axes[k];
      if (!axis.is_free()) continue;
      const auto inset = [&](double end) {
        return kInset * (end == 0 ? axis.smooth_length(end) : smaller(axis.width(), std::abs(end)));
      };
      point[k] = std::clamp(point[k], axis.low + inset(axis.low), axis.high - inset(axis.high));
    }
    const bool is_on_cut =
        std::ranges::any_of(domain.cuts, [&](const PointFunction& cut) { return cut(point) > -kInset / 2; });
    if (!is_on_cut || numerics::project_inside(domain, point, kInset))
      std::ranges::copy(point, points[i].begin());
  }
  return points;
}

}  // namespace

ProjectedSimulator::ProjectedSimulator(const Chain& chain, const Domain& domain,
                                       CompiledLikelihood& likelihood, const HiddenParameters& hidden,
                                       DiscreteMeasure nodes, Table points, double accuracy)
    : chain_(chain), domain_(domain), likelihood_(likelihood), hidden_(hidden), nodes_(std::move(nodes)) {
  simulation.program = likelihood.program;
  terms = static_cast<int>(nodes_.size());
  if (likelihood.has_logarithms) points.push_back(just_inside(domain, points).values);
  // A few nodes at each point show what all of them would, and a few draws what lies between them.
  constexpr Index kFewNodes = 3;
  Table inputs{static_cast<int>(chain.calls.layout().size())};
  for (Index i = 0; i < points.size(); ++i) {
    DiscreteMeasure some = hidden.prior.draws(hidden.numbers.empty() ? 1 : 2, i);
    for (Index k = 0; !hidden.numbers.empty() && k < kFewNodes; ++k)
      some.add(nodes_.points[(i * kFewNodes + k) % terms], 1);
    inputs.push_back(
        inputs_of({points.width, to_point(points[i])}, hidden.numbers, some, chain.calls.layout()).values);
  }
  const Table whole = likelihood.coefficients(std::move(inputs), nullptr);
  find_projection(whole, accuracy);
  find_axes(whole);
}

void ProjectedSimulator::find_projection(const Table& coefficients, double accuracy) {
  const int features = likelihood_.program->features;
  const std::vector<double>&centres = likelihood_.centres, &spreads = likelihood_.spreads;
  mean_.assign(features, 0);
  for (Index i = 0; i < coefficients.size(); ++i) {
    for (int k = 0; k < features; ++k)
      mean_[k] += coefficients[i][k] / static_cast<double>(coefficients.size());
  }
  Table scaled{features - 1};
  for (Index i = 0; i < coefficients.size(); ++i) {
    for (int k = 1; k < features; ++k) scaled.values.push_back((coefficients[i][k] - mean_[k]) * spreads[k]);
  }
  const int most = smaller(kMostDirections, static_cast<int>(kMostShare * (features - 1)));
  if (most == 0) return;
  const numerics::PrincipalAxes axes = numerics::principal_axes(std::move(scaled), accuracy, most);
  if (axes.directions.size() == most && axes.left_out > accuracy) return;

  directions_ = simulation.projection = numerics::zeros(1 + axes.directions.size(), features);
  std::ranges::copy(centres, directions_[0].begin());
  directions_[0][0] = simulation.projection[0][0] = 1;
  for (Index i = 1; i < directions_.size(); ++i) {
    for (int k = 1; k < features; ++k) {
      directions_[i][k] = axes.directions[i - 1][k - 1] * spreads[k];
      simulation.projection[i][k] = axes.directions[i - 1][k - 1] / spreads[k];
      simulation.projection[i][0] -= simulation.projection[i][k] * centres[k];
    }
  }
}

void ProjectedSimulator::find_axes(const Table& coefficients) {
  const SampledProgram& program = *likelihood_.program;
  if (program.axes == 0) return;
  constexpr Index kMostPoints = 128;
  const Index stride = 1 + coefficients.size() / kMostPoints;
  Table means = numerics::zeros(coefficients.size() / stride, program.normals);
  for (const NormalNoise& noise : likelihood_.normals) {
    for (Index k = 0; k < noise.plate.size(); ++k) {
      const auto mean = [&](Index i) {
        return coefficients[i * stride][noise.mean_slot + k % noise.plate.row_count()];
      };
      double centre = 0;
      for (Index i = 0; i < means.size(); ++i) centre += mean(i) / static_cast<double>(means.size());
      for (Index i = 0; i < means.size(); ++i) means[i][noise.first + k] = mean(i) - centre;
    }
  }
  simulation.axes = numerics::principal_axes(std::move(means), 0, program.axes).directions;
  simulation.axes.values.resize(Index{program.axes} * program.normals);
}

Table ProjectedSimulator::projected(const Table& whole, int each, bool is_centred) const {
  if (directions_.values.empty()) return whole;
  const Index features = directions_.width, kept = directions_.size();
  std::vector<double> shift(kept);
  numerics::multiply(directions_, mean_, shift);
  Table found = numerics::zeros(whole.size(), whole.width - (features - kept) * each);
  for (Index i = 0; i < whole.size(); ++i) {
    numerics::multiply(directions_, whole[i].first(features * each), found[i].first(kept * each));
    for (Index k = 0; is_centred && k < kept; ++k) found[i][k * each] -= shift[k];
    std::ranges::copy(whole[i].subspan(features * each), found[i].begin() + kept * each);
  }
  return found;
}

std::pair<Table, std::vector<double>> ProjectedSimulator::lists(const Table& points,
                                                                const DiscreteMeasure& nodes, Table* slopes) {
  const Table whole =
      likelihood_.coefficients(inputs_of(points, hidden_.numbers, nodes, chain_.calls.layout()), slopes);
  const Index count = nodes.size();
  const int dimension = points.width;
  std::vector<double> shares(whole.size());
  for (Index first = 0; first < whole.size(); first += count) {
    const std::span<double> own = std::span(shares).subspan(first, count);
    std::ranges::copy(nodes.weights, own.begin());
    if (!likelihood_.evidence) continue;
    const Index evidence = *likelihood_.evidence;
    for (Index k = 0; k < count; ++k) own[k] = std::log(own[k]) + whole[first + k][evidence];
    if (!std::isfinite(numerics::normalize_log_weights(own))) {
      chain_.conditions[0].source->fail("the value that it is fixed at is impossible at " +
                                        chain_.instance.describe(points[first / count]) +
                                        "; narrow the range, or cut it with where");
    }
    for (int j = 0; slopes != nullptr && j < dimension; ++j) {
      double mean = 0;
      for (Index k = 0; k < count; ++k) mean += own[k] * (*slopes)[first + k][evidence * dimension + j];
      for (Index k = 0; k < count; ++k)
        (*slopes)[first + k][j] += (*slopes)[first + k][evidence * dimension + j] - mean;
    }
  }
  if (slopes != nullptr) *slopes = projected(*slopes, dimension, false);
  return {projected(whole, 1, true), std::move(shares)};
}

Table ProjectedSimulator::coefficients(const Table& points, Table* slopes) {
  auto [found, shares] =
      lists(slopes != nullptr && likelihood_.has_logarithms ? just_inside(domain_, points) : points, nodes_,
            slopes);
  for (Index i = 0; terms > 1 && i < found.size(); ++i)
    found[i][0] += std::log(larger(shares[i], kLeastMixture));
  return std::move(found);
}

std::pair<Table, std::vector<double>> ProjectedSimulator::drawn_lists(const Table& point, Index count,
                                                                      std::uint64_t seed) {
  if (!likelihood_.evidence) return lists(point, hidden_.prior.draws(count, seed), nullptr);
  // The bias falls with the effective size, as the noise does with the count.
  constexpr double kWantedShare = 0.25;
  const Index first = larger(kLeastDrawsToTilt, 2 * count);
  for (Index size = first; size <= kMostDrawsToTilt; size *= 2) {
    const double wanted =
        kWantedShare * static_cast<double>(2 * size > kMostDrawsToTilt ? kLeastDrawsToTilt : first);
    for (const auto draw : {&ProductPrior::draws, &ProductPrior::wide_draws}) {
      const DiscreteMeasure drawn = (hidden_.prior.*draw)(size, seed);
      auto found = lists(point, drawn, nullptr);
      if (effective_size(found.second, drawn.weights) >= wanted) return found;
    }
  }
  chain_.conditions[0].source->fail(
      "the value that it is fixed at says too much about what is integrated out for data to be simulated "
      "at " +
      chain_.instance.describe(point[0]) + "; it needs exact columns, or a prior that expects that value");
}

search::Sources ProjectedSimulator::sources_on_nodes(const Table& points, std::uint64_t seed) {
  const auto wanted = static_cast<Index>(std::bit_ceil(static_cast<unsigned>(terms)));
  search::Sources sources{
      .each = terms == 1 ? 1 : static_cast<int>(std::clamp(wanted, kLeastSources, kMostSources))};
  add_sources(lists(points, nodes_, nullptr), terms, seed, sources);
  return sources;
}

search::Sources ProjectedSimulator::sources_from_prior(const Table& points, int count, std::uint64_t seed) {
  if (hidden_.numbers.empty()) return sources_on_nodes(points, seed);
  search::Sources sources{.each = count};
  for (Index i = 0; i < points.size(); ++i) {
    const std::uint64_t own = child_seed(seed, i);
    const auto drawn = drawn_lists({points.width, to_point(points[i])}, count, own);
    add_sources(drawn, drawn.first.size(), own, sources);
  }
  return sources;
}

}  // namespace pirp::sampled
