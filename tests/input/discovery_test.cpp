#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

class Discovery : public ::testing::Test {
 protected:
  /// `<rank>:<path below the folder>` for each dump chosen. Sets `notices`.
  std::vector<std::string> chosen(std::string_view below = "") {
    const input::Choice choice = choose(folder / below);
    notices = linesOf(choice.notices);
    std::vector<std::string> dumps;
    dumps.reserve(choice.dumps.size());
    for (const input::ChosenDump& each : choice.dumps) {
      dumps.push_back(fmt::format("{}:{}", each.dump.rank,
                                  fs::relative(each.dump.path, folder.path()).string()));
    }
    return dumps;
  }
  std::string write(const std::string& name, int rank) {
    writeTextDump(folder / name, rank);
    return fmt::format("{}:{}", rank, name);
  }

  TempDir folder;
  std::vector<std::string> notices;
};

TEST_F(Discovery, FindsDumpsOfAnyNameAtAnyDepth) {
  const auto first = write("节点 #1/50%?/a/b/c/d/e/f/g/h/i/j/k/copy", 0);
  const auto second = write("job_ascend_pt/rank0_ascend_pt", 10);
  EXPECT_THAT(chosen(), ElementsAre(first, second));
  EXPECT_THAT(notices, IsEmpty());
}

TEST_F(Discovery, DatabasesOpenUnderOddPaths) {
  writeDbDump(folder / "数据 #1?mode=rw&%41/a_ascend_pt", 0);
  EXPECT_EQ(summariesOf(readFirst(folder.path()).profile), exampleSummaries(0));
}

TEST_F(Discovery, FollowsLinksOnceAndStaysOutOfLoops) {
  const auto own = write("in/node/a_ascend_pt", 0);
  const auto linked = write("elsewhere/b_ascend_pt", 1);
  write("neighbour/c_ascend_pt", 2);
  fs::create_directory_symlink("../elsewhere/b_ascend_pt", folder / "in/b");
  fs::create_directory_symlink("node/a_ascend_pt", folder / "in/again");
  fs::create_directory_symlink("..", folder / "in/node/loop");
  fs::create_directory_symlink("..", folder / "in/above");
  fs::create_symlink("self", folder / "in/self");
  EXPECT_THAT(chosen("in"), ElementsAre(own, linked));
  EXPECT_THAT(notices, IsEmpty());
}

TEST_F(Discovery, NamesADumpWhoseLinkIsBroken) {
  write("a_ascend_pt", 0);
  fs::create_symlink("gone", folder / "b_ascend_pt");
  chosen();
  EXPECT_THAT(notices, ElementsAre(HasSubstr("b_ascend_pt: the link leads nowhere")));
}

TEST_F(Discovery, PassesOverStrayFilesAndEarlierResults) {
  const auto dump = write("a_ascend_pt", 0);
  write("cluster_analysis_output/rank1_ascend_pt", 1);
  write(".snapshot/a_ascend_pt", 0);
  writeDeviceInfo(folder / "a_ascend_pt/PROF_1", 0, 0);
  writeRawJson(folder / "a_ascend_pt/PROF_1/analyze", 0);
  for (const char* stray : {"notes.txt", "cluster.db", "profiler_info_7.json",
                            "__MACOSX/a_ascend_pt/ASCEND_PROFILER_OUTPUT/._analysis.db"}) {
    putFile(folder / stray, "stray");
  }
  ASSERT_EQ(mkfifo((folder / "a_ascend_pt/ASCEND_PROFILER_OUTPUT/analysis.db").c_str(), 0600), 0);
  EXPECT_THAT(chosen(), ElementsAre(dump));
  EXPECT_THAT(notices, IsEmpty());
  EXPECT_EQ(summariesOf(readFirst(folder.path()).profile), exampleSummaries(0));
}

