#include "host/run/devices.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "host/cpu/cpu_backend.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

// The GPU's figures are assumptions that lean against it. docs/gpu.md lists them.
constexpr double kStartSeconds = 0.6;  // The driver, a context and cuBLAS.
constexpr double kBackendSeconds = 5e-3;
constexpr double kUploadBytesPerSecond = 8e9;
constexpr double kGpuCellsPerSecond = 1e11;
constexpr double kGpuSweepSeconds = 2e-5;
constexpr double kGpuProblemSeconds = 2e-2;  // The round trips of Newton's steps.
constexpr double kCoreCellsPerSecond = 3e9;
constexpr double kHostCellsPerSecond = 2e10;  // Memory limits what many cores can sweep.
constexpr double kRequiredGain = 1.5;

// The work of a solve, of building a cell, and of solving a small channel whole, in passes over the cells.
constexpr double kAutoPasses = 50, kTextbookPasses = 20'000, kBuildPasses = 12, kWholePasses = 100;

std::atomic<bool> cuda_started = false;

/// The program or shared library that holds this code.
std::filesystem::path own_file() {
  Dl_info info;
  link_map* map = nullptr;
  dladdr1(&cuda_started, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return std::filesystem::canonical(map && *map->l_name ? map->l_name : "/proc/self/exe", ignored);
}

void* open_module() {
  const std::string name = "libpirp_cuda.so";
  const std::filesystem::path folder = own_file().parent_path();
  for (const char* place : {".", "../lib", "../lib64"}) {
    const std::filesystem::path file = folder / place / name;
    std::error_code ignored;
    if (folder.empty() || !std::filesystem::exists(file, ignored)) continue;
    if (void* module = dlopen(file.c_str(), RTLD_NOW)) return module;
    throw std::runtime_error(std::string("the CUDA back end cannot be loaded: ") + dlerror());
  }
  // A program linked with the static library finds it on the loader's path.
  if (void* module = dlopen(name.c_str(), RTLD_NOW)) return module;
  throw std::runtime_error(name + " was not found; it is built only where the CUDA toolkit is installed");
}

const cuda::Module& load_module() {
  if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
    throw std::runtime_error("no NVIDIA driver is installed (libcuda.so.1 was not found)");
  }
  void* entry = dlsym(open_module(), "pirp_cuda_module");
  if (!entry) throw std::runtime_error("libpirp_cuda.so is not pirp's CUDA back end");
  return *reinterpret_cast<decltype(&pirp_cuda_module)>(entry)();
}

std::unique_ptr<Backend> make_cuda_backend(int threads) {
  auto backend = cuda_module().make_backend(threads);
  cuda_started = true;
  return backend;
}

int cores() {
  static const int count = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  return count;
}

}  // namespace

const cuda::Module& cuda_module() {
  static const cuda::Module& module = load_module();
  return module;
}

bool gpu_pays_off(const Workload& workload, int threads, bool started) {
  const auto cells = static_cast<double>(workload.cells), problems = static_cast<double>(workload.problems);
  const bool textbook = workload.method == Method::kBlahutArimoto, built = workload.upload_bytes == 0;
  const bool whole = !textbook && !built && cells <= problems * kSmallRows * kSmallColumns;
  const double sweeps = textbook ? kTextbookPasses : whole ? kWholePasses : kAutoPasses;
  const double work = cells * (sweeps + (built ? kBuildPasses : 0));

  const double latency = whole ? 0 : problems * (kGpuProblemSeconds + sweeps * kGpuSweepSeconds);
  const double gpu_seconds = (started ? 0 : kStartSeconds) + kBackendSeconds + latency +
                             static_cast<double>(workload.upload_bytes) / kUploadBytesPerSecond +
                             work / kGpuCellsPerSecond;
  // Counting the cores reads a file, which a small problem should not wait for.
  if (work / kCoreCellsPerSecond <= kRequiredGain * gpu_seconds) return false;
  const double core_speed = kCoreCellsPerSecond * (threads > 0 ? threads : cores());
  return work / (whole ? core_speed : std::min(core_speed, kHostCellsPerSecond)) >
         kRequiredGain * gpu_seconds;
}

std::shared_ptr<Backend> choose_backend(Device device, int threads, const Workload& workload) {
  if (device == Device::kCuda || (device == Device::kAuto && gpu_pays_off(workload, threads, cuda_started))) {
    try {
      return make_cuda_backend(threads);
    } catch (const std::runtime_error& error) {
      if (device == Device::kCuda) throw InputError(std::string("cannot run on cuda: ") + error.what());
    }
  }
  return cpu::make_backend(threads);
}

std::vector<DeviceStatus> devices() {
  std::vector<DeviceStatus> found{{"cpu", true, cpu::make_backend(0)->description()}};
  try {
    found.push_back({"cuda", true, make_cuda_backend(0)->description()});
  } catch (const std::runtime_error& error) {
    found.push_back({"cuda", false, error.what()});
  }
  return found;
}

}  // namespace pirp
