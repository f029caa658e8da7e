#include "host/api/export_priors.hpp"

#include <algorithm>

#include "host/api/report_members.hpp"
#include "host/evaluate/continuous_priors.hpp"
#include "host/evaluate/ordered_priors.hpp"
#include "host/io/write/settings.hpp"
#include "host/lowering/jeffreys_program.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/spline_fit.hpp"

namespace pirp {
namespace {

/// Even after a stop, an export gets this long, which is enough for the density of a simple model.
constexpr double kLeastSeconds = 0.25;

/// A table is fitted and checked at about so many points, with one parameter and with more.
constexpr Index kPointsOnLine = 2000, kPointsInBox = 50'000;
/// In nanoseconds, roughly. No sampler could use a density that takes longer.
constexpr double kMostFormulaWork = 6e10;
/// Two log densities are the same if their difference varies by less than this over so many points.
constexpr double kSameLogDensity = 1e-6;
constexpr int kComparedPoints = 5;

Options with_time_to_export(Options options) {
  if (options.interrupt != nullptr && *options.interrupt) {
    options.interrupt = nullptr;
    options.time_limit_seconds = 0;
  }
  if (options.time_limit_seconds >= 0)
    options.time_limit_seconds = larger(options.time_limit_seconds, kLeastSeconds);
  return options;
}

const std::optional<asymptotics::AsymptoticPrior>& analyzed_prior(const asymptotics::Analysis& analysis,
                                                                  Exported prior) {
  return prior == Exported::kJeffreys ? analysis.jeffreys
         : prior == Exported::kPirp   ? analysis.pirp
                                      : analysis.limit;
}

/// Whether the information has a formula, and the model has vectors.
bool is_formula_in_vectors(const model::Instance& instance) {
  if (instance.has_dependent_priors()) return false;
  const auto formula = asymptotics::information_formula(instance, {});
  const auto is_vector = [](const model::Parameter& parameter) { return parameter.size.has_value(); };
  const auto has_rows = [](const asymptotics::InformationFormula::Block& block) { return block.rows > 1; };
  return formula &&
         (!instance.spec.data.empty() || std::ranges::any_of(instance.spec.parameters, is_vector) ||
          std::ranges::any_of(formula->blocks, has_rows) || !formula->normals.empty());
}

bool is_jeffreys(const asymptotics::Analysis& analysis, Exported which) {
  if (!analysis.jeffreys || !analyzed_prior(analysis, which)) return false;
  const asymptotics::AsymptoticPrior& prior = *analyzed_prior(analysis, which);
  if (!prior.unnormalized) {
    const auto& own = analysis.jeffreys->pieces;
    return !own.empty() && prior.pieces.size() == 1 && prior.pieces[0].density == own[0].density;
  }
  const asymptotics::Jeffreys& jeffreys = *analysis.jeffreys_source;
  const auto gap = [&](const Point& point) {
    return prior.unnormalized(point) - jeffreys.log_density(point);
  };
  const std::vector<Point> points = numerics::generic_points(jeffreys.instance().domain, kComparedPoints);
  return std::ranges::all_of(points, [&, first = gap(points[0])](const Point& point) {
    return std::abs(gap(point) - first) < kSameLogDensity;
  });
}

}  // namespace

const std::optional<ContinuousPrior>& prior_in(const Limit& limit, Exported prior) {
  if (prior == Exported::kJoint) return limit.joint;
  return prior == Exported::kJeffreys ? limit.jeffreys : prior == Exported::kPirp ? limit.pirp : limit.limit;
}

std::string title_of(Exported prior) {
  return prior == Exported::kJeffreys ? "Jeffreys' prior"
         : prior == Exported::kPirp   ? "the PIRP"
         : prior == Exported::kJoint  ? "the joint prior"
                                      : "the true limit";
}

ExportPriors::ExportPriors(const Report& report, Exported wanted, const Options& options)
    : report_(report), wanted_(wanted), command_(with_time_to_export(options)) {}

std::vector<Limit> ExportPriors::limits() {
  const bool with_jeffreys = wanted_ == Exported::kJeffreys;
  const auto is_complete = [&](const Limit& limit) {
    const bool is_settled =
        with_jeffreys ? limit.jeffreys || !limit.jeffreys_reason.empty() : !limit.at.empty();
    if (with_jeffreys && !limit.jeffreys && limit.joint && limit.stop == Stop::kConverged)
      return false;  // It may have been put off.
    return (wanted_ == Exported::kJoint ? limit.joint.has_value() : is_settled) ||
           limit.stop != Stop::kConverged;
  };
  if (!report_.limits.empty() && std::ranges::all_of(report_.limits, is_complete)) return report_.limits;
  std::vector<Limit> found;
  for (Member& member : members()) {
    command_.context().throw_if_stopped();
    const auto is_its = [&](const Result& result) { return agree(member.given, result.given); };
    if (!report_.results.empty() && std::ranges::none_of(report_.results, is_its)) continue;
    found.push_back(member.is_open || wanted_ == Exported::kJoint
                        ? evaluation::limit_of(*spec_, member.setting, {}, command_.context(),
                                               with_jeffreys ? evaluation::JeffreysWanted::kYes
                                                             : evaluation::JeffreysWanted::kNo)
                        : evaluation::describe(analysis_of(member, with_jeffreys), *member.instance, {}));
  }
  return found;
}

io::SamplerPriors::Continuous ExportPriors::density(const Limit& limit, Exported prior) {
  const auto member =
      std::ranges::find_if(members(), [&](const Member& one) { return agree(one.given, limit.given); });
  if (member == members_.end()) throw InputError("the result does not belong to the model that it records");
  if (prior == Exported::kJeffreys && spec_->has_conditional_parameters()) {
    if (!member->instance) member->instance.emplace(*spec_, member->setting);
    return closed_density(*member, prior);
  }
  try {
    if (!member->is_open)
      return prior == Exported::kJoint ? closed_joint(*member) : closed_density(*member, prior);
  } catch (const InputError&) {
    if (!opens_ends(*member)) throw;
  }
  return open_density(*member, prior, prior_in(limit, prior));
}

io::SamplerPriors::Continuous ExportPriors::closed_density(Member& member, Exported prior) {
  const model::Instance& instance = *member.instance;
  for (const model::FreeParameter& parameter : std::span(instance.parameters).first(instance.dimension)) {
    if (!parameter.is_range) throw InputError(parameter.name + " takes only finitely many values");
  }
  const bool of_jeffreys = prior == Exported::kJeffreys;
  std::string title =
      title_of(prior) + io::at_settings(member.given, of_jeffreys ? instance.n : std::nullopt);
  if (of_jeffreys && !instance.constraints.empty()) title += ", which ignores subject_to";
  const auto as_formula = [&](FormulaProgram& program) -> io::SamplerPriors::Continuous {
    return {of_jeffreys ? title : title + ", which is Jeffreys' prior", std::move(program), false};
  };
  // A table is normalised, and can be drawn from. But with vectors it is dear, and soon too small.
  if (member.prefers_formula()) {
    if (std::optional<FormulaProgram> program = formula(member, prior)) return as_formula(*program);
  }
  const asymptotics::Analysis& analysis = analysis_of(member, of_jeffreys);
  const std::optional<asymptotics::AsymptoticPrior>& chosen = analyzed_prior(analysis, prior);
  if (of_jeffreys && !chosen) throw InputError(analysis.why_no_jeffreys);
  if (!chosen || (chosen->pieces.empty() && !chosen->unnormalized) || chosen->curved)
    throw InputError("the recorded model does not give this prior");
  if (chosen->unnormalized) {
    if (std::optional<FormulaProgram> program = formula(member, prior)) return as_formula(*program);
  }
  try {
    io::SamplerPriors::Continuous found{title, table(member, prior), !chosen->unnormalized};
    if (prior == Exported::kDefault || prior == Exported::kLimit) member.limit = found;
    return found;
  } catch (const InputError&) {
    if (std::optional<FormulaProgram> program = formula(member, prior)) return as_formula(*program);
    throw;
  }
}

std::optional<FormulaProgram> ExportPriors::formula(Member& member, Exported prior) {
  if (prior != Exported::kJeffreys && !is_jeffreys(analysis_of(member, true), prior)) return {};
  // The analysis would also normalise it, which may take seconds.
  const RunContext& context = command_.context();
  try {
    const asymptotics::Jeffreys jeffreys(*spec_, member.setting, evaluation::discretizer(context),
                                         kMostFormulaWork, context);
    if (jeffreys.has_formula()) return lowering::jeffreys_program(jeffreys);
  } catch (const numerics::NotComputable&) {
    return {};  // The analysis says why.
  }
  return {};
}

SplineTable ExportPriors::table(Member& member, Exported prior) {
  const model::Instance& instance = *member.instance;
  const asymptotics::Analysis& analysis = analysis_of(member);
  const asymptotics::AsymptoticPrior& chosen = *analyzed_prior(analysis, prior);
  std::vector<std::string> names(instance.dimension);
  for (int k = 0; k < instance.dimension; ++k) names[k] = instance.parameters[k].name;
  const auto density = [&](const Table& points) {
    if (!chosen.unnormalized) return chosen.density(points, instance.domain);
    std::vector<double> values(points.size());
    for (Index i = 0; i < points.size(); ++i) values[i] = std::exp(chosen.unnormalized(to_point(points[i])));
    return values;
  };
  if (analysis.model && prior != Exported::kJeffreys)
    return numerics::fit_spline(names, analysis.model->domain(), density, command_.context());
  numerics::refuse_wide_spline(names.size());
  const std::optional<Domain> domain = !chosen.unnormalized ? chosen.pieces[0].density->domain()
                                       : analysis.jeffreys_source
                                           ? analysis.jeffreys_source->resolved_domain()
                                           : std::nullopt;
  if (!domain) throw InputError("the density has more features than a table can hold");
  return numerics::fit_spline(names, *domain, density, command_.context());
}

bool ExportPriors::Member::prefers_formula() {
  if (!has_formula_in_vectors) has_formula_in_vectors = is_formula_in_vectors(*instance);
  return *has_formula_in_vectors;
}

std::vector<ExportPriors::Member>& ExportPriors::members() {
  if (spec_) return members_;
  const model::Spec& spec =
      spec_.emplace(asymptotics::with_fitted_priors(recorded_model(report_).spec(), command_.context()));
  for (const model::Setting& setting : evaluation::settings_apart_from_n(spec)) {
    command_.context().throw_if_stopped();
    Member& member = members_.emplace_back(Member{setting});
    member.is_open = asymptotics::has_open_parameters(spec, setting);
    member.given =
        member.is_open ? evaluation::given_of({spec, setting}) : member.instance.emplace(spec, setting).given;
  }
  return members_;
}

const asymptotics::Analysis& ExportPriors::analysis_of(Member& member, bool with_jeffreys) {
  const model::Instance& instance = *member.instance;
  const RunContext& context = command_.context();
  if (!member.analysis)
    member.analysis =
        evaluation::continuous_priors(instance.spec, member.setting, context, asymptotics::kMostIntegralWork);
  if ((with_jeffreys || member.analysis->cannot_integrate) &&
      !std::exchange(member.has_stated_priors, true)) {
    const Index points = member.prefers_formula()  ? 1
                         : instance.dimension == 1 ? kPointsOnLine
                                                   : kPointsInBox;
    // As a stand-in that nobody asked for, it may take only a moment.
    asymptotics::add_stated_priors(instance.spec, member.setting, evaluation::discretizer(context), points,
                                   wanted_ != Exported::kDefault, context, *member.analysis);
  }
  return *member.analysis;
}

}  // namespace pirp
