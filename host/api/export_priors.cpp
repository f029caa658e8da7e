#include "host/api/export_priors.hpp"

#include <algorithm>

#include "host/api/report_members.hpp"
#include "host/evaluate/continuous_priors.hpp"
#include "host/numerics/spline_fit.hpp"

namespace pirp {
namespace {

/// Even after a stop, an export gets this long, which is enough for the density of a simple model.
constexpr double kLeastSeconds = 0.25;

Options with_time_to_export(Options options) {
  if (options.interrupt != nullptr && *options.interrupt) {
    options.interrupt = nullptr;
    options.time_limit_seconds = 0;
  }
  if (options.time_limit_seconds >= 0)
    options.time_limit_seconds = larger(options.time_limit_seconds, kLeastSeconds);
  return options;
}

}  // namespace

ExportPriors::ExportPriors(const Report& report, const Options& options)
    : report_(report), command_(with_time_to_export(options)) {}

std::vector<Limit> ExportPriors::limits() {
  const auto is_complete = [](const Limit& limit) {
    return !limit.at.empty() || limit.stop != Stop::kConverged;
  };
  if (!report_.limits.empty() && std::ranges::all_of(report_.limits, is_complete)) return report_.limits;
  std::vector<Limit> found;
  for (Member& member : members()) {
    command_.context().throw_if_stopped();
    const auto is_its = [&](const Result& result) { return agree(member.instance.given, result.given); };
    if (report_.results.empty() || std::ranges::any_of(report_.results, is_its))
      found.push_back(evaluation::describe(analysis_of(member), member.instance, {}));
  }
  return found;
}

SplineTable ExportPriors::spline(const Limit& limit, Exported prior) {
  const auto member = std::ranges::find_if(
      members(), [&](const Member& one) { return agree(one.instance.given, limit.given); });
  if (member == members_.end()) throw InputError("the result does not belong to the model that it records");
  const model::Instance& instance = member->instance;
  std::vector<std::string> names;
  for (const model::FreeParameter& parameter : std::span(instance.parameters).first(instance.dimension)) {
    if (!parameter.is_range) throw InputError(parameter.name + " takes only finitely many values");
    names.push_back(parameter.name);
  }
  const asymptotics::Analysis& analysis = analysis_of(*member);
  const std::optional<asymptotics::AsymptoticPrior>& chosen =
      prior == Exported::kPirp ? analysis.pirp : analysis.limit;
  if (!chosen || chosen->pieces.empty() || chosen->curved)
    throw InputError("the recorded model does not give this prior");
  const auto density = [&prior = *chosen, &instance](const Table& points) {
    return prior.density(points, instance.domain);
  };
  return numerics::fit_spline(names, analysis.model->domain(), density, command_.context());
}

std::vector<ExportPriors::Member>& ExportPriors::members() {
  if (model_) return members_;
  const model::Spec& spec = model_.emplace(recorded_model(report_)).spec();
  for (const model::Setting& setting : evaluation::settings_apart_from_n(spec)) {
    command_.context().throw_if_stopped();
    members_.push_back({setting, {spec, setting}});
  }
  return members_;
}

const asymptotics::Analysis& ExportPriors::analysis_of(Member& member) {
  if (!member.analysis)
    member.analysis = evaluation::continuous_priors(member.instance.spec, member.setting, command_.context());
  return *member.analysis;
}

}  // namespace pirp
