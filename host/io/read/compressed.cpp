#include "host/io/read/compressed.hpp"

#include "host/io/format/libarchive.hpp"

namespace pirp::io {

InputFile uncompressed(InputFile file) {
  // The test spares other files the loading of libarchive.
  const auto starts_with = [&](std::string_view magic) { return file.bytes.starts_with(magic); };
  if (!starts_with("\x1F\x8B") && !starts_with("\3757zXZ") && !starts_with("\x28\xB5\x2F\xFD")) return file;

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
  return contents;
}

}  // namespace pirp::io
