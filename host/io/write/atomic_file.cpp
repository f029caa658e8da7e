#include "host/io/write/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "pirp/error.hpp"

namespace pirp {
namespace {

/// Through this folder, a file without a name can be given one.
constexpr const char* kOpenFiles = "/proc/self/fd";

/// A file that goes with the process, however that ends. Null where the file system has none, as on NFS.
std::FILE* open_unnamed(const std::filesystem::path& folder) {
  if (access(kOpenFiles, X_OK) != 0) return nullptr;
  const int descriptor = open((folder / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  return descriptor < 0 ? nullptr : fdopen(descriptor, "wb");
}

bool give_name(std::FILE* unnamed, const std::string& name) {
  const std::string source = fmt::format("{}/{}", kOpenFiles, fileno(unnamed));
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

AtomicFile::AtomicFile(const std::string& path) : path_(path), destination_(path) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    file_ = std::fopen(path.c_str(), "wbe");
  } else if (exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT && !path.empty()) {
    const auto destination = exists ? std::filesystem::canonical(path) : std::filesystem::path(path);
    destination_ = destination;
    temporary_ = destination.parent_path() / fmt::format(".pirp-{:08x}.tmp", std::random_device()());
    file_ = open_unnamed(destination.parent_path());
    unnamed_ = file_ != nullptr;
    if (!unnamed_) file_ = std::fopen(temporary_.c_str(), "wbxe");
    if (file_ != nullptr && exists) fchmod(fileno(file_), old.st_mode);
  }
  if (file_ == nullptr) throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty() && !unnamed_) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void AtomicFile::commit() {
  const bool replaces = !temporary_.empty();
  if (std::fflush(file_) != 0 || (replaces && fsync(fileno(file_)) != 0)) fail();
  // A link cannot replace a file, so the temporary name exists from here to the rename.
  if (unnamed_ && !give_name(file_, temporary_)) fail();
  unnamed_ = false;
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (replaces && std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporary_.clear();
}

void AtomicFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
}

}  // namespace pirp
