#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/api/limit.hpp"
#include "host/api/model_report.hpp"
#include "host/evaluate/by_value.hpp"
#include "host/evaluate/simulation.hpp"
#include "host/model/sample/sample.hpp"
#include "solvers/gate.hpp"

namespace pirp {
namespace {

using limits::AnyPrior;
using limits::Cubature;
using limits::NoAnswer;
using model::Experiment;
using model::Role;
using Which = EvaluateOptions::Which;

/// The work that one information may take: some ten seconds.
constexpr double kMostWork = 2e10;
constexpr int kMostTurns = 12;

/// The information of a prior, and R at some points.
struct Measurement {
  limits::Estimate information;
  std::vector<limits::Estimate> scores;
  bool simulated = false;
  double error = 0;  ///< Of quadrature, over the prior and the outputs.
  Point counts;
  model::Resolution resolution, finer;  ///< The one that was used, and the one that its errors ask for.

  /// From what a MeteredChannel reads.
  static Measurement of(const std::vector<double>& values, double error,
                        const model::Resolution& resolution) {
    Measurement found{
        .information = {values.back()}, .error = error, .resolution = resolution, .finer = resolution};
    for (std::size_t i = 0; i + 1 < values.size(); ++i) found.scores.push_back({values[i]});
    return found;
  }
};

/// Every averaged statistic joins T, or the whole sample takes the place of them all.
model::Spec unconditioned(model::Spec spec, bool whole) {
  for (model::Statistic& statistic : spec.statistics) {
    if (statistic.role != Role::kHidden) statistic.role = whole ? Role::kHidden : Role::kTarget;
  }
  if (whole && spec.observation) spec.observation->role = Role::kTarget, spec.approximate = false;
  return spec;
}

Cubature given_atoms(const Prior& prior, const model::Instance& instance) {
  Cubature atoms{instance.points_of(prior.atoms, "`prior`"), prior.weights};
  const double total = std::accumulate(prior.weights.begin(), prior.weights.end(), 0.0);
  if (atoms.points.size() != std::ssize(prior.weights) || !(total > 0 && total < kInfinity) ||
      std::ranges::min(prior.weights) < 0) {
    throw InputError("`prior`: each atom needs one weight, none may be negative, and some must be positive");
  }
  for (double& weight : atoms.weights) weight /= total;
  for (Index i = 0; i < atoms.points.size(); ++i) {
    if (limits::covers(instance.domain, atoms.points[i])) continue;
    throw InputError(fmt::format("`prior`: the atom at {} lies outside the model's domain",
                                 instance.describe(atoms.points[i])));
  }
  return atoms;
}

/// Evaluates a prior in one member of the batch.
class Evaluator {
 public:
  Evaluator(const RunContext& context, const model::Spec& spec, const model::Setting& setting,
            const EvaluateOptions& options)
      : context_(context),
        options_(options),
        setting_(setting),
        instance_(spec, setting),
        tolerance_(goal_of(spec, options).tolerance),
        at_(instance_.points_of(options.at, "`at`")),
        found_{instance_.n, instance_.given} {
    for (Index i = 0; i < at_.size(); ++i) {
      if (limits::covers(instance_.domain, at_[i])) continue;
      throw InputError(fmt::format("`at`: {} lies outside the model's domain", instance_.describe(at_[i])));
    }
  }

  Evaluation run() {
    try {
      experiment_ = options_.which == Which::kOptimal ? std::make_unique<Experiment>(instance_.spec, setting_)
                                                      : experiment_for(instance_.spec);
      choose_prior();
      const Measurement measured =
          best_ ? measure_optimum(*best_) : measure(instance_.spec, experiment_.get(), at_);
      record(measured);
      optionally("information by value", [&] { add_by_value(measured); });
      optionally("index of sufficiency", [&] { add_sufficiency(measured); });
      optionally("limit of the index of sufficiency", [&] { add_sufficiency_limit(); });
      optionally("capacity", [&] { add_capacity(measured); });
    } catch (const Stopped& stopped) {
      found_.stop = Verdict(stopped.reason).stop();
    } catch (const NoAnswer& error) {
      throw InputError(
          fmt::format("{}: the prior cannot be evaluated: {}", instance_.spec.file, error.what()));
    }
    return found_;
  }

