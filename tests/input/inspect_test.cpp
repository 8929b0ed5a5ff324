#include <gmock/gmock.h>

#include <filesystem>

#include "example.hpp"
#include "input/probe.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Inspect, ShowsKindsHostsGapsAndPossibleAnalyses) {
  const TempDir folder;
  writeDbDump(folder / "a_ascend_pt", 0);
  writeDbDump(folder / "b_ascend_pt", 1);
  const std::string output = writeTextDump(folder / "c_ascend_pt", 3);
  writeProfilerInfo(folder / "c_ascend_pt", 3, "Level0");
  std::filesystem::remove(output + "/communication.json");
  std::filesystem::remove(output + "/communication_matrix.json");

  const Finished run = rankscope({"inspect", "-d", folder.path()});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("Found 3 ranks\n"
                                 "  ranks 0-1: PyTorch db, Level1, step 7, CANN 8.3\n"
                                 "  rank 3: PyTorch text, Level0, step 7, CANN 8.3\n"));
  EXPECT_THAT(run.out, HasSubstr("ranks 0-1: node-a\n"));
  EXPECT_THAT(run.out, HasSubstr("rank 2: no dump\n"));
  EXPECT_THAT(run.out, ContainsRegex("Possible:\n +all"));
  EXPECT_THAT(run.out, ContainsRegex("Possible for ranks 0-1:\n +communication_time"));
  EXPECT_FALSE(exists(folder / "cluster_analysis_output"));
}

TEST(Inspect, NamesAFileThatDoesNotOpen) {
  const TempDir folder;
  putFile(writeDbDump(folder / "a_ascend_pt", 0) + "/analysis.db", "");
  const Finished run = rankscope({"inspect", "-d", folder.path()});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("analysis.db: the file is empty"));
}

TEST(Inspect, CutsLongListsShortUnlessAsked) {
  const TempDir folder;
  for (int rank = 0; rank < 20; ++rank)
    writeTextDump(folder / fmt::format("{}_ascend_pt", rank), rank);
  EXPECT_THAT(rankscope({"inspect", "-d", folder.path()}).out, Not(HasSubstr("/19_ascend_pt")));
  EXPECT_THAT(rankscope({"inspect", "-d", folder.path(), "--each_rank"}).out,
              HasSubstr("/19_ascend_pt"));
}

TEST(Inspect, FailsWithoutDumps) {
  const TempDir folder;
  const Finished run = rankscope({"inspect", "-d", folder.path()});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("no profiling data"));
}

class RealProbe : public ::testing::TestWithParam<std::string> {};

TEST_P(RealProbe, PromisesWhatReadingFinds) {
  REQUIRE_SHARED_DATA();
  Parts all;
  for (int part = 0; part <= static_cast<int>(kLastDataPart); ++part)
    all |= static_cast<Part>(part);
  input::Choice choice = choose(realDump(GetParam()));
  const input::Dump& dump = choice.dumps.front().dump;
  const input::Probe probe = input::probeRank(dump, false, choice.notices);
  const Parts found = input::readRank(dump, {all}, choice.notices).info.present;
  for (const Part part : all.without(probe.perhaps).dataParts()) {
    EXPECT_EQ(probe.info.present.has(part), found.has(part)) << nameOf(part).en;
  }
}

INSTANTIATE_TEST_SUITE_P(Inspect, RealProbe,
                         ::testing::Values("pytorch-db-level0", "pytorch-db-level2",
                                           "pytorch-text-level0", "pytorch-text-level1",
                                           "qwen3-4rank", "single-device-cann91"));

}  // namespace
}  // namespace rankscope::testing
