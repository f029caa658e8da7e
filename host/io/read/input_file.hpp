#pragma once

#include <fmt/core.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "host/io/format/strings.hpp"
#include "pirp/error.hpp"
#include "pirp/matrix.hpp"

namespace pirp::io {

inline constexpr Index kMaxSide = 100'000'000;  ///< Rows or columns of a matrix.
inline constexpr Index kMaxBatch = 1'000'000;   ///< Matrices in a file.

/// Up to here, a double holds every whole number.
inline constexpr double kExactIntegers = 0x1p53;

/// The bytes of a file, and how to complain about them.
struct InputFile {
  std::string name;
  std::string_view bytes;
  std::shared_ptr<const void> owner;
  const std::atomic<bool>* interrupt = nullptr;

  /// Maps a regular file, and reads any other. "-" is standard input. A compressed file is unpacked.
  static InputFile open(const std::string& path, const std::atomic<bool>* interrupt = nullptr);
  static InputFile holding(std::string contents, std::string name);
  /// A file of this name with what read(block, size) gives, until it gives 0 bytes.
  [[nodiscard]] InputFile streamed(const std::function<size_t(char*, size_t)>& read) const;

  /// The bytes without a byte-order mark. Refuses what is not text.
  [[nodiscard]] std::string_view text() const;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_with(cause, fmt::make_format_args(args...));
  }
  [[nodiscard]] bool is_interrupted() const { return interrupt != nullptr && interrupt->load(); }
  /// Throws ReadInterrupted.
  void throw_if_interrupted() const;
  /// Refuses a matrix that is empty or past kMaxSide.
  void check_shape(Index rows, Index columns) const;
  /// Refuses to load more than this machine can hold.
  void check_memory(double bytes_needed) const;

 private:
  [[noreturn]] void fail_with(fmt::string_view cause, fmt::format_args args) const;
};

std::string_view without_byte_order_mark(std::string_view text);

/// Makes memory that has not been touched yet quicker to fill, if there is much of it.
void prefer_huge_pages(void* start, size_t bytes);

}  // namespace pirp::io