TEST_F(Discovery, LooseFilesYieldToWholeDumps) {
  const auto dump = write("a_ascend_pt", 0);
  putFile(folder / "scratch/communication.json", "{}");
  writeProfilerDb(folder / "ascend_pytorch_profiler_0.db", 0);
  writeProfilerDb(folder / "ascend_pytorch_profiler_1.db", 1);
  EXPECT_THAT(chosen(), ElementsAre(dump, "1:ascend_pytorch_profiler_1.db"));
  EXPECT_THAT(notices, ElementsAre(HasSubstr("in favour of fuller dumps, as are 1 more")));
}

TEST_F(Discovery, TakesOneRanksFolderOrFile) {
  writeDbDump(folder / "a_ascend_pt", 3);
  write("b_ascend_pt", 4);
  for (const char* path :
       {"", "/", "/ASCEND_PROFILER_OUTPUT", "/ASCEND_PROFILER_OUTPUT/analysis.db",
        "/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_3.db"}) {
    EXPECT_THAT(chosen(std::string("a_ascend_pt") + path), ElementsAre("3:a_ascend_pt")) << path;
  }
}

TEST_F(Discovery, TellsARenamedFileByItsContent) {
  writeProfilerDb(folder / "events.db", 1);
  writeAnalysisDb(folder / "sums.db", 0);
  putFile(folder / "slow.json", "[]");
  EXPECT_EQ(summariesOf(readFirst(folder / "events.db").profile), exampleSummaries(1));
  EXPECT_EQ(summariesOf(readFirst(folder / "sums.db").profile), exampleSummaries(0));
  EXPECT_THAT(choose(folder / "slow.json").dumps.at(0).dump.files.traces,
              ElementsAre(folder / "slow.json"));
}

TEST_F(Discovery, RecoversARankWithoutItsProfilerInfo) {
  const auto byMetadata = write("a_ascend_pt", 1);
  const auto byName = write("rank_2_ascend_pt", 2);
  write("c_ascend_pt", 3);
  for (const char* file :
       {"a_ascend_pt/profiler_info_1.json", "rank_2_ascend_pt/profiler_info_2.json",
        "rank_2_ascend_pt/profiler_metadata.json", "c_ascend_pt/profiler_info_3.json",
        "c_ascend_pt/profiler_metadata.json"}) {
    fs::remove(folder / file);
  }
  EXPECT_THAT(chosen(), ElementsAre(byMetadata, byName));
  EXPECT_THAT(notices, ElementsAre(HasSubstr("c_ascend_pt: nothing says which rank")));
}

TEST_F(Discovery, TellsOfDumpsNotYetParsed) {
  writeProfilerInfo(folder / "b_ascend_pt", 1);
  writeDeviceInfo(folder / "b_ascend_pt/PROF_1", 0, 1);
  EXPECT_THAT([&] { chosen(); }, ThrowsMessage<Error>(HasSubstr("profiler.analyse()")));

  const auto parsed = write("a_ascend_pt", 0);
  writeDeviceInfo(folder / "PROF_2", 0, 2);
  EXPECT_THAT(chosen(), ElementsAre(parsed));
  EXPECT_THAT(notices, ElementsAre(AllOf(StartsWith("rank 1"), HasSubstr("analyse()")),
                                   AllOf(StartsWith("rank 2"), HasSubstr("msprof --export=on"))));
}

TEST_F(Discovery, RefusesAnEmptyFolder) {
  EXPECT_THAT([&] { chosen(); }, ThrowsMessage<Error>(HasSubstr("no profiling data")));
}

TEST_F(Discovery, MergesWhatSeveralProcessesSee) {
  write("shared/a_ascend_pt", 0);
  write("local/b_ascend_pt", 1);
  const std::vector listings{input::findDumps(folder / "shared"),
                             input::findDumps(folder / "absent"), input::findDumps(folder.path())};
  const input::Choice choice = input::chooseDumps(listings, "in");
  ASSERT_EQ(choice.dumps.size(), 2);
  EXPECT_THAT(choice.dumps[0].seenBy, ElementsAre(0, 2));
  EXPECT_THAT(choice.dumps[1].seenBy, ElementsAre(2));
  EXPECT_THAT(choice.notices, IsEmpty());
}

}  // namespace
}  // namespace rankscope::testing
