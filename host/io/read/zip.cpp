#include "host/io/read/zip.hpp"

#include <minizip/unzip.h>

#include <algorithm>

namespace pirp::io {
namespace {

constexpr size_t kBlock = 1 << 30;  // minizip counts bytes in an int.

/// Makes minizip take over the stream that is passed as its file name.
zlib_filefunc64_def stream_functions() {
  zlib_filefunc64_def functions;
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* stream, int) { return const_cast<void*>(stream); };
  return functions;
}

}  // namespace

Named<std::string> unzip(const InputFile& archive) {
  const auto check = [&](bool sound) {
    if (!sound) archive.fail("is a damaged or truncated archive");
  };
  auto functions = stream_functions();
  std::FILE* stream = fmemopen(const_cast<char*>(archive.bytes.data()), archive.bytes.size(), "r");
  const std::unique_ptr<void, int (*)(void*)> reader(unzOpen2_64(stream, &functions), unzClose);
  check(reader != nullptr);
  Named<std::string> files;
  double total_bytes = 0;
  int status = unzGoToFirstFile(reader.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(reader.get())) {
    unz_file_info64 info;
    char name[256] = {};
    check(unzGetCurrentFileInfo64(reader.get(), &info, name, sizeof name - 1, nullptr, 0, nullptr, 0) ==
          UNZ_OK);
    constexpr double kBestDeflation = 1032;
    total_bytes += info.uncompressed_size;
    check(total_bytes <= kBestDeflation * archive.bytes.size() && unzOpenCurrentFile(reader.get()) == UNZ_OK);
    archive.check_memory(total_bytes);
    std::string contents(info.uncompressed_size, '\0');
    for (size_t at = 0; at < contents.size(); at += kBlock) {
      const int count = std::min(kBlock, contents.size() - at);
      check(unzReadCurrentFile(reader.get(), &contents[at], count) == count);
    }
    check(unzCloseCurrentFile(reader.get()) == UNZ_OK);
    files.emplace_back(name, std::move(contents));
  }
  check(status == UNZ_END_OF_LIST_OF_FILE);
  return files;
}

}  // namespace pirp::io
