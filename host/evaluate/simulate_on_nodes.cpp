// Puts one draw and the prior on nodes. The log likelihood of a sample is then a sum of rows of one table,
// and only the prior's nodes near the source matter.
//
// Nearness is by the Bhattacharyya affinity A = sum sqrt(p q) of two laws of one draw. That of their samples
// is A^n, and for laws z standard errors apart, A^n = exp(-z^2 / 8). So the posterior falls off as A^(4n).
#include <algorithm>
#include <numeric>

#include "host/asymptotics/assumptions.hpp"
#include "host/evaluate/simulation.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/numerics/refinement.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::evaluation {
namespace {

using namespace model;

/// Of the table: 240 MB.
constexpr double kMostEntries = 3e7;
/// A node is left out where its share of the posterior is below about exp(-kFar).
constexpr double kFar = 14;
/// A draw's nodes end at tails of mass exp(-kDrawTail). A value whose root mass is below kRareDraw is never
/// drawn.
constexpr double kDrawTail = 30, kRareDraw = 1e-7;
/// The fineness of a smooth draw's nodes. Cells need at least the second, and the third for each root of n.
constexpr double kSmoothFineness = 3, kCellFineness = 32, kCellFinenessPerRoot = 4;
/// The prior's nodes are refined until the evidence is good to this, which is about the error of simulation,
/// and are refused beyond the last figure.
constexpr RefinementGoal kEvidenceGoal{.tolerance = 2e-3, .budget = 8 * kMostEntries};
constexpr double kRoughEvidence = 0.01;
/// The nodes to an axis: at first, and of the rule from which about kEvidenceProbes points test the evidence.
constexpr double kFirstNodeCount = 8, kProbeCount = 3;
constexpr Index kEvidenceProbes = 9;
/// The logarithm of a mass that has underflowed, or nearly.
constexpr double kLogOfNoMass = -600;

/// The law of one draw on nodes that serve throughout the region.
class DrawTable {
 public:
  DrawTable(const Law& law, const Region& region, double n) {
    const OutputGrid grid(law, region, kDrawTail);
    const bool cells = grid.kind() == OutputGrid::kCells;
    nodes_ =
        grid.nodes(cells ? std::max(kCellFineness, kCellFinenessPerRoot * std::sqrt(n)) : kSmoothFineness);
    // The mass of a whole cell would blur a kink, and lose information in proportion to the width.
    const Expr width = Expr::variable(kColumnWeight);
    log_mass_ =
        Function(grid.kind() == OutputGrid::kSmooth ? grid.log_mass(width)
                                                    : law.log_density_anywhere() + (cells ? log(width) : 0));
  }

  [[nodiscard]] Index size() const { return std::ssize(nodes_.positions); }

  /// Appends the roots of the masses, which make an affinity an inner product.
  void add_roots(Values values, Table& into) const {
    Point logs;
    for (Index i = 0; i < size(); ++i) {
      values[kDraw] = nodes_.positions[i];
      values[kColumnWeight] = nodes_.widths[i];
      logs.push_back(std::fmax(log_mass_(values) + nodes_.log_weights[i], -kInfinity));
    }
    const double log_total = log_sum_exp(logs);
    if (!std::isfinite(log_total))
      throw NotComputable("the law of one draw is invalid somewhere in the range");
    for (const double value : logs) into.values.push_back(std::exp((value - log_total) / 2));
  }

 private:
  Nodes nodes_;
  Function log_mass_;
};

/// The product of a rule for the parameters of interest and one for the others.
class NodeModel {
 public:
  NodeModel(const Instance& instance, const DrawTable& draws, DiscreteMeasure interest, const Point& counts,
            const RunContext& context)
      : n_(instance.n.value_or(1)), interest_(std::move(interest)), roots_{static_cast<int>(draws.size())} {
    std::vector<DiscreteMeasure> rules;
    for (int i = instance.dimension; i < std::ssize(instance.parameters); ++i) {
      const DiscreteMeasure rule = prior_quadrature(instance.parameters[i], static_cast<int>(counts[i]));
      rules.push_back(rule);
      if (instance.parameters[i].role == Role::kAveraged) known_.push_back(i - instance.dimension);
    }
    nuisance_ = product_measure(rules);
    if (static_cast<double>(interest_.points.size() * others() * draws.size()) > kMostEntries) {
      throw NotComputable("the prior needs too many nodes at this n");
    }
    for (Index node = 0; node < interest_.points.size() * others(); ++node) {
      context.throw_if_stopped();
      Values values{};
      std::ranges::copy(nuisance_.points[node % others()],
                        std::ranges::copy(interest_.points[node / others()], values.begin()).out);
      draws.add_roots(values, roots_);
    }
  }

