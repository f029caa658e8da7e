#include "host/evaluate/evaluator.hpp"

#include <fmt/format.h>

#include "host/evaluate/by_value.hpp"
#include "host/evaluate/continuous_priors.hpp"
#include "host/evaluate/measurement.hpp"
#include "host/evaluate/sufficiency.hpp"
#include "host/model/resolution/for_integrals.hpp"
#include "host/sampled/simulated_model.hpp"
#include "host/solve/member.hpp"
#include "solvers/gate.hpp"

namespace pirp::evaluation {
namespace {

using model::Experiment;
using Which = EvaluateOptions::Which;

class Evaluator {
 public:
  Evaluator(const model::Spec& spec, const model::Setting& setting, const EvaluateOptions& options,
            const RunContext& context)
      : spec_(spec),
        setting_(setting),
        options_(options),
        context_(context),
        instance_(spec, setting),
        goal_(goal_of(spec, options)),
        at_(instance_.points_of(options.at, "`at`")),
        found_{instance_.n, instance_.given} {
    for (Index i = 0; i < at_.size(); ++i) {
      if (instance_.domain.covers(at_[i])) continue;
      throw InputError(fmt::format("`at`: {} lies outside the model's domain", instance_.describe(at_[i])));
    }
  }

  Evaluation run() {
    try {
      if (is_optimal() || options_.columns == Columns::kSampled || !needs_simulation(instance_))
        member_.emplace(spec_, setting_, options_, context_);
      if (is_optimal()) std::ignore = optimum();  // That may change the member's columns.
      if (member_) goal_ = member_->goal();
      experiment_ = member_ ? member_->experiment() : nullptr;
      resolved_ =
          options_.which != Which::kStated || is_sampled() || resolve_for_interest(instance_, context_);
      prior_ = chosen_prior();
      const Measurement measured = is_sampled()   ? measure_sampled(*member_->sampled(), at_)
                                   : is_optimal() ? measure_optimum()
                                                  : measure(spec_, experiment_, at_);
      add_information(measured);
      add_scores(measured);
      optionally("information by value", [&] { add_by_value(measured); });
      optionally("index of sufficiency", [&] { add_sufficiency(measured); });
      optionally("limit of the index of sufficiency", [&] { add_sufficiency_limit(); });
      optionally("capacity", [&] { add_capacity(measured); });
    } catch (const Stopped& stopped) {
      found_.stop = Verdict(stopped.reason).stop();
    } catch (const NotComputable& error) {
      throw InputError(fmt::format("{}: the prior cannot be evaluated: {}", spec_.file, error.what()));
    }
    return found_;
  }

 private:
  [[nodiscard]] bool is_optimal() const { return options_.which == Which::kOptimal; }

  [[nodiscard]] bool is_sampled() const { return member_ && member_->sampled() != nullptr; }

  [[nodiscard]] Measurement measure_sampled(search::SampledModel& model, const Table& at) const {
    if (options_.draws < 2) throw InputError("`draws` must be at least 2");
    return measure_on_samples(model, prior_, at, goal_.tolerance, {options_.draws, options_.seed, context_});
  }

  /// Null where the whole sample has to be simulated.
  [[nodiscard]] std::unique_ptr<Experiment> experiment_for(const model::Spec& spec) const {
    if (needs_simulation({spec, setting_})) return nullptr;
    return std::make_unique<Experiment>(spec, setting_, context_);
  }

  /// It is solved for once.
  const SolvedMember& optimum() {
    if (!optimum_) return optimum_.emplace(member_->solve());
    return *optimum_;
  }

  AnyPrior chosen_prior() {
    if (options_.which == Which::kStated) return AnyPrior::stated(instance_, context_);
    if (options_.which == Which::kGiven) return AnyPrior::given(options_.prior, instance_);
    if (is_optimal()) {
      const Solution& best = optimum().solution;
      return AnyPrior::of_atoms({best.points, best.weights}, instance_.domain);
    }
    analysis_ = continuous_priors(spec_, setting_, context_);
    if (options_.which == Which::kJeffreys) return jeffreys_prior();
    const auto& chosen = options_.which == Which::kLimit ? analysis_.limit : analysis_.pirp;
    if (chosen && (!chosen->pieces.empty() || !chosen->set_weights.empty()))
      return AnyPrior::of(*chosen, instance_.domain);
    const std::string why = chosen && chosen->is_placed() ? "The priors " + analysis_.tendency +
                                                                ", in shares that the limit leaves open."
                                                          : analysis_.reason;
    throw InputError("`prior`: there is no such prior to evaluate. " + why);
  }

  AnyPrior jeffreys_prior() {
    // A rule takes the density at about this many nodes.
    constexpr Index kNodes = 1000;
    asymptotics::add_stated_priors(spec_, setting_, discretizer(context_), kNodes, true, context_, analysis_);
    if (!analysis_.jeffreys) throw InputError("`prior`: " + analysis_.why_no_jeffreys);
    if (analysis_.jeffreys->unnormalized) {
      throw InputError(
          "`prior`: Jeffreys' prior is known only up to a constant: its integral is infinite, or out of "
          "reach");
    }
    return AnyPrior::of(*analysis_.jeffreys, instance_.domain);
  }

