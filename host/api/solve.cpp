#include "host/api/command.hpp"
#include "host/api/dealing.hpp"
#include "host/api/model_report.hpp"
#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/solve/member.hpp"

namespace pirp {

Report solve(const Model& model, const Options& options) {
  if (std::optional<Report> dealt = dealt_out(BatchCommand::kSolve, model, {{options}}))
    return std::move(*dealt);
  Command command(options);
  const auto add_notes = [&](const Member&, SolvedMember& member) { command.add_notes(member.result.notes); };
  const model::Spec spec = asymptotics::with_fitted_priors(model.spec(), command.context());
  const std::vector<model::Setting> settings = model::share_of(model::batch(spec), command.context().share);
  std::vector<Result> results = solve_batch(spec, settings, options, command.context(), add_notes);
  Report report = report_on(model, command);
  report.results = std::move(results);
  return report;
}

}  // namespace pirp