  [[nodiscard]] Index others() const { return std::ssize(nuisance_.weights); }
  [[nodiscard]] double work() const { return static_cast<double>(roots_.values.size()); }

  /// The prior's mass under a bump as wide as the posterior, around a point. It settles once the nodes
  /// suffice.
  [[nodiscard]] double log_mass_around(Index point, const DrawTable& draws, Values values) const {
    std::ranges::copy(interest_.points[point], values.begin());
    Table own{roots_.width};
    draws.add_roots(values, own);
    double total = 0;
    for (Index node = 0; node < roots_.size(); ++node) {
      total += weight(node) * std::pow(dot(own[0], roots_[node]), 4 * static_cast<double>(n_));
    }
    return std::log(total);
  }

  /// The nuisance parameters are drawn anew for each sample, and each of their nodes is prepared once.
  [[nodiscard]] Trial trial(Index source) const {
    return [this, source, prepared = std::vector<Trial>(others()),
            pick = std::discrete_distribution<Index>(nuisance_.weights.begin(), nuisance_.weights.end())](
               Random& random) mutable {
      const Index other = pick(random);
      if (!prepared[other]) prepared[other] = trial_at(source * others() + other);
      return prepared[other](random);
    };
  }

 private:
  [[nodiscard]] double weight(Index node) const {
    return interest_.weights[node / others()] * nuisance_.weights[node % others()];
  }

  /// n log A between a node and each of the others. One that differs in what is known is infinitely far.
  [[nodiscard]] Point log_affinities(Index own) const {
    Point logs(roots_.size());
    for (Index node = 0; node < roots_.size(); ++node) {
      const auto agrees = [&](int k) {
        return nuisance_.points[node % others()][k] == nuisance_.points[own % others()][k];
      };
      const double affinity = std::ranges::all_of(known_, agrees) ? dot(roots_[own], roots_[node]) : 0;
      logs[node] = static_cast<double>(n_) * std::log(affinity);
    }
    return logs;
  }

  /// The nodes that could explain a sample from this one. Those with its own parameters of interest make the
  /// likelihood, and all of them the evidence.
  [[nodiscard]] std::vector<Index> nodes_near(Index own) const {
    const Point closeness = log_affinities(own);
    double best = -kInfinity;
    for (Index node = 0; node < roots_.size(); ++node) {
      if (weight(node) > 0) best = std::max(best, closeness[node]);
    }
    std::vector<Index> near;
    for (Index node = 0; node < roots_.size(); ++node) {
      // The source may lie far from the prior, whose nodes then count out to twice the nearest one's
      // distance.
      const bool matters = same_interest(node, own) ? !(closeness[node] < -kFar)
                                                    : weight(node) > 0 && closeness[node] > 4 * best - kFar;
      if (matters) near.push_back(node);
    }
    return near;
  }

  [[nodiscard]] bool same_interest(Index a, Index b) const { return a / others() == b / others(); }

  [[nodiscard]] Trial trial_at(Index own) const {
    const std::vector<Index> near = nodes_near(own);
    Point in_likelihood, in_evidence;
    for (const Index node : near) {
      in_likelihood.push_back(same_interest(node, own) ? std::log(nuisance_.weights[node % others()])
                                                       : -kInfinity);
      in_evidence.push_back(std::log(weight(node)));
    }
    Table logs{static_cast<int>(near.size())};
    Point masses;
    for (Index x = 0; x < roots_.width; ++x) {
      if (roots_[own][x] < kRareDraw) continue;
      masses.push_back(roots_[own][x] * roots_[own][x]);
      for (const Index node : near) logs.values.push_back(2 * std::log(roots_[node][x]));
    }
    std::partial_sum(masses.begin(), masses.end(), masses.begin());
    return [n = n_, logs, masses, in_likelihood, in_evidence, counts = std::vector<Index>(),
            sums = Point()](Random& random) mutable {
      count_draws(n, masses, random, counts);
      sums.assign(logs.width, 0);
      for (Index x = 0; x < logs.size(); ++x) {
        if (counts[x] == 0) continue;
        const double* row = logs[x].data();
        const auto count = static_cast<double>(counts[x]);
#pragma omp simd
        for (int j = 0; j < logs.width; ++j) sums[j] += count * row[j];
      }
      const auto mixed = [&](Point weights) {
        std::ranges::transform(weights, sums, weights.begin(), std::plus());
        return log_sum_exp(weights);
      };
      return mixed(in_likelihood) - mixed(in_evidence);
    };
  }

