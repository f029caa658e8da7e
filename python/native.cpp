// The C++ API for Python.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <system_error>

#include "host/model/file/spec.hpp"
#include "pirp/pirp.hpp"
#include "python/callbacks.hpp"
#include "python/channels.hpp"
#include "python/ctrl_c.hpp"
#include "python/data.hpp"
#include "python/field_names.hpp"
#include "python/unlocked.hpp"
#include "python/user_function.hpp"

namespace py = pybind11;

namespace pirp {
namespace {

/// `names` are in the enum's order.
template <class Enum>
Enum choice(const std::string& key, py::handle value, std::initializer_list<const char*> names) {
  int position = 0;
  std::string all;
  for (const char* name : names) {
    if (py::str(name).equal(value)) return static_cast<Enum>(position);
    all.append(position++ == 0 ? "" : ", ").append(name);
  }
  throw InputError(key + ": " + py::repr(value).cast<std::string>() + " is not one of " + all);
}

void set_option(Options& options, const std::string& key, py::handle value) {
  const auto path = [&] { return py::module_::import("os").attr("fsencode")(value).cast<std::string>(); };
  if (key == "tol") {
    options.tolerance = value.cast<double>();
  } else if (key == "method") {
    options.method = choice<Method>(key, value, {"auto", "ba"});
  } else if (key == "device") {
    options.device = choice<Device>(key, value, {"auto", "cpu", "cuda"});
  } else if (key == "columns") {
    options.columns = choice<Columns>(key, value, {"auto", "exact", "sampled"});
  } else if (key == "seed") {
    options.seed = value.cast<std::uint64_t>();
  } else if (key == "threads") {
    options.threads = value.cast<int>();
  } else if (key == "time_limit") {
    options.time_limit_seconds = value.cast<double>();
  } else if (key == "memory_limit") {
    options.memory_limit_bytes = parse_bytes(py::str(value).cast<std::string>()).value_or(0);
    if (options.memory_limit_bytes == 0) throw InputError("memory_limit is a size, such as 2**30 or \"2G\"");
  } else if (key == "checkpoint") {
    options.checkpoint = path();
  } else if (key == "save_channel") {
    options.save_channel = path();
  } else {
    throw py::type_error("unexpected keyword argument '" + key + "'");
  }
}

void set_options(Options& options, const py::dict& keywords) {
  for (const auto& [key, value] : keywords) {
    try {
      if (!value.is_none()) set_option(options, key.cast<std::string>(), value);
    } catch (const py::cast_error&) {
      throw py::type_error(py::str("{} cannot be {!r}").format(key, value).cast<std::string>());
    }
  }
}

/// Runs `command` without the GIL. Returns its result, and the exception that stopped it early, or None.
py::tuple run(Options& options, const py::dict& keywords, const py::object& reporter, const auto& command) {
  set_options(options, keywords);
  Callbacks callbacks;
  callbacks.connect(options, reporter);
  auto result = [&] {
    const CtrlC ctrl_c(callbacks.stop);
    const Unlocked unlocked(&callbacks.stop);
    return command();
  }();
  Unlocked::leave_if_exiting();
  callbacks.guard([] {});  // For a signal that came after the last call.
  return py::make_tuple(std::move(result), callbacks.raised);
}

py::tuple run_capacity(Channels& channels, std::vector<Index> groups,
                       const std::vector<std::pair<std::vector<double>, std::vector<double>>>& costs,
                       bool normalize, bool estimate, const Coordinates& parameters, const py::dict& keywords,
                       const py::object& reporter) {
  CapacityOptions options{.groups = std::move(groups), .normalize = normalize, .estimate = estimate};
  for (const auto& [per_row, budgets] : costs) options.costs.push_back({per_row, budgets});
  channels.number_members();
  return run(options, keywords, reporter, [&] {
    Report report =
        channels.lists.empty() ? capacity(channels.matrices, options) : capacity(channels.lists, options);
    if (!parameters.empty()) set_parameters(report, parameters);
    return report;
  });
}

template <Report (*kCommand)(const Model&, const Options&)>
py::tuple run_on_model(const Model& model, const py::dict& keywords, const py::object& reporter) {
  Options options;
  return run(options, keywords, reporter, [&] { return kCommand(model, options); });
}

py::tuple run_limit(const Model& model, const Coordinates& at, const py::dict& keywords,
                    const py::object& reporter) {
  LimitOptions options{.at = at};
  return run(options, keywords, reporter, [&] { return limit(model, options); });
}

/// `prior` is a report, a pair of atoms and weights, or a name.
py::tuple run_evaluate(const Model& model, const Coordinates& at, const py::object& prior,
                       std::optional<Index> draws, const py::dict& keywords, const py::object& reporter) {
  EvaluateOptions options;
  options.at = at;
  options.draws = draws.value_or(options.draws);
  const Report* priors = py::isinstance<Report>(prior) ? prior.cast<const Report*>() : nullptr;
  if (py::isinstance<py::tuple>(prior)) {
    std::tie(options.prior.atoms, options.prior.weights) =
        prior.cast<std::pair<Coordinates, std::vector<double>>>();
    options.which = EvaluateOptions::Which::kGiven;
  } else if (priors == nullptr) {
    options.which =
        choice<EvaluateOptions::Which>("prior", prior, {"stated", "optimal", "limit", "pirp", "jeffreys"});
  }
  return run(options, keywords, reporter, [&] {
    return priors != nullptr ? evaluate(model, *priors, options) : evaluate(model, options);
  });
}

py::tuple run_bench(const Model* model, double scale, const py::dict& keywords, const py::object& reporter) {
  BenchmarkOptions options{.scale = scale};
  return run(options, keywords, reporter,
             [&] { return (model != nullptr ? benchmark(*model, options) : benchmark(options)).json(); });
}

ExportOptions export_options(const py::object& prior) {
  ExportOptions options;
  if (!prior.is_none())
    options.prior =
        choice<Exported>("prior", prior, {"default", "optimal", "limit", "pirp", "jeffreys", "joint"});
  return options;
}

/// False if the time limit or Ctrl-C cut it short. Python raises KeyboardInterrupt itself, on the return.
bool run_save(const Report& report, const std::string& path, const py::object& prior,
              const py::dict& keywords) {
  ExportOptions options = export_options(prior);
  set_options(options, keywords);
  std::atomic<bool> stop = false;
  options.interrupt = &stop;
  const CtrlC ctrl_c(stop);
  const Unlocked unlocked(&stop);
  return save(report, path, options) == Stop::kConverged;
}

/// One weight per row of a matrix, or else per atom.
py::bytearray weights(const Report& report, Index k) {
  const Result& result = report.results.at(k);
  const Prior& prior = result.prior;
  std::vector<double> all = prior.rows.empty() ? prior.weights : std::vector<double>(result.inputs);
  for (size_t atom = 0; atom < prior.rows.size(); ++atom) all[prior.rows[atom]] = prior.weights[atom];
  return {reinterpret_cast<const char*>(all.data()), all.size() * sizeof(double)};
}

/// For what need not write out a large design. A report that has no data is not copied.
py::object without_data(const py::object& report) {
  if (report.cast<const Report&>().data.empty()) return report;
  Report rest = report.cast<const Report&>();
  rest.data.clear();
  return py::cast(std::move(rest));
}

/// Messages and labels quote the user's files, which need not be UTF-8.
py::str decode_leniently(const std::string& text) {
  return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

/// An option in a message, as a call would pass it: normalize=True, prior="limit", or just tol.
std::string as_keyword(const std::string& name, const std::string& value) {
  const bool is_switch =
      name == "transpose" || name == "normalize" || name == "header" || name == "labels" || name == "totals";
  if (is_switch) return name + (value == "false" ? "=False" : "=True");
  return value.empty() ? name : name + "=\"" + value + '"';
}

void translate_exception(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const InputError& error) {
    const auto type = py::module_::import("pirp._errors").attr("InputError");
    PyErr_SetObject(type.ptr(), decode_leniently(spell_options(error.what(), as_keyword)).ptr());
  } catch (const Stopped&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError,
                    py::make_tuple(error.code().value(), decode_leniently(error.what())).ptr());
  }
}

void bind_report(py::module_& module) {
  py::class_<DataBuffer>(module, "DataBuffer", py::buffer_protocol()).def_buffer(&DataBuffer::view);
  py::class_<Report>(module, "Report")
      .def_static("from_file", read_report)
      .def_static("from_json",
                  [](const std::string& json, const Named<py::buffer>& data) {
                    Report report = from_json(json);
                    report.data = to_data(data);
                    return report;
                  })
      .def("__len__", [](const Report& report) { return report.results.size() + report.evaluations.size(); })
      .def("is_evaluation", [](const Report& report) { return !report.evaluations.empty(); })
      .def("unconverged", unconverged)
      .def("member", member)
      .def("with_priors",
           [](Report report) {
             std::erase_if(report.results, [](const Result& result) { return result.prior.weights.empty(); });
             return report;
           })
      .def("bounds", [](const Report& report,
                        Index k) { return std::pair(report.results.at(k).lower, report.results[k].upper); })
      .def("weights", weights)
      .def("json", [](const Report& report) { return to_json(report); })
      .def("without_data", without_data)
      .def("data", buffers_of)
      .def("text",
           [](const Report& report, Index most_rows) { return decode_leniently(to_text(report, most_rows)); })
      .def("model", [](const Report& report,
                       const Named<py::buffer>& data) { return recorded_model(report, to_data(data)); })
      .def("ranges", [](const Report& report) { return ranges(recorded_model(report)); })
      .def("predictions",
           [](const Report& report) { return predictions(recorded_model(report), report.results.at(0)); })
      .def("render",
           [](const Report& report, const std::string& extension, const py::object& prior) {
             return py::bytes(render(report, extension, export_options(prior)));
           })
      .def("save", run_save);
}

}  // namespace
}  // namespace pirp

