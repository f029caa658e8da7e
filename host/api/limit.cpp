#include "host/api/model_report.hpp"
#include "host/evaluate/continuous_priors.hpp"

namespace pirp {

Report limit(const Model& model, const LimitOptions& options) {
  const model::Spec& spec = model.spec();
  const Command command(options);
  Report report = report_on(model, command);
  for (const model::Setting& setting : evaluation::settings_apart_from_n(spec)) {
    const model::Instance instance(spec, setting);
    std::ignore = instance.points_of(options.at, "`at`");  // A wrong name should not wait for the work.
    try {
      const asymptotics::Analysis priors = evaluation::continuous_priors(spec, setting, command.context());
      report.limits.push_back(evaluation::describe(priors, instance, options.at));
    } catch (const Stopped& stopped) {
      report.limits.push_back(evaluation::describe(stopped, instance));
    }
  }
  return report;
}

}  // namespace pirp
