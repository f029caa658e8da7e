#include "host/io/read/compressed.hpp"

#include <boost/crc.hpp>
#include <cstring>

#include "host/io/format/libarchive.hpp"

namespace pirp::io {
namespace {

constexpr std::string_view kGzipMagic = "\x1F\x8B";

/// libarchive checks the sums of xz and zstd, but not that of gzip. Where several files were joined, the
/// trailer covers only the last.
bool matches_gzip_trailer(std::string_view file, std::string_view contents) {
  struct {
    std::uint32_t checksum, length;
  } trailer{};
  if (file.size() < sizeof trailer) return false;
  std::memcpy(&trailer, file.end() - sizeof trailer, sizeof trailer);
  if (trailer.length > contents.size()) return false;
  if (static_cast<std::uint32_t>(contents.size()) != trailer.length)
    contents.remove_prefix(contents.size() - trailer.length);
  boost::crc_32_type checksum;
  checksum.process_bytes(contents.data(), contents.size());
  return checksum.checksum() == trailer.checksum;
}

}  // namespace

InputFile uncompressed(InputFile file) {
  // The test spares other files the loading of libarchive.
  const auto starts_with = [&](std::string_view magic) { return file.bytes.starts_with(magic); };
  if (!starts_with(kGzipMagic) && !starts_with("\3757zXZ") && !starts_with("\x28\xB5\x2F\xFD")) return file;

  const LibArchive& library = LibArchive::get();
  const std::unique_ptr<archive, int (*)(archive*)> reader(library.read_new(), library.read_free);
  if (reader == nullptr) throw std::bad_alloc();
  library.read_support_filter_gzip(reader.get());
  library.read_support_filter_xz(reader.get());
  library.read_support_filter_zstd(reader.get());
  library.read_support_format_raw(reader.get());
  const auto require_sound = [&](bool sound) {
    if (!sound) file.fail("is compressed, and is damaged, truncated or empty");
  };
  archive_entry* entry = nullptr;
  require_sound(library.read_open_memory2(reader.get(), file.bytes.data(), file.bytes.size(),
                                          kArchiveBlockBytes) == ARCHIVE_OK &&
                library.read_next_header(reader.get(), &entry) == ARCHIVE_OK);
  InputFile contents = file.streamed([&](char* block, size_t size) {
    const la_ssize_t read = library.read_data(reader.get(), block, size);
    require_sound(read >= 0);
    return static_cast<size_t>(read);
  });
  // A file that is cut within its header is passed through, as one that is not compressed.
  require_sound(contents.bytes != file.bytes);
  require_sound(!starts_with(kGzipMagic) || matches_gzip_trailer(file.bytes, contents.bytes));
  return contents;
}

}  // namespace pirp::io
