#include "host/numerics/information.hpp"

#include <algorithm>

#include "host/numerics/square_roots.hpp"

namespace pirp::limits {

void for_each_tile(const Family& rows, const Table& points, const RunContext& context,
                   const std::function<void(Channel& tile, Index first)>& visit) {
  for (Index first = 0, count = 32; first < points.size();) {
    context.throw_if_stopped();
    count = std::min(count, points.size() - first);
    const auto begin = points.values.begin() + first * points.width;
    const std::unique_ptr<Channel> tile = rows({points.width, {begin, begin + count * points.width}});
    visit(*tile, first);
    first += count;
    // A tile costs a pass over the columns too.
    const Index wanted = std::max<Index>(1 << 20, 4 * tile->shape().columns);
    count = std::clamp<Index>(wanted * count / (tile->shape().cells + 1), 1, 4 * count);
  }
}

Achievement achievement(const Family& rows, const Cubature& prior, const RunContext& context) {
  // I = w.h - sum of sign * m log m, and both parts add up over the rows, so each row is built once.
  Achievement found;
  Mixture part, none;
  Index outputs = 0;
  for_each_tile(rows, prior.points, context, [&](Channel& tile, Index first) {
    const Shape& shape = tile.shape();
    const auto weights = std::span(prior.weights).subspan(first, shape.rows);
    none.mass.resize(shape.columns, 1), none.log.resize(shape.columns);
    std::vector<double> entropies(shape.rows);
    tile.score(none, entropies);
    found.information += dot(weights, entropies);
    tile.mix(weights, part);
    found.mixture.mass.resize(shape.columns);
    std::ranges::transform(found.mixture.mass, part.mass, found.mixture.mass.begin(), std::plus());
    found.cells += shape.cells;
    outputs = shape.outputs;
  });
  for (const double mass : found.mixture.mass) {
    found.mixture.log.push_back(column_sign(std::ssize(found.mixture.log), outputs) * std::log(mass));
  }
  found.information = std::max(0.0, found.information - dot(found.mixture.mass, found.mixture.log));
  return found;
}

std::vector<double> scores(const Family& rows, const Table& points, const Mixture& mixture,
                           const RunContext& context) {
  std::vector<double> all(points.size());
  for_each_tile(rows, points, context, [&](Channel& tile, Index first) {
    tile.score(mixture, std::span(all).subspan(first, tile.shape().rows));
  });
  return all;
}

Resolved resolve(Point counts, const std::vector<int>& axes, double tolerance, double budget,
                 const std::function<Reading(const Point& counts)>& read) {
  constexpr double kGrowth = 1.6;
  Reading now = read(counts);
  double spent = now.work;
  std::vector<double> errors(axes.size(), kInfinity);
  const auto is_open = [&](double error) { return error > tolerance / static_cast<double>(axes.size()); };
  try {
    for (std::size_t turn = 0; std::ranges::any_of(errors, is_open) && spent + kGrowth * now.work <= budget;
         ++turn) {
      double& error = errors[turn % axes.size()];
      if (!is_open(error)) continue;
      Point finer = counts;
      finer[axes[turn % axes.size()]] *= kGrowth;
      Reading next = read(finer);
      spent += next.work;
      error = 0;
      for (std::size_t i = 0; i < now.values.size(); ++i)
        error = std::max(error, std::abs(next.values[i] - now.values[i]));
      // Where an axis was fine enough already, the others are tried on the cheaper rule.
      if (is_open(error) || std::ranges::none_of(errors, is_open)) counts = finer, now = std::move(next);
    }
  } catch (const NoAnswer&) {
    // The next rule is too large, and the errors so far stand.
  }
  double total = 0;
  for (const double error : errors) total += error;
  return {counts, now.values, total};
}

}  // namespace pirp::limits
