#include "host/api/command.hpp"
#include "host/api/model_report.hpp"
#include "host/solve/member.hpp"

namespace pirp {

Report solve(const Model& model, const Options& options) {
  Command command(options);
  const auto add_notes = [&](const Member&, SolvedMember& member) { command.add_notes(member.result.notes); };
  std::vector<Result> results = solve_batch(model.spec(), options, command.context(), add_notes);
  Report report = report_on(model, command);
  report.results = std::move(results);
  return report;
}

}  // namespace pirp
