// The information is the mean, over data sets from the prior's mixture, of the posterior's divergence from
// the prior. That has the same mean as log(p / m) under the atom that made the data, and far less noise.
//
// Each atom gets its own data sets, in several independent scramblings, whose spread gives the standard
// error.
//
// Where nodes stand for what is integrated out, the data still come from the true model. The mean of log(p /
// m) is then a lower bound, which falls far short if the nodes lie too far apart. If they do not, twice the
// nodes show what error is left.
#include "solvers/search/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <numeric>

#include "common/backend_pool.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/sobol.hpp"
#include "pirp/error.hpp"
#include "solvers/search/sampled_columns.hpp"

namespace pirp::search {
namespace {

/// Of log-likelihoods; and how far below a source's own a row must be to be left out.
constexpr double kAccuracy = 1e-6, kDepth = 24;
/// The fewer the atoms, the more scramblings each needs for the standard error to be well known itself.
constexpr int kScramblings = 16, kLeastScramblings = 4, kMostScramblings = 64;
constexpr Index kScramblingsInAll = 2048;
/// So few cost little at every source, and then none is missed.
constexpr Index kFewAtoms = 24;
/// So many scramblings are repeated on twice the nodes.
constexpr int kPaired = kLeastScramblings;
/// For each atom in one scrambling, where what is integrated out is drawn from its prior.
constexpr int kLeastSources = 8, kMostSources = 2048;
/// In one run.
constexpr double kMostCells = 1e11, kMostDraws = 1 << 28;
/// The neighbours are tested on so many sources, with at least the second number of data sets in all.
constexpr Index kTestedSources = 256, kLeastTestDraws = 4096, kMostTestDraws = 1 << 22;
/// The share of the wanted standard error by which they may bias the information.
constexpr double kHarmlessBias = 0.25;
/// A difference of so many standard errors is no accident.
constexpr double kSignificant = 4;

Estimate weighted_sum(std::span<const Replicates> parts, std::span<const double> weights) {
  double mean = 0, variance = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    mean += weights[i] * parts[i].mean();
    variance += weights[i] * weights[i] * parts[i].variance();
  }
  return {mean, std::sqrt(variance)};
}

/// So many rows, each as often as its weight asks.
std::vector<Index> by_weight(std::span<const double> weights, Index count) {
  std::vector<Index> rows;
  double passed = 0;
  for (Index row = 0; row < std::ssize(weights); ++row) {
    passed += weights[row];
    rows.resize(std::llround(passed * static_cast<double>(count)), row);
  }
  return rows;
}

/// Draws from some of a prior's points, which may have no weight, and compares each data set with all of
/// them.
class Sampler {
 public:
  Sampler(const DiscreteMeasure& prior, Index first_source, int level, const EstimateRequest& request)
      : prior_(prior),
        first_(first_source),
        request_(request),
        simulators_(request.model.simulators(prior.points, kAccuracy, level)),
        origins_{prior.points.width,
                 {prior.points[first_source].begin(), prior.points[prior.size() - 1].end()}} {
    for (const std::unique_ptr<Simulator>& simulator : simulators_)
      by_point_.push_back(
          rows_by_point(*simulator, rows_.emplace_back(simulator->coefficients(prior.points, nullptr))));
    patterns_.resize(simulators_.size());
  }

  /// By point. Each part has its sign.
  struct Means {
    std::vector<double> divergence, own, shortfall;
  };

