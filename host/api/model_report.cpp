#include "host/api/model_report.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pirp {

std::vector<std::string> notes_on_batch(const model::Spec& spec) {
  std::vector<std::string> notes;
  const std::vector<model::Statistic>& laws = spec.observations.empty() ? spec.statistics : spec.observations;
  for (const model::Constant& constant : spec.constants) {
    const auto uses_it = [&](const model::Statistic& law) {
      return spec.mentions(law.definition, constant.name);
    };
    if (constant.values.size() < 2 || std::ranges::none_of(laws, uses_it)) continue;
    notes.push_back(
        fmt::format("The {} values of {} give separate models. For one experiment with all of them, list "
                    "them under [data].",
                    constant.values.size(), constant.name));
  }
  return notes;
}

Report report_on(const Model& model, const Command& command) {
  const model::Spec& spec = model.spec();
  Report report{.model = spec.text,
                .approximation = spec.approximate ? "normal" : "",
                .data = spec.outside_data,
                .notes = notes_on_batch(spec)};
  command.sign(report);
  for (const model::Parameter& parameter : spec.parameters) {
    if (parameter.is_whole) report.integers.push_back(parameter.name);
  }
  for (const model::DeclaredFunction& function : spec.functions) {
    if (function.code.values) report.functions.emplace_back(function.name, function.code);
  }
  return report;
}

}  // namespace pirp
