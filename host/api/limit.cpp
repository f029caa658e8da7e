#include "host/api/model_report.hpp"
#include "host/discretize/experiment.hpp"
#include "host/evaluate/continuous_priors.hpp"

namespace pirp {

Report limit(const Model& model, const LimitOptions& options) {
  const model::Spec& spec = model.spec();
  const Command command(options);
  Report report = report_on(model, command);
  for (const model::Setting& setting : evaluation::settings_apart_from_n(spec)) {
    Named<double> given = model::batch_values(spec, setting);
    try {
      if (!report.limits.empty()) command.context().throw_if_stopped();
      const model::Instance instance(spec, setting);
      given = instance.given;
      std::ignore = instance.points_of(options.at, "`at`");  // A wrong name should not wait for the work.
      const asymptotics::Analysis priors =
          evaluation::all_continuous_priors(instance, setting, options.at, command.context());
      report.limits.push_back(evaluation::describe(priors, instance, options.at));
    } catch (const Stopped& stopped) {
      report.limits.push_back(evaluation::describe(stopped, given));
    }
  }
  return report;
}

}  // namespace pirp
