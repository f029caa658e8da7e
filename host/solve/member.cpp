#include "host/solve/member.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/resolution/for_search.hpp"
#include "host/numerics/partition.hpp"
#include "host/sampled/simulated_model.hpp"
#include "host/solve/steps.hpp"
#include "solvers/continuum/mesh.hpp"
#include "solvers/resume.hpp"
#include "solvers/search/pilot.hpp"

namespace pirp {
namespace {

/// Sampling cannot reach a smaller tolerance in any useful time, so asking for one asks for exact columns.
constexpr double kLeastSampledTolerance = 1e-3;

SolvedMember solve_on_samples(const model::Instance& instance, search::SampledModel& model, const Goal& goal,
                              std::uint64_t seed, const RunContext& context, const Solution* start) {
  SearchSolution found;
  const auto digest = [&] { return digest_of(instance, "sampled", ""); };
  solve_resumably(context, digest, start, [&](const RunContext& keeping, const Solution* from) {
    try {
      found = solve_by_search(model, goal, seed, keeping, from);
    } catch (const search::UndefinedDraws& undefined) {
      model.explain_undefined(undefined.point);
    }
  });
  if (context.checkpoint != nullptr) context.checkpoint->flush();
  Result result = member_result(found, instance);
  result.covers = Covers::kSearch;
  result.standard_error = found.standard_error;
  if (found.integration_error > 0) result.discretization_error = found.integration_error;
  if (!found.why_stalled.empty()) result.notes = {found.why_stalled};
  return {std::move(result), std::move(found)};
}

}  // namespace

Goal goal_of(const model::Spec& spec, const Options& options, double usual_tolerance) {
  return {options.tolerance.value_or(spec.tolerance.value_or(usual_tolerance)), options.method};
}

Result member_result(const Solution& solution, const model::Instance& instance) {
  std::vector<double> budgets(instance.constraints.size());
  std::ranges::transform(instance.constraints, budgets.begin(), &PointConstraint::budget);
  Result result = to_result(solution, budgets);
  result.n = instance.n;
  result.given = instance.given;
  result.prior.atoms = instance.coordinates_of(solution.points);
  for (std::size_t k = 0; k < result.constraints.size(); ++k) {
    result.constraints[k].budget *= instance.constraint_signs[k];
    result.constraints[k].mean *= instance.constraint_signs[k];
  }
  return result;
}

/// Stored checkpoints depend on this text.
std::uint64_t digest_of(const model::Instance& instance, const std::string& before_values,
                        const std::string& after_values) {
  std::string text = fmt::format("{}\n{} {}", instance.spec.text, instance.n.value_or(0), before_values);
  for (const auto& [name, value] : instance.given) text += fmt::format(" {}={}", name, value);
  Digest digest;
  digest.add<char>(text + after_values);
  for (const auto& [name, array] : instance.spec.outside_data)
    digest.add<char>(fmt::format("{} {}", name, array->columns)).add<double>(array->values);
  return digest.value();
}

Member::Member(const model::Spec& spec, const model::Setting& setting, const Options& options,
               const RunContext& context)
    : spec_(spec), setting_(setting), options_(options), context_(context) {
  const bool may_sample = options.columns == Columns::kAuto && !spec.approximate;
  if (options.columns == Columns::kSampled || (may_sample && !spec.functions.empty())) {
    sample();
    return;
  }
  try {
    experiment_ = std::make_unique<model::Experiment>(spec, setting, context);
    const std::optional<double> asked = options.tolerance ? options.tolerance : spec.tolerance;
    if (may_sample && !is_affordable(*experiment_, goal().tolerance, context) &&
        (asked.value_or(1) >= kLeastSampledTolerance ||
         instance().domain.free_axes().size() > continuum::kMostRanges)) {
      try_sampling();
    }
  } catch (const model::TooManyOutcomes&) {
    if (!may_sample) throw;
    sample();
  } catch (const model::CannotDiscretize& error) {
    if (!may_sample) throw;
    try {
      sample();
    } catch (const InputError& refusal) {
      if (std::string_view(refusal.what()) == error.what()) throw;
      throw model::CannotDiscretize(
          fmt::format("{}\nNor can it be simulated: {}", error.what(), refusal.what()));
    }
    if (sampled_->is_staircase) throw;
  }
}

void Member::sample() {
  instance_ = std::make_unique<model::Instance>(spec_, setting_);
  model::resolve_for_search(*instance_, context_);
  sampled_ = sampled::simulated_model(*instance_);
}

bool Member::try_sampling() {
  try {
    sample();
    if (sampled_->is_staircase) sampled_.reset();
    return sampled_ != nullptr;
  } catch (const InputError&) {
    return false;
  }
}

Goal Member::goal() const {
  return sampled_ ? goal_of(spec_, options_, kSearchTolerance) : goal_of(spec_, options_);
}

Covers Member::covers() const { return sampled_ ? Covers::kSearch : covers_of(instance()); }

SolvedMember Member::solve(const Solution* start) {
  if (!sampled_) {
    SolvedMember exact = solve_exactly(*experiment_, goal(), context_, start);
    // A search serves where the domain is too large to scan, but not where it hides more than can be
    // resolved.
    const std::shared_ptr<const numerics::Partition>& cells = instance().domain.partition;
    const bool is_too_large = !exact.solution.is_scanned && exact.result.stop == Stop::kStalled && cells &&
                              cells->unresolved.empty();
    if (!is_too_large || options_.columns != Columns::kAuto || spec_.approximate || !try_sampling())
      return exact;
  }
  return solve_on_samples(*instance_, *sampled_, goal(), options_.seed, context_, start);
}

std::vector<Result> solve_batch(const model::Spec& spec, std::span<const model::Setting> settings,
                                const Options& options, const RunContext& context,
                                const std::function<void(const Member&, SolvedMember&)>& visit) {
  std::vector<Result> results;
  std::optional<Solution> previous;
  Covers covers = options.columns == Columns::kSampled ? Covers::kSearch : Covers::kContinuum;
  try {
    // The last member is usually the largest. If it is past a limit, no time should go into the others.
    if (settings.size() > 1) {
      const Member last(spec, settings.back(), options, context);
      if (last.experiment() != nullptr)
        std::ignore = last.experiment()->discretize(model::Resolution::for_tolerance(last.goal().tolerance));
    }
    for (const model::Setting& setting : settings) {
      if (!results.empty()) context.throw_if_stopped();
      const Stopwatch clock;
      Member member(spec, setting, options, context);
      covers = member.covers();
      SolvedMember solved = member.solve(previous ? &*previous : nullptr);
      solved.result.seconds = clock.seconds();
      visit(member, solved);
      results.push_back(std::move(solved.result));
      previous = std::move(solved.solution);
    }
  } catch (const Stopped& stopped) {
    for (const model::Setting& setting : std::span(settings).subspan(results.size())) {
      Result& result = results.emplace_back(unsolved_result(stopped.reason));
      result.n = setting.n;
      result.given = model::batch_values(spec, setting);
      result.covers = covers;
    }
  }
  return results;
}

}  // namespace pirp
