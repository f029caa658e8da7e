#include "solvers/search/pilot.hpp"

#include <algorithm>
#include <numeric>

#include "common/backend_pool.hpp"
#include "host/numerics/sobol.hpp"
#include "solvers/fit.hpp"

namespace pirp::search {
namespace {

/// The cells that are read at once stay in the second-level cache.
constexpr Index kCellsAtOnce = 1 << 16;
/// So few rows cost little at every source, and then none is missed.
constexpr Index kFewRows = 24;
/// In standard errors. A prior on a smaller domain has atoms that are closer in proportion.
constexpr double kWideDomain = 4;

double highest(const double* logs) {
  // Four chains hide the latency.
  std::array<double, 4> best{logs[0], logs[1], logs[2], logs[3]};
  for (int i = 4; i < Pilot::kDraws; ++i) best[i % 4] = larger(best[i % 4], logs[i]);
  return larger(larger(best[0], best[1]), larger(best[2], best[3]));
}

double mean_square(const double* logs) {
  return std::transform_reduce(logs, logs + Pilot::kDraws, logs, 0.0) / Pilot::kDraws;
}

}  // namespace

void add_neighbours(const Neighbours& more, Neighbours& into) {
  for (std::size_t row = 0; row < into.size(); ++row) {
    std::vector<std::int32_t> both;
    std::ranges::set_union(into[row], more[row], std::back_inserter(both));
    into[row] = std::move(both);
  }
}

Pattern pattern_of(const Neighbours& neighbours, Index sources) {
  Pattern pattern{std::vector<Index>(sources + 1)};
  for (const std::vector<std::int32_t>& list : neighbours) {
    for (const std::int32_t source : list) ++pattern.starts[source + 1];
  }
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  pattern.rows.resize(pattern.starts.back());
  std::vector<Index> next = pattern.starts;
  for (std::int32_t row = 0; row < std::ssize(neighbours); ++row) {
    for (const std::int32_t source : neighbours[row]) pattern.rows[next[source]++] = row;
  }
  return pattern;
}

Pattern full_pattern(Index rows, Index sources) {
  Pattern pattern{{0}, std::vector<std::int32_t>(rows * sources)};
  for (Index source = 0; source < sources; ++source) {
    std::iota(pattern.rows.begin() + source * rows, pattern.rows.begin() + (source + 1) * rows, 0);
    pattern.starts.push_back((source + 1) * rows);
  }
  return pattern;
}

Pilot::Pilot(const Simulator& simulator, const Table& owners, const Sources& sources, std::uint64_t seed,
             const RunContext& context)
    : context_(context),
      sources_(sources.coefficients.size()),
      each_(sources.each),
      data_(context.backends->host().draw(
          {simulator.simulation, sources.coefficients, kDraws, seed, numerics::sobol_directions()})) {
  Pattern own;
  for (Index source = 0; source < sources_; ++source) {
    own.rows.push_back(static_cast<std::int32_t>(source / each_));
    own.starts.push_back(source + 1);
  }
  const SourceMeans means =
      data_->propose({owners, simulator.terms, own}, std::vector<double>(sources_ / each_, 1), {});
  for (Index source = 0; source < sources_ && !undefined_owner_; ++source) {
    if (std::isnan(means.divergence[source])) undefined_owner_ = source / each_;
  }
}

template <class Summary, class Visit>
void Pilot::compare(const Table& coefficients, int terms, Summary&& summary, Visit&& visit) const {
  constexpr Index kRowsAtOnce = 64;
  const Index rows = coefficients.size() / terms, width = Index{terms} * coefficients.width;
  const Index sources_at_once = kCellsAtOnce * context_.threads / kRowsAtOnce / kDraws + 1;
  std::vector<double> cells, summaries;
  Pattern pattern;
  for (Index first = 0; first < rows; first += kRowsAtOnce) {
    const Index count = smaller(kRowsAtOnce, rows - first);
    const auto start = coefficients.values.begin() + first * width;
    const Table some{coefficients.width, {start, start + count * width}};
    if (std::ssize(pattern.rows) != count * sources_) pattern = full_pattern(count, sources_);
    summaries.resize(count * sources_);
    for (Index source = 0; source < sources_; source += sources_at_once) {
      const Index now = smaller(sources_at_once, sources_ - source);
      cells.resize(now * count * kDraws);
      data_->read({some, terms, pattern}, source, source + now, cells);
      for (Index i = 0; i < now; ++i) {
        for (Index row = 0; row < count; ++row)
          summaries[row * sources_ + source + i] = summary(&cells[(i * count + row) * kDraws]);
      }
    }
    for (Index row = 0; row < count; ++row)
      visit(first + row, std::span<const double>(summaries).subspan(row * sources_, sources_));
  }
}

Neighbours Pilot::neighbours(const Table& coefficients, int terms, std::span<const double> depths) const {
  Neighbours found(coefficients.size() / terms);
  if (sources_ <= kFewRows) {
    std::vector<std::int32_t> all(sources_);
    std::iota(all.begin(), all.end(), 0);
    std::ranges::fill(found, all);
    return found;
  }
  compare(coefficients, terms, highest, [&](Index row, std::span<const double> heights) {
    const double level = smaller(0.0, std::ranges::max(heights)) - depths[depths.size() > 1 ? row : 0];
    for (std::int32_t source = 0; source < sources_; ++source) {
      if (!(heights[source] < level)) found[row].push_back(source);
    }
  });
  return found;
}

Neighbours Pilot::mutual_neighbours(const Table& coefficients, int terms,
                                    std::span<const double> depths) const {
  Neighbours found = neighbours(coefficients, terms, depths);
  const Index each = sources_ / std::ssize(found);
  Neighbours reverse(found.size());
  for (Index row = 0; row < std::ssize(found); ++row) {
    Index last = -1;
    for (const std::int32_t source : found[row]) {
      if (std::exchange(last, source / each) == source / each) continue;
      for (Index k = 0; k < each; ++k) reverse[last].push_back(static_cast<std::int32_t>(row * each + k));
    }
  }
  add_neighbours(reverse, found);
  return found;
}

std::vector<Index> Pilot::strangers(const Table& coefficients, int terms) const {
  std::vector<Index> found;
  compare(coefficients, terms, highest, [&](Index row, std::span<const double> heights) {
    if (std::ranges::max(heights) < -kLargestLogRatio / 2) found.push_back(row);
  });
  return found;
}

std::vector<std::vector<std::pair<Index, double>>> Pilot::owners_near(const Table& coefficients, int terms,
                                                                      double distance, double& widest) const {
  std::vector<std::vector<std::pair<Index, double>>> found(coefficients.size() / terms);
  compare(coefficients, terms, mean_square, [&](Index row, std::span<const double> squares) {
    for (Index owner = 0; owner < sources_ / each_; ++owner) {
      const std::span<const double> own = squares.subspan(owner * each_, each_);
      const double square = std::reduce(own.begin(), own.end()) / each_;
      if (square > widest * widest) widest = std::sqrt(square);
      if (square <= distance * distance) found[row].emplace_back(owner, std::sqrt(square));
    }
  });
  return found;
}

std::vector<Index> merge_close(Simulator& simulator, DiscreteMeasure& atoms, double distance,
                               std::uint64_t seed, const RunContext& context) {
  const Table coefficients = simulator.coefficients(atoms.points, nullptr);
  const Pilot pilot(simulator, coefficients, simulator.sources_on_nodes(atoms.points, seed), seed, context);
  if (const std::optional<Index> owner = pilot.undefined_owner()) throw UndefinedDraws(atoms.points[*owner]);
  double widest = 0;
  const auto near = pilot.owners_near(coefficients, simulator.terms, distance, widest);
  distance *= smaller(1.0, widest / kWideDomain);

  DiscreteMeasure merged{{atoms.points.width}};
  std::vector<Index> kept, place(atoms.size(), -1);
  for (const int atom : falling_order(atoms.weights)) {
    std::pair<double, Index> nearest{distance, -1};
    for (const auto& [other, there] : near[atom]) {
      const auto back = std::ranges::lower_bound(near[other], std::pair<Index, double>(atom, 0));
      if (place[other] < 0 || back == near[other].end() || back->first != atom) continue;
      if (const double apart = larger(there, back->second); apart <= nearest.first)
        nearest = {apart, place[other]};
    }
    if (nearest.second >= 0) {
      merged.weights[nearest.second] += atoms.weights[atom];
      continue;
    }
    place[atom] = merged.size();
    kept.push_back(atom);
    merged.add(atoms.points[atom], atoms.weights[atom]);
  }
  atoms = std::move(merged);
  return kept;
}

}  // namespace pirp::search
