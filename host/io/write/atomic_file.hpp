#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace pirp {

/// Writes beside the destination, and replaces it only in commit(). Any failure leaves the old file whole.
class AtomicFile {
 public:
  /// Throws InputError if `path` cannot be written.
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// These throw std::system_error, on a full disk for one.
  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string destination_;  ///< `path_`, with links followed.
  std::string temporary_;    ///< Empty once committed, and for a device or a pipe, which is written in place.
  bool unnamed_ = false;     ///< The file does not have that name yet.
  std::FILE* file_ = nullptr;
};

}  // namespace pirp
