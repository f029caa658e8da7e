#include "host/api/model_report.hpp"
#include "host/evaluate/convergence_series.hpp"

namespace pirp {

Report converge(const Model& model, const Options& options) {
  const model::Spec& spec = model.spec();
  Command command(options);
  const std::vector<model::Setting> settings = model::batch(spec);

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
  std::vector<Result> results = solve_batch(spec, options, command.context(), compare);
  if (series) limits.push_back(series->conclusion());  // The run was stopped within it.

  Report report = report_on(model, command);
  report.results = std::move(results);
  report.limits = std::move(limits);
  return report;
}

}  // namespace pirp
