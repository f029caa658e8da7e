#include <gmock/gmock.h>

#include "host/io/read/zip.hpp"
#include "host/io/write/zip.hpp"

namespace pirp::io {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Named<std::string> kFiles = {
    {"z.npy", "some bytes"}, {"θ.npy", std::string(100'000, '\0')}, {"a.npy", ""}};

Named<std::string> unzipped(const std::string& archive) {
  Named<std::string> files;
  for (const auto& [name, file] : unzip({"m.npz", archive})) files.emplace_back(name, file.bytes);
  return files;
}

TEST(Zip, KeepsNamesContentsAndOrderInTheCLocale) { EXPECT_EQ(unzipped(zip(kFiles)), kFiles); }

TEST(Zip, ThatIsDamagedIsRefused) {
  const std::string whole = zip(kFiles);
  std::string changed = whole;
  changed[whole.find("some bytes")] = 'S';
  for (const std::string& archive :
       {changed, whole.substr(0, whole.size() / 2), whole.substr(0, whole.size() - 10)}) {
    EXPECT_THAT([&] { unzipped(archive); }, ThrowsMessage<InputError>(HasSubstr("m.npz: is a damaged")));
  }
}

}  // namespace
}  // namespace pirp::io
