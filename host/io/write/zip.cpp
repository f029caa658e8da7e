#include "host/io/write/zip.hpp"

#include <minizip/zip.h>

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

std::string zip(const Named<std::string>& files) {
  char* bytes = nullptr;
  size_t size = 0;
  auto functions = stream_functions();
  void* writer = zipOpen2_64(open_memstream(&bytes, &size), APPEND_STATUS_CREATE, nullptr, &functions);
  bool sound = writer != nullptr;
  for (const auto& [name, contents] : files) {
    const zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    constexpr int kStored = 0, kUtf8Name = 1 << 11;
    sound = sound && zipOpenNewFileInZip4_64(writer, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                             kStored, 0, 0, 0, 0, 0, nullptr, 0, 0, kUtf8Name,
                                             contents.size() >= kBlock) == ZIP_OK;
    for (size_t at = 0; at < contents.size(); at += kBlock) {
      sound = sound &&
              zipWriteInFileInZip(writer, &contents[at], std::min(kBlock, contents.size() - at)) == ZIP_OK;
    }
  }
  sound = zipClose(writer, nullptr) == ZIP_OK && sound;
  const std::unique_ptr<char, void (*)(void*)> held(bytes, std::free);
  if (!sound) throw std::bad_alloc();
  return {bytes, size};
}

}  // namespace pirp::io
