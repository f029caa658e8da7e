// libarchive, loaded on first use. It brings libxml2, ICU and six other libraries with it, and linking it
// would add their loading to the start of every run. Its static library needs libxml2 too.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <clocale>

namespace pirp::io {

/// libarchive's checksums count a block's bytes in 32 bits, so it is given no more than this at once.
inline constexpr size_t kArchiveBlockBytes = 1 << 20;

/// The functions that pirp uses, without their prefix "archive_".
class LibArchive {
 public:
  /// Throws std::runtime_error if the library is not installed.
  static const LibArchive& get();

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member's name.
#define PIRP_FUNCTION(name) \
  decltype(&archive_##name) name = reinterpret_cast<decltype(&archive_##name)>(address_of("archive_" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  PIRP_FUNCTION(read_new);
  PIRP_FUNCTION(read_support_format_zip_seekable);
  PIRP_FUNCTION(read_support_format_raw);
  PIRP_FUNCTION(read_support_filter_gzip);
  PIRP_FUNCTION(read_support_filter_xz);
  PIRP_FUNCTION(read_support_filter_zstd);
  PIRP_FUNCTION(read_open_memory2);
  PIRP_FUNCTION(read_next_header);
  PIRP_FUNCTION(read_data);
  PIRP_FUNCTION(read_free);
  PIRP_FUNCTION(write_new);
  PIRP_FUNCTION(write_set_format_zip);
  PIRP_FUNCTION(write_zip_set_compression_store);
  PIRP_FUNCTION(write_set_bytes_per_block);
  PIRP_FUNCTION(write_open);
  PIRP_FUNCTION(write_header);
  PIRP_FUNCTION(write_data);
  PIRP_FUNCTION(write_close);
  PIRP_FUNCTION(write_free);
  PIRP_FUNCTION(entry_new);
  PIRP_FUNCTION(entry_pathname);
  PIRP_FUNCTION(entry_size);
  PIRP_FUNCTION(entry_set_pathname);
  PIRP_FUNCTION(entry_set_size);
  PIRP_FUNCTION(entry_set_mode);
  PIRP_FUNCTION(entry_free);
#undef PIRP_FUNCTION

 private:
  LibArchive() = default;
  static void* address_of(const char* function);
};

/// libarchive takes and gives names in the thread's locale, and in the C locale refuses any beyond ASCII.
/// While this lives, the thread's locale is UTF-8.
class Utf8Locale {
 public:
  Utf8Locale();
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale();

 private:
  locale_t previous_;
};

}  // namespace pirp::io