 private:
  /// Null where the whole sample has to be simulated.
  [[nodiscard]] std::unique_ptr<Experiment> experiment_for(const model::Spec& spec) const {
    const model::Instance instance(spec, setting_);
    const auto is_condition = [](const model::Statistic& s) {
      return s.role != Role::kHidden && s.role != Role::kTarget;
    };
    if (spec.observation && spec.observation->role == Role::kTarget &&
        std::ranges::none_of(spec.statistics, is_condition)) {
      const bool irreducible = model::read_sample(instance).irreducible;
      const model::SymbolicInterval support = instance.observation.value_or(model::Law{}).support;
      const bool has_counts = instance.observation && instance.observation->discrete &&
                              support.high.value() - support.low.value() < 3;
      if (limits::has_moving_edges(instance) || (irreducible && !has_counts)) return nullptr;
    }
    return std::make_unique<Experiment>(spec, setting_);
  }

  void choose_prior() {
    if (options_.which == Which::kStated) {
      prior_ = AnyPrior::stated(instance_);
    } else if (options_.which == Which::kGiven) {
      prior_ = AnyPrior::of_atoms(given_atoms(options_.prior, instance_), instance_.domain);
    } else if (options_.which == Which::kOptimal) {
      const Solution& best =
          best_.emplace(solve_member(*experiment_, {tolerance_, options_.method}, context_)).solution;
      prior_ = AnyPrior::of_atoms({best.points, best.weights}, instance_.domain);
    } else {
      theory_ = continuous_priors(instance_.spec, setting_, context_);
      const auto& chosen = options_.which == Which::kLimit ? theory_.limit : theory_.pirp;
      if (!chosen || (chosen->pieces.empty() && chosen->set_weights.empty())) {
        throw InputError(
            fmt::format("`prior`: there is no such prior to evaluate. {}",
                        chosen && chosen->is_placed()
                            ? "The priors " + theory_.tendency + ", in shares that the limit leaves open."
                            : theory_.reason));
      }
      prior_ = AnyPrior::of(*chosen, instance_.domain);
    }
  }

  [[nodiscard]] Measurement measure(const model::Spec& spec, const Experiment* experiment,
                                    const Table& at) const {
    if (experiment == nullptr) return simulate(model::Instance(spec, setting_), at);
    const bool rough =
        std::ranges::any_of(experiment->discretized_variables(), &model::DiscretizedVariable::rough);
    // A rough output gains little from each turn, so it gets less work, and the prior need not outdo it.
    double budget = rough ? kMostWork / 10 : kMostWork;
    Measurement found{.error = rough ? 0.01 : 0,
                      .counts = Point(instance_.dimension, 10),
                      .finer = model::Resolution::for_tolerance(tolerance_)};
    for (int turn = 0; turn <= kMostTurns; ++turn) {
      const double before = budget;
      try {
        found =
            refined(*experiment, at, found, std::max(tolerance_ / 2, rough ? found.error / 16 : 0), budget);
      } catch (const Stopped&) {
        if (turn == 0) throw;
        break;
      } catch (const std::runtime_error&) {
        if (turn == 0) throw;
        break;
      }
      if (found.finer.levels == found.resolution.levels || 2 * (before - budget) > budget) break;
    }
    return found;
  }

