#include "host/api/command.hpp"
#include "host/api/model_report.hpp"
#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/solve/member.hpp"

namespace pirp {

Report solve(const Model& model, const Options& options) {
  Command command(options);
  const auto add_notes = [&](const Member&, SolvedMember& member) { command.add_notes(member.result.notes); };
  const model::Spec spec = asymptotics::with_fitted_priors(model.spec(), command.context());
  std::vector<Result> results = solve_batch(spec, options, command.context(), add_notes);
  Report report = report_on(model, command);
  report.results = std::move(results);
  return report;
}

}  // namespace pirp
