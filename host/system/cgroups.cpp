#include "host/system/cgroups.hpp"

#include <array>
#include <fstream>
#include <sstream>
#include <string>

namespace pirp::system {
namespace {

namespace fs = std::filesystem;

/// Version 1 writes "no limit" as a number near 2^63.
constexpr Index kNoMemoryLimit = Index{1} << 60;

struct MemoryFiles {
  const char *limit, *usage;
  std::array<const char*, 2> cache;  ///< Keys in memory.stat.
};

/// Above memory.high a group is not killed, but it is slowed to a crawl.
constexpr std::array kMemoryFiles = {
    MemoryFiles{"memory.max", "memory.current", {"active_file", "inactive_file"}},
    MemoryFiles{"memory.high", "memory.current", {"active_file", "inactive_file"}},
    MemoryFiles{
        "memory.limit_in_bytes", "memory.usage_in_bytes", {"total_active_file", "total_inactive_file"}},
};

bool lists(const std::string& commas, const std::string& name) {
  return ("," + commas + ",").find("," + name + ",") != std::string::npos;
}

/// mountinfo writes a space or a backslash in a path as \ and three octal digits.
std::string unescaped(std::string path) {
  constexpr int kDigits = 3, kOctal = 8;
  for (size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at) {
    const auto code = std::strtol(path.substr(at + 1, kDigits).c_str(), nullptr, kOctal);
    path.replace(at, 1 + kDigits, 1, static_cast<char>(code));
  }
  return path;
}

/// The process's group under a controller of version 1, or in version 2 if `controller` is empty.
std::optional<fs::path> own_group(const fs::path& root, const std::string& controller) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(file, number, ':') &&
                                               std::getline(file, controllers, ':') &&
                                               std::getline(file, group);) {
    if (lists(controllers, controller)) return group;
  }
  return std::nullopt;
}

/// The folders of the process's group and of those of its ancestors that are mounted.
std::vector<fs::path> folders_of(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string unused, top, mount_point, type, options;
    std::istringstream(line) >> unused >> unused >> unused >> top >> mount_point;
    std::istringstream(line.substr(dash)) >> unused >> type >> unused >> options;
    if (type == "cgroup" && !lists(options, controller)) continue;
    const std::optional<fs::path> group = own_group(root, type == "cgroup" ? controller : "");
    // A container mounts only the part of the tree from its own group down.
    const fs::path below = group ? group->lexically_relative(unescaped(top)) : fs::path();
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / fs::path(unescaped(mount_point)).relative_path());
    for (const fs::path& name : below) {
      if (name != ".") folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

std::optional<Index> free_bytes_of(const fs::path& folder) {
  std::optional<Index> least;
  for (const MemoryFiles& files : kMemoryFiles) {
    const Index limit = kernel_figure(folder / files.limit).value_or(kNoMemoryLimit);
    if (limit >= kNoMemoryLimit) continue;
    Index used = kernel_figure(folder / files.usage).value_or(0);
    for (const char* key : files.cache) used -= kernel_figure(folder / "memory.stat", key).value_or(0);
    least = smaller(least.value_or(limit), larger<Index>(0, limit - used));
  }
  return least;
}

std::optional<Index> cores_of(const fs::path& folder) {
  Index quota = 0, period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    quota = kernel_figure(folder / "cpu.cfs_quota_us").value_or(0);
    period = kernel_figure(folder / "cpu.cfs_period_us").value_or(0);
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

std::optional<Index> tightest(const std::vector<fs::path>& folders,
                              std::optional<Index> (*figure_of)(const fs::path&)) {
  std::optional<Index> least;
  for (const fs::path& folder : folders) {
    if (const std::optional<Index> figure = figure_of(folder))
      least = smaller(least.value_or(*figure), *figure);
  }
  return least;
}

}  // namespace

std::optional<Index> kernel_figure(const fs::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string word; !key.empty() && stream >> word && word != key;) {
  }
  Index figure = 0;
  return stream >> figure ? std::optional(figure) : std::nullopt;
}

Cgroups::Cgroups(const fs::path& root)
    : memory_folders_(folders_of(root, "memory")), cpu_folders_(folders_of(root, "cpu")) {
  // free_bytes() is asked often, and most groups set no limit.
  std::erase_if(memory_folders_, [](const fs::path& folder) { return !free_bytes_of(folder); });
}

std::optional<Index> Cgroups::free_bytes() const { return tightest(memory_folders_, free_bytes_of); }

std::optional<int> Cgroups::cores() const {
  const std::optional<Index> least = tightest(cpu_folders_, cores_of);
  if (!least) return std::nullopt;
  return static_cast<int>(smaller<Index>(*least, INT32_MAX));
}

}  // namespace pirp::system
