#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "pirp/benchmark.hpp"

namespace pirp {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kGigabyte = 1e9;

/// Only two finished runs have one.
std::optional<double> speed_up(const Benchmark::Case& one) {
  if (!one.cuda || !one.cuda->converged || !one.cpu.converged) return std::nullopt;
  return one.cpu.seconds / one.cuda->seconds;
}

std::string hardware_line(const Benchmark::Hardware& device, const char* measure) {
  if (!device.available) return fmt::format("{:6}not run: {}\n", device.name, device.detail);
  return fmt::format("{:6}{}; {} {:.0f} GB/s\n", device.name, device.detail, measure,
                     device.peak_bytes_per_second / kGigabyte);
}

std::string run_columns(const Benchmark::Run& run, const Benchmark::Hardware& device) {
  const std::string seconds = fmt::format("{}{:.3f}", run.converged ? "" : "> ", run.seconds);
  const auto speed = run.sweep_bytes_per_second;
  if (!speed) return fmt::format("{:8}{:>9}{:>12}{:>9}", device.name, seconds, "-", "-");
  return fmt::format("{:8}{:>9}{:12.1f}{:8.0f}%", device.name, seconds, *speed / kGigabyte,
                     100 * *speed / device.peak_bytes_per_second);
}

Json hardware_json(const Benchmark::Hardware& device) {
  Json json{{"name", device.name}, {"available", device.available}, {"detail", device.detail}};
  if (device.available) json["peak_bytes_per_second"] = device.peak_bytes_per_second;
  return json;
}

Json run_json(const Benchmark::Run& run, const Benchmark::Hardware& device) {
  Json json{
      {"seconds", run.seconds}, {"lower", run.lower}, {"upper", run.upper}, {"converged", run.converged}};
  if (const auto speed = run.sweep_bytes_per_second) {
    json["sweep_bytes_per_second"] = *speed;
    json["share_of_peak"] = *speed / device.peak_bytes_per_second;
  }
  return json;
}

}  // namespace

std::string Benchmark::text() const {
  std::size_t width = sizeof "workload" + 1;
  for (const Case& one : cases) width = std::max(width, one.name.size() + 2);
  std::string text = hardware_line(cpu, "reads") + hardware_line(cuda, "copies") +
                     fmt::format("\n{:{}}{:8}{:>9}{:>12}{:>9}{}\n", "workload", width, "device", "seconds",
                                 "sweep GB/s", "of peak", cuda.available ? "  speed-up  bounds" : "");
  for (const Case& one : cases) {
    text += fmt::format("{:{}}{}\n", one.name, width, run_columns(one.cpu, cpu));
    if (!one.cuda) continue;
    const std::optional<double> gain = speed_up(one);
    text +=
        fmt::format("{:{}}{}{:>10}  {}\n", "", width, run_columns(*one.cuda, cuda),
                    gain ? fmt::format("{:.2f}x", *gain) : "-", one.bounds_overlap ? "overlap" : "DISAGREE");
  }
  if (!converged()) text += "\nA time after > is that of a run which stopped before the tolerance.\n";
  return text;
}

std::string Benchmark::json() const {
  Json json{{"format", 1},
            {"units", "nats"},
            {"devices", {hardware_json(cpu), hardware_json(cuda)}},
            {"cases", Json::array()}};
  for (const Case& one : cases) {
    Json entry{{"name", one.name}, {"cpu", run_json(one.cpu, cpu)}};
    if (one.cuda) {
      entry["cuda"] = run_json(*one.cuda, cuda);
      entry["bounds_overlap"] = one.bounds_overlap;
    }
    if (const std::optional<double> gain = speed_up(one)) entry["speed_up"] = *gain;
    json["cases"].push_back(std::move(entry));
  }
  return json.dump(2) + "\n";
}

}  // namespace pirp
