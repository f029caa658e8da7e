#include "pirp/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/api/benchmark_speeds.hpp"
#include "host/api/command.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/discretize/model_rows.hpp"
#include "host/solve/member.hpp"
#include "pirp/capacity.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

constexpr double kSweepSeconds = 0.2;
constexpr double kLargestCells = 1 << 26;

/// One run, with each member's bounds.
struct Timed {
  Benchmark::Run run;
  std::vector<Result> members;
};

Timed summarize(std::vector<Result> members, double seconds) {
  const bool converged = std::all_of(members.begin(), members.end(), std::mem_fn(&Result::converged));
  const Benchmark::Run run{seconds, members.front().lower, members.front().upper, converged};
  return {run, std::move(members)};
}

std::optional<double> sweep_speed(Channel& channel) {
  const std::optional<double> seconds = sweep_seconds(channel, kSweepSeconds);
  if (!seconds) return std::nullopt;
  return static_cast<double>(channel.shape().cells) * sizeof(double) / *seconds;
}

Timed time_matrices(std::span<const Matrix> channels, const Options& options) {
  const Stopwatch clock;
  Report report = capacity(channels, {options});
  Timed timed = summarize(std::move(report.results), clock.seconds());
  if (channels.size() > 1 || !timed.run.converged) return timed;
  const Command command(options);
  BackendPool& backends = *command.context().backends;
  const Matrix& matrix = channels.front();
  const auto load = [&](Backend& backend, std::span<const Index> rows) {
    return backend.upload(matrix, {}, rows);
  };
  const auto channel = backends.open({matrix.rows, load, kInfinity, true}, backends.card_for({}));
  timed.run.sweep_bytes_per_second = sweep_speed(*channel);
  return timed;
}

Timed time_member(const model::Experiment& experiment, const Options& options) {
  constexpr Index kContinuumPoints = 4096;
  const model::Instance& instance = experiment.instance();
  const Command command(options);
  const SolvedMember member = solve_exactly(experiment, goal_of(instance.spec, options), command.context());
  Timed timed = summarize({member.result}, member.result.seconds);
  if (!timed.run.converged) return timed;
  const Table points =
      instance.domain.is_grid() ? instance.domain.grid_points() : instance.spread(kContinuumPoints);
  const auto channel = model::ModelRows(command.context(), experiment.discretize(member.resolution))
                           .for_sweeps(points, options.method);
  // Factored rows have more cells than they store, so memory does not set their speed.
  const Shape& shape = channel->shape();
  if (shape.bytes / static_cast<Index>(sizeof(double)) >= shape.cells)
    timed.run.sweep_bytes_per_second = sweep_speed(*channel);
  return timed;
}

bool overlap(const Result& a, const Result& b) {
  // The two may have discretised an output differently, and both round.
  const double slack = a.discretization_error.value_or(0) + b.discretization_error.value_or(0) + 1e-12;
  return a.lower <= b.upper + slack && b.lower <= a.upper + slack;
}

class Comparison {
 public:
  explicit Comparison(const BenchmarkOptions& options) : options_(static_cast<const Options&>(options)) {
    if (!(options.scale > 0)) throw InputError("`scale` must be positive");
    options_.checkpoint.clear();
    options_.save_channel.clear();
    const Command checked(options_);
    found_.cpu = {{"cpu", true, cpu::make_backend(options.threads)->description()}};
    found_.cuda = {options.device == Device::kCpu ? DeviceStatus{"cuda", false, "only the CPU was asked for"}
                                                  : devices().back()};

    const auto count = static_cast<Index>(std::clamp(options.scale, 1e-3, 1.0) * kLargestCells);
    const std::shared_ptr<double[]> numbers = large_array(count);
    std::fill_n(numbers.get(), count, 1);
    for (int trial = 0; trial < 5; ++trial) {
      const double speed = read_speed(std::span(numbers.get(), count), options.threads);
      found_.cpu.peak_bytes_per_second = std::max(found_.cpu.peak_bytes_per_second, speed);
    }
    if (!found_.cuda.available) return;
    found_.cuda.peak_bytes_per_second = cuda_module().copy_speed();
    // CUDA loads its kernels and libraries on their first use.
    capacity(random_channels(1, 300, 300, 10), {on(Device::kCuda)});
  }

  void add_matrices(const std::string& name, std::span<const Matrix> channels) {
    add(name, [&](const Options& options) { return time_matrices(channels, options); });
  }

