#include "host/asymptotics/theory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/quadrature/mass_profile.hpp"

namespace pirp::limits {
namespace {

/// Runs one part of the theory, and records why if it has no answer.
void attempt(Theory& found, const char* failure, const std::function<void()>& work) {
  const auto note = [&](const char* cause) {
    found.reason += fmt::format("{}{}: {}.", found.reason.empty() ? "" : " ", failure, cause);
  };
  try {
    work();
  } catch (const NoAnswer& error) {
    note(error.what());
  } catch (const model::CannotDiscretize& error) {
    note(error.what());
  }
}

bool meets_constraints(const Continuous& prior, const model::Instance& instance) {
  if (instance.constraints.empty()) return true;
  Cubature rule{{instance.dimension}, prior.set_weights};
  for (const Point& point : prior.set) rule.points.push_back(point);
  if (!prior.pieces.empty()) rule = prior.rule(Point(instance.dimension, 16));
  return std::ranges::all_of(instance.constraints, [&](const PointConstraint& constraint) {
    // Where the weights are open, any point might get all the mass.
    double cost = rule.weights.empty() ? -kInfinity : 0;
    for (Index i = 0; i < rule.points.size(); ++i) {
      const double here = constraint.cost(rule.points[i]);
      cost = rule.weights.empty() ? std::max(cost, here) : cost + rule.weights[i] * here;
    }
    return rule.points.size() > 0 && cost <= constraint.budget + 1e-6 * std::abs(constraint.budget);
  });
}

void find_pirp(Theory& found) {
  const Asymptotics& model = *found.asymptotics;
  if (model.paper_rank == 0) throw NoAnswer("the information in T does not grow in proportion to n");
  if (!model.paper_trouble.empty()) throw NoAnswer(model.paper_trouble);
  const auto density = std::make_shared<const Density>(
      model.domain(), pointwise([&model](const Point& point) { return model.log_paper(point); }));
  Continuous pirp{
      .pieces = {{1, density}}, .degrees = model.instance().dimension, .constant = density->log_total()};
  pirp.feasible = meets_constraints(pirp, model.instance());
  found.pirp = std::move(pirp);
}

void find_limit(const model::Setting& setting, const Discretizer& discretize, const RunContext& context,
                Theory& found) {
  const Asymptotics& model = *found.asymptotics;
  const int dimension = model.instance().dimension;

  if (model.both_rank < dimension) {
    throw NoAnswer(fmt::format("the statistics identify only {} of the {} dimensions of the parameters",
                               model.both_rank, dimension));
  }
  if (!model.ratio_trouble.empty()) throw NoAnswer(model.ratio_trouble);
  if (const auto pair = model.confusion(false)) {
    throw NoAnswer(
        fmt::format("the statistics cannot tell {} from {}, so many priors are optimal; narrow the range",
                    model.describe(pair->first), model.describe(pair->second)));
  }
  if (model.side_rank == 0) return find_smooth_limit(setting, discretize, context, found);
  find_collapsed_limit(found);
  if (found.limit && !meets_constraints(*found.limit, model.instance())) {
    found.limit.reset();
    found.tendency.clear();
    throw NoAnswer("the prior would collapse where the constraints may forbid it");
  }
}

}  // namespace

Cubature Continuous::rule(std::span<const double> counts) const {
  Cubature all{{static_cast<int>(counts.size())}};
  for (const Piece& piece : pieces) {
    const Cubature part = piece.density->rule(counts);
    all.points.push_back(part.points.values);
    for (const double weight : part.weights) all.weights.push_back(piece.weight * weight);
  }
  return all;
}

std::vector<double> Continuous::density(const Table& points, const Domain& domain) const {
  if (pieces.empty() || curved) return {};
  if (pieces.size() == 1) return pieces[0].density->at(points);
  std::vector<double> values;
  for (Index i = 0; i < points.size(); ++i) {
    const auto remoteness = [&](const Piece& piece) {
      Point foot = to_point(points[i]);
      for (std::size_t k = 0; k < foot.size(); ++k) {
        if ((set_axes >> k & 1) != 0) foot[k] = piece.density->domain().axes[k].low;
      }
      return distance(domain, foot, points[i]);
    };
    const Piece& nearest = *std::ranges::min_element(pieces, {}, remoteness);
    values.push_back(nearest.density->at({points.width, to_point(points[i])})[0]);
  }
  return values;
}

Theory theory(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
              const RunContext& context) {
  Theory found;
  attempt(found, "Neither continuous prior is claimed", [&] {
    auto model = std::make_shared<const Asymptotics>(spec, setting, context);
    if (model->both_rank == 0) throw NoAnswer("the information stays bounded as n grows");
    found.asymptotics = std::move(model);
  });
  if (!found.asymptotics) return found;
  attempt(found, "There is no PIRP", [&] { find_pirp(found); });
  attempt(found, "No limit is claimed", [&] { find_limit(setting, discretize, context, found); });
  return found;
}

}  // namespace pirp::limits
