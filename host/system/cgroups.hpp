// The limits that Linux control groups set on a process, as Slurm, systemd and containers do.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "common/portable.hpp"

namespace pirp::system {

/// The number after the word `key` in one of the kernel's files, or its first word if `key` is empty.
/// Nothing if there is no such file or number.
std::optional<Index> kernel_figure(const std::filesystem::path& file, std::string_view key = {});

/// This process's groups of versions 1 and 2, with all their ancestors, of which the tightest binds.
class Cgroups {
 public:
  /// Finds them through proc/self/cgroup and proc/self/mountinfo under `root`.
  explicit Cgroups(const std::filesystem::path& root = "/");

  /// What the groups may still take now. Cached files count as free, since the kernel drops them first.
  [[nodiscard]] std::optional<Index> free_bytes() const;
  /// The quota of CPU time, in cores, rounded up.
  [[nodiscard]] std::optional<int> cores() const;

 private:
  std::vector<std::filesystem::path> memory_folders_, cpu_folders_;
};

}  // namespace pirp::system
