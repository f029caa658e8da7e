#include "host/io/write/zip.hpp"

#include <algorithm>
#include <memory>
#include <new>

#include "host/io/format/libarchive.hpp"

namespace pirp::io {
namespace {

/// An archive in memory can fail for no other reason.
void require_memory(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

/// libarchive's callback. No exception may pass through its C frames.
la_ssize_t append_to_string(archive*, void* destination, const void* bytes, size_t count) {
  try {
    static_cast<std::string*>(destination)->append(static_cast<const char*>(bytes), count);
    return count;
  } catch (const std::bad_alloc&) {
    return ARCHIVE_FATAL;
  }
}

void write_entry(archive* writer, const std::string& name, const std::string& contents) {
  constexpr int kReadableByAll = 0644;
  const LibArchive& library = LibArchive::get();
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(library.entry_new(),
                                                                       library.entry_free);
  require_memory(entry != nullptr);
  library.entry_set_pathname(entry.get(), name.c_str());
  library.entry_set_mode(entry.get(), AE_IFREG | kReadableByAll);
  library.entry_set_size(entry.get(), contents.size());
  require_memory(library.write_header(writer, entry.get()) >= ARCHIVE_WARN);
  for (size_t done = 0; done < contents.size();) {
    const size_t block = std::min(kArchiveBlockBytes, contents.size() - done);
    const la_ssize_t count = library.write_data(writer, &contents[done], block);
    require_memory(count > 0);
    done += count;
  }
}

}  // namespace

std::string zip(const Named<std::string>& files) {
  const LibArchive& library = LibArchive::get();
  const Utf8Locale locale;
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(library.write_new(), library.write_free);
  require_memory(writer != nullptr && library.write_set_format_zip(writer.get()) == ARCHIVE_OK);
  library.write_zip_set_compression_store(writer.get());
  library.write_set_bytes_per_block(writer.get(), 0);  // The default pads the archive, as for a tape.
  require_memory(library.write_open(writer.get(), &bytes, nullptr, append_to_string, nullptr) == ARCHIVE_OK);
  for (const auto& [name, contents] : files) write_entry(writer.get(), name, contents);
  require_memory(library.write_close(writer.get()) == ARCHIVE_OK);
  return bytes;
}

}  // namespace pirp::io
