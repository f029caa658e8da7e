// Lists the back ends, and tries each on problems whose capacities are known.
#include "pirp/devices.hpp"

#include <fmt/format.h>

#include "host/cpu/cpu_backend.hpp"
#include "host/devices/cuda_module.hpp"
#include "pirp/capacity.hpp"
#include "pirp/model.hpp"

namespace pirp {
namespace {

constexpr double kTolerance = 1e-9;

void require_capacity(const char* channel, const Report& report, double truth) {
  const Result& found = report.results.front();
  if (found.converged() && found.lower <= truth + kTolerance && truth <= found.upper + kTolerance) return;
  throw BackendError(fmt::format("it put the capacity of {} between {} and {}, and that is {}", channel,
                                 found.lower, found.upper, truth));
}

/// Between them these run a whole solve in one launch, an upload, a build, and both kinds of sweep.
void try_out(Device device) {
  const Options options{.tolerance = kTolerance, .device = device};
  const double z[] = {1, 0, 0.5, 0.5};
  require_capacity("the Z channel", capacity({{2, 2, z}}, {options}), std::log(5.0 / 4));

  const double erasure[] = {0.75, 0.25, 0.25, 0.75};
  const Index row_starts[] = {0, 2, 4}, column_of[] = {0, 1, 1, 2};
  require_capacity("the erasure channel", capacity({{2, 3, erasure, row_starts, column_of}}, {options}),
                   0.75 * std::log(2.0));

  const Model binomial = Model::from_text(
      "maximize = 'I(p; t)'\nparameters.p = { range = [0, 1], points = 33 }\nstatistics.t = 'binomial(2, "
      "p)'");
  require_capacity("two coin tosses", solve(binomial, options), std::log(17.0 / 8));
}

DeviceStatus status_of(Device device) {
  DeviceStatus status{.name = device == Device::kCpu ? "cpu" : "cuda", .present = true};
  try {
    const auto backend = device == Device::kCpu ? cpu::make_backend(0) : cuda_module().make_backend(0);
    status.name = backend->name();
    try_out(device);
    status.available = true;
    status.detail = backend->description();
  } catch (const NoCard& absent) {
    status.present = false;
    status.detail = absent.what();
  } catch (const std::runtime_error& failure) {
    status.detail = failure.what();
  }
  return status;
}

}  // namespace

std::vector<DeviceStatus> devices() { return {status_of(Device::kCpu), status_of(Device::kCuda)}; }

}  // namespace pirp
