#include "testing/command.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <filesystem>
#include <map>

#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

const Arguments kSmallJob{"simulate", "--tp", "1", "--dp", "2", "--layers", "1", "--steps", "1"};

std::map<std::string, std::string> filesBelow(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      files[entry.path().lexically_relative(folder)] = readFile(entry.path());
  }
  return files;
}

TEST(SimulateCommand, WritesTheSameBytesOnOneCoreAndOnAll) {
  const TempDir dir;
  const Arguments onOneCore{"taskset", "-c", std::to_string(sched_getcpu()),
                            buildPath("rankscope")};
  ASSERT_EQ(rankscope(kSmallJob + Arguments{"-o", dir / "all"}).status, 0);
  ASSERT_EQ(runCommand(onOneCore + kSmallJob + Arguments{"-o", dir / "one"}).status, 0);
  ASSERT_EQ(rankscope(kSmallJob + Arguments{"-o", dir / "other", "--seed", "2"}).status, 0);
  EXPECT_TRUE(filesBelow(dir / "one") == filesBelow(dir / "all"));
  EXPECT_FALSE(filesBelow(dir / "other") == filesBelow(dir / "all"));
}

TEST(SimulateCommand, SaysAndRecordsWhatItPutIn) {
  const TempDir dir;
  const Finished run =
      rankscope(kSmallJob + Arguments{"-o", dir.path(), "--fault", "link=2-0,cost=20"});
  EXPECT_THAT(run.out, HasSubstr("link 0-2 (bandwidth)"));
  EXPECT_THAT(readFile(dir / "truth.json"), HasSubstr(R"("cause": "bandwidth")"));
}

TEST(SimulateCommand, DrawsFromTheFamilyThatItIsGiven) {
  const TempDir dir;
  EXPECT_EQ(rankscope({"simulate", "-o", dir / "job", "--family", "decode"}).status, 2);
  ASSERT_EQ(
      rankscope({"simulate", "-o", dir / "job", "--family", "decode", "--random", "3"}).status, 0);
  EXPECT_THAT(readFile(dir / "job/truth.json"), HasSubstr(R"("family": "decode")"));
}

TEST(SimulateCommand, LeavesAFolderWithFilesAlone) {
  const TempDir dir;
  putFile(dir / "notes.txt", "mine");
  const Finished run = rankscope(kSmallJob + Arguments{"-o", dir.path()});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("not empty"));
  EXPECT_EQ(filesBelow(dir.path()).size(), 1U);
}

TEST(SimulateCommand, WritesNothingAfterAUsageError) {
  const TempDir dir;
  const Finished run = rankscope(kSmallJob + Arguments{"-o", dir / "out", "--fault", "rank=4"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("rank is 4; give a value from 0 to 3"));
  EXPECT_FALSE(exists(dir / "out"));
}

}  // namespace
}  // namespace rankscope::testing
