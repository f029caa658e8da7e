// NumPy's array format, as numpy.lib.format describes it. A file holds the magic string, a major and a minor
// version, the header's length, the header, which is a Python dictionary, and the elements.
#pragma once

#include <bit>
#include <cstddef>
#include <string_view>

namespace pirp::io {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr size_t kNpyVersionAt = kNpyMagic.size();
/// The length takes two bytes in version 1, and four in later ones.
inline constexpr size_t kNpyLengthAt = kNpyVersionAt + 2;

/// Each array in a .npz is a member of a zip archive, with the array's name and this ending.
inline constexpr std::string_view kNpzMemberEnding = ".npy";

}  // namespace pirp::io
