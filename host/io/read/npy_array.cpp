#include "host/io/read/npy_array.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "host/io/format/npy.hpp"

namespace pirp::io {
namespace {

/// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }
};

template <class T, bool kBigEndian>
double load(const char* at) {
  std::array<char, sizeof(T)> bytes;
  std::memcpy(bytes.data(), at, sizeof(T));
  if (kBigEndian) std::ranges::reverse(bytes);
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return static_cast<double>(value);
}

using Loader = double (*)(const char*);

template <bool kBig>
Loader loader(std::string_view code) {
  const std::pair<std::string_view, Loader> loaders[] = {
      {"f8", load<double, kBig>},
      {"f4", load<float, kBig>},
      {"f2", load<Half, kBig>},
      {"f16", sizeof(long double) == 16 ? load<long double, kBig> : nullptr},
      {"i8", load<std::int64_t, kBig>},
      {"i4", load<std::int32_t, kBig>},
      {"i2", load<std::int16_t, kBig>},
      {"i1", load<std::int8_t, kBig>},
      {"u8", load<std::uint64_t, kBig>},
      {"u4", load<std::uint32_t, kBig>},
      {"u2", load<std::uint16_t, kBig>},
      {"u1", load<std::uint8_t, kBig>},
      {"b1", load<std::uint8_t, kBig>}};
  for (const auto& [name, function] : loaders) {
    if (name == code) return function;
  }
  return nullptr;
}

/// What follows a key of the header, which is a Python dictionary.
std::string_view after_key(const InputFile& file, std::string_view header, std::string_view key) {
  const size_t start =
      header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (start == std::string_view::npos) file.fail("the .npy header lacks its {}", key);
  return header.substr(start);
}

std::vector<Index> parse_shape(const InputFile& file, std::string_view text) {
  std::vector<Index> shape;
  if (!text.starts_with('(')) file.fail("the .npy header has no valid shape");
  for (text.remove_prefix(1); !text.starts_with(')');) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), shape.emplace_back());
    if (error != std::errc() || shape.back() < 0) file.fail("the .npy header has no valid shape");
    text = {end, text.end()};
    text.remove_prefix(std::min(text.find_first_not_of("L, "), text.size()));
  }
  return shape;
}

}  // namespace

NpyArray::NpyArray(InputFile contents) : file(std::move(contents)) {
  read_header();
  choose_loader();
  count_elements();
}

void NpyArray::read_header() {
  constexpr int kNewestVersion = 3;
  const std::string_view bytes = file.bytes;
  if (bytes.size() < kNpyLengthAt + sizeof(std::uint32_t) || !bytes.starts_with(kNpyMagic))
    file.fail("is not a whole .npy file");
  const int version = int{bytes[kNpyVersionAt]};
  if (version < 1 || version > kNewestVersion)
    file.fail("version {} of the .npy format is not known", version);
  const size_t start = kNpyLengthAt + (version == 1 ? sizeof(std::uint16_t) : sizeof(std::uint32_t));
  const size_t length =
      (version == 1 ? load<std::uint16_t, false> : load<std::uint32_t, false>)(&bytes[kNpyLengthAt]);
  if (start + length > bytes.size()) file.fail("is truncated: it ends within its header");

  const std::string_view header = bytes.substr(start, length);
  const std::string_view descr = after_key(file, header, "descr");
  type = descr.substr(0, descr.find_first_of("'\""));
  fortran_order = after_key(file, header, "fortran_order").starts_with("True");
  shape = parse_shape(file, after_key(file, header, "shape"));
  data = bytes.substr(start + length);
}

/// A type is a byte order, a letter for its kind, and a size. Texts have a size, but no loader.
void NpyArray::choose_loader() {
  const bool has_size = type.size() >= 3 &&
                        std::from_chars(&type[2], &type[type.size()], item_bytes).ec == std::errc() &&
                        item_bytes > 0;
  if (!has_size) require_numbers();
  const auto code = std::string_view(type).substr(1);
  load_ = type[0] == '>' ? loader<true>(code) : loader<false>(code);
}

/// Counts in doubles, which a false header cannot overflow.
void NpyArray::count_elements() {
  constexpr double kLargestStride = 0x1p60;  // Even an empty array's strides must fit an Index.
  constexpr int kBytesPerCharacter = 4;
  double cells = 1;
  double extent = 1;
  for (const Index side : shape) {
    cells *= side;
    extent *= std::max<Index>(side, 1);
  }
  const double expected = cells * item_bytes * (type[1] == 'U' ? kBytesPerCharacter : 1);
  if (expected > data.size() || extent > kLargestStride) {
    file.fail("is truncated: its header promises {:.0f} bytes of data, and {} follow", expected, data.size());
  }
  if (expected < data.size())
    file.fail("has {:.0f} bytes after its array. Save one array to a file", data.size() - expected);
  size = cells;
}

void NpyArray::require_numbers() const {
  if (load_ == nullptr) file.fail("holds elements of type {}, not real numbers", in_quotes(type));
}

Index NpyArray::index(Index at) const {
  const double value = at < size ? (*this)[at] : -1;
  return value >= 0 && value < kExactIntegers && value == std::floor(value) ? value : -1;
}

Index NpyArray::stride(size_t axis) const {
  Index step = 1;
  for (size_t k = 0; k < shape.size(); ++k) step *= (fortran_order ? k < axis : k > axis) ? shape[k] : 1;
  return step;
}

const double* NpyArray::doubles() const {
  const bool aligned = reinterpret_cast<std::uintptr_t>(data.data()) % alignof(double) == 0;
  return aligned && load_ == load<double, false> ? reinterpret_cast<const double*>(data.data()) : nullptr;
}

double NpyArray::rounding() const {
  constexpr double kHalfPrecision = 0x1p-9;  // Twice binary16's epsilon: for the sum, and for the division.
  return type.ends_with("f2") ? kHalfPrecision : 0;
}

}  // namespace pirp::io
