#include "host/io/npy.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "host/io/readers.hpp"

namespace pirp::io {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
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

std::string npy_header(std::string_view type, std::span<const Index> shape) {
  std::string sizes;
  for (const Index size : shape) sizes += fmt::format("{},", size);
  const auto fields = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, sizes);
  constexpr char kLength = 118;  // The data start at byte 128.
  return fmt::format("{}\x01{}{}{}{:<{}}\n", kNpyMagic, '\0', kLength, '\0', fields, kLength - 1);
}

NpyArray::NpyArray(InputFile contents) : file(std::move(contents)) {
  const std::string_view bytes = file.bytes;
  if (bytes.size() < 12 || !bytes.starts_with(kNpyMagic)) file.fail("is not a whole .npy file");
  if (bytes[6] < 1 || bytes[6] > 3) file.fail("version {} of the .npy format is not known", int{bytes[6]});
  const size_t start = bytes[6] == 1 ? 10 : 12;
  const size_t length =
      bytes[6] == 1 ? load<std::uint16_t, false>(&bytes[8]) : load<std::uint32_t, false>(&bytes[8]);
  if (start + length > bytes.size()) file.fail("is truncated: it ends within its header");
  const auto header = bytes.substr(start, length), descr = after_key(file, header, "descr");
  type = descr.substr(0, descr.find_first_of("'\""));
  fortran_order = after_key(file, header, "fortran_order").starts_with("True");
  shape = parse_shape(file, after_key(file, header, "shape"));
  data = bytes.substr(start + length);

  if (type.size() < 3 || std::from_chars(&type[2], &type[type.size()], item_bytes).ec != std::errc() ||
      item_bytes <= 0) {
    require_numbers();
  }
  const auto code = std::string_view(type).substr(1);
  load_ = type[0] == '>' ? loader<true>(code) : loader<false>(code);
  double cells = 1, extent = 1;
  for (const Index side : shape) cells *= side, extent *= std::max<Index>(side, 1);
  const double expected = cells * item_bytes * (type[1] == 'U' ? 4 : 1);
  if (expected > data.size() || extent > 0x1p60) {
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
  return value >= 0 && value < 0x1p53 && value == std::floor(value) ? value : -1;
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

std::vector<Matrix> read_npy(const InputFile& file, bool transpose) {
  const NpyArray array(file);
  array.require_numbers();
  const size_t axes = array.shape.size();
  if (axes != 2 && axes != 3)
    file.fail("the array has {} axes, but a channel has 2, and a batch has 3", axes);
  const size_t down = axes - (transpose ? 1 : 2), across = axes - (transpose ? 2 : 1);
  const Index count = axes == 3 ? array.shape[0] : 1, rows = array.shape[down], columns = array.shape[across];
  file.check_shape(rows, columns);
  if (count < 1 || count > kMaxBatch) file.fail("the batch has {} channels, not 1 to {}", count, kMaxBatch);

  const double* values = array.doubles();
  std::shared_ptr<const void> owner = file.owner;
  if (values == nullptr || array.stride(across) != 1 || array.stride(down) != columns) {
    file.check_memory(8.0 * array.size);
    const auto copy = std::make_shared_for_overwrite<double[]>(array.size);
    prefer_huge_pages(copy.get(), array.size * sizeof(double));
    for (Index k = 0, step = array.stride(0); k < count; ++k) {
      copy_strided([&](Index at) { return array[k * step + at]; }, rows, columns, array.stride(down),
                   array.stride(across), &copy[k * rows * columns]);
    }
    values = copy.get();
    owner = copy;
  }
  std::vector<Matrix> matrices(count);
  for (Index k = 0; k < count; ++k) {
    matrices[k] = {{rows, columns, values + k * rows * columns},
                   owner,
                   axes == 3 ? fmt::format("{} #{}", file.name, k + 1) : file.name};
    if (array.rounding() > 0) matrices[k].rounding.assign(rows, array.rounding());
  }
  return matrices;
}

}  // namespace pirp::io

std::string pirp::npy_header(Index rows, Index columns) {
  return io::npy_header("<f8", std::array{rows, columns});
}