  Means run(int draws_wanted, int scrambling) {
    const std::uint64_t seed = child_seed(child_seed(request_.seed, draws_wanted), scrambling);
    const std::vector<double> zeros(origins_.size());
    Means means{zeros, zeros, zeros};
    cells = columns = 0;
    for (std::size_t part = 0; part < simulators_.size(); ++part) {
      Simulator& simulator = *simulators_[part];
      const int count = std::clamp(draws_wanted / DrawRequest::kLeastDraws, kLeastSources, kMostSources);
      const Sources sources = simulator.sources_from_prior(origins_, count, child_seed(seed, 0));
      const int draws = larger(+DrawRequest::kLeastDraws, draws_wanted / sources.each);
      if (patterns_[part].sources() != sources.coefficients.size())
        patterns_[part] = pattern(part, sources.each);
      std::vector<std::int32_t> own(sources.coefficients.size());
      for (Index i = 0; i < std::ssize(own); ++i)
        own[i] = static_cast<std::int32_t>(first_ + i / sources.each);
      draws_each = draws * sources.each;
      const Index pass = std::ssize(patterns_[part].rows) * draws;
      cells += static_cast<double>(pass * simulator.terms);
      columns += static_cast<double>(std::ssize(own) * draws);
      const DrawRequest drawing{simulator.simulation, sources.coefficients,         draws,
                                child_seed(seed, 2),  numerics::sobol_directions(), false};
      const SampledRows rows{rows_[part], simulator.terms, patterns_[part]};
      const std::shared_ptr<Backend> card = card_for(simulator, pass, kScramblings, request_.context);
      const SourceMeans found = (card ? *card : host()).draw(drawing)->propose(rows, prior_.weights, own);
      if (card) audit(drawing, rows, found);
      for (Index i = 0; i < std::ssize(own); ++i) {
        if (std::isnan(found.divergence[i])) request_.model.explain_undefined(prior_.points[own[i]]);
        means.divergence[i / sources.each] += simulator.sign * found.divergence[i] / sources.each;
        means.own[i / sources.each] += simulator.sign * found.own[i] / sources.each;
        means.shortfall[i / sources.each] += (found.divergence[i] - found.own[i]) / sources.each;
      }
    }
    return means;
  }

  /// A pilot's few draws miss a rare outcome that far atoms share, such as an erasure, which then seems to
  /// name its atom. If that biases the information by more than `harmless`, every data set meets every atom
  /// from now on, and this returns true.
  bool widen_if_biased(double harmless) {
    const Index atoms = prior_.size();
    const auto is_full = [&](const Pattern& pattern) { return std::ssize(pattern.rows) == atoms * atoms; };
    if (std::ranges::all_of(by_point_, is_full)) return false;
    const std::vector<Index> tested = by_weight(prior_.weights, kTestedSources);
    const Table points = prior_.selected(tested).points;
    // An outcome that so many draws miss can be worth no more than that.
    const auto draws =
        static_cast<Index>(std::clamp<double>(std::log(atoms) / harmless, kLeastTestDraws, kMostTestDraws));
    double bias = 0;
    for (std::size_t part = 0; part < simulators_.size(); ++part) {
      Simulator& simulator = *simulators_[part];
      const Sources sources =
          simulator.sources_from_prior(points, kLeastSources, child_seed(request_.seed, 1));
      const Index count = sources.coefficients.size();
      const auto each = static_cast<int>(
          std::bit_floor(static_cast<std::size_t>(larger<Index>(draws / count, DrawRequest::kLeastDraws))));
      const auto divergence = [&](const Pattern& pattern) {
        const std::vector<double> found =
            host()
                .draw({simulator.simulation, sources.coefficients, each, child_seed(request_.seed, 2),
                       numerics::sobol_directions(), false})
                ->propose({rows_[part], simulator.terms, pattern}, prior_.weights, {})
                .divergence;
        return std::reduce(found.begin(), found.end()) / static_cast<double>(count);
      };
      Pattern near;
      for (Index source = 0; source < count; ++source) {
        std::ranges::copy(by_point_[part][tested[source / sources.each]], std::back_inserter(near.rows));
        near.starts.push_back(std::ssize(near.rows));
      }
      bias += std::abs(divergence(near) - divergence(full_pattern(atoms, count)));
    }
    if (!(bias > harmless)) return false;
    std::ranges::fill(by_point_, full_pattern(atoms, atoms));
    return true;
  }

  // Of the last run.
  double cells = 0, columns = 0;
  int draws_each = 0;

 private:
  [[nodiscard]] Backend& host() const { return request_.context.backends->host(); }

