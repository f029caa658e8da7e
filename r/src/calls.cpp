// The library's commands for R. Each takes one list, and returns one: what was asked for, or else an `error`.
#include <cpp11/declarations.hpp>
#include <future>

#include "convert.hpp"
#include "simplify.hpp"

namespace pirp::r {
namespace {

using namespace cpp11::literals;
using cpp11::list;

/// Runs `work` beside R's thread, which alone can notice Ctrl-C. The work must not touch R.
template <class Specific, class Work>
auto interruptibly(Specific options, bool& was_interrupted, const Work& work) {
  constexpr std::chrono::milliseconds kBetweenLooks{20};
  std::atomic<bool> stop = false;
  options.interrupt = &stop;
  auto outcome = std::async(std::launch::async, [&] { return work(options); });
  while (outcome.wait_for(kBetweenLooks) != std::future_status::ready) {
    if (R_ToplevelExec([](void*) { R_CheckUserInterrupt(); }, nullptr) == FALSE) stop = true;
  }
  was_interrupted = stop;
  return outcome.get();
}

template <class Specific, class Work>
list report_of(const Specific& options, const Work& work) {
  bool was_interrupted = false;
  const Report report = interruptibly(options, was_interrupted, work);
  return cpp11::writable::list({"json"_nm = to_json(report),
                                "unconverged"_nm = static_cast<int>(unconverged(report)),
                                "interrupted"_nm = was_interrupted});
}

/// `align` is R's function that puts costs and groups in the order of a channel's labels.
CapacityOptions capacity_options(const list& given, const std::vector<Matrix>& channels) {
  CapacityOptions options{{}, {}, {}, field<bool>(given, "normalize"), field<bool>(given, "estimate")};
  set_options(options, list(given["options"]));
  if (given["align"] == R_NilValue) return options;
  cpp11::writable::list labels;
  for (const Matrix& channel : channels)
    labels.push_back(
        cpp11::writable::list({"rows"_nm = channel.labels, "columns"_nm = channel.column_labels}));
  const cpp11::function align(given["align"]);
  const list aligned(align(labels));
  options.groups = whole_numbers(aligned["groups"]);
  for (const list cost : list(aligned["costs"]))
    options.costs.push_back({numbers(cost["per_row"]), numbers(cost["budgets"])});
  return options;
}

list of_matrices(const list& given) {
  const ReadOptions reading{.header = optional_field<bool>(given, "header"),
                            .labels = optional_field<bool>(given, "labels"),
                            .totals = optional_field<bool>(given, "totals"),
                            .normalize = field<bool>(given, "normalize")};
  std::vector<Matrix> channels;
  for (const list channel : list(given["channels"])) {
    if (channel["path"] != R_NilValue) {
      ReadOptions from_file = reading;
      from_file.transpose = field<bool>(given, "transpose");
      for (Matrix& read : read_matrices(field<std::string>(channel, "path"), from_file))
        channels.push_back(std::move(read));
      continue;
    }
    for (Matrix& matrix : matrices_of(channel)) {
      if (!matrix.sparse() && (!matrix.labels.empty() || !matrix.column_labels.empty() || reading.totals))
        drop_totals(matrix, reading.totals);
      channels.push_back(std::move(matrix));
    }
  }
  return report_of(capacity_options(given, channels),
                   [&](const CapacityOptions& with) { return capacity(channels, with); });
}

list of_observations(const list& given) {
  const auto names = [&](const char* role) { return field<Strings>(given, role); };
  const auto columns = [&](const char* role) { return columns_of(list(given[role])); };
  const Observations observations =
      given["path"] != R_NilValue
          ? read_observations(field<std::string>(given, "path"),
                              {names("input"), names("output"), names("given"), names("categories"),
                               field<std::string>(given, "count"), optional_field<bool>(given, "header")})
          : Observations{columns("input"), columns("output"), columns("given"), numbers(given["count"]), "x"};
  const std::vector<Matrix> inputs(given["align"] != R_NilValue ? std::vector{inputs_of(observations)}
                                                                : std::vector<Matrix>());
  return report_of(capacity_options(given, inputs),
                   [&](const CapacityOptions& with) { return capacity(observations, with); });
}

list of_model(const list& given) {
  const auto command = field<std::string>(given, "command");
  const Model model = model_of(list(given["model"]));
  EvaluateOptions options;
  set_options(options, list(given["options"]));
  options.at = named_numbers(list(given["at"]));
  options.which = static_cast<EvaluateOptions::Which>(field<int>(given, "which"));
  options.draws = static_cast<Index>(field(given, "draws", static_cast<double>(options.draws)));
  if (given["atoms"] != R_NilValue)
    options.prior = {named_numbers(list(given["atoms"])), {}, {}, numbers(given["weights"])};
  const std::optional<std::string> priors = optional_field<std::string>(given, "priors");
  return report_of(options, [&](const EvaluateOptions& with) {
    if (command == "solve") return solve(model, with);
    if (command == "converge") return converge(model, with);
    if (command == "limit") return limit(model, with);
    return priors ? evaluate(model, from_json(*priors), with) : evaluate(model, with);
  });
}

list export_of(const list& given) {
  const Report report = from_json(field<std::string>(given, "json"));
  ExportOptions options{{}, static_cast<Exported>(field<int>(given, "prior"))};
  set_options(options, list(given["options"]));
  const auto path = field<std::string>(given, "path");
  bool was_interrupted = false;
  const Stop stop = interruptibly(options, was_interrupted,
                                  [&](const ExportOptions& with) { return save(report, path, with); });
  return cpp11::writable::list(
      {"unconverged"_nm = static_cast<int>(stop != Stop::kConverged), "interrupted"_nm = was_interrupted});
}

list answer(const std::string& what, const list& given) {
  if (what == "matrices") return of_matrices(given);
  if (what == "observations") return of_observations(given);
  if (what == "model") return of_model(given);
  if (what == "export") return export_of(given);
  if (what == "read")
    return cpp11::writable::list({"json"_nm = to_json(read_report(field<std::string>(given, "path")))});
  return cpp11::writable::list({"text"_nm = to_text(from_json(field<std::string>(given, "json")))});
}

std::string as_argument(const std::string& name, const std::string& value) {
  if (value.empty()) return "`" + name + "`";
  return name + " = " + (value == "true" ? "TRUE" : value == "false" ? "FALSE" : '"' + value + '"');
}

SEXP call_library(SEXP what, SEXP given) {
  BEGIN_CPP11
  try {
    return answer(cpp11::as_cpp<std::string>(what), list(given));
  } catch (const cpp11::unwind_exception&) {
    throw;  // R's own condition, on its way out.
  } catch (const InputError& error) {
    return cpp11::writable::list(
        {"error"_nm = spell_options(error.what(), as_argument), "is_input"_nm = true});
  } catch (const std::exception& error) {
    return cpp11::writable::list({"error"_nm = error.what(), "is_input"_nm = false});
  }
  END_CPP11
}

}  // namespace
}  // namespace pirp::r

extern "C" void R_init_pirp(DllInfo* library) {
  static const R_CallMethodDef kCalls[] = {
      {"C_call_library", reinterpret_cast<DL_FUNC>(&pirp::r::call_library), 2},
      {"C_simplify", reinterpret_cast<DL_FUNC>(&pirp::r::simplify), 1},
      {}};
  R_registerRoutines(library, nullptr, kCalls, nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
}
