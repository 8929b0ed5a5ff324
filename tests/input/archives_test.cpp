// Dumps as people send them: packed by tar, gzip and Python's zipfile.
#include <gmock/gmock.h>

#include <filesystem>

#include "example.hpp"
#include "input/archives.hpp"
#include "input/limits.hpp"
#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

void shell(const TempDir& folder, const std::string& script) {
  const Finished done = runCommand({"sh", "-ec", "cd \"$0\"; " + script, folder.path()});
  ASSERT_EQ(done.status, 0) << done.err;
}

/// Rank 0 as databases, and rank 1 as text.
void writeJob(const TempDir& folder) {
  writeDbDump(folder / "job/a_ascend_pt", 0);
  writeTextDump(folder / "job/b_ascend_pt", 1);
  fs::create_directory(folder / "sent");
}

void expectTheJob(const std::string& path) {
  input::Choice choice = choose(path);
  ASSERT_EQ(choice.dumps.size(), 2);
  for (const int rank : {0, 1}) {
    EXPECT_EQ(summariesOf(input::readRank(choice.dumps[rank].dump, {kSummaries}, choice.notices)),
              exampleSummaries(rank));
  }
  EXPECT_THAT(linesOf(choice.notices), IsEmpty());
}

class Packing : public ::testing::TestWithParam<const char*> {};

TEST_P(Packing, GivesTheFoldersResult) {
  const TempDir folder;
  writeJob(folder);
  shell(folder, GetParam());
  expectTheJob(folder / "sent");
}

INSTANTIATE_TEST_SUITE_P(
    Archives, Packing,
    ::testing::Values(
        "tar -czf sent/job.tar.gz job", "tar -cf sent/job.tar -C job .",
        "python3 -m zipfile -c sent/JOB.ZIP job",
        "mv job 慢卡; python3 -m zipfile -c sent/job.zip 慢卡",
        "cmake -E tar cf sent/job.tar.zst --zstd job",
        "for r in a b; do tar -czf sent/$r.tgz -C job/${r}_ascend_pt .; done",
        "for r in a b; do tar -czf $r.tgz job/${r}_*; done; tar -cf sent/all.tar ?.tgz",
        "cp -r job/a_* sent; tar -czf sent/b_ascend_pt.tar.gz -C job b_ascend_pt",
        "cp -r job sent; echo unread > sent/job.tar.gz",
        "mkdir first; for f in $(find job -type f); do ln $f first/$(stat -c %i $f); done;"
        "tar -cf sent/links.tar first job"));

TEST(Archives, EntriesCannotLeaveTheTemporaryFolder) {
  const TempDir folder;
  writeJob(folder);
  shell(folder, fmt::format("tar -cPf job.tar --transform 's|^|../../../../../..{}/out/|' job",
                            folder.path()));
  expectTheJob(folder / "job.tar");
  EXPECT_FALSE(exists(folder / "out"));
}

TEST(Archives, ATraceIsTakenOutOnlyWhenItIsRead) {
  const TempDir folder;
  const std::string output = writeTextDump(folder / "a_ascend_pt", 0);
  copyTree(sourcePath("tests/fuzz/seeds/trace_view.json"), output + "/trace_view.json");
  const std::size_t calls =
      readFirst(folder.path(), Part::FrameworkCalls).profile.frameworkCalls.size();
  ASSERT_GT(calls, 0);
  shell(folder, "gzip a_*/*/trace_view.json; tar -cf a.tar a_ascend_pt");
  EXPECT_EQ(readFirst(output, Part::FrameworkCalls).profile.frameworkCalls.size(), calls);

  readFirst(folder / "a.tar");
  const fs::path room =
      fs::path(
          input::localFile(folder / "a.tar/a_ascend_pt/ASCEND_PROFILER_OUTPUT/communication.json"))
          .parent_path();
  EXPECT_FALSE(fs::exists(room / "trace_view.json.gz"));
  EXPECT_EQ(fs::status(room / "../..").permissions(), fs::perms::owner_all);
  EXPECT_EQ(readFirst(folder / "a.tar", Part::FrameworkCalls).profile.frameworkCalls.size(), calls);
  EXPECT_TRUE(fs::exists(room / "trace_view.json.gz"));
}

TEST(Archives, OneThatIsCutOffGivesItsWholeRanksAndIsNamed) {
  const TempDir folder;
  writeJob(folder);
  shell(
      folder,
      "head -c 900000 /dev/zero > job/b_ascend_pt/log; tar -cf job.tar job/a_* job/b_*/log job/b_*;"
      "truncate -s 600000 job.tar");
  const input::Choice choice = choose(folder / "job.tar");
  EXPECT_EQ(choice.dumps.size(), 1);
  EXPECT_THAT(linesOf(choice.notices), Contains(HasSubstr("job.tar: the archive is cut off")));
}

TEST(Archives, WhatWouldUnpackPastTheLimitsIsRefusedByItsHeader) {
  const TempDir folder;
  for (const auto& [name, size] : {std::pair("weights", "300G"), {"analysis.db", "2G"}}) {
    shell(folder, fmt::format("truncate -s {1} {0}; tar -cSzf {0}.tgz {0}; rm {0}", name, size));
    EXPECT_THROW(input::findDumps(folder / (std::string(name) + ".tgz")), input::LimitError);
  }
}

TEST(Archives, ARunLeavesNothingBehindAndNamesTheArchive) {
  const TempDir folder;
  writeJob(folder);
  shell(folder, "mv job \"$(printf '\\302\\375')\"; tar -czf sent/job.tar.gz ./*[!t]; mkdir tmp");
  const Arguments arguments{"cluster", "-d", folder / "sent/job.tar.gz", "-o", folder / "out"};
  const Arguments inTmp{"env", "TMPDIR=" + folder / "tmp", buildPath("rankscope")};
  for (const Arguments& launcher : {Arguments(), mpirunCommand() + Arguments{"-n", "2"}}) {
    const Finished done = runCommand(launcher + inTmp + arguments);
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_TRUE(fs::is_empty(folder / "tmp"));
    EXPECT_THAT(rowsOf(query(folder / "out/cluster_analysis_output/cluster_analysis.db",
                             "SELECT profilePath FROM RankDeviceMap")),
                ElementsAre(RowIs(folder / "sent/job.tar.gz/\uFFFD/a_ascend_pt")));
  }
}

}  // namespace
}  // namespace rankscope::testing
