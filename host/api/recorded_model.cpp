// The model that a report records, and what can be asked of it again.
#include <algorithm>

#include "host/api/model_report.hpp"
#include "host/api/report_members.hpp"
#include "host/discretize/experiment.hpp"
#include "host/io/format/check_data.hpp"
#include "host/model/file/data_sources.hpp"
#include "host/sampled/predictions.hpp"
#include "pirp/error.hpp"
#include "pirp/export.hpp"

namespace pirp {
namespace {

const model::Constant* constant_named(const Model& model, const std::string& name) {
  const auto& constants = model.spec().constants;
  const auto found = std::ranges::find(constants, name, &model::Constant::name);
  return found == constants.end() ? nullptr : &*found;
}

/// The model with its constants as in `given`. The other names there are values that `maximize` fixes.
Model narrowed(Model model, const Named<double>& given) {
  for (const auto& [name, value] : given) {
    if (constant_named(model, name) != nullptr) model.set(name, {value});
  }
  return model;
}

bool is_in_batch(const Model& model, const Result& result) {
  const auto& sizes = model.spec().n;
  return !result.prior.weights.empty() && (!result.n || std::ranges::count(sizes, *result.n) > 0) &&
         std::ranges::all_of(result.given, [&](const auto& entry) {
           const auto* constant = constant_named(model, entry.first);
           return constant == nullptr || std::ranges::count(constant->values, entry.second) > 0;
         });
}

/// A result may come from anyone, so the files that its model names are never opened.
model::Spec recorded_spec(const Report& report, Data data) {
  const std::string name = "the recorded model";
  for (const auto& entry : report.data) {
    if (std::ranges::count(data, entry.first, &Data::value_type::first) == 0) data.push_back(entry);
  }
  io::check_data(data, name);
  const auto refuse = [](const model::DataFile& file) -> DataArray {
    throw InputError("the result lacks the numbers of " + file.path);
  };
  return model::read_spec(report.model, name, {std::move(data), refuse});
}

}  // namespace

Model recorded_model(const Report& report, Data data) {
  if (report.model.empty()) throw InputError("the result comes from a matrix, and records no model");
  Model model;
  model.spec_ = std::make_shared<const model::Spec>(recorded_spec(report, std::move(data)));
  for (const auto& [name, code] : report.functions) model.define(name, code);
  std::map<std::string, std::vector<double>> used;
  const auto note = [&](const std::string& name, double value) {
    if (std::ranges::count(used[name], value) == 0) used[name].push_back(value);
  };
  const auto note_all = [&](const auto& members) {
    for (const auto& member : members) {
      if constexpr (requires { member.n; }) {
        if (member.n) note("n", *member.n);
      }
      for (const auto& [name, value] : member.given) {
        if (constant_named(model, name) != nullptr) note(name, value);
      }
    }
  };
  note_all(report.results);
  note_all(report.evaluations);
  note_all(report.limits);
  for (const auto& [name, values] : used) model.set(name, values);
  return model;
}

std::vector<std::pair<double, double>> ranges(const Model& model) {
  const model::Instance instance(model.spec(), model::batch(model.spec()).front());
  std::vector<std::pair<double, double>> ends;
  for (const auto& parameter : std::span(instance.parameters).first(instance.dimension)) {
    if (!parameter.is_range) return {};
    ends.emplace_back(parameter.low, parameter.high);
  }
  return ends;
}

Coordinates predictions(const Model& model, const Result& result) {
  Model member = narrowed(model, result.given);
  if (result.n) member.set("n", {static_cast<double>(*result.n)});
  const std::vector<model::Setting> settings = model::batch(member.spec());
  const auto own = std::ranges::find_if(settings, [&](const model::Setting& setting) {
    return agree(model::batch_values(member.spec(), setting), result.given);
  });
  if (own == settings.end()) throw InputError("the result belongs to no member of the model's batch");
  const model::Instance instance(member.spec(), *own);
  return sampled::predictions(instance, instance.points_of(result.prior.atoms, "the prior"));
}

Report evaluate(const Model& model, const Report& priors, const EvaluateOptions& options) {
  if (priors.results.empty() || priors.results[0].prior.atoms.empty()) {
    throw InputError(
        "`prior`: the result holds no finite-n prior of a model. For a continuous one, pass `prior=limit`, "
        "`prior=pirp` or `prior=jeffreys`");
  }
  EvaluateOptions given = options;
  given.which = EvaluateOptions::Which::kGiven;
  given.prior = priors.results[0].prior;
  if (priors.results.size() == 1) return evaluate(model, given);

  if (std::ranges::none_of(priors.results,
                           [&](const Result& result) { return is_in_batch(model, result); })) {
    throw InputError(
        "`prior`: none of the file's priors has an n and constants of this model's batch. Pick one with `n` "
        "and `set`");
  }
  Report all;
  std::vector<Evaluation> evaluations;
  const RunContext whole{.time_limit_seconds = options.time_limit_seconds, .interrupt = options.interrupt};
  for (const Result& result : priors.results) {
    if (!is_in_batch(model, result)) continue;
    if (const std::optional<Shortfall> reason = whole.stop_reason(); reason && !evaluations.empty()) {
      evaluations.push_back({.n = result.n, .given = result.given, .stop = Verdict(*reason).stop()});
      continue;
    }
    Model member = narrowed(model, result.given);
    if (result.n) member.set("n", {static_cast<double>(*result.n)});
    given.prior = result.prior;
    all = evaluate(member, given);
    given.time_limit_seconds = seconds_left(options, whole.clock);
    std::ranges::copy_if(all.evaluations, std::back_inserter(evaluations),
                         [&](const Evaluation& evaluation) { return agree(evaluation.given, result.given); });
  }
  all.notes = notes_on_batch(model.spec());
  all.evaluations = std::move(evaluations);
  return all;
}

}  // namespace pirp
