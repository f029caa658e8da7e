#include "host/io/read/input_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "host/io/format/strings.hpp"
#include "host/io/read/compressed.hpp"
#include "pirp/io.hpp"

namespace pirp::io {
namespace {

constexpr double kGigabyte = 1e9;

void map_whole(InputFile& file, std::FILE* stream, size_t size) {
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(stream), 0);
  if (start == MAP_FAILED) file.fail("cannot be mapped: {}", std::strerror(errno));
  file.owner = std::shared_ptr<void>(start, [size](void* pages) { munmap(pages, size); });
  file.bytes = {static_cast<const char*>(start), size};
}

/// Formats that people bring in place of a table, and the way in for each.
constexpr std::pair<std::string_view, std::string_view> kForeignFormats[] = {
    {"MATLAB 5", "a MAT-file. Save the matrix with writematrix, or load it in Python with scipy.io.loadmat"},
    {"MATLAB 7", "a MAT-file. Save the matrix with writematrix, or load it in Python with h5py"},
    {"PK\x03\x04", "a workbook or a zip archive. Save the sheet as \"CSV UTF-8\", or unpack the archive"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook. Save the sheet as \"CSV UTF-8\""},
    {"RDX2\n", "an R workspace (.rda). In R, load it and save the table with write.csv"},
    {"RDX3\n", "an R workspace (.rda). In R, load it and save the table with write.csv"},
    {{"X\n\0\0\0", 5}, "an R object (.rds). In R, read it with readRDS and save it with write.csv"},
    {"PAR1\x15", "a Parquet file. Load it in Python with pandas.read_parquet, and pass the frame"},
    {"\x89HDF", "an HDF5 file. Load it in Python with h5py, and pass the array"},
    {"BZh91AY", "compressed by bzip2. Unpack it, or compress it by gzip, xz or zstd"},
};

}  // namespace

InputFile InputFile::open(const std::string& path, const std::atomic<bool>* interrupt) {
  const bool is_stdin = path == "-";
  InputFile file{.name = is_stdin ? "standard input" : path, .interrupt = interrupt};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      is_stdin ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
  std::FILE* stream = is_stdin ? stdin : opened.get();
  struct stat status {};
  if (stream == nullptr || fstat(fileno(stream), &status) != 0) file.fail("{}", std::strerror(errno));

  const bool can_be_mapped = !is_stdin && S_ISREG(status.st_mode) && status.st_size > 0;
  if (can_be_mapped) {
    map_whole(file, stream, status.st_size);
    return uncompressed(file);
  }
  return uncompressed(file.streamed([&](char* block, size_t size) {
    const size_t count = std::fread(block, 1, size, stream);
    if (std::ferror(stream) != 0) {
      file.throw_if_interrupted();
      file.fail("{}", std::strerror(errno));
    }
    return count;
  }));
}

InputFile InputFile::streamed(const std::function<size_t(char*, size_t)>& read) const {
  constexpr size_t kBlockBytes = 1 << 16;
  constexpr double kCopiesWhileGrowing = 3;  // The old string, and a new one of twice its size.
  std::string contents;
  char block[kBlockBytes];
  while (const size_t count = read(block, sizeof block)) {
    throw_if_interrupted();
    if (contents.size() + count > contents.capacity()) check_memory(kCopiesWhileGrowing * contents.size());
    contents.append(block, count);
  }
  InputFile whole = holding(std::move(contents), name);
  whole.interrupt = interrupt;
  return whole;
}

InputFile InputFile::holding(std::string contents, std::string name) {
  const auto held = std::make_shared<const std::string>(std::move(contents));
  return {std::move(name), *held, held};
}

std::string_view InputFile::text() const {
  for (const auto& [magic, what] : kForeignFormats) {
    if (bytes.starts_with(magic)) fail("is {}", what);
  }
  constexpr size_t kSampleBytes = 4096;  // UTF-16 and binary formats show a zero byte early.
  if (bytes.substr(0, kSampleBytes).find('\0') != std::string_view::npos) {
    fail("is not UTF-8 text. Save it as \"CSV UTF-8\"");
  }
  return without_byte_order_mark(bytes);
}

void InputFile::throw_if_interrupted() const {
  if (is_interrupted()) throw ReadInterrupted(name + ": reading was interrupted");
}

void InputFile::check_shape(Index rows, Index columns) const {
  if (rows <= 0 || columns <= 0) fail("the matrix is empty: {} rows and {} columns", rows, columns);
  if (std::max(rows, columns) > kMaxSide) {
    fail("the matrix has {} rows and {} columns, and the limit for each is {}", rows, columns, kMaxSide);
  }
}

void InputFile::check_memory(double bytes_needed) const {
  static const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (bytes_needed > installed) {
    fail(
        "loading it takes {:.3g} GB, and this machine has {:.3g} GB. A row-major .npy of doubles is read "
        "in place, at any size",
        bytes_needed / kGigabyte, installed / kGigabyte);
  }
}

void InputFile::fail_with(fmt::string_view cause, fmt::format_args args) const {
  throw InputError(name + ": " + fmt::vformat(cause, args));
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

void prefer_huge_pages(void* start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace pirp::io
