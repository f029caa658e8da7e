#include "solvers/search/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/backend_pool.hpp"
#include "host/numerics/sobol.hpp"
#include "pirp/error.hpp"
#include "solvers/search/sampled_columns.hpp"

namespace pirp::search {
namespace {

/// Of log-likelihoods; and how far below a source's own a row must be to be left out.
constexpr double kAccuracy = 1e-6, kDepth = 24;
/// So few cost little at every source, and then none is missed.
constexpr Index kAtomsAtEverySource = 24;
/// For each atom in one scrambling, where what is integrated out is drawn from its prior.
constexpr int kLeastSources = 8, kMostSources = 2048;
/// The neighbours are tested on so many sources, with at least the second number of data sets in all.
constexpr Index kTestedSources = 256, kLeastTestDraws = 4096, kMostTestDraws = 1 << 22;
/// About so many are made of each size, which decides whether a card pays.
constexpr Index kUsualRuns = 16;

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

}  // namespace

Sampler::Sampler(const DiscreteMeasure& prior, Index first_source, int level, const EstimateRequest& request)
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

Sampler::Means Sampler::run(int draws_wanted, int scrambling) {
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
    for (Index i = 0; i < std::ssize(own); ++i) own[i] = static_cast<std::int32_t>(first_ + i / sources.each);
    draws_each = draws * sources.each;
    const Index pass = std::ssize(patterns_[part].rows) * draws;
    cells += static_cast<double>(pass * simulator.terms);
    columns += static_cast<double>(std::ssize(own) * draws);
    const DrawRequest drawing{simulator.simulation, sources.coefficients,         draws,
                              child_seed(seed, 2),  numerics::sobol_directions(), false};
    const SampledRows rows{rows_[part], simulator.terms, patterns_[part]};
    const std::shared_ptr<Backend> card = card_for(simulator, pass, kUsualRuns, request_.context);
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

bool Sampler::widen_if_biased(double harmless) {
  const Index atoms = prior_.size();
  const auto is_full = [&](const Pattern& pattern) { return std::ssize(pattern.rows) == atoms * atoms; };
  if (std::ranges::all_of(by_point_, is_full)) return false;
  // An outcome that so many draws miss can be worth no more than that.
  const double draws = std::clamp<double>(std::log(atoms) / harmless, kLeastTestDraws, kMostTestDraws);
  double bias = 0;
  for (std::size_t part = 0; part < simulators_.size(); ++part)
    bias += std::abs(bias_of_neighbours(part, static_cast<Index>(draws)));
  if (!(bias > harmless)) return false;
  std::ranges::fill(by_point_, full_pattern(atoms, atoms));
  return true;
}

/// The information among the neighbours less that among all atoms, on the same data sets.
double Sampler::bias_of_neighbours(std::size_t part, Index draws) const {
  Simulator& simulator = *simulators_[part];
  const std::vector<Index> tested = by_weight(prior_.weights, kTestedSources);
  const Sources sources = simulator.sources_from_prior(prior_.selected(tested).points, kLeastSources,
                                                       child_seed(request_.seed, 1));
  const Index count = sources.coefficients.size();
  const auto each = static_cast<int>(
      std::bit_floor(static_cast<std::size_t>(larger<Index>(draws / count, DrawRequest::kLeastDraws))));
  const DrawRequest drawing{simulator.simulation,         sources.coefficients,         each,
                            child_seed(request_.seed, 2), numerics::sobol_directions(), false};
  const auto information = [&](const Pattern& pattern) {
    const SourceMeans found =
        host().draw(drawing)->propose({rows_[part], simulator.terms, pattern}, prior_.weights, {});
    return std::reduce(found.divergence.begin(), found.divergence.end()) / static_cast<double>(count);
  };
  Pattern near;
  for (Index source = 0; source < count; ++source) {
    std::ranges::copy(by_point_[part][tested[source / sources.each]], std::back_inserter(near.rows));
    near.starts.push_back(std::ssize(near.rows));
  }
  return information(near) - information(full_pattern(prior_.size(), count));
}

Backend& Sampler::host() const { return request_.context.backends->host(); }

/// The host repeats what a card did for one source, which the seed picks.
void Sampler::audit(const DrawRequest& drawing, const SampledRows& rows, const SourceMeans& found) const {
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
  throw BackendError(
      fmt::format("it found a divergence of {}, where the CPU finds {}", found.divergence[source], expected));
}

/// For each point, the rows that matter to any of its sources.
Pattern Sampler::rows_by_point(Simulator& simulator, const Table& rows) const {
  // A point that is far from every atom has its R from the nearest, however far those are.
  if (first_ > 0 || prior_.size() <= kAtomsAtEverySource)
    return full_pattern(first_ > 0 ? first_ : prior_.size(), origins_.size());
  const Sources sources = simulator.sources_from_prior(origins_, kLeastSources, request_.seed);
  const Pilot pilot(simulator, rows, sources, request_.seed, request_.context);
  if (const std::optional<Index> owner = pilot.undefined_owner())
    request_.model.explain_undefined(origins_[*owner]);
  Neighbours neighbours = pilot.mutual_neighbours(rows, simulator.terms, depths_for(prior_.weights, kDepth));
  for (std::vector<std::int32_t>& list : neighbours) {
    for (std::int32_t& source : list) source /= sources.each;
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return pattern_of(neighbours, origins_.size());
}

Pattern Sampler::pattern(std::size_t part, int each) const {
  Pattern all;
  for (Index source = 0; source < origins_.size() * each; ++source) {
    std::ranges::copy(by_point_[part][source / each], std::back_inserter(all.rows));
    if (first_ > 0) all.rows.push_back(static_cast<std::int32_t>(first_ + source / each));
    all.starts.push_back(std::ssize(all.rows));
  }
  return all;
}

}  // namespace pirp::search