  [[nodiscard]] Measurement measure(const model::Spec& spec, const Experiment* experiment,
                                    const Table& at) const {
    if (experiment != nullptr)
      return measure_by_quadrature(*experiment, prior_, at, goal_.tolerance, context_);
    model::Instance simulated(spec, setting_);
    if (!resolve_for_integrals(simulated, true, context_))
      throw NotComputable("the model has more steps or peaks than a quadrature can follow");
    return measure_by_simulation(simulated, prior_, at, {options_.draws, options_.seed, context_});
  }

  /// The solver's own prior is on the solver's own channel, and is reported however late it is.
  Measurement measure_optimum() {
    const SolvedMember& solved = optimum();
    const HostChannel channel(*experiment_, solved.resolution, context_);
    const Approximation exact =
        channel.scores_and_information(prior_.rule({}), at_, context_.without_deadline());
    return Measurement::of(exact.values, solved.result.discretization_error.value_or(0), solved.resolution);
  }

  void add_information(const Measurement& measured) {
    found_.information = measured.information.mean;
    if (measured.simulated) {
      found_.information_standard_error = measured.information.standard_error;
      if (!is_sampled()) return;
      if (measured.error > 0) found_.discretization_error = measured.error;
      const double doubt =
          std::max(measured.error, kStandardErrorsInGap * measured.information.standard_error);
      const Verdict verdict =
          CertificateGate::judge(doubt, allowed_search_gap(goal_.tolerance, measured.information.mean));
      found_.stop = verdict.converged()
                        ? verdict.stop()
                        : Verdict(context_.stop_reason().value_or(Shortfall::kDiscretization)).stop();
    } else {
      found_.discretization_error = measured.error;
      // What was not resolved could hold all the information, or as much again.
      if (!resolved_) found_.discretization_error = measured.error + std::max(1.0, measured.information.mean);
      found_.stop =
          CertificateGate::judge(*found_.discretization_error, std::max(goal_.tolerance, kModelRounding))
              .stop();
    }
  }

  /// R, and f_k = w exp R of Berger, Bernardo and Sun (2009).
  void add_scores(const Measurement& measured) {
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
    const HostChannel channel(*experiment_, measured.resolution, context_);
    if (channel.discretized.groups.empty()) return;
    found_.by_value = by_value(*experiment_, channel, prior_.rule(measured.counts), context_);
    if (has_continuous_condition(*experiment_)) {
      found_.notes.emplace_back(
          "The values conditioned on are quadrature nodes, each with the probability around it.");
    }
  }

  void add_sufficiency(const Measurement& measured) {
    if (!has_sufficiency_index(spec_)) return;
    const auto information_in = [&](const model::Spec& variant) {
      if (is_sampled()) {
        const model::Instance changed(variant, setting_);
        return measure_sampled(*sampled::simulated_model(changed), {instance_.dimension}).information;
      }
      const Measurement other = measure(variant, experiment_for(variant).get(), {instance_.dimension});
      if (other.error > std::max(kRoughSufficiency, goal_.tolerance)) throw NotComputable(kQuadratureTooLong);
      return other.information;
    };
    const Estimate part = has_statistic(spec_, model::Role::kAveraged)
                              ? information_in(with_side_in_target(spec_))
                              : measured.information;
    const Estimate whole = information_in(with_whole_sample(spec_));
    const double index = sufficiency_index(part.mean - whole.mean);
    found_.sufficiency_index = index;
    if (whole.standard_error > 0) {
      found_.notes.push_back(
          fmt::format("The index of sufficiency is simulated, with a standard error of {:.2g}.",
                      2 * index * whole.standard_error));
    }
  }

  void add_sufficiency_limit() {
    if (found_.sufficiency_index)
      found_.sufficiency_limit = sufficiency_limit(spec_, setting_, prior_, context_);
  }

  void add_capacity(const Measurement& measured) {
    if (!member_) return;
    if (!is_optimal()) context_.throw_if_stopped();
    const Result& best = optimum().result;
    if (!is_optimal() && !best.converged()) context_.throw_if_stopped();
    found_.capacity = best.lower;
    found_.regret = is_optimal() ? 0 : best.lower - measured.information.mean;
    if (best.standard_error)
      found_.notes.push_back(fmt::format(
          "The capacity is estimated by a search, with a standard error of {:.2g}.", *best.standard_error));
    if (best.converged()) return;
    found_.stop = best.stop;
    found_.notes.push_back(fmt::format("The capacity is known only to within {:.2g}.",
                                       best.upper - best.lower + best.discretization_error.value_or(0)));
  }

  const model::Spec& spec_;
  const model::Setting& setting_;
  const EvaluateOptions& options_;
  const RunContext& context_;
  model::Instance instance_;
  Goal goal_;
  bool resolved_ = true;  ///< The stated prior's rule follows every feature of the model.
  Table at_;
  Evaluation found_;
  std::optional<Member> member_;  ///< None where a whole sample is simulated under a quadrature of the prior.
  const Experiment* experiment_ = nullptr;
  std::optional<SolvedMember> optimum_;
  asymptotics::Analysis analysis_;  ///< A continuous prior refers to it.
  AnyPrior prior_;
};

}  // namespace

Evaluation evaluate_member(const model::Spec& spec, const model::Setting& setting,
                           const EvaluateOptions& options, const RunContext& context) {
  return Evaluator(spec, setting, options, context).run();
}

}  // namespace pirp::evaluation
