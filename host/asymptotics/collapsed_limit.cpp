// The limit where S has information of order n. S then fixes a fibre: the parameters that give it one law.
// The prior collapses onto the fibre over which (|J_TS| / |J_S|)^(1/2) has the largest integral, K.
// Where S identifies every parameter, a fibre is a point, or a few.
#include <fmt/format.h>

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>

#include "host/asymptotics/theory.hpp"

namespace pirp::limits {
namespace {

using model::Mask;
using Pieces = std::vector<Continuous::Piece>;

bool has(Mask axes, std::size_t k) { return (axes >> k & 1) != 0; }

/// Each piece's share of the total, and the logarithm of that total.
double share_out(Pieces& pieces) {
  double top = -kInfinity, total = 0;
  for (const auto& piece : pieces) top = std::max(top, piece.density->log_total());
  if (std::isinf(top)) return top;
  for (auto& piece : pieces) total += piece.weight = std::exp(piece.density->log_total() - top);
  for (auto& piece : pieces) piece.weight /= total;
  return top + std::log(total);
}

/// A fibre whose integral diverges wins.
Height log_total_of(std::function<Pieces(const Point&)> fibre) {
  return [fibre = std::move(fibre)](const Point& point) {
    try {
      Pieces pieces = fibre(point);
      return share_out(pieces);
    } catch (const NoAnswer&) {
      return kInfinity;
    }
  };
}

/// The fibres where S sees some of the parameters and not the others.
class FlatFibres {
 public:
  explicit FlatFibres(const Asymptotics& model) : model_(model), seen_(model.domain()) {
    for (std::size_t k = 0; k < seen_.axes.size(); ++k) {
      if (has(model.side_axes, k)) continue;
      pin(seen_.axes[k], model.probes()[0][k]);
      seen_.cuts.clear();
    }
  }

  /// The parameters that S sees.
  [[nodiscard]] const Domain& seen() const { return seen_; }

  /// From now on a fibre has a piece at each point that gives S the same law. False if there are none such.
  bool join_twins() {
    const int dimension = model_.instance().dimension;
    if ((model_.hidden & model_.fisher().settled_side) != 0) {
      if (!model_.confusion(true)) return false;
      throw NoAnswer("S confounds the parameters with one that is integrated out");
    }
    PreimageSearch twins(seen_, model_.centres(true));
    const PreimageSearch others(seen_, model_.centres(true, true));
    const auto pair = twins.example(dimension);
    if (!pair && !others.example(dimension)) return false;
    const auto is_partner = [&](const Point& point) { return distance(seen_, point, pair->second) < 1e-5; };
    if (!pair || std::ranges::none_of(others.of(pair->first), is_partner) ||
        (model_.fisher().unsettled_side & model_.side_axes) != 0) {
      throw NoAnswer("which parameters S confuses changes with the value of what is averaged over");
    }
    twins_ = std::move(twins);
    return true;
  }

  [[nodiscard]] Pieces through(const Point& point) const {
    std::vector<Point> places = twins_ ? twins_->of(point) : std::vector<Point>();
    places.push_back(point);
    std::ranges::sort(places);
    const Asymptotics& model = model_;
    const Height ratio = [&model](const Point& at) { return model.log_ratio(at, model.side_axes); };
    const Height on_edge = [&model, ratio](const Point& at) { return edge_value(model.domain(), ratio, at); };
    Pieces pieces;
    for (const Point& place : places) {
      Domain slice = model.domain();
      bool at_end = false;
      for (std::size_t k = 0; k < place.size(); ++k) {
        if (!has(model.side_axes, k)) continue;
        at_end |= place[k] == slice.axes[k].low || place[k] == slice.axes[k].high;
        pin(slice.axes[k], place[k]);
      }
      auto density = std::make_shared<const Density>(slice, pointwise(at_end ? on_edge : ratio));
      if (density->log_total() > -kInfinity) pieces.push_back({1, std::move(density)});
    }
    return pieces;
  }

