// Lists the members of a model's batch.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/discretize/experiment.hpp"

namespace pirp::model {
namespace {

using Settings = std::vector<Setting>;

void refuse_over_limit(const Spec& spec, double members) {
  if (members > kMaxBatch)
    throw InputError(fmt::format("{}: a batch may have {} members", spec.file, kMaxBatch));
}

/// Replaces each setting with one for each of its values of `name`.
void multiply(const Spec& spec, Settings& settings, const std::string& name,
              const std::function<std::vector<double>(const Setting&)>& values) {
  Settings next;
  for (const Setting& setting : settings) {
    for (const double value : values(setting)) {
      next.emplace_back(setting).values[name] = value;
      refuse_over_limit(spec, static_cast<double>(next.size()));
    }
  }
  settings = std::move(next);
}

/// The values that a statistic takes, given those before it in the file. Later ones are left out.
std::vector<double> values_of(Spec spec, std::size_t statistic, const Setting& setting) {
  const Statistic& wanted = spec.statistics[statistic];
  for (std::size_t i = 0; i < spec.statistics.size(); ++i) {
    Role& role = spec.statistics[i].role;
    if (i == statistic) {
      role = Role::kAveraged;
    } else if (role == Role::kAveraged || (i > statistic && role == Role::kEach)) {
      role = Role::kHidden;
    }
  }
  const Experiment experiment(spec, setting);
  const auto is_wanted = [&](const auto& entry) { return entry.first == wanted.name; };
  const auto is_continuous = [](const Output& o) { return o.role == Role::kAveraged && !o.law.discrete; };
  const std::optional<Law>& observation = experiment.instance().observation;
  if (std::ranges::any_of(experiment.joint().outputs, is_continuous) ||
      (observation && !observation->discrete) ||
      std::ranges::none_of(experiment.joint().conditions, is_wanted)) {
    wanted.definition.formula.fail(wanted.name + " = * needs a single discrete statistic");
  }
  const Coordinates groups = experiment.discretize({1}).groups;
  const std::vector<double>& values = std::ranges::find_if(groups, is_wanted)->second;
  const std::set<double> distinct(values.begin(), values.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace

Named<double> batch_values(const Spec& spec, const Setting& setting) {
  Named<double> values;
  const auto add = [&](const std::string& name) { values.emplace_back(name, setting.values.at(name)); };
  for (const Constant& constant : spec.constants) {
    if (constant.reported) add(constant.name);
  }
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.role == Role::kEach) add(parameter.name);
  }
  for (const Statistic& statistic : spec.statistics) {
    if (statistic.role == Role::kEach) add(statistic.name);
  }
  return values;
}

std::vector<Index> member_numbers(std::span<const Setting> settings, bool by_series) {
  std::vector<Index> numbers(settings.size());
  for (std::size_t k = 1; k < settings.size(); ++k)
    numbers[k] = numbers[k - 1] + !(by_series && settings[k].values == settings[k - 1].values);
  return numbers;
}

Settings share_of(Settings settings, Share share, bool by_series) {
  const std::vector<Index> numbers = member_numbers(settings, by_series);
  std::erase_if(settings,
                [&](const Setting& setting) { return !share.has(numbers[&setting - settings.data()]); });
  return settings;
}

Settings batch(const Spec& spec) {
  auto members = static_cast<double>(std::max<std::size_t>(spec.n.size(), 1));
  for (const Constant& constant : spec.constants) members *= static_cast<double>(constant.values.size());
  refuse_over_limit(spec, members);
  Settings constants(1), all;
  for (const Constant& constant : spec.constants) {
    multiply(spec, constants, constant.name, [&](const Setting&) { return constant.values; });
  }
  for (const Setting& base : constants) {
    Settings settings(std::max<std::size_t>(spec.n.size(), 1), base);
    for (std::size_t i = 0; i < spec.n.size(); ++i) settings[i].n = spec.n[i];
    for (const Parameter& parameter : spec.parameters) {
      if (parameter.role != Role::kEach) continue;
      multiply(spec, settings, parameter.name, [&](const Setting& setting) {
        return read_parameter(parameter, constant_scope(spec, setting))[0].values;
      });
    }
    for (std::size_t i = 0; i < spec.statistics.size(); ++i) {
      if (spec.statistics[i].role != Role::kEach) continue;
      multiply(spec, settings, spec.statistics[i].name,
               [&](const Setting& s) { return values_of(spec, i, s); });
    }
    std::ranges::stable_sort(settings, {}, &Setting::values);
    std::ranges::move(settings, std::back_inserter(all));
    refuse_over_limit(spec, static_cast<double>(all.size()));
  }
  return all;
}

}  // namespace pirp::model
