#include "solvers/search/sampled_columns.hpp"

#include <algorithm>
#include <bit>

#include "common/backend_pool.hpp"
#include "host/numerics/sobol.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::search {
namespace {

/// About so many passes are made over one set of columns.
constexpr Index kUsualPasses = 100;
/// Draws of what is integrated out vary from source to source, so a point with several gets this many times
/// more.
constexpr int kGainForSeveral = 4;

/// A selection repays its draws where a few features sum up many numbers that Sobol's points do little for,
/// and the passes cost far more than drawing.
int pool_for(const Simulation& simulation, const Pattern& pattern) {
  constexpr int kMostFeatures = 12, kLeastUniforms = 4;
  constexpr double kLargestPool = 8;
  // A number that is drawn costs about as much as this many cells of a pass.
  constexpr double kCellsInDraw = 20;
  const SampledProgram& program = *simulation.program;
  if (!program.remainders.empty() || simulation.features() > kMostFeatures ||
      program.uniforms < kLeastUniforms)
    return 1;
  const double cells =
      kUsualPasses * static_cast<double>(pattern.rows.size()) / static_cast<double>(pattern.sources());
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::clamp(cells / kCellsInDraw / program.noises(), 1.0, kLargestPool))));
}

}  // namespace

std::pair<double, double> row_totals(const RowSums& sums, Index row, int terms) {
  std::pair<double, double> totals;
  for (Index list = row * terms; list < (row + 1) * terms; ++list) {
    totals.first += sums.of_ratio(list)[0];
    totals.second += sums.of_surprise(list)[0];
  }
  return totals;
}

std::vector<double> depths_for(std::span<const double> weights, double depth) {
  // The depth allows for weights that differ by exp(this), and lighter atoms than the last count for nothing.
  constexpr double kUsualRatio = 5, kLeastWeight = 1e-12;
  const double lightest = larger(std::ranges::min(weights), kLeastWeight);
  std::vector<double> depths;
  for (const double weight : weights)
    depths.push_back(depth + larger(0.0, std::log(weight / lightest) - kUsualRatio));
  return depths;
}

std::shared_ptr<Backend> card_for(const Simulator& simulator, Index cells, Index passes,
                                  const RunContext& context) {
  double work = 3.0 * simulator.simulation.features();
  for (const RowProgram& remainder : simulator.simulation.program->remainders)
    work += 3 * static_cast<double>(remainder.rows * std::ssize(remainder.program.code));
  return context.backends->card_for(
      {.cells = cells * simulator.terms, .sampled_passes = passes, .sampled_work = work});
}

Neighbourhood Neighbourhood::of_rows(std::span<const Index> rows) const {
  Neighbourhood some;
  for (std::size_t part = 0; part < neighbours.size(); ++part) {
    Neighbours& lists = some.neighbours.emplace_back();
    for (const Index row : rows) lists.push_back(neighbours[part][row]);
    some.patterns.push_back(pattern_of(lists, patterns[part].sources()));
  }
  return some;
}

void Neighbourhood::unite(const Neighbourhood& other) {
  for (std::size_t part = 0; part < neighbours.size(); ++part) {
    add_neighbours(other.neighbours[part], neighbours[part]);
    patterns[part] = pattern_of(neighbours[part], patterns[part].sources());
  }
}

void Neighbourhood::append(const Neighbourhood& more) {
  for (std::size_t part = 0; part < neighbours.size(); ++part) {
    std::ranges::copy(more.neighbours[part], std::back_inserter(neighbours[part]));
    patterns[part] = pattern_of(neighbours[part], patterns[part].sources());
  }
}

SampledColumns::SampledColumns(SampledModel& model, const DiscreteMeasure& atoms,
                               const ColumnSettings& settings, const RunContext& context, Index& passes)
    : model_(model), depth_(settings.depth), passes_(passes) {
  const auto [draws, level, depth, accuracy, seed] = settings;
  for (std::unique_ptr<Simulator>& simulator : model.simulators(atoms.points, accuracy, level)) {
    const Table rows = simulator->coefficients(atoms.points, nullptr);
    const Sources sources = simulator->sources_on_nodes(atoms.points, child_seed(seed, 0));
    Part part{.pilot = std::make_unique<Pilot>(*simulator, rows, sources, child_seed(seed, 1), context),
              .sources = sources.coefficients.size(),
              .draws = sources.each == 1
                           ? draws
                           : larger(+DrawRequest::kLeastDraws, draws * kGainForSeveral / sources.each)};
    own_.neighbours.push_back(
        part.pilot->mutual_neighbours(rows, simulator->terms, depths_for(atoms.weights, depth_)));
    const Pattern& pattern = own_.patterns.emplace_back(pattern_of(own_.neighbours.back(), part.sources));

    if (parts_.empty())
      card_ = card_for(*simulator, std::ssize(pattern.rows) * part.draws, kUsualPasses, context);
    Backend& backend = card_ ? *card_ : context.backends->host();
    const Index bytes = part.sources * part.draws * simulator->simulation.kept() * Index{sizeof(double)};
    // There may be two parts, and the rest needs as much as one.
    const bool is_kept = bytes <= (bytes < (1 << 18) ? bytes : context.backends->memory_budget(backend) / 4);
    part.data = backend.draw({simulator->simulation, sources.coefficients, part.draws, child_seed(seed, 2),
                              numerics::sobol_directions(), is_kept, 0,
                              is_kept ? pool_for(simulator->simulation, pattern) : 1});
    const Pattern among_sources =
        sources.each == 1
            ? pattern
            : pattern_of(part.pilot->mutual_neighbours(sources.coefficients, 1, std::array{depth_}),
                         part.sources);
    part.data->propose({sources.coefficients, 1, among_sources},
                       std::vector(part.sources, 1 / static_cast<double>(part.sources)), {});
    part.simulator = std::move(simulator);
    parts_.push_back(std::move(part));
  }
}

