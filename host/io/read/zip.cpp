#include "host/io/read/zip.hpp"

#include <algorithm>
#include <memory>

#include "host/io/format/libarchive.hpp"

namespace pirp::io {
namespace {

/// Deflate cannot shrink data by more, so an archive that claims to is refused before it takes memory.
constexpr double kBestDeflation = 1032;
/// Inflating this much takes some hundredths of a second, after which an interrupt is noticed.
constexpr size_t kBytesAtOnce = 8 << 20;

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
  for (size_t done = 0; done <= size; done += kBytesAtOnce) {
    file.throw_if_interrupted();
    const la_ssize_t read =
        library.read_data(reader, bytes.get() + done, std::min(kBytesAtOnce, room - done));
    require_sound(file, read == static_cast<la_ssize_t>(std::min(kBytesAtOnce, size - done)));
  }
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