  /// The host repeats what a card did for one source, which the seed picks.
  void audit(const DrawRequest& drawing, const SampledRows& rows, const SourceMeans& found) const {
    constexpr double kAgreement = 1e-6;
    const auto source = static_cast<Index>(drawing.seed % drawing.sources.size());
    const Table coefficients{drawing.sources.width, to_point(drawing.sources[source])};
    const std::span<const std::int32_t> present = rows.pattern[source];
    const Pattern pattern{{0, std::ssize(present)}, {present.begin(), present.end()}};
    const double expected = host()
                                .draw({drawing.simulation, coefficients, drawing.draws, drawing.seed,
                                       drawing.sobol_directions, false, source})
                                ->propose({rows.coefficients, rows.terms, pattern}, prior_.weights, {})
                                .divergence[0];
    if (std::abs(found.divergence[source] - expected) <= kAgreement || std::isnan(expected)) return;
    throw BackendError(fmt::format("it found a divergence of {}, where the CPU finds {}",
                                   found.divergence[source], expected));
  }

  /// For each point, the rows that matter to any of its sources.
  [[nodiscard]] Pattern rows_by_point(Simulator& simulator, const Table& rows) const {
    // A point that is far from every atom has its R from the nearest, however far those are.
    if (first_ > 0 || prior_.size() <= kFewAtoms)
      return full_pattern(first_ > 0 ? first_ : prior_.size(), origins_.size());
    const Sources sources = simulator.sources_from_prior(origins_, kLeastSources, request_.seed);
    const Pilot pilot(simulator, rows, sources, request_.seed, request_.context);
    Neighbours neighbours =
        pilot.mutual_neighbours(rows, simulator.terms, depths_for(prior_.weights, kDepth));
    for (std::vector<std::int32_t>& list : neighbours) {
      for (std::int32_t& source : list) source /= sources.each;
      list.erase(std::unique(list.begin(), list.end()), list.end());
    }
    return pattern_of(neighbours, origins_.size());
  }

  [[nodiscard]] Pattern pattern(std::size_t part, int each) const {
    Pattern all;
    for (Index source = 0; source < origins_.size() * each; ++source) {
      std::ranges::copy(by_point_[part][source / each], std::back_inserter(all.rows));
      if (first_ > 0) all.rows.push_back(static_cast<std::int32_t>(first_ + source / each));
      all.starts.push_back(std::ssize(all.rows));
    }
    return all;
  }

  const DiscreteMeasure& prior_;
  Index first_;
  const EstimateRequest& request_;
  Simulators simulators_;
  Table origins_;
  std::vector<Table> rows_;
  std::vector<Pattern> by_point_, patterns_;
};

struct Run {
  Estimate information, shortfall;
  double paired = 0;  ///< The information in the scramblings that are repeated.
  double cells = 0, columns = 0;
};

Run run_all(Sampler& sampler, std::span<const double> weights, int draws, int scramblings) {
  std::vector<Replicates> divergences(weights.size()), shortfalls(weights.size());
  double paired = 0;
  for (int scrambling = 0; scrambling < scramblings; ++scrambling) {
    const Sampler::Means means = sampler.run(draws, scrambling);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      divergences[i].add(means.divergence[i]);
      shortfalls[i].add(smaller(means.shortfall[i], kLargestLogRatio));
      if (scrambling < kPaired) paired += weights[i] * means.divergence[i] / kPaired;
    }
  }
  const double columns = sampler.columns * scramblings;
  Estimate information = weighted_sum(divergences, weights);
  // Data sets so rare that none was drawn would show in no spread.
  information.standard_error = std::hypot(information.standard_error, 1 / columns);
  return {information, weighted_sum(shortfalls, weights), paired, sampler.cells * scramblings, columns};
}

double integration_error(const DiscreteMeasure& prior, const Run& run, int draws, double harmless_bias,
                         const EstimateRequest& request) {
  if (request.model.is_exact(request.level)) return 0;
  const double gross =
      run.shortfall.mean > kSignificant * run.shortfall.standard_error ? run.shortfall.mean : 0;
  const auto difference_from = [&](int level) {
    Sampler other(prior, 0, level, request);
    other.widen_if_biased(harmless_bias);
    return std::abs(run_all(other, prior.weights, draws, kPaired).paired - run.paired);
  };
  // If each level halves the error, twice the difference from the next is all of it.
  if (has_level(request.model, request.level + 1))
    return larger(gross, 2 * difference_from(request.level + 1));
  return request.level > 0 ? larger(gross, difference_from(request.level - 1)) : kInfinity;
}

}  // namespace

