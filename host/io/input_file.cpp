#include "host/io/input_file.hpp"

#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace pirp::io {

InputFile InputFile::open(const std::string& path) {
  const bool is_stdin = path == "-";
  InputFile file{is_stdin ? "standard input" : path};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      is_stdin ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
  std::FILE* stream = is_stdin ? stdin : opened.get();
  struct stat status {};
  if (stream == nullptr || fstat(fileno(stream), &status) != 0) file.fail("{}", std::strerror(errno));

  if (const size_t size = status.st_size; !is_stdin && S_ISREG(status.st_mode) && size > 0) {
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(stream), 0);
    if (start == MAP_FAILED) file.fail("cannot be mapped: {}", std::strerror(errno));
    file.owner = std::shared_ptr<void>(start, [size](void* pages) { munmap(pages, size); });
    file.bytes = {static_cast<const char*>(start), size};
    return file;
  }
  std::string contents;
  char block[1 << 16];
  while (const size_t count = std::fread(block, 1, sizeof block, stream)) {
    if (contents.size() + count > contents.capacity()) file.check_memory(3.0 * contents.size());
    contents.append(block, count);
  }
  if (std::ferror(stream) != 0) file.fail("{}", std::strerror(errno));
  return holding(std::move(contents), file.name);
}

InputFile InputFile::holding(std::string contents, std::string name) {
  const auto held = std::make_shared<const std::string>(std::move(contents));
  return {std::move(name), *held, held};
}

std::string_view InputFile::text() const {
  if (bytes.starts_with("MATLAB")) fail("is a MAT-file. Save the matrix with writematrix or save -ascii");
  if (bytes.substr(0, 4096).find('\0') != std::string_view::npos) {
    fail("is not UTF-8 text. Save it as \"CSV UTF-8\"");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return bytes.substr(bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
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
        bytes_needed / 1e9, installed / 1e9);
  }
}

void InputFile::fail_with(fmt::string_view cause, fmt::format_args args) const {
  throw InputError(name + ": " + fmt::vformat(cause, args));
}

void prefer_huge_pages(void* start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 40;
  std::string shown(text.substr(0, kLongest));
  const bool keep_high_bytes = decode_utf8(shown).has_value();
  std::ranges::replace_if(
      shown, [&](unsigned char c) { return c < ' ' || (c > '~' && !keep_high_bytes); }, '?');
  return fmt::format("\"{}{}\"", shown, text.size() > kLongest ? "..." : "");
}

std::optional<std::wstring> decode_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }))
    return std::wstring(text.begin(), text.end());
  std::wstring decoded(text.size(), L'\0');
  char *from = const_cast<char*>(text.data()), *to = reinterpret_cast<char*>(decoded.data());
  size_t left = text.size(), room = decoded.size() * sizeof(wchar_t);
  iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
  iconv(decoder, &from, &left, &to, &room);
  iconv_close(decoder);
  decoded.resize(decoded.size() - room / sizeof(wchar_t));
  return left == 0 ? std::optional(decoded) : std::nullopt;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return lower;
}

}  // namespace pirp::io
