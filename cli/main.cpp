#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "cli/capacity.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "pirp/cluster.hpp"

namespace pirp::cli {
namespace {

/// Runs `work`, and turns what it throws into a message and an exit status.
int guarded(const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    complain(with_flags(error.what()).c_str());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    complain("out of memory. --memory-limit makes a large channel stream");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return kFailure;
}

void refuse_overwriting(const Arguments& arguments, const std::vector<std::string>& used) {
  namespace fs = std::filesystem;
  auto written = arguments.out;
  written.insert(written.end(), {arguments.save_channel, arguments.checkpoint});
  std::erase(written, "");
  for (const auto& path : written) {
    std::error_code unknown;
    if (std::ranges::count(written, path) > 1 ||
        std::ranges::any_of(used, [&](const auto& input) { return fs::equivalent(input, path, unknown); })) {
      throw InputError(fmt::format("{} is used twice in this command, and writing it would lose data", path));
    }
  }
}

void check_destinations(const Arguments& arguments) {
  auto used = arguments.inputs;
  used.insert(used.end(), arguments.costs.begin(), arguments.costs.end());
  used.insert(used.end(), {arguments.groups, arguments.prior});
  refuse_overwriting(arguments, used);
  for (const auto& path : arguments.out) {
    check_destination(path);
    if (arguments.command == "evaluate" && (path.ends_with(".stan") || path.ends_with(".py"))) {
      throw InputError(
          fmt::format("{}: an evaluation holds no prior. Export one from converge, solve or limit", path));
    }
  }
}

Report run_evaluate(const Arguments& arguments, const Model& model, const LimitOptions& common) {
  using Which = EvaluateOptions::Which;
  constexpr Index kLargest = Index{1} << 53;
  EvaluateOptions options{common};
  if (arguments.draws) options.draws = whole_number("--draws", *arguments.draws, 2, kLargest);
  const std::string& prior = arguments.prior;
  options.which = prior.empty()                          ? Which::kStated
                  : prior == "optimal"                   ? Which::kOptimal
                  : prior == "limit" || prior == "joint" ? Which::kLimit
                  : prior == "pirp"                      ? Which::kPirp
                  : prior == "jeffreys"                  ? Which::kJeffreys
                                                         : Which::kGiven;
  if (options.which != Which::kGiven)
    return supervised(options, [&](const auto& with) { return evaluate(model, with); });
  if (prior != "-" && !std::filesystem::exists(prior))
    throw InputError(
        fmt::format("--prior: \"{}\" is not optimal, limit, pirp, jeffreys, joint or a file", prior));
  const Report priors = read_report(prior);
  return supervised(options, [&](const auto& with) { return evaluate(model, priors, with); });
}

Report compute(const Arguments& arguments, const Options& options) {
  if (arguments.command == "capacity") return run_capacity(arguments, options);
  const Model model = read_model(arguments);
  refuse_overwriting(arguments, model.data_files());
  if (arguments.command == "solve")
    return supervised(options, [&](const auto& with) { return solve(model, with); });
  if (arguments.command == "converge")
    return supervised(options, [&](const auto& with) { return converge(model, with); });
  LimitOptions at_points{options};
  at_points.at = points(arguments.at);
  if (arguments.command == "limit")
    return supervised(at_points, [&](const auto& with) { return limit(model, with); });
  return run_evaluate(arguments, model, at_points);
}

int run_export(const Report& report, const std::string& path, const ExportOptions& options) {
  if (supervised(options, [&](const auto& with) { return save(report, path, with); }) == Stop::kConverged)
    return kSuccess;
  complain((path + ": stopped early, so it lacks the continuous prior or was not written").c_str());
  return kStoppedEarly;
}

int run_devices(bool json) {
  std::string text;
  const std::vector<DeviceStatus> found = devices();
  for (const auto& [name, available, detail, present] : found) {
    const char* state = available ? "available" : present ? "failing" : "unavailable";
    text += fmt::format("{:<{}} {:<12} {}\n", name, found.back().name.size() + 1, state, detail);
  }
  print(json ? to_json(found) : text);
  return kSuccess;
}

int run_bench(const Arguments& arguments, const Options& common) {
  BenchmarkOptions options{common};
  if (arguments.scale) options.scale = positive("--scale", *arguments.scale);
  if (arguments.inputs.empty() && !(arguments.n.empty() && arguments.set.empty()))
    throw InputError("--n and --set need a model");
  const std::optional<Model> model =
      arguments.inputs.empty() ? std::nullopt : std::optional(read_model(arguments));
  const Benchmark times = supervised(
      options, [&](const auto& with) { return model ? benchmark(*model, with) : benchmark(with); });
  print(arguments.json ? times.json() : times.text());
  return !times.consistent() ? kFailure : times.converged() ? kSuccess : kStoppedEarly;
}

/// Pictures are the Python package's job. Its program lies beside this one after `pip install`.
[[noreturn]] void hand_over_to_plot(char** words) {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  // From a wheel, this one lies in lib/python3.N/site-packages/pirp.scripts.
  for (const char* place : {"pirp-plot", "../../../../bin/pirp-plot"}) execv((folder / place).c_str(), words);
  execvp("pirp-plot", words);
  throw InputError("pirp plot needs the Python package. In the source folder, run: pip install \".[plot]\"");
}

int run(int count, char** words, Cluster* cluster) {
  if (count > 1 && std::string_view(words[1]) == "plot") hand_over_to_plot(words + 1);
  const auto parsed = parse_arguments(count, words);
  if (!parsed) return kSuccess;
  const Arguments& arguments = *parsed;
  Options options = solver_options(arguments);
  options.cluster = cluster;
  if (arguments.command == "devices") return run_devices(arguments.json);
  start_clock(options.time_limit_seconds);
  if (arguments.command == "bench") return run_bench(arguments, options);

  ExportOptions exporting;
  exporting.prior = exported_prior(arguments);
  exporting.device = options.device;
  exporting.threads = options.threads;
  exporting.memory_limit_bytes = options.memory_limit_bytes;
  exporting.time_limit_seconds = options.time_limit_seconds;
  check_destinations(arguments);
  const Report report = compute(arguments, options);

  // A failed export loses neither the others nor the printed result.
  int status = unconverged(report) > 0 ? kStoppedEarly : kSuccess;
  for (const auto& path : arguments.out) {
    const int outcome = guarded([&] { return run_export(report, path, exporting); });
    if (outcome != kSuccess && (outcome != kStoppedEarly || status == kSuccess)) status = outcome;
  }
  print(arguments.json ? to_json(report) : to_text(report));
  return status;
}

/// Under an MPI launcher, the first rank reads, prints and writes, and the others only work for it.
int run_on_any_rank(int count, char** words) {
  const std::unique_ptr<Cluster> cluster =
      Cluster::join(fmt::format("{}", fmt::join(words + 1, words + count, "\n")));
  // The message comes before the ranks part, since the launcher ends them all once one has failed.
  if (!cluster || cluster->is_leader()) return guarded([&] { return run(count, words, cluster.get()); });
  // A launcher signals every rank, and the first then stops the others.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  cluster->serve();
  return kSuccess;
}

}  // namespace
}  // namespace pirp::cli

int main(int count, char** words) {
  pirp::cli::reserve_standard_streams();
  // So that a quota is an error like a full disk, and temporary files are removed.
  std::signal(SIGXFSZ, SIG_IGN);
  return pirp::cli::guarded([&] { return pirp::cli::run_on_any_rank(count, words); });
}
