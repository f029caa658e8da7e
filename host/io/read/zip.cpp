#include "host/io/read/zip.hpp"

#include <memory>

#include "host/io/format/libarchive.hpp"

namespace pirp::io {
namespace {

/// Deflate cannot shrink data by more, so an archive that claims to is refused before it takes memory.
constexpr double kBestDeflation = 1032;

void require_sound(const InputFile& file, bool sound) {
  if (!sound) file.fail("is a damaged or truncated archive");
}

/// The data of the entry whose header was just read.
InputFile read_entry(const InputFile& file, archive* reader, size_t size) {
  const LibArchive& library = LibArchive::get();
  // Asking for one byte more takes the reader to the entry's end, where it compares the checksum.
  const size_t room = size + 1;
  const auto bytes = std::make_shared_for_overwrite<char[]>(room);
  prefer_huge_pages(bytes.get(), room);
  require_sound(file, library.read_data(reader, bytes.get(), room) == static_cast<la_ssize_t>(size));
  return {file.name, {bytes.get(), size}, bytes};
}

}  // namespace

Named<InputFile> unzip(const InputFile& file) {
  const LibArchive& library = LibArchive::get();
  const Utf8Locale locale;
  const std::unique_ptr<archive, int (*)(archive*)> reader(library.read_new(), library.read_free);
  if (reader == nullptr) throw std::bad_alloc();
  // Unlike the streaming reader, this one knows each size beforehand, and misses a directory that was cut
  // off.
  library.read_support_format_zip_seekable(reader.get());
  const int opened =
      library.read_open_memory2(reader.get(), file.bytes.data(), file.bytes.size(), kArchiveBlockBytes);
  require_sound(file, opened == ARCHIVE_OK);

  Named<InputFile> members;
  double total_bytes = 0;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = library.read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    require_sound(file, status == ARCHIVE_OK && library.entry_pathname(entry) != nullptr);
    const size_t size = library.entry_size(entry);
    total_bytes += size;
    require_sound(file, total_bytes <= kBestDeflation * file.bytes.size());
    file.check_memory(total_bytes);
    members.emplace_back(library.entry_pathname(entry), read_entry(file, reader.get(), size));
  }
  return members;
}

}  // namespace pirp::io
