// Registers a benchmark once for each back end. OMP_NUM_THREADS sets the CPU's threads.
#pragma once

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "host/cpu/cpu_backend.hpp"
#include "host/devices/cuda_module.hpp"
#include "host/discretize/experiment.hpp"
#include "pirp/error.hpp"
#include "pirp/model.hpp"

namespace pirp::bench {

/// Adds JOB/cpu/WORKLOAD and JOB/cuda/WORKLOAD. Where there is no GPU, the second says why.
inline void on_each_backend(const std::string& job, const std::string& workload,
                            const std::function<void(::benchmark::State&, Backend&)>& run,
                            bool times_itself = false) {
  for (const Device device : {Device::kCpu, Device::kCuda}) {
    const std::string name = fmt::format("{}/{}/{}", job, device == Device::kCpu ? "cpu" : "cuda", workload);
    auto* added = ::benchmark::RegisterBenchmark(name.c_str(), [=](::benchmark::State& state) {
      try {
        run(state, *(device == Device::kCpu ? cpu::make_backend(0) : cuda_module().make_backend(0)));
      } catch (const BackendError& error) {
        state.SkipWithError(error.what());
      }
    });
    added->Unit(::benchmark::kMillisecond);
    if (times_itself) {
      added->UseManualTime()->Iterations(1);
    } else {
      added->UseRealTime();
    }
  }
}

/// The channel of a model on a grid, at the resolution that a solve starts from.
class GridChannel {
 public:
  explicit GridChannel(const std::string& toml)
      : model_(Model::from_text(toml)),
        experiment_(model_.spec(), model::batch(model_.spec()).front()),
        discretized_(experiment_.discretize(model::Resolution::for_tolerance(1e-6))),
        points_(experiment_.instance().domain.grid_points()) {}

  [[nodiscard]] std::unique_ptr<Channel> build(Backend& backend) const {
    return discretized_.rows(backend, points_);
  }

 private:
  Model model_;
  model::Experiment experiment_;
  model::Discretized discretized_;
  Table points_;
};

/// A model with one parameter, p, on a grid over [0, 1].
inline std::string on_unit_grid(const char* information, Index points, const char* statistics) {
  return fmt::format("maximize = '{}'\nparameters.p = {{ range = [0, 1], points = {} }}\n[statistics]\n{}",
                     information, points, statistics);
}

}  // namespace pirp::bench
