#include <gmock/gmock.h>

#include "pirp/io.hpp"

namespace pirp {
namespace {

TEST(Sizes, AreInPowersOf1024) {
  EXPECT_EQ(parse_bytes("2G"), Index{2} << 30);
  EXPECT_EQ(parse_bytes("1.5 MiB"), 3 << 19);
  EXPECT_EQ(parse_bytes("4096"), 4096);
  for (const char* text : {"", "G", "-1G", "2X", "1e30"}) EXPECT_FALSE(parse_bytes(text)) << text;
}

}  // namespace
}  // namespace pirp
