// msprof's exports, outside the folders and names that it gives them today.
#include <gmock/gmock.h>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string opSummary(int startUs, int durationUs) {
  return fmt::format("Op Name,Task Type,Task Start Time(us),Task Duration(us)\nA,AI_CORE,{},{}\n",
                     startUs, durationUs);
}

/// `<step>: <computing>` for each step of each rank.
std::vector<std::string> computingAt(const std::string& path) {
  input::Choice choice = choose(path);
  std::vector<std::string> lines;
  for (const input::ChosenDump& each : choice.dumps) {
    for (const StepTime& time :
         input::readRank(each.dump, {Part::StepTimes}, choice.notices).stepTimes) {
      lines.push_back(fmt::format("rank {} step {}: {}", each.dump.rank, time.step, time.span()));
    }
  }
  EXPECT_THAT(linesOf(choice.notices), ::testing::Each(HasSubstr("numbered from 0")));
  return lines;
}

TEST(Layouts, AFrameworksCaptureThatMsprofExportedKeepsItsRankAndGroups) {
  const TempDir folder;
  const std::string dump = folder / "node_1_20250101000000000_ascend_pt";
  writeProfilerInfo(dump, 3);
  putFile(dump + "/profiler_metadata.json", metadataJson(3));
  putFile(dump + "/FRAMEWORK/torch.op_range", "raw");
  putFile(dump + "/PROF_1/mindstudio_profiler_output/op_summary_20250101000100.csv",
          opSummary(5, 8));
  EXPECT_THAT(computingAt(folder.path()), ElementsAre("rank 3 step -1: 8"));
  const RankProfile profile = readFirst(folder.path()).profile;
  EXPECT_THAT(profile.metadata.groups.at(0).ranks, ElementsAre(2, 3));
  EXPECT_EQ(profile.info.worker, "node");
  EXPECT_THAT(profile.info.hostName, IsEmpty());
}

TEST(Layouts, OpSummariesInPlainFoldersAreRanks) {
  const TempDir folder;
  putFile(folder / "rank0/op_summary_20250101000100.csv", opSummary(5, 8));
  putFile(folder / "rank1/op_summary.csv", opSummary(5, 9));
  putFile(folder / "op_summary_rank2.csv", opSummary(5, 10));
  EXPECT_THAT(computingAt(folder.path()),
              ElementsAre("rank 0 step -1: 8", "rank 1 step -1: 9", "rank 2 step -1: 10"));
}

TEST(Layouts, OpSummariesOfSeveralDevicesInOneFolderAreRanks) {
  const TempDir folder;
  putFile(folder / "op_summary_0_1.csv", opSummary(5, 8));
  putFile(folder / "op_summary_1_1.csv", opSummary(5, 9));
  EXPECT_THAT(computingAt(folder.path()), ElementsAre("rank 0 step -1: 8", "rank 1 step -1: 9"));
}

TEST(Layouts, LooseExportsThatAreNotReadAreCounted) {
  const TempDir folder;
  putFile(folder / "op_summary_20250101000100.csv", opSummary(5, 8));
  putFile(folder / "op_summary_20250101000200.csv", opSummary(5, 9));
  EXPECT_THAT(linesOf(choose(folder.path()).notices),
              ElementsAre(HasSubstr("1 of msprof's files")));
}

TEST(Layouts, EachIterationsTimelineOrTableIsAStep) {
  const TempDir folder;
  for (const int rank : {0, 1}) writeDeviceInfo(folder / fmt::format("PROF_{}", rank), rank, rank);
  for (const int iteration : {2, 10}) {
    putFile(folder / fmt::format("PROF_0/device_0/timeline/msprof_0_1_{}.json", iteration),
            fmt::format(R"([{{"ph": "X", "pid": 3, "tid": 1, "name": "A", "ts": {}, "dur": {},
                              "args": {{"Task Type": "AI_CORE"}}}}])",
                        1000 * iteration, iteration));
    putFile(folder / fmt::format("PROF_1/device_1/summary/op_summary_1_1_{}_20230101000000.csv",
                                 iteration),
            opSummary(1000 * iteration, iteration + 1));
  }
  EXPECT_THAT(computingAt(folder.path()), ElementsAre("rank 0 step 2: 2", "rank 0 step 10: 10",
                                                      "rank 1 step 2: 3", "rank 1 step 10: 11"));
}

}  // namespace
}  // namespace rankscope::testing
