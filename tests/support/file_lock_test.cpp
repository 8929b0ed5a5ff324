#include "support/file_lock.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "rankscope/error.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

TEST(FolderLock, RefusesASecondRunAndRemovesOnlyWhatItMade) {
  const TempDir folder;
  {
    const FolderLock first(folder / "new");
    EXPECT_THROW(FolderLock(folder / "new"), Error);
  }
  EXPECT_FALSE(exists(folder / "new"));
  { const FolderLock onEmptyFolder(folder.path()); }
  EXPECT_TRUE(exists(folder.path()));
  EXPECT_FALSE(exists(folder / ".lock"));
}

TEST(FolderLock, LetsThoseThatWaitTakeTurns) {
  const TempDir folder;
  putFile(folder / "count", "");
  const auto addTwenty = [&] {
    for (int turn = 0; turn < 20; ++turn) {
      const FolderLock lock(folder.path(), IfHeld::Wait);
      putFile(folder / "count", readFile(folder / "count") + 'x');
    }
  };
  {
    std::vector<std::jthread> runs(4);
    for (std::jthread& run : runs) run = std::jthread(addTwenty);
  }
  EXPECT_EQ(readFile(folder / "count").size(), 80);
}

}  // namespace
}  // namespace rankscope::testing
