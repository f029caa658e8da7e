#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pirp/devices.hpp"
#include "pirp/model.hpp"
#include "pirp/options.hpp"

namespace pirp {

/// The same problems, solved on the CPU and on the GPU.
struct Benchmark {
  struct Hardware : DeviceStatus {
    double peak_bytes_per_second = 0;  ///< Measured: by a read on the CPU, by a copy on the GPU.
  };
  struct Run {
    double seconds = 0;  ///< To the tolerance, with building and transfer but not CUDA's start-up.
    double lower = 0, upper = 0;
    bool converged = false;
    std::optional<double> sweep_bytes_per_second;  ///< Absent for small channels and for factored rows.
  };
  struct Case {
    std::string name;
    Run cpu;
    std::optional<Run> cuda;
    bool bounds_overlap = true;  ///< Those of the two runs, for every member of a batch.
  };

  Hardware cpu, cuda;
  std::vector<Case> cases;

  /// The table that `pirp bench` prints.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
  /// Every run reached the tolerance.
  [[nodiscard]] bool converged() const;
  /// No two runs contradict each other.
  [[nodiscard]] bool consistent() const;
};

struct BenchmarkOptions : Options {
  /// Multiplies the cells of the built-in workloads, whose largest takes 0.5 GB at 1.
  double scale = 1;
};

/// Times the built-in workloads. With Device::kCpu, or without a GPU, only the CPU runs.
Benchmark benchmark(const BenchmarkOptions& options = {});
/// Times each member of a model's batch.
Benchmark benchmark(const Model& model, const BenchmarkOptions& options = {});

}  // namespace pirp