double SampledColumns::cells(const Neighbourhood& around) const {
  double count = 0;
  for (std::size_t part = 0; part < parts_.size(); ++part)
    count += static_cast<double>(around.patterns[part].rows.size()) * parts_[part].draws *
             parts_[part].simulator->terms;
  return count;
}

Neighbourhood SampledColumns::neighbourhood(const Table& points) const {
  Neighbourhood found;
  for (const Part& part : parts_) {
    const Table rows = part.simulator->coefficients(points, nullptr);
    found.neighbours.push_back(part.pilot->neighbours(rows, part.simulator->terms, std::array{depth_}));
    found.patterns.push_back(pattern_of(found.neighbours.back(), part.sources));
  }
  return found;
}

Table SampledColumns::strangers(const Table& points) const {
  // What no atom's S makes, no atom's T and S make either.
  Simulator& whole = simulator();
  Table found{points.width};
  for (const Index row : parts_[0].pilot->strangers(whole.coefficients(points, nullptr), whole.terms))
    found.push_back(points[row]);
  return found;
}

void SampledColumns::add_scores(std::size_t number, const Table& points, const Neighbourhood& around,
                                std::span<const double> masses, bool with_slopes, Scores& into) {
  Part& part = parts_[number];
  Simulator& simulator = *part.simulator;
  const int terms = simulator.terms, dimension = points.width;
  Table slopes;
  const Table coefficients = simulator.coefficients(points, with_slopes ? &slopes : nullptr);
  const RowSums sums = part.data->score({coefficients, terms, around.patterns[number]}, masses, with_slopes);
  ++passes_;

  std::vector<double> totals(points.size()), surprises(points.size()), weights(masses.size());
  for (Index row = 0; row < points.size(); ++row) {
    std::tie(totals[row], surprises[row]) = row_totals(sums, row, terms);
    if (std::isnan(totals[row])) model_.explain_undefined(points[row]);
    surprises[row] /= totals[row];
    if (!masses.empty()) weights[row] = masses[row] * totals[row];
  }
  if (!masses.empty()) part.log_total = std::log(numerics::normalize_weights(weights));
  into.values.resize(points.size());
  double information = 0;
  for (Index row = 0; row < points.size(); ++row) {
    const double score = surprises[row] - std::log(totals[row]) + part.log_total;
    into.values[row] += simulator.sign * score;
    if (!masses.empty()) information += weights[row] * score;
  }
  into.information += simulator.sign * information;
  into.coverage.resize(points.size(), kInfinity);
  for (Index row = 0; row < points.size(); ++row)
    into.coverage[row] =
        smaller(into.coverage[row], totals[row] / static_cast<double>(part.sources * part.draws));
  if (number == 0) into.weights = weights;
  if (!with_slopes) return;

  if (number == 0) into.slopes = numerics::zeros(points.size(), dimension);
  for (Index list = 0; list < coefficients.size(); ++list) {
    const Index row = list / terms;
    // Where the masses are held, a row's weight grows with its total, which centres it on the information.
    const double centre =
        masses.empty() ? surprises[row] : information + std::log(totals[row]) - part.log_total;
    const double scale = simulator.sign * (masses.empty() ? 1 : weights[row]) / totals[row];
    for (int k = 0; k < sums.width(); ++k) {
      const double rise = scale * (sums.of_surprise(list)[k] - centre * sums.of_ratio(list)[k]);
      for (int j = 0; j < dimension; ++j) into.slopes[row][j] += rise * slopes[list][k * dimension + j];
    }
  }
}

std::vector<double> SampledColumns::masses_of(std::size_t number, const DiscreteMeasure& prior,
                                              const Neighbourhood& around) {
  Simulator& simulator = *parts_[number].simulator;
  const Table coefficients = simulator.coefficients(prior.points, nullptr);
  const RowSums sums = parts_[number].data->score({coefficients, simulator.terms, around.patterns[number]},
                                                  prior.weights, false);
  ++passes_;
  std::vector<double> masses = prior.weights;
  for (Index row = 0; row < prior.size(); ++row) masses[row] /= row_totals(sums, row, simulator.terms).first;
  numerics::normalize_weights(masses);
  return masses;
}

std::vector<double> SampledColumns::masses_of(const DiscreteMeasure& prior, const Neighbourhood& around) {
  return masses_of(0, prior, around);
}

Scores SampledColumns::set_prior(const DiscreteMeasure& prior, const Neighbourhood& around) {
  Scores scores;
  for (std::size_t part = 0; part < parts_.size(); ++part)
    add_scores(part, prior.points, around, masses_of(part, prior, around), false, scores);
  return scores;
}

Scores SampledColumns::score(const Table& points, const Neighbourhood& around, bool with_slopes) {
  Scores scores;
  for (std::size_t part = 0; part < parts_.size(); ++part)
    add_scores(part, points, around, {}, with_slopes, scores);
  return scores;
}

Scores SampledColumns::score_masses(const Table& points, std::span<const double> masses,
                                    const Neighbourhood& around) {
  Scores scores;
  for (std::size_t part = 0; part < parts_.size(); ++part)
    add_scores(part, points, around, masses, true, scores);
  return scores;
}

}  // namespace pirp::search
