#include "cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "pirp/error.hpp"
#include "pirp/version.hpp"

namespace pirp::cli {
namespace {

constexpr const char* kFooter =
    "Start with: pirp converge MODEL.toml, or pirp capacity MATRIX.csv\n"
    "Exit status: 0 converged; 2 bad usage or input; 3 stopped early, with a valid result; 1 other failure.";

/// Declares the flags of one command.
class Command {
 public:
  Command(CLI::App& program, Arguments& arguments, const char* name, const char* job)
      : app_(*program.add_subcommand(name, job)), to_(arguments) {
    app_.footer("");
    app_.add_flag("--json", to_.json, "Print the result as JSON, and nothing else");
  }

  Command& model(bool required = true) {
    app_.add_option("MODEL", to_.inputs, "A model file (TOML)")
        ->type_name("")
        ->expected(1)
        ->allow_extra_args(false)
        ->required(required);
    repeated("--n", "N[,N...]", to_.n, "Sample sizes, in place of the model's");
    repeated("--set", "NAME=V[,V...]", to_.set, "Values of a constant; lists multiply into a batch");
    return *this;
  }

  Command& matrices() {
    app_.add_option("MATRIX", to_.inputs,
                    "A text table, .npy, .npz or Matrix Market file, with a row per input, or a list of "
                    "observations; - is standard input")
        ->type_name("")
        ->required();
    app_.add_flag("--transpose", to_.transpose, "The columns are the inputs");
    app_.add_flag("--normalize", to_.normalize, "The rows are counts");
    either("header", to_.header, "The first line names the columns", "The first line is a row");
    either("labels", to_.labels, "The first column names the rows", "The first column is an output");
    either("totals", to_.totals, "Leave out a last row or column of sums", "Keep it");
    app_.add_flag("--no-estimate", to_.no_estimate, "For counts, give only the table's own capacity");
    repeated("--input", "COLUMN[,COLUMN...]", to_.input,
             "Each line is an observation, with its input here: a name, or a number from 1");
    repeated("--output", "COLUMN[,COLUMN...]", to_.output, "What was measured");
    single("--count", "COLUMN", to_.count, "How often each line was seen");
    repeated("--given", "COLUMN[,COLUMN...]", to_.given, "The value of S; maximises I(X;T|S)");
    repeated("--categories", "COLUMN[,COLUMN...]", to_.categories, "Outputs whose numbers are only names");
    single("--groups", "FILE", to_.groups, "One label per column, the value of S; maximises I(X;T|S)");
    repeated("--cost", "FILE", to_.costs, "One cost per row; repeat, with --budget, for each constraint");
    repeated("--budget", "B[,B...]", to_.budgets,
             "A bound on the mean cost; a list gives the capacity-cost curve");
    return *this;
  }

  Command& points() {
    repeated("--at", "NAME=V[,NAME=V...]", to_.at, "A point to report on; may be repeated");
    return *this;
  }

  Command& simulation() {
    single("--draws", "N", to_.draws, "Draws, where a result is simulated (100000)");
    return *this;
  }

  Command& columns() {
    single("--columns", "auto|exact|sampled", to_.columns,
           "List every outcome, or simulate data; auto is exact where that is affordable");
    return *this;
  }

  Command& solver() {
    const std::string usual =
        app_.get_name() == "capacity" ? "1e-6" : "the model's tol, or 1e-6; 1e-2 on sampled columns";
    single("--tol", "T", to_.tolerance, "Stop when upper - lower <= T min(1, upper) (" + usual + ")");
    single("--method", "auto|ba", to_.method, "The fastest certified method, or textbook Blahut-Arimoto");
    single("--device", "auto|cpu|cuda", to_.device, "Where to compute; auto takes the faster");
    single("--seed", "K", to_.seed, "Fixes whatever is simulated (0)");
    single("--threads", "N", to_.threads, "CPU threads (one per core)");
    single("--time-limit", "SECONDS", to_.time_limit, "Stop early, with valid bounds");
    single("--memory-limit", "SIZE", to_.memory_limit,
           "Such as 2G; larger channels are streamed (what is free)");
    app_.add_flag("--trace", to_.trace, "Print a line for each step of the solver, on standard error");
    return *this;
  }

