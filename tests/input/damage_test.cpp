// Damage that reads like data. With events it gives the example's figures; without, none.
#include <gmock/gmock.h>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class DamagedSummary : public ::testing::TestWithParam<const char*> {};

TEST_P(DamagedSummary, IsRecomputedWithAWarningThatNamesTheRank) {
  const TempDir folder;
  runSql(writeDbDump(folder / "a_ascend_pt", 1) + "/analysis.db", GetParam());
  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_EQ(summariesOf(profile), exampleSummaries(1));
  ASSERT_EQ(notices.size(), 1) << ::testing::PrintToString(linesOf(notices));
  EXPECT_EQ(notices[0].severity, Severity::Warning);
  EXPECT_EQ(notices[0].rank, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Damage, DamagedSummary,
    ::testing::Values(
        "UPDATE StepTraceTime SET free = 18446744073709551.615",
        "UPDATE StepTraceTime SET computing = -300", "UPDATE StepTraceTime SET computing = 9e999",
        "UPDATE StepTraceTime SET computing = NULL", "UPDATE StepTraceTime SET computing = 0",
        "UPDATE StepTraceTime SET preparing = -1700000000000001",
        "INSERT INTO StepTraceTime SELECT * FROM StepTraceTime",
        "INSERT INTO StepTraceTime VALUES ('7', 900, 400, 100, 500, 100, 700, 100, 300, 100)",
        "UPDATE CommAnalyzerTime SET wait_time = -5 WHERE rowid = 1",
        "UPDATE CommAnalyzerTime SET elapse_time = 18446744073709.55 WHERE rowid = 2",
        "UPDATE CommAnalyzerBandwidth SET transit_time = -1",
        "UPDATE CommAnalyzerMatrix SET transit_size = 18446744073709.55",
        "INSERT INTO CommAnalyzerTime SELECT * FROM CommAnalyzerTime;"
        "INSERT INTO CommAnalyzerBandwidth SELECT * FROM CommAnalyzerBandwidth",
        "INSERT INTO CommAnalyzerBandwidth SELECT * FROM CommAnalyzerBandwidth",
        "INSERT INTO CommAnalyzerMatrix SELECT * FROM CommAnalyzerMatrix"));

Reading withStepRows(const TempDir& folder, const std::string& rows) {
  putFile(writeTextDump(folder / "a_ascend_pt", 1) + "/step_trace_time.csv",
          std::string(kStepTraceHeader) + "\n" + rows);
  return readFirst(folder.path(), Part::StepTimes);
}

TEST(Damage, AStepThatNothingReplacesIsLeftOut) {
  const TempDir folder;
  const auto [profile, notices] = withStepRows(
      folder, "7,300,400,100,500,100,700,100,300,100\n8,inf,400,100,500,100,700,100,300,100\n");
  EXPECT_THAT(summariesOf(profile), ElementsAre("7 time 300 400 100 500 100 700 100 300 100"));
  EXPECT_THAT(linesOf(notices), ElementsAre(HasSubstr("times of step 8 are empty, impossible")));
  EXPECT_EQ(notices.at(0).severity, Severity::Warning);
}

TEST(Damage, ARankWithoutASoundStepIsUnreadable) {
  const TempDir folder;
  const auto [profile, notices] = withStepRows(folder, "7,,400,100,500,100,700,100,300,100\n");
  EXPECT_THAT(profile.stepTimes, IsEmpty());
  ASSERT_EQ(notices.size(), 1);
  EXPECT_EQ(notices[0].severity, Severity::Unreadable);
}

TEST(Damage, DifferencesBelowZeroAndAnIdleStepAreSound) {
  const TempDir folder;
  const auto [profile, notices] = withStepRows(folder, "7,0,400,-2,398,100,-50,550,-150,-3\n");
  EXPECT_THAT(summariesOf(profile), ElementsAre("7 time 0 400 -2 398 100 -50 550 -150 -3"));
  EXPECT_THAT(notices, IsEmpty());
}

TEST(Damage, AnImpossibleOpWithoutEventsIsLeftOut) {
  const TempDir folder;
  writeAnalysisDb(folder / "analysis.db", 0);
  runSql(folder / "analysis.db", "UPDATE CommAnalyzerTime SET wait_time = -5 WHERE rowid = 1");
  const auto [profile, notices] = readFirst(folder.path(), Part::OpSummaries);
  ASSERT_EQ(profile.opSummaries.size(), 1);
  EXPECT_EQ(profile.opSummaries[0].kind, OpKind::Receive);
  EXPECT_THAT(linesOf(notices),
              Contains(HasSubstr("1 rows of its communication times hold impossible")));
}

TEST(Damage, KernelsThatAreThereTwiceOrImpossibleAreNoWork) {
  const TempDir folder;
  putFile(folder / "kernel_details.csv",
          "Name,Start Time(us),Duration(us)\n"
          "A,1700000000000100,300\nB,1700000000000500,100\nC,1700000000000600,100\n"
          "A,1700000000000100,300\nLong,1700000000000100,18446744073709551.615\n"
          "Endless,1700000000000100,inf\nBackwards,1700000000000100,-4\nEarly,0,50\n"
          "Weeks,1700000000000100,2147483648000\n");
  const auto [profile, notices] = readFirst(folder.path(), Part::StepTimes | Part::Kernels);
  EXPECT_EQ(profile.kernels.size(), 3);
  EXPECT_THAT(summariesOf(profile), ElementsAre("-1 time 500 0 0 0 100 600 0 0 0"));
  EXPECT_THAT(linesOf(notices),
              ElementsAre(HasSubstr("5 events have no valid start and end, and are left out; "
                                    "1 events are there twice")));
}

TEST(Damage, TablesOfEventsThatWereWrittenTwiceCountOnce) {
  const TempDir folder;
  const std::string database = folder / "ascend_pytorch_profiler_0.db";
  writeProfilerDb(database, 0);
  for (const char* table : {"TASK", "COMMUNICATION_OP", "STEP_TIME"}) {
    runSql(database, fmt::format("INSERT INTO {0} SELECT * FROM {0}", table));
  }
  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_EQ(summariesOf(profile), exampleSummaries(0));
  EXPECT_THAT(linesOf(notices), Not(IsEmpty()));
}

}  // namespace
}  // namespace rankscope::testing
