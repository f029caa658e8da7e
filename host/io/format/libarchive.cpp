#include "host/io/format/libarchive.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "host/system/modules.hpp"

namespace pirp::io {
namespace {

/// The name of every libarchive 3. A wheel has its own copy.
constexpr const char* kSharedObject = "libarchive.so.13";

void* loaded(void* address) {
  if (address == nullptr)
    throw std::runtime_error(std::string("compressed files and .npz need libarchive: ") + dlerror());
  return address;
}

}  // namespace

const LibArchive& LibArchive::get() {
  static const LibArchive functions;
  return functions;
}

void* LibArchive::address_of(const char* function) {
  static void* const library =
      loaded(dlopen(system::installed_module(kSharedObject).c_str(), RTLD_LAZY | RTLD_LOCAL));
  return loaded(dlsym(library, function));
}

Utf8Locale::Utf8Locale() {
  // Null on a system without this locale, and then uselocale() changes nothing.
  static locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  previous_ = uselocale(utf8);
}

Utf8Locale::~Utf8Locale() { uselocale(previous_); }

}  // namespace pirp::io
