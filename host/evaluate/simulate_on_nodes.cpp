// Puts one draw and the prior on nodes. The log likelihood of a sample is then a sum of rows of one table,
// and only the prior's nodes near the source matter.
#include <algorithm>
#include <numeric>

#include "host/evaluate/simulation.hpp"
#include "host/model/quadrature/quadrature.hpp"
#include "host/numerics/information.hpp"

namespace pirp::limits {
namespace {

using namespace model;

constexpr double kMostEntries = 3e7;
/// A node is left out where its share of the posterior is below about exp(-kFar).
constexpr double kFar = 14;

/// The law of one draw on nodes that serve throughout the region.
class DrawTable {
 public:
  DrawTable(const Law& law, const Region& region, double n) {
    const OutputGrid grid(law, region, 30);
    const bool cells = grid.kind() == OutputGrid::kCells;
    nodes_ = grid.nodes(cells ? std::max(32.0, 4 * std::sqrt(n)) : 3);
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
    const double log_total = log_sum(logs);
    if (!std::isfinite(log_total)) throw NoAnswer("the law of one draw is invalid somewhere in the range");
    for (const double value : logs) into.values.push_back(std::exp((value - log_total) / 2));
  }

 private:
  Nodes nodes_;
  Function log_mass_;
};

/// The product of a rule for the parameters of interest and one for the others.
class NodeModel {
 public:
  NodeModel(const Instance& instance, const DrawTable& draws, Cubature interest, const Point& counts)
      : n_(instance.n.value_or(1)), interest_(std::move(interest)), roots_{static_cast<int>(draws.size())} {
    std::vector<Cubature> rules;
    for (int i = instance.dimension; i < std::ssize(instance.parameters); ++i) {
      const Quadrature rule = prior_quadrature(instance.parameters[i], static_cast<int>(counts[i]));
      rules.push_back({{1, rule.values}, rule.weights});
      if (instance.parameters[i].role == Role::kAveraged) known_.push_back(i - instance.dimension);
    }
    nuisance_ = product(rules);
    if (static_cast<double>(interest_.points.size() * others() * draws.size()) > kMostEntries) {
      throw NoAnswer("the prior needs too many nodes at this n");
    }
    for (Index node = 0; node < interest_.points.size() * others(); ++node) {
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
    double total = 1e-300;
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

  [[nodiscard]] Trial trial_at(Index own) const {
    // Candidates with the source's parameters of interest make the likelihood, and all of them the evidence.
    std::vector<Index> near;
    Point in_likelihood, in_evidence, closeness;
    for (Index node = 0; node < roots_.size(); ++node) {
      const auto agrees = [&](int k) {
        return nuisance_.points[node % others()][k] == nuisance_.points[own % others()][k];
      };
      const double affinity = std::ranges::all_of(known_, agrees) ? dot(roots_[own], roots_[node]) : 0;
      closeness.push_back(static_cast<double>(n_) * std::log(affinity));
    }
    double best = -kInfinity;
    for (Index node = 0; node < roots_.size(); ++node)
      best = weight(node) > 0 ? std::max(best, closeness[node]) : best;
    for (Index node = 0; node < roots_.size(); ++node) {
      const bool same = node / others() == own / others();
      if (same ? closeness[node] < -kFar : weight(node) == 0 || !(closeness[node] > 4 * best - kFar))
        continue;
      near.push_back(node);
      in_likelihood.push_back(same ? std::log(nuisance_.weights[node % others()]) : -kInfinity);
      in_evidence.push_back(std::log(weight(node)));
    }
    Table logs{static_cast<int>(near.size())};
    Point masses;
    for (Index x = 0; x < roots_.width; ++x) {
      if (roots_[own][x] < 1e-7) continue;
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
        return log_sum(weights);
      };
      return mixed(in_likelihood) - mixed(in_evidence);
    };
  }

  /// `masses` are cumulative.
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
  Cubature interest_, nuisance_;
  std::vector<int> known_;  ///< The nuisance parameters that are averaged, and so known to the posterior.
  Table roots_;
};

Cubature with_points(Cubature rule, const Table& points) {
  rule.points.push_back(points.values);
  rule.weights.resize(rule.points.size());
  return rule;
}

}  // namespace

Simulation simulate_on_nodes(Instance instance, const AnyPrior& prior, const Table& at,
                             const RunContext& context) {
  const Values typical = check_laws(instance);
  std::vector<int> axes = prior.axes;
  for (const int variable : unknowns(instance)) {
    if (variable >= instance.dimension) axes.push_back(variable);
  }
  const DrawTable draws(instance.observation.value_or(Law{}), instance.region,
                        static_cast<double>(instance.n.value_or(1)));
  Point counts(instance.parameters.size(), 8);
  if (!axes.empty()) {
    const Cubature coarse = prior.rule(Point(counts.size(), 3));
    Table probes = at;
    for (Index i = 0; i < coarse.points.size(); i += 1 + coarse.points.size() / 9)
      probes.push_back(coarse.points[i]);
    const Resolved found = resolve(counts, axes, 2e-3, 8 * kMostEntries, [&](const Point& tried) {
      context.throw_if_stopped();
      const Cubature rule = with_points(prior.rule(tried), probes);
      const NodeModel model(instance, draws, rule, tried);
      Reading reading{.work = model.work()};
      for (Index i = rule.points.size() - probes.size(); i < rule.points.size(); ++i) {
        reading.values.push_back(model.log_mass_around(i, draws, typical));
      }
      // A probe that no node is near would otherwise look settled.
      for (double& value : reading.values) value = value < -600 ? -reading.work : value;
      return reading;
    });
    if (found.error > 0.01) throw NoAnswer("the prior needs too many nodes at this n");
    counts = found.counts;
  }
  const Cubature rule = prior.rule(counts);
  const auto model = std::make_shared<const NodeModel>(instance, draws, with_points(rule, at), counts);
  return {rule.weights, [model](Index source) { return model->trial(source); }};
}

}  // namespace pirp::limits