  /// A multinomial draw, from cumulative masses: one by one where n is small, and otherwise as a chain of
  /// binomials, each of which costs about four single draws.
  static void count_draws(Index n, const Point& masses, Random& random, std::vector<Index>& counts) {
    counts.assign(masses.size(), 0);
    if (n < 4 * std::ssize(masses)) {
      std::uniform_real_distribution<> spot(0, masses.back());
      while (n-- > 0)
        ++counts[std::upper_bound(masses.begin(), masses.end() - 1, spot(random)) - masses.begin()];
      return;
    }
    for (Index x = std::ssize(masses) - 1; n > 0; --x) {
      n -= counts[x] =
          x == 0 ? n : std::binomial_distribution<Index>(n, 1 - masses[x - 1] / masses[x])(random);
    }
  }

  Index n_;
  DiscreteMeasure interest_, nuisance_;
  std::vector<int> known_;  ///< The nuisance parameters that are averaged, and so known to the posterior.
  Table roots_;
};

/// The points join the rule with no weight.
DiscreteMeasure with_points(DiscreteMeasure rule, const Table& points) {
  rule.points.push_back(points.values);
  rule.weights.resize(rule.points.size());
  return rule;
}

/// Of the rule for every parameter, such that it resolves the posterior around `at` and across the prior.
Point node_counts(const Instance& instance, const DrawTable& draws, const AnyPrior& prior, const Table& at,
                  const Values& typical, const RunContext& context) {
  Point first(instance.parameters.size(), kFirstNodeCount);
  std::vector<int> axes = prior.axes;
  for (const int variable : asymptotics::unknowns(instance)) {
    if (variable >= instance.dimension) axes.push_back(variable);
  }
  if (axes.empty()) return first;

  const DiscreteMeasure coarse = prior.rule(Point(first.size(), kProbeCount));
  Table probes = at;
  for (Index i = 0; i < coarse.size(); i += 1 + coarse.size() / kEvidenceProbes)
    probes.push_back(coarse.points[i]);
  const auto evidence_at_probes = [&](const Point& counts) {
    const DiscreteMeasure rule = with_points(prior.rule(counts), probes);
    const NodeModel model(instance, draws, rule, counts, context);
    Approximation found{.work = model.work()};
    for (Index i = rule.size() - probes.size(); i < rule.size(); ++i) {
      // A probe that no node is near would look settled, so it gets a value that differs between any two
      // rules.
      const double log_mass = model.log_mass_around(i, draws, typical);
      found.values.push_back(log_mass < kLogOfNoMass ? -found.work : log_mass);
    }
    return found;
  };
  const RefinedRule found = refine_node_counts(first, axes, kEvidenceGoal, evidence_at_probes, context);
  if (found.error > kRoughEvidence) throw NotComputable("the prior needs too many nodes at this n");
  return found.counts;
}

}  // namespace

Simulation simulate_on_nodes(Instance instance, const AnyPrior& prior, const Table& at,
                             const RunContext& context) {
  const Values typical = asymptotics::check_laws(instance);
  const DrawTable draws(instance.observation.value_or(Law{}), instance.region,
                        static_cast<double>(instance.n.value_or(1)));
  const Point counts = node_counts(instance, draws, prior, at, typical, context);
  const DiscreteMeasure rule = prior.rule(counts);
  const auto model =
      std::make_shared<const NodeModel>(instance, draws, with_points(rule, at), counts, context);
  return {rule.weights, [model](Index source) { return model->trial(source); }};
}

}  // namespace pirp::evaluation