EstimatedInformation estimate_information(const DiscreteMeasure& prior, const WantedError& wanted,
                                          const EstimateRequest& request) {
  // Sobol's points often do better than the root of their number, so the draws grow by this factor at most.
  constexpr double kLargestGrowth = 16;
  // Aiming lower than is wanted keeps the stop from favouring runs whose spread is small by chance.
  constexpr double kAim = 0.7;
  // That of the usual tolerance stands in where any will do.
  constexpr double kUsualError = 1e-3;
  Sampler sampler(prior, 0, request.level, request);
  const double harmless = kHarmlessBias * smaller(wanted(1), kUsualError);
  const bool has_far_outcomes = sampler.widen_if_biased(harmless);
  const double most_draws =
      smaller(kMostDraws,
              static_cast<double>(request.context.backends->memory_budget(request.context.backends->host())) /
                  sizeof(double));
  const int scramblings =
      static_cast<int>(std::clamp<Index>(kScramblingsInAll / prior.size(), kLeastScramblings,
                                         std::isinf(wanted(1)) ? kScramblings : kMostScramblings));
  int draws = DrawRequest::kLeastDraws;
  Run run = run_all(sampler, prior.weights, draws, scramblings);
  while (!request.context.stopped()) {
    const double excess = run.information.standard_error / wanted(run.information.mean);
    const double growth = std::min(
        {std::pow(excess / kAim, 2), kLargestGrowth, kMostCells / run.cells, most_draws / run.columns});
    if (!(excess > 1) || growth < 2) break;
    const int more = sampler.draws_each *
                     static_cast<int>(std::bit_floor(static_cast<unsigned>(growth * std::numbers::sqrt2)));
    try {
      run = run_all(sampler, prior.weights, more, scramblings);
      draws = more;
    } catch (const Stopped&) {
      break;
    }
  }
  return {run.information,
          request.context.stopped() && !request.model.is_exact(request.level)
              ? kInfinity
              : integration_error(prior, run, draws, harmless, request),
          has_far_outcomes};
}

bool has_level(SampledModel& model, int level) {
  try {
    std::ignore = model.is_exact(level);
    return true;
  } catch (const numerics::NotComputable&) {
    return false;
  }
}

NodeLevel sufficient_level(const DiscreteMeasure& prior, const WantedError& wanted, EstimateRequest request) {
  for (; !request.model.is_exact(request.level); ++request.level) {
    const EstimatedInformation found = estimate_information(
        prior, [](double) { return kInfinity; }, request);
    request.context.throw_if_stopped();
    const double excess = found.integration_error / wanted(found.mean);
    if (excess <= 1 || !has_level(request.model, request.level + 1)) return {request.level, excess};
  }
  return {request.level};
}

std::vector<Estimate> estimate_scores(const DiscreteMeasure& prior, const Table& points, Index draws,
                                      const EstimateRequest& request) {
  if (points.size() == 0) return {};
  DiscreteMeasure all = prior;
  for (Index i = 0; i < points.size(); ++i) all.add(points[i], 0);
  Sampler sampler(all, prior.size(), request.level, request);
  const auto each = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(
      std::clamp<Index>(draws / kScramblings, DrawRequest::kLeastDraws, 1 << 24))));
  std::vector<Replicates> scores(points.size());
  for (int scrambling = 0; scrambling < kScramblings; ++scrambling) {
    const Sampler::Means means = sampler.run(each, scrambling);
    for (Index i = 0; i < points.size(); ++i) scores[i].add(means.own[i]);
  }
  std::vector<Estimate> found;
  found.reserve(scores.size());
  // Where no atom could have made some of a point's data sets, R is infinite, and the sums are huge.
  constexpr double kEndless = 1e100;
  for (const Replicates& score : scores)
    found.push_back(score.mean() < kEndless ? Estimate{score.mean(), std::sqrt(score.variance())}
                                            : Estimate{kInfinity, 0});
  return found;
}

}  // namespace pirp::search