  void add_model(const std::string& title, const Model& model) {
    for (const model::Setting& setting : model::batch(model.spec())) {
      const model::Experiment experiment(model.spec(), setting);
      const model::Instance& instance = experiment.instance();
      std::vector<std::string> parts;
      if (!title.empty()) parts.push_back(title);
      if (instance.n) parts.push_back(fmt::format("n = {}", *instance.n));
      for (const auto& [name, value] : instance.given) parts.push_back(fmt::format("{} = {}", name, value));
      add(parts.empty() ? "model" : fmt::format("{}", fmt::join(parts, ", ")),
          [&](const Options& options) { return time_member(experiment, options); });
      if (stopped()) return;
    }
  }

  /// It ends on a run that has not converged, so that the table shows that it is incomplete.
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] const Benchmark& found() const { return found_; }

 private:
  [[nodiscard]] Options on(Device device) const {
    Options options = options_;
    options.device = device;
    options.time_limit_seconds = seconds_left(options_, whole_.clock);
    return options;
  }

  Timed time_on(Device device, const std::function<Timed(const Options&)>& time) {
    const Stopwatch clock;
    Timed timed;
    try {
      timed = time(on(device));
    } catch (const Stopped& stopped) {
      timed = summarize({unsolved_result(stopped.reason)}, clock.seconds());
    }
    stopped_ = !timed.run.converged && whole_.stopped();
    return timed;
  }

  void add(const std::string& name, const std::function<Timed(const Options&)>& time) {
    const Timed cpu = time_on(Device::kCpu, time);
    Benchmark::Case& added = found_.cases.emplace_back(Benchmark::Case{name, cpu.run});
    if (!found_.cuda.available || stopped()) return;
    const Timed cuda = time_on(Device::kCuda, time);
    added.cuda = cuda.run;
    added.bounds_overlap = std::ranges::equal(cpu.members, cuda.members, overlap);
  }

  Options options_;
  RunContext whole_{.time_limit_seconds = options_.time_limit_seconds, .interrupt = options_.interrupt};
  bool stopped_ = false;
  Benchmark found_;
};

Model grid_model(const char* information, int n, Index points, const char* statistics) {
  return Model::from_text(fmt::format(
      "maximize = '{}'\nn = {}\nparameters.p = {{ range = [0, 1], points = {} }}\n[statistics]\n{}",
      information, n, points, statistics));
}

}  // namespace

Benchmark benchmark(const BenchmarkOptions& options) {
  const double cells = options.scale * kLargestCells;
  if (const double room = static_cast<double>(cpu::make_backend(1)->free_bytes()) / 2;
      cells * sizeof(double) > room) {
    throw InputError(fmt::format("`scale` {} needs more memory than is free; {:.3g} would fit", options.scale,
                                 room / sizeof(double) / kLargestCells));
  }
  const auto count_of = [&](double cells_each) {
    return std::max<Index>(2, std::llround(cells / cells_each));
  };
  const Index rows = count_of(4096), channels = count_of(16384), fine = count_of(671.09),
              coarse = count_of(1342.18);
  Comparison comparison(options);
  const std::function<void()> workloads[] = {
      [&] {
        comparison.add_matrices(fmt::format("dense, {} x 4096", rows), random_channels(1, rows, 4096, 10));
      },
      [&] {
        comparison.add_matrices(fmt::format("{} channels of 64 x 64", channels),
                                random_channels(channels, 64, 64, 10));
      },
      [&] {
        comparison.add_model(fmt::format("binomial, {} points", fine),
                             grid_model("I(p; t)", 10'000, fine, "t = 'binomial(n, p)'"));
      },
      [&] {
        comparison.add_model(
            fmt::format("side information, {} points", coarse),
            grid_model("I(p; t | s)", 1000, coarse, "t = 'binomial(n, p)'\ns = 'binomial(5, p)'"));
      }};
  for (const auto& add : workloads) {
    add();
    if (comparison.stopped()) break;
  }
  return comparison.found();
}

Benchmark benchmark(const Model& model, const BenchmarkOptions& options) {
  Comparison comparison(options);
  comparison.add_model("", model);
  return comparison.found();
}

bool Benchmark::converged() const {
  return std::all_of(cases.begin(), cases.end(),
                     [](const Case& one) { return one.cpu.converged && (!one.cuda || one.cuda->converged); });
}

bool Benchmark::consistent() const {
  return std::all_of(cases.begin(), cases.end(), std::mem_fn(&Case::bounds_overlap));
}

}  // namespace pirp
