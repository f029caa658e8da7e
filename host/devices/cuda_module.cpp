#include "host/devices/cuda_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>

namespace pirp {
namespace {

constexpr const char* kModuleName = "libpirp_cuda.so";

void require_card() {
  constexpr int kStubLibrary = 34, kNoDevice = 100;  // Of the driver's CUresult.
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) throw NoCard("no NVIDIA driver is installed (libcuda.so.1 was not found)");
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const int status = start == nullptr ? kStubLibrary : start(0);
  if (status == kStubLibrary) throw NoCard("no NVIDIA driver is installed (libcuda.so.1 is a stub)");
  if (status == kNoDevice) throw NoCard("the NVIDIA driver finds no card");
}

/// The program or shared library that holds this code.
std::filesystem::path own_file() {
  Dl_info info;
  link_map* map = nullptr;
  dladdr1(&kModuleName, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return std::filesystem::canonical(map && *map->l_name ? map->l_name : "/proc/self/exe", ignored);
}

std::string installed_module() {
  const std::filesystem::path folder = own_file().parent_path();
  for (const char* place : {".", "../lib", "../lib64"}) {
    const std::filesystem::path file = folder / place / kModuleName;
    std::error_code ignored;
    if (!folder.empty() && std::filesystem::exists(file, ignored)) return file;
  }
  return kModuleName;  // A program linked with the static library finds it on the loader's path.
}

const cuda::Module& load(const std::string& file) {
  void* module = dlopen(file.c_str(), RTLD_NOW);
  if (module == nullptr) {
    throw BackendError(std::string("its back end cannot be loaded: ") + dlerror() +
                       (file == kModuleName ? "; it is built only where the CUDA toolkit is installed" : ""));
  }
  void* entry = dlsym(module, "pirp_cuda_module_4");
  if (entry == nullptr) throw BackendError(file + " is not the CUDA back end of this version of pirp");
  return *reinterpret_cast<decltype(&pirp_cuda_module_4)>(entry)();
}

}  // namespace

const cuda::Module& cuda_module() {
  if (const char* named = std::getenv("PIRP_CUDA_MODULE"); named != nullptr && *named != '\0')
    return load(named);
  require_card();
  return load(installed_module());
}

}  // namespace pirp