  /// At the resolution that the last measurement asks for. Takes its work out of the budget.
  Measurement refined(const Experiment& experiment, const Table& at, const Measurement& last,
                      double tolerance, double& budget) const {
    const auto read = [&](const MeteredChannel& channel, const Point& counts) {
      limits::Reading reading = channel.read(prior_.rule(counts), at, context_);
      budget -= reading.work;
      return reading;
    };
    Point start = last.counts;
    for (double& count : start) count /= 1.6;
    const MeteredChannel channel(context_, experiment, last.finer);
    const limits::Resolved resolved = limits::resolve(
        start, prior_.axes, tolerance, budget, [&](const Point& counts) { return read(channel, counts); });
    if (std::isinf(resolved.error)) throw NoAnswer("its quadrature would take too long");
    Measurement found = Measurement::of(resolved.values, resolved.error, last.finer);
    found.counts = resolved.counts;
    const auto discretized_variables = static_cast<int>(experiment.discretized_variables().size());
    for (int dial = 0; dial < discretized_variables; ++dial) {
      const Point other = read({context_, experiment, found.resolution.refined(dial)}, found.counts).values;
      double change = 0;
      for (std::size_t i = 0; i < other.size(); ++i)
        change = std::max(change, 2 * std::abs(other[i] - resolved.values[i]));
      if (change > tolerance_ / 2 / discretized_variables) found.finer = found.finer.refined(dial);
      found.error += change;
    }
    return found;
  }

  /// The solver's own prior is on the solver's own channel, and is reported however late it is.
  [[nodiscard]] Measurement measure_optimum(const SolvedMember& solved) const {
    const MeteredChannel channel(context_, *experiment_, solved.resolution);
    return Measurement::of(channel.read(prior_.rule({}), at_, context_.without_deadline()).values,
                           solved.result.discretization_error.value_or(0), solved.resolution);
  }

  [[nodiscard]] Measurement simulate(const model::Instance& instance, const Table& at) const {
    if (options_.draws < 2) throw InputError("`draws` must be at least 2");
    const bool edges = limits::has_moving_edges(instance) && (prior_.log_density || prior_.axes.empty());
    const limits::Simulation simulation = edges ? limits::simulate_edges(instance, prior_, at)
                                                : limits::simulate_on_nodes(instance, prior_, at, context_);
    const limits::Simulator simulator{options_.draws, options_.seed, context_};
    Measurement found{.information = simulator.information(simulation), .simulated = true};
    for (Index i = 0; i < at.size(); ++i) found.scores.push_back(simulator.score(simulation, i));
    return found;
  }

  void record(const Measurement& measured) {
    found_.information = measured.information.mean;
    if (measured.simulated) {
      found_.information_standard_error = measured.information.standard_error;
    } else {
      found_.discretization_error = measured.error;
      found_.stop = CertificateGate::judge(measured.error, std::max(tolerance_, 1e-12)).stop();
    }
    found_.at = instance_.coordinates_of(at_);
    const std::vector<double> densities = prior_.density(at_);
    for (std::size_t i = 0; i < measured.scores.size(); ++i) {
      const auto [score, error] = measured.scores[i];
      found_.gradient.push_back(score);
      if (densities.empty()) continue;
      found_.f_k.push_back(densities[i] > 0 ? densities[i] * std::exp(score) : 0);
      if (measured.simulated) found_.f_k_standard_error.push_back(error > 0 ? found_.f_k[i] * error : 0);
    }
  }

  /// A part that cannot be had leaves a note, and costs nothing else.
  void optionally(const char* part, const std::function<void()>& work) {
    try {
      work();
    } catch (const BackendError&) {
      throw;
    } catch (const std::runtime_error& error) {
      found_.notes.push_back(fmt::format("The {} is left out: {}.", part, error.what()));
    }
  }

  void add_by_value(const Measurement& measured) {
    if (!experiment_) return;
    const MeteredChannel channel(context_, *experiment_, measured.resolution);
    if (channel.discretized.groups.empty()) return;
    found_.by_value = limits::by_value(*experiment_, channel.discretized, channel.rows,
                                       prior_.rule(measured.counts), context_);
    if (limits::has_continuous_condition(*experiment_)) {
      found_.notes.emplace_back(
          "The values conditioned on are quadrature nodes, each with the probability around it.");
    }
  }

