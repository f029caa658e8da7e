#include "host/api/dealing.hpp"
#include "host/api/model_report.hpp"
#include "host/discretize/experiment.hpp"
#include "host/evaluate/continuous_priors.hpp"
#include "host/evaluate/ordered_priors.hpp"

namespace pirp {

Report limit(const Model& model, const LimitOptions& options) {
  if (std::optional<Report> dealt = dealt_out(BatchCommand::kLimit, model, {options}))
    return std::move(*dealt);
  const model::Spec& spec = model.spec();
  const Command command(options);
  Report report = report_on(model, command);
  for (const model::Setting& setting :
       model::share_of(evaluation::settings_apart_from_n(spec), command.context().share)) {
    try {
      if (!report.limits.empty()) command.context().throw_if_stopped();
      report.limits.push_back(evaluation::limit_of(spec, setting, options.at, command.context()));
    } catch (const Stopped& stopped) {
      report.limits.push_back(evaluation::describe(stopped, model::batch_values(spec, setting)));
    }
  }
  return report;
}

}  // namespace pirp
