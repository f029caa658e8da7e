#include <fcntl.h>
#include <gmock/gmock.h>

#include <csignal>

#include "host/io/write/atomic_file.hpp"
#include "pirp/error.hpp"
#include "tests/io/scratch_file.hpp"

namespace pirp {
namespace {

namespace fs = std::filesystem;

TEST_F(ScratchFile, AnAtomicFileChangesNothingUntilItIsCommitted) {
  AtomicFile(holding("old")).write("abandoned");
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);

  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder / "link");
  AtomicFile file(folder / "link");
  file.write("new");
  file.commit();
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THROW(AtomicFile(folder / "absent" / "file"), InputError);
  EXPECT_THROW(AtomicFile{folder}, InputError);
}

TEST_F(ScratchFile, AKillWhileWritingLeavesNothingBehind) {
  const int probe = open(folder.c_str(), O_TMPFILE | O_WRONLY, S_IWUSR);
  if (probe < 0) GTEST_SKIP() << "this file system has no files without a name";
  close(probe);
  const auto killed_while_writing = [&] {
    AtomicFile file(path);
    file.write("half");
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(killed_while_writing(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(fs::is_empty(folder));
}

}  // namespace
}  // namespace pirp
