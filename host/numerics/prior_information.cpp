#include "host/numerics/prior_information.hpp"

#include "host/numerics/vectors.hpp"

namespace pirp::numerics {
namespace {

/// The first tile shows how long the rows are. Later ones grow by at most this factor, as rows may lengthen.
constexpr Index kFirstTileRows = 32, kTileGrowth = 4;
/// A tile aims at this many cells, or this many for each column, since it costs a pass over the columns too.
constexpr Index kTileCells = 1 << 20, kTileCellsPerColumn = 4;

}  // namespace

void for_each_tile(const Family& rows, const Table& points, const RunContext& context,
                   const std::function<void(Channel& tile, Index first)>& visit) {
  for (Index first = 0, count = kFirstTileRows; first < points.size();) {
    context.throw_if_stopped();
    count = std::min(count, points.size() - first);
    const auto begin = points.values.begin() + first * points.width;
    const std::unique_ptr<Channel> tile = rows({points.width, {begin, begin + count * points.width}});
    visit(*tile, first);
    first += count;
    const Index wanted = std::max(kTileCells, kTileCellsPerColumn * tile->shape().columns);
    count = std::clamp<Index>(wanted * count / (tile->shape().cells + 1), 1, kTileGrowth * count);
  }
}

// I = w.h - sum_y m log m + sum_g M log M, where h is R under a mixture whose logarithms are 0. Both w.h and
// the mixture add up over the rows, so each row is built once.
PriorInformation information_of(const DiscreteMeasure& prior, const Family& rows, const RunContext& context) {
  PriorInformation found;
  Mixture& mixture = found.mixture;
  Mixture part, ones;
  Index outputs = 0;
  for_each_tile(rows, prior.points, context, [&](Channel& tile, Index first) {
    const Shape& shape = tile.shape();
    const auto weights = std::span(prior.weights).subspan(first, shape.rows);
    ones.mass.resize(shape.columns, 1);
    ones.log.resize(shape.columns);
    std::vector<double> negentropies(shape.rows);
    tile.score(ones, negentropies);
    found.information += dot(weights, negentropies);

    tile.mix(weights, part);
    mixture.mass.resize(shape.columns);
    std::ranges::transform(mixture.mass, part.mass, mixture.mass.begin(), std::plus());
    found.cells += shape.cells;
    outputs = shape.outputs;
  });
  for (Index y = 0; y < std::ssize(mixture.mass); ++y)
    mixture.log.push_back(column_sign(y, outputs) * std::log(mixture.mass[y]));
  found.information = std::max(0.0, found.information - dot(mixture.mass, mixture.log));
  return found;
}

std::vector<double> scores_at(const Table& points, const Family& rows, const Mixture& mixture,
                              const RunContext& context) {
  std::vector<double> all(points.size());
  for_each_tile(rows, points, context, [&](Channel& tile, Index first) {
    tile.score(mixture, std::span(all).subspan(first, tile.shape().rows));
  });
  return all;
}

}  // namespace pirp::numerics
