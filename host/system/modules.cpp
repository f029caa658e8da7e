#include "host/system/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace pirp::system {
namespace {

/// The program or shared library that holds this code.
std::filesystem::path own_file() {
  Dl_info info;
  link_map* map = nullptr;
  static const char kHere = 0;
  dladdr1(&kHere, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return std::filesystem::canonical(map && *map->l_name ? map->l_name : "/proc/self/exe", ignored);
}

}  // namespace

std::string installed_module(const char* name) {
  const std::filesystem::path folder = own_file().parent_path();
  for (const char* place : {".", "../lib", "../lib64", "../pirp"}) {
    const std::filesystem::path file = folder / place / name;
    std::error_code ignored;
    if (!folder.empty() && std::filesystem::exists(file, ignored)) return file;
  }
  return name;
}

}  // namespace pirp::system
