#include "host/api/dealing.hpp"
#include "host/api/model_report.hpp"
#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/evaluate/convergence_series.hpp"

namespace pirp {

Report converge(const Model& model, const Options& options) {
  if (std::optional<Report> dealt = dealt_out(BatchCommand::kConverge, model, {{options}}))
    return std::move(*dealt);
  Command command(options);
  const model::Spec spec = asymptotics::with_fitted_priors(model.spec(), command.context());
  const std::vector<model::Setting> settings =
      model::share_of(model::batch(spec), command.context().share, true);

  // n varies fastest, so a series ends where the constants change.
  auto setting = settings.begin();
  std::optional<evaluation::ConvergenceSeries> series;
  std::vector<Limit> limits;
  const auto compare = [&](const Member& member, SolvedMember& solved) {
    command.add_notes(solved.result.notes);
    if (!series) series.emplace(member.instance(), *setting, command.context());
    series->compare(member, solved, options.seed);
    ++setting;
    if (setting != settings.end() && setting->values == setting[-1].values) return;
    limits.push_back(series->conclusion());
    series.reset();
  };
  std::vector<Result> results = solve_batch(spec, settings, options, command.context(), compare);
  if (series) limits.push_back(series->conclusion());  // The run was stopped within it.

  Report report = report_on(model, command);
  report.results = std::move(results);
  report.limits = std::move(limits);
  return report;
}

}  // namespace pirp