  void add_sufficiency(const Measurement& measured) {
    const model::Spec& spec = instance_.spec;
    const auto has = [&](Role role) {
      return std::ranges::count(spec.statistics, role, &model::Statistic::role) > 0;
    };
    if (!spec.observation || spec.observation->role == Role::kTarget || has(Role::kFixed) || has(Role::kEach))
      return;
    const auto information_in = [&](const model::Spec& variant) {
      const Measurement other = measure(variant, experiment_for(variant).get(), {instance_.dimension});
      if (other.error > std::max(1e-3, tolerance_)) throw NoAnswer("its quadrature would take too long");
      return other.information;
    };
    // I(T | S) - I(X | S) = I(T, S) - I(X), and the second needs no law of the sample given S.
    const limits::Estimate part =
        has(Role::kAveraged) ? information_in(unconditioned(spec, false)) : measured.information;
    const limits::Estimate whole = information_in(unconditioned(spec, true));
    const double index = std::min(1.0, std::exp(2 * (part.mean - whole.mean)));
    found_.sufficiency_index = index;
    if (whole.standard_error > 0) {
      found_.notes.push_back(
          fmt::format("The index of sufficiency is simulated, with a standard error of {:.2g}.",
                      2 * index * whole.standard_error));
    }
  }

  void add_sufficiency_limit() {
    if (!found_.sufficiency_index) return;
    if (prior_.axes.empty()) throw NoAnswer("under a discrete prior, any consistent statistic tends to 1");
    const limits::Asymptotics part(unconditioned(instance_.spec, false), setting_, context_);
    const limits::Asymptotics whole(unconditioned(instance_.spec, true), setting_, context_);
    if (whole.both_rank < instance_.dimension || std::ssize(prior_.axes) < instance_.dimension ||
        part.confusion(false)) {
      throw NoAnswer("the statistics do not identify the parameters, or the prior has no density");
    }
    for (const limits::Asymptotics* model : {&part, &whole}) {
      if (!model->ratio_trouble.empty()) throw NoAnswer(model->ratio_trouble);
    }
    const auto read = [&](const Point& counts) {
      const Cubature rule = prior_.rule(counts);
      double mean = part.both_rank < instance_.dimension ? -kInfinity : 0;
      for (Index i = 0; i < rule.points.size() && mean > -kInfinity; ++i) {
        const Point point = limits::to_point(rule.points[i]);
        const double loss = part.log_ratio(point) - whole.log_ratio(point);
        if (std::isfinite(loss)) mean += rule.weights[i] * loss;
      }
      return limits::Reading{{std::min(1.0, std::exp(2 * mean))}, static_cast<double>(rule.weights.size())};
    };
    const limits::Resolved limit =
        limits::resolve(Point(instance_.dimension, 6), prior_.axes, 1e-7, 3e4, read);
    if (limit.error > 1e-3) throw NoAnswer("its quadrature would take too long");
    found_.sufficiency_limit = limit.values[0];
  }

  void add_capacity(const Measurement& measured) {
    if (!experiment_) return;
    if (!best_) context_.throw_if_stopped();
    const Result& best =
        (best_ ? *best_ : best_.emplace(solve_member(*experiment_, {tolerance_, options_.method}, context_)))
            .result;
    if (options_.which != Which::kOptimal && !best.converged()) context_.throw_if_stopped();
    found_.capacity = best.lower;
    found_.regret = options_.which == Which::kOptimal ? 0 : best.lower - measured.information.mean;
    if (best.converged()) return;
    found_.stop = best.stop;
    found_.notes.push_back(fmt::format("The capacity is known only to within {:.2g}.",
                                       best.upper - best.lower + best.discretization_error.value_or(0)));
  }

  const RunContext& context_;
  const EvaluateOptions& options_;
  const model::Setting& setting_;
  model::Instance instance_;
  double tolerance_;
  Table at_;
  Evaluation found_;
  std::unique_ptr<Experiment> experiment_;
  std::optional<SolvedMember> best_;
  limits::Theory theory_;
  AnyPrior prior_;
};

}  // namespace

Report evaluate(const Model& model, const EvaluateOptions& options) {
  const model::Spec& spec = model.spec();
  Command command(options);
  const RunContext& context = command.context();
  std::vector<Evaluation> evaluations;
  for (const model::Setting& setting : model::batch(spec)) {
    evaluations.push_back(Evaluator(context, spec, setting, options).run());
    command.add_notes(evaluations.back().notes);
  }
  Report report = report_on(model, command);
  report.evaluations = std::move(evaluations);
  return report;
}

}  // namespace pirp
