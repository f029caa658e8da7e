#include "host/api/dealing.hpp"
#include "host/api/model_report.hpp"
#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/discretize/experiment.hpp"
#include "host/evaluate/evaluator.hpp"
#include "solvers/problem.hpp"

namespace pirp {

Report evaluate(const Model& model, const EvaluateOptions& options) {
  if (std::optional<Report> dealt = dealt_out(BatchCommand::kEvaluate, model, options))
    return std::move(*dealt);
  Command command(options);
  const model::Spec spec = asymptotics::with_fitted_priors(model.spec(), command.context());
  std::vector<Evaluation> evaluations;
  for (const model::Setting& setting : model::share_of(model::batch(spec), command.context().share)) {
    try {
      if (!evaluations.empty()) command.context().throw_if_stopped();
      evaluations.push_back(evaluation::evaluate_member(spec, setting, options, command.context()));
      command.add_notes(evaluations.back().notes);
    } catch (const Stopped& stopped) {
      evaluations.push_back({setting.n, model::batch_values(spec, setting)});
      evaluations.back().stop = Verdict(stopped.reason).stop();
    }
  }
  Report report = report_on(model, command);
  report.evaluations = std::move(evaluations);
  return report;
}

}  // namespace pirp
