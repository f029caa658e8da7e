// The limit where S has information of order n, of rank r. Only the d - r directions along a fibre then add
// information that grows, and the best prior on one fibre gives
//
//     I(theta; T | S) = (d - r)/2 log(n / 2 pi e) + log K + o(1),   K = integral of (|J_TS| / |J_S|)^(1/2).
//
// The information is an average over the fibres, so the prior collapses onto the one with the largest K.
#include <fmt/format.h>

#include <algorithm>

#include "host/asymptotics/analysis.hpp"
#include "host/asymptotics/fibres.hpp"
#include "host/numerics/global_maximum.hpp"

namespace pirp::asymptotics {
namespace {

using model::Mask;

/// The grid from which log K is maximised: where each value is an integral, and where it is not. Several
/// parameters get a multiple of these.
constexpr Index kGridOfIntegrals = 33, kGridOfPoints = 129, kGridFactorForSeveral = 8;
/// A fibre in a corner of the domain shrinks to nothing there, so its level keeps this far from the ends.
constexpr double kLevelMargin = 1e-6;
/// The points that show a curve, and those along each side of a surface.
constexpr double kCurvePoints = 100, kSurfacePoints = 16;
/// A message lists at most so many points, and prints a coordinate within this share of the width of 0 as 0.
constexpr std::size_t kMostListed = 4;
constexpr double kPrintsAsZero = 1e-7;

/// log K. A fibre whose integral diverges wins.
ScalarField log_integral_of(std::function<Fibre(const Point&)> fibre_at) {
  return [fibre_at = std::move(fibre_at)](const Point& point) {
    try {
      Fibre fibre = fibre_at(point);
      return weigh_pieces(fibre);
    } catch (const NotComputable&) {
      return kInfinity;
    }
  };
}

/// Such as "a, b", or with a point, "a = 1, b = 2".
std::string names_of(const AsymptoticModel& model, Mask axes, const Point* point = nullptr) {
  std::vector<std::string> parts;
  for (int k = 0; k < model.dimension(); ++k) {
    if (!has_variable(axes, k)) continue;
    std::string& part = parts.emplace_back(model.instance().parameters[k].name);
    if (point == nullptr) continue;
    const bool is_zero =
        std::abs((*point)[k]) < kPrintsAsZero * EvenCoordinate(model.domain().axes[k]).local_width(0);
    part += fmt::format(" = {:.5g}", is_zero ? 0 : (*point)[k]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string place_of(const AsymptoticModel& model, const AsymptoticPrior& limit) {
  const std::string names = names_of(model, limit.set_axes);
  if (limit.set_dimension > 0)
    return fmt::format("a set of dimension {} in ({})", limit.set_dimension, names);
  if (limit.set.size() > kMostListed) return fmt::format("{} values of ({})", limit.set.size(), names);
  std::vector<std::string> parts(limit.set.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = names_of(model, limit.set_axes, &limit.set[i]);
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::string tendency_along_axes(const AsymptoticModel& model, const AsymptoticPrior& limit) {
  const std::string place = place_of(model, limit);
  if (!limit.constant) return "gather on " + place + ", where S loses its information";
  if (limit.degrees > 0)
    return fmt::format("collapse onto {}, and spread over {} alone", place, names_of(model, ~limit.set_axes));
  return fmt::format("collapse onto {}, where T adds most to S, and the capacity tends to {:.6f}", place,
                     *limit.constant);
}

/// Sets the pieces and the weights, where the set is of separate points.
void share_between_maxima(const FlatFibres& fibres, AsymptoticPrior& limit) {
  // Each piece of a fibre is among the maxima. Between separate fibres that tie, the shares are open.
  limit.pieces = fibres.through(limit.set[0]);
  const bool is_one_fibre = limit.pieces.size() >= limit.set.size();
  for (std::size_t i = 1; !is_one_fibre && i < limit.set.size(); ++i)
    std::ranges::move(fibres.through(limit.set[i]), std::back_inserter(limit.pieces));
  weigh_pieces(limit.pieces);
  if (is_one_fibre) {
    const Point one_node(limit.set[0].size(), 1);
    limit.set.clear();
    for (const auto& piece : limit.pieces) {
      limit.set.push_back(to_point(piece.density->volume_rule(one_node).points[0]));
      limit.set_weights.push_back(piece.weight);
    }
  }
  if (limit.degrees == 0) limit.pieces.clear();
}

void collapse_along_axes(AsymptoticPrior limit, Analysis& analysis) {
  const AsymptoticModel& model = *analysis.model;
  const Ranks& ranks = model.ranks();
  FlatFibres fibres(model);
  const auto maximize = [&] {
    const Index grid_size =
        (limit.degrees > 0 ? kGridOfIntegrals : kGridOfPoints) * (ranks.side > 1 ? kGridFactorForSeveral : 1);
    const ScalarField log_k = log_integral_of([&](const Point& point) { return fibres.through(point); });
    return global_maximum(fibres.base(), log_k, grid_size, model.context());
  };
  GlobalMaximum best = maximize();
  if (best.value < kInfinity && fibres.join_separate_pieces()) best = maximize();
  if (best.value == -kInfinity) throw NotComputable("the Fisher information is undefined");

  if (best.value < kInfinity) limit.constant = best.value;
  limit.set_axes = ranks.side_axes;
  limit.set_dimension = best.dimension;
  if (best.dimension == ranks.side) {
    if (!limit.constant)
      throw NotComputable(
          "the integral along the fibres diverges, or S is uninformative on part of the domain");
    analysis.limit = limit;  // It has no place, but its expansion holds.
    throw NotComputable(
        fmt::format("T adds equally much to S over a whole region of ({}), so nothing collapses, and the "
                    "leading terms of the capacity do not settle the shape",
                    names_of(model, ranks.side_axes)));
  }
  limit.set = best.points;
  if (limit.constant && best.dimension == 0) share_between_maxima(fibres, limit);
  analysis.tendency = tendency_along_axes(model, limit);
  analysis.limit = std::move(limit);
}

void collapse_onto_curve(AsymptoticPrior limit, Analysis& analysis) {
  const AsymptoticModel& model = *analysis.model;
  const int dimension = model.dimension();
  if (model.ranks().side > 1 || dimension > 3 || model.side_measures_hidden())
    throw NotComputable(
        "the fibres that S fixes are curved; reparametrise so that S has parameters of its own");
  const CurvedFibres fibres(model);
  const ScalarField log_k = log_integral_of([&](const Point& level) { return fibres.at(level[0]); });
  const GlobalMaximum best = global_maximum({{{0, 1}}}, log_k, kGridOfIntegrals, model.context());
  if (!std::isfinite(best.value)) throw NotComputable("the integral along a fibre diverges");
  limit.constant = best.value;
  analysis.limit = limit;  // It has no place yet, but its expansion holds.
  if (best.dimension > 0)
    throw NotComputable("T adds equally much to S on many fibres, so nothing collapses");

  for (const Point& level : best.points)
    limit.pieces.push_back(fibres.at(std::clamp(level[0], kLevelMargin, 1 - kLevelMargin))[0]);
  weigh_pieces(limit.pieces);
  const DiscreteMeasure sample = limit.rule(Point(dimension, dimension == 2 ? kCurvePoints : kSurfacePoints));
  for (Index i = 0; i < sample.size(); ++i) limit.set.push_back(to_point(sample.points[i]));
  limit.set_weights = sample.weights;
  limit.set_axes = model::first_variables(dimension);
  limit.set_dimension = dimension - 1;
  limit.curved = true;
  analysis.tendency =
      fmt::format("collapse onto a {} through {}, along which S has one law",
                  dimension == 2 ? "curve" : "surface", model.describe(limit.set[limit.set.size() / 2]));
  analysis.limit = std::move(limit);
}

}  // namespace

void find_collapsed_limit(Analysis& analysis) {
  const AsymptoticModel& model = *analysis.model;
  const Ranks& ranks = model.ranks();
  const AsymptoticPrior limit{.degrees = model.dimension() - ranks.side};
  analysis.regime = limit.degrees == 0 ? Regime::kIdentified : Regime::kPartlyIdentified;

  const bool flat = ranks.side_follows_axes();
  const Mask along_fibre = model::first_variables(model.dimension()) & ~(flat ? ranks.side_axes : 0);
  if ((model.fisher().unsettled_side & along_fibre) != 0)
    throw NotComputable("one part of S fixes a fibre, and another tells of the parameters along it");
  (flat ? collapse_along_axes : collapse_onto_curve)(limit, analysis);
}

}  // namespace pirp::asymptotics