PYBIND11_MODULE(_native, module) {
  using namespace pirp;
  CtrlC::main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  py::module_::import("atexit").attr("register")(py::cpp_function(Unlocked::wind_up));
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") = py::cpp_function([] {
                                                       CtrlC::main_thread = PyThread_get_thread_ident();
                                                       Unlocked::forget_other_threads();
                                                     }));
  py::register_local_exception_translator(translate_exception);
  module.attr("version") = kVersion;
  py::class_<Model>(module, "Model")
      .def_static("from_file",
                  [](const std::string& path, const Named<py::buffer>& data) {
                    return Model::from_file(path, to_data(data));
                  })
      .def_static("from_text",
                  [](const std::string& toml, const std::string& name, const Named<py::buffer>& data) {
                    return Model::from_text(toml, name, to_data(data));
                  })
      .def("text", [](const Model& model) { return model.spec().text; })
      .def("define",
           [](Model& model, const std::string& name, const py::object& values, const py::object& jacobian) {
             model.define(name, {as_batch(values), as_batch(jacobian)});
           })
      .def("set", [](Model& model, const std::string& name, const std::vector<double>& values) {
        model.set(name, values);
      });
  Channels::bind(module);
  bind_report(module);
  module.def("capacity", run_capacity);
  module.def("solve", run_on_model<solve>);
  module.def("converge", run_on_model<converge>);
  module.def("limit", run_limit);
  module.def("evaluate", run_evaluate);
  module.def("bench", run_bench);
  module.def("devices", [] { return to_json(devices()); });
  module.def("check_destination", check_destination);
  module.def("field_names", field_names);
}
