#include "host/devices/cuda_module.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "host/system/modules.hpp"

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
  return load(system::installed_module(kModuleName));
}

}  // namespace pirp