 private:
  const Asymptotics& model_;
  Domain seen_;
  std::optional<PreimageSearch> twins_;
};

std::string names_of(const Asymptotics& model, Mask axes, const Point* values = nullptr) {
  std::vector<std::string> parts;
  for (int k = 0; k < model.instance().dimension; ++k) {
    const std::string& name = model.instance().parameters[k].name;
    const double unit = 1e-7 * width(model.domain().axes[k]);
    if (has(axes, k)) {
      parts.push_back(values == nullptr ? name
                                        : fmt::format("{} = {:.5g}", name,
                                                      std::abs((*values)[k]) < unit ? 0 : (*values)[k]));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string place_of(const Asymptotics& model, const Continuous& limit) {
  if (limit.set_dimension > 0) {
    return fmt::format("a set of dimension {} in ({})", limit.set_dimension, names_of(model, limit.set_axes));
  }
  if (limit.set.size() > 4)
    return fmt::format("{} values of ({})", limit.set.size(), names_of(model, limit.set_axes));
  std::vector<std::string> parts;
  for (const Point& point : limit.set) parts.push_back(names_of(model, limit.set_axes, &point));
  return fmt::format("{}", fmt::join(parts, " and "));
}

void collapse_along_axes(Theory& theory, Continuous& limit) {
  const Asymptotics& model = *theory.asymptotics;
  FlatFibres fibres(model);
  const Height log_k = log_total_of([&](const Point& point) { return fibres.through(point); });
  const Index budget = (limit.degrees > 0 ? 33 : 129) << (model.side_rank > 1 ? 3 : 0);
  Summit summit = highest(fibres.seen(), log_k, budget);
  if (summit.height < kInfinity && fibres.join_twins()) summit = highest(fibres.seen(), log_k, budget);
  if (summit.height == -kInfinity) throw NoAnswer("the Fisher information is undefined");
  if (summit.height < kInfinity) limit.constant = summit.height;
  limit.set_axes = model.side_axes;
  limit.set_dimension = summit.dimension;
  if (summit.dimension == model.side_rank) {
    if (summit.height == kInfinity) {
      throw NoAnswer("the integral along the fibres diverges, or S is uninformative on part of the domain");
    }
    theory.limit = limit;
    throw NoAnswer(
        fmt::format("T adds equally much to S over a whole region of ({}), so nothing collapses, and the "
                    "leading terms of the "
                    "capacity do not settle the shape",
                    names_of(model, model.side_axes)));
  }
  limit.set = summit.points;
  if (summit.height < kInfinity && summit.dimension == 0) {
    // Each piece of a fibre is among the summits. Between separate fibres that tie, the shares are open.
    limit.pieces = fibres.through(summit.points[0]);
    share_out(limit.pieces);
    if (limit.pieces.size() >= summit.points.size()) {
      limit.set.clear();
      for (const auto& piece : limit.pieces) {
        limit.set.push_back(to_point(piece.density->nodes(Point(model.domain().axes.size(), 1)).points[0]));
        limit.set_weights.push_back(piece.weight);
      }
    } else {
      limit.pieces.clear();
      for (const Point& point : summit.points)
        std::ranges::move(fibres.through(point), std::back_inserter(limit.pieces));
      share_out(limit.pieces);
    }
    if (limit.degrees == 0) limit.pieces.clear();
  }
  const std::string place = place_of(model, limit);
  theory.tendency =
      summit.height == kInfinity ? "gather on " + place + ", where S loses its information"
      : limit.degrees == 0
          ? fmt::format("collapse onto {}, where T adds most to S, and the capacity tends to {:.6f}", place,
                        summit.height)
          : fmt::format("collapse onto {}, and spread over {} alone", place,
                        names_of(model, ~model.side_axes));
  theory.limit = limit;
}

/// The fibres where S sees one number that several parameters move. Along one axis, it must keep its
/// direction.
class CurvedFibres {
 public:
  explicit CurvedFibres(const Asymptotics& model) : model_(model) {
    const Lattice lattice(model.domain(), 200, 1e-4);
    const Map centres = model.centres(true);
    for (std::size_t component = 0; component < centres(model.probes()[0]).size(); ++component) {
      level_ = [centres, component](const Point& point) { return centres(point)[component]; };
      std::vector<double> levels;
      for (const Point& point : lattice.points) levels.push_back(point.empty() ? NAN : level_(point));
      for (axis_ = model.instance().dimension - 1; axis_ >= 0; --axis_) {
        if (is_monotone(lattice, levels)) return;
      }
    }
    throw NoAnswer("the fibres that S fixes turn back along every parameter; reparametrise");
  }

  /// Fibres by their level, from 0 at the lowest to 1 at the highest.
  [[nodiscard]] Pieces at(double share) const {
    const double target = std::lerp(lowest_, highest_, share);
    const Axis solved = model_.domain().axes[axis_];
    const auto miss = [level = level_, k = axis_, target](std::span<const double> point, double value) {
      Point moved = to_point(point);
      moved[k] = value;
      return level(moved) - target;
    };
    const Density::Lift lift = [miss, solved, k = axis_](std::span<double> point) {
      const double low = miss(point, solved.low), high = miss(point, solved.high);
      std::uintmax_t rounds = 60;
      point[k] = !(low * high < 0) ? (std::abs(low) < std::abs(high) ? solved.low : solved.high)
                                   : boost::math::tools::toms748_solve(
                                         [&](double x) { return miss(point, x); }, solved.low, solved.high,
                                         low, high, boost::math::tools::eps_tolerance<double>(), rounds)
                                         .first;
    };
    Domain shadow{model_.domain().axes};
    pin(shadow.axes[axis_], solved.low);
    shadow.cuts.emplace_back([miss, solved, scale = highest_ - lowest_](std::span<const double> point) {
      const double low = miss(point, solved.low), high = miss(point, solved.high);
      return std::max(std::min(low, high), -std::max(low, high)) / scale;
    });
    for (const PointFunction& cut : model_.domain().cuts) {
      shadow.cuts.emplace_back([lift, cut](std::span<const double> point) {
        Point lifted = to_point(point);
        lift(lifted);
        return cut(lifted);
      });
    }
    const auto ratio = [&model = model_, k = axis_](const Point& point) {
      return model.log_ratio(point, Mask{1} << k);
    };
    return {{1, std::make_shared<const Density>(shadow, pointwise(ratio), lift)}};
  }

 private:
  bool is_monotone(const Lattice& lattice, const std::vector<double>& levels) {
    bool rises = false, falls = false;
    for (Index i = 0; i < std::ssize(levels); ++i) {
      Point beside = lattice.points[i];
      if (beside.empty()) continue;
      beside[axis_] += 5e-5 * width(model_.domain().axes[axis_]);
      const double change = level_(beside) - levels[i];
      (change > 0 ? rises : falls) = true;
      if (!(std::abs(change) > 1e-14 * std::abs(levels[i]))) return false;
    }
    if (rises && falls) return false;
    const double scale = std::abs(level_(model_.probes()[0]) - level_(model_.probes().back()));
    highest_ = scale * highest(
                           model_.domain(), [&](const Point& point) { return level_(point) / scale; }, 81)
                           .height;
    lowest_ = -scale * highest(
                           model_.domain(), [&](const Point& point) { return -level_(point) / scale; }, 81)
                           .height;
    return std::isfinite(highest_ - lowest_);
  }

  const Asymptotics& model_;
  Height level_;
  int axis_ = 0;
  double lowest_ = 0, highest_ = 0;
};

void collapse_onto_curve(Theory& theory, Continuous& limit) {
  const Asymptotics& model = *theory.asymptotics;
  const int dimension = model.instance().dimension;
  if (model.side_rank > 1 || dimension > 3 || (model.hidden & model.fisher().settled_side) != 0) {
    throw NoAnswer("the fibres that S fixes are curved; reparametrise so that S has parameters of its own");
  }
  const CurvedFibres fibres(model);
  const Summit summit =
      highest({{{0, 1}}}, log_total_of([&](const Point& level) { return fibres.at(level[0]); }), 33);
  if (!std::isfinite(summit.height)) throw NoAnswer("the integral along a fibre diverges");
  limit.constant = summit.height;
  theory.limit = limit;
  if (summit.dimension > 0) throw NoAnswer("T adds equally much to S on many fibres, so nothing collapses");
  // A fibre in a corner of the domain shrinks to nothing there.
  for (const Point& level : summit.points) {
    limit.pieces.push_back(fibres.at(std::clamp(level[0], 1e-6, 1 - 1e-6))[0]);
  }
  share_out(limit.pieces);
  const Cubature sample = limit.rule(Point(dimension, dimension == 2 ? 100 : 16));
  for (Index i = 0; i < sample.points.size(); ++i) limit.set.push_back(to_point(sample.points[i]));
  limit.set_weights = sample.weights;
  limit.set_axes = model::first_variables(dimension);
  limit.set_dimension = dimension - 1;
  limit.curved = true;
  theory.limit = limit;
  theory.tendency =
      fmt::format("collapse onto a {} through {}, along which S has one law",
                  dimension == 2 ? "curve" : "surface", model.describe(limit.set[limit.set.size() / 2]));
}

}  // namespace

void find_collapsed_limit(Theory& theory) {
  const Asymptotics& model = *theory.asymptotics;
  Continuous limit{.degrees = model.instance().dimension - model.side_rank};
  theory.regime = limit.degrees == 0 ? Regime::kIdentified : Regime::kPartlyIdentified;
  const bool flat = std::popcount(model.side_axes) == model.side_rank;
  const Mask along = model::first_variables(model.instance().dimension) & ~(flat ? model.side_axes : 0);
  if ((model.fisher().unsettled_side & along) != 0) {
    throw NoAnswer("one part of S fixes a fibre, and another tells of the parameters along it");
  }
  (flat ? collapse_along_axes : collapse_onto_curve)(theory, limit);
}

}  // namespace pirp::limits
