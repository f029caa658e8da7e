#include "host/api/model_report.hpp"
#include "host/discretize/experiment.hpp"
#include "host/evaluate/evaluator.hpp"
#include "solvers/problem.hpp"

namespace pirp {

Report evaluate(const Model& model, const EvaluateOptions& options) {
  Command command(options);
  std::vector<Evaluation> evaluations;
  for (const model::Setting& setting : model::batch(model.spec())) {
    if (const std::optional<Shortfall> reason = command.context().stop_reason();
        reason && !evaluations.empty()) {
      evaluations.push_back({setting.n, model::batch_values(model.spec(), setting)});
      evaluations.back().stop = Verdict(*reason).stop();
      continue;
    }
    evaluations.push_back(evaluation::evaluate_member(model.spec(), setting, options, command.context()));
    command.add_notes(evaluations.back().notes);
  }
  Report report = report_on(model, command);
  report.evaluations = std::move(evaluations);
  return report;
}

}  // namespace pirp