  Command& long_runs() {
    single("--checkpoint", "FILE", to_.checkpoint, "Keep progress here, and resume from it");
    single("--save-channel", "FILE.npy", to_.save_channel, "Write the discretised channel");
    return *this;
  }

  Command& exports() {
    repeated("--out", "FILE", to_.out, "Export as .json, .csv, .npz, .stan or .py (PyMC); may be repeated");
    if (app_.get_name() == "evaluate") {
      single("--prior", "optimal|limit|pirp|jeffreys|joint|FILE", to_.prior,
             "The prior to evaluate; FILE is a JSON export (each parameter's own)");
    } else {
      const char* priors = app_.get_name() == "capacity" ? "optimal"
                           : app_.get_name() == "limit"  ? "limit|pirp|jeffreys|joint"
                                                         : "optimal|limit|pirp|jeffreys|joint";
      single("--prior", priors, to_.prior, "The prior to export");
    }
    return *this;
  }

  /// The flags so far are accepted, so that one set can be given to every command, but do nothing here.
  Command& unlisted() {
    for (CLI::Option* option : app_.get_options()) {
      if (option != app_.get_help_ptr() && option->get_name() != "--json") option->group("");
    }
    return *this;
  }

  Command& scale() {
    single("--scale", "X", to_.scale, "Multiplies the size of the built-in workloads (1)");
    return *this;
  }

 private:
  void single(const char* name, const char* kind, auto& target, const std::string& help) {
    const auto store = [&target, name](const CLI::results_t& values) {
      if (values[0].empty()) throw InputError(std::string(name) + ": the value is empty");
      target = values[0];
      return true;
    };
    app_.add_option(name, CLI::callback_t(store), help)->type_name(kind);
  }

  void repeated(const char* name, const char* kind, std::vector<std::string>& target, const char* help) {
    const auto store = [&target](const CLI::results_t& values) { return target = values, true; };
    app_.add_option(name, CLI::callback_t(store), help)->type_name(kind)->take_all();
  }

  void either(const std::string& name, std::optional<bool>& target, const char* yes, const char* no) {
    auto* flag = app_.add_flag_callback(
        "--" + name, [&target] { target = true; }, yes);
    app_.add_flag_callback(
            "--no-" + name, [&target] { target = false; }, no)
        ->excludes(flag);
  }

  CLI::App& app_;
  Arguments& to_;
};

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App program("Certified channel capacities and reference priors, on a CPU or a GPU.", "pirp");
  program.set_version_flag("--version", "pirp " + std::string(kVersion));
  program.require_subcommand(0, 1);
  program.footer(kFooter);
  program.get_formatter()->column_width(36);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  const auto command = [&](const char* name, const char* job) {
    return Command(program, arguments, name, job);
  };
  command("converge", "The reference prior at each n, and its distance to the continuous priors")
      .model()
      .columns()
      .solver()
      .long_runs()
      .exports();
  command("solve", "The reference prior at each n").model().columns().solver().long_runs().exports();
  command("capacity", "The capacity and optimal input of each matrix, or of the process behind measured data")
      .matrices()
      .solver()
      .long_runs()
      .exports();
  command("limit", "The continuous priors: the paper's PIRP, the true limit, and Jeffreys'")
      .model()
      .points()
      .solver()
      .exports();
  command("evaluate", "What a given prior achieves")
      .model()
      .points()
      .columns()
      .simulation()
      .solver()
      .exports();
  command("bench", "Time the GPU against the CPU, on built-in workloads or a model")
      .model(false)
      .scale()
      .solver();
  command("devices", "The back ends that can run here, and why the others cannot").solver().unlisted();
  program.add_subcommand("plot", "Draw a JSON result; needs the Python package");

  try {
    program.parse(count, words);
  } catch (const CLI::Success& answer) {
    program.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    throw InputError(std::string(error.what()) + ". See pirp " +
                     (chosen.empty() ? "" : chosen[0]->get_name() + " ") + "--help");
  }
  if (program.get_subcommands().empty()) throw InputError("a command is needed.\n\n" + program.help());
  arguments.command = program.get_subcommands()[0]->get_name();
  return arguments;
}

}  // namespace pirp::cli
