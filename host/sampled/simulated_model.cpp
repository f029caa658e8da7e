#include "host/sampled/simulated_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "host/numerics/not_computable.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/sampled/cells.hpp"
#include "host/sampled/projected_simulator.hpp"
#include "pirp/error.hpp"
#include "solvers/search/starts.hpp"

namespace pirp::sampled {
namespace {

constexpr Index kProbes = 128;
/// Of the parameters that are integrated out. Each node costs what a model without them does.
constexpr Index kMostNodes = 2048;

HiddenParameters hidden_in(const Chain& chain) {
  const std::vector<int> numbers = chain.hidden_parameters();
  std::vector<const model::FreeParameter*> parameters;
  parameters.reserve(numbers.size());
  for (const int number : numbers) parameters.push_back(&chain.instance.parameters[number]);
  return {numbers, ProductPrior(parameters)};
}

class SimulatedModel final : public search::SampledModel {
 public:
  explicit SimulatedModel(const model::Instance& instance) : chain_(instance), hidden_(hidden_in(chain_)) {
    domain = instance.domain;
    constraints = instance.constraints;
    for (const Condition& condition : chain_.conditions) condition_on(condition);
    search::Random random(0);
    Table points = numerics::scattered_points(domain, 2);
    points.push_back(search::fresh_starts(domain, kProbes, random).values);
    if (points.size() == 0) throw InputError(instance.spec.file + ": no value of the parameters is left");
    probes_.emplace(chain_, std::move(points), hidden_.numbers, hidden_.prior);
    for (Link& link : chain_.links) {
      if (!link.law.normalized) link.law = normalized(link, *probes_);
      probes_->add(link);
    }
    is_staircase = at_level(0).likelihoods[0].is_staircase;
    has_moving_jumps = is_staircase || at_level(0).likelihoods[0].has_moving_jumps;
  }

  search::Simulators simulators(const Table& points, double accuracy, int level) override {
    Level& compiled = at_level(level);
    Table all = probes_->points();
    all.push_back(points.values);
    search::Simulators found;
    for (CompiledLikelihood& likelihood : compiled.likelihoods) {
      found.push_back(std::make_unique<ProjectedSimulator>(chain_, domain, likelihood, hidden_,
                                                           compiled.nodes, all, accuracy));
      found.back()->sign = found.size() == 1 ? 1 : -1;
    }
    return found;
  }

  bool is_exact(int level) override { return at_level(level).is_exact; }

  [[noreturn]] void explain_undefined(std::span<const double> point) const override {
    throw InputError(fmt::format(
        "{}: a law is invalid, or cannot be simulated, for some data at or near {}; narrow the ranges",
        chain_.instance.spec.file, chain_.instance.describe(point)));
  }

  [[noreturn]] void refuse_nodes() const override {
    throw InputError(chain_.instance.spec.file +
                     ": the data say so much about what is integrated out that it needs more nodes than "
                     "there is room for; condition on some of it, or narrow its prior");
  }

 private:
  struct Level {
    DiscreteMeasure nodes;
    std::deque<CompiledLikelihood> likelihoods;  ///< Of T and S, and then of S alone if that says anything.
    bool is_exact = false;
  };

  /// A fixed statistic rules out some points, and tilts the prior of what is integrated out.
  void condition_on(const Condition& condition) {
    const Law& law = condition.law;
    const std::vector<Expr> random = elements_in(all_of_law(law), kDataSide);
    const auto is_statistic = [&](const Expr& element) {
      return std::ranges::any_of(chain_.links, [&](const Link& link) {
        return link.drawn.source()->hash == element.source()->hash;
      });
    };
    const auto uses_hidden = [&](const Expr& formula) {
      return std::ranges::any_of(elements_in(formula, kPointSide), [&](const Expr& element) {
        return element.source()->offset >= chain_.instance.dimension;
      });
    };
    const bool tilts = !hidden_.numbers.empty() && uses_hidden(all_of_law(law));
    if (std::ranges::any_of(random, is_statistic) || (tilts && (!random.empty() || !law.normalized))) {
      condition.source->fail(
          "data cannot be simulated given a fixed value of this, since it depends on what else is random; it "
          "needs exact columns");
    }
    if (tilts) log_evidence_ += law.log_density_anywhere();
    for (const Expr& excess : {law.support.low - law.variable, law.variable - law.support.high}) {
      if (excess.value() > 0) condition.source->fail("it cannot take the value that it is fixed at");
      if (excess.is_constant() || excess.uses(kDataSide) || uses_hidden(excess)) continue;
      domain.cuts.emplace_back(Function(excess / larger(1.0, std::abs(law.variable.value()))));
    }
  }

  Level& at_level(int number) {
    while (std::ssize(levels_) <= number) {
      const auto next = static_cast<int>(levels_.size());
      Level level{hidden_.prior.rule(next), {}, hidden_.prior.is_exact(next)};
      if (level.nodes.size() > kMostNodes)
        throw numerics::NotComputable("what is integrated out needs too many nodes");
      for (const bool sees_targets : {true, false}) {
        const Likelihood likelihood = likelihood_of(chain_, *probes_, sees_targets, next);
        if (!sees_targets && likelihood.factors.empty()) break;
        level.likelihoods.emplace_back(chain_, *probes_, likelihood.factors, log_evidence_);
        level.is_exact &= likelihood.is_exact;
      }
      levels_.push_back(std::move(level));
    }
    return levels_[number];
  }

  Chain chain_;
  HiddenParameters hidden_;
  std::optional<Probes> probes_;
  Expr log_evidence_;
  std::deque<Level> levels_;
};

}  // namespace

std::unique_ptr<search::SampledModel> simulated_model(const model::Instance& instance) {
  if (instance.has_dependent_priors()) {
    throw InputError(instance.spec.file +
                     ": a nuisance parameter's range or prior depends on other parameters, which needs exact "
                     "columns; `limit` gives the model's continuous priors");
  }
  return std::make_unique<SimulatedModel>(instance);
}

}  // namespace pirp::sampled
