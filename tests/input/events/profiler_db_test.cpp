#include <gmock/gmock.h>

#include <filesystem>

#include "input/events/example.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Lines linesAfter(const std::string& changes) {
  ScratchDump dump;
  Lines lines = linesOf(dump.withDatabase(changes).read());
  EXPECT_THAT(dump.notices, IsEmpty());
  return lines;
}

TEST(ProfilerDb, GivesTheExample) {
  EXPECT_EQ(linesAfter(""), exampleLines());
}

TEST(ProfilerDb, TakesEverySpellingOfTheBlockCount) {
  EXPECT_EQ(linesAfter("ALTER TABLE COMPUTE_TASK_INFO RENAME blockDim TO block_dim"),
            exampleLines());
  EXPECT_EQ(linesAfter("ALTER TABLE COMPUTE_TASK_INFO RENAME blockDim TO blockNum;"
                       "ALTER TABLE COMPUTE_TASK_INFO ADD blockDim DEFAULT 7"),
            exampleLines());
}

TEST(ProfilerDb, IgnoresWhatInsightAdds) {
  EXPECT_EQ(linesAfter("ALTER TABLE TASK ADD depth DEFAULT 1; CREATE TABLE status_info (a);"
                       "ALTER TABLE COMMUNICATION_OP ADD waitNs; CREATE INDEX i ON TASK (endNs)"),
            exampleLines());
}

TEST(ProfilerDb, DoesWithoutAnyTable) {
  for (const std::string table :
       {"STEP_TIME", "PYTORCH_API", "CONNECTION_IDS", "PYTORCH_CALLCHAINS", "CANN_API", "TASK",
        "COMPUTE_TASK_INFO", "TASK_PMU_INFO", "COMMUNICATION_OP", "COMMUNICATION_TASK_INFO",
        "ENUM_HCCL_LINK_TYPE", "MSTX_EVENTS", "AICORE_FREQ"}) {
    const Lines lines = linesAfter("DROP TABLE " + table);
    EXPECT_THAT(lines, Contains(StartsWith("gc 1400-1450"))) << table;
    EXPECT_NE(lines, exampleLines()) << table;
  }
}

TEST(ProfilerDb, WorkWithoutALaunchTakesTheStepOfItsOwnStart) {
  EXPECT_THAT(linesAfter("DROP TABLE CANN_API"), Contains(StartsWith("op 1050-1250 #2 ")));
}

TEST(ProfilerDb, FindsTheLaunchesOfFewEventsAmongManyCalls) {
  ScratchDump dump;
  dump.withDatabase(
      "ALTER TABLE CANN_API RENAME TO old;"
      "CREATE TABLE CANN_API (startNs, endNs, connectionId INTEGER PRIMARY KEY);"
      "INSERT INTO CANN_API SELECT startNs, endNs, connectionId FROM old");
  EXPECT_EQ(dump.read(Part::CommOps | Part::EventSteps).commOps.at(0).step, 1);
}

TEST(ProfilerDb, PrefersTheNodeLaunchAmongCallsOfOneId) {
  const Lines lines = linesAfter("INSERT INTO CANN_API VALUES (T(135), T(155), 20000, 7, 1, 1)");
  EXPECT_EQ(only("kernel", lines), only("kernel", exampleLines()));
}

TEST(ProfilerDb, TellsLaunchesFromOtherConnectionsOfTheSameId) {
  EXPECT_EQ(linesAfter("UPDATE CONNECTION_IDS SET connectionId = 1 WHERE connectionId = 90;"
                       "UPDATE CONNECTION_IDS SET connectionId = 2 WHERE connectionId = 91"),
            exampleLines());
}

TEST(ProfilerDb, GivesAKernelForEachReplayOfAGraph) {
  ScratchDump dump;
  const RankProfile profile = dump.withDatabase(
                                      "INSERT INTO TASK VALUES (T(600), T(700), 0, 1, 0, 5, 2);"
                                      "INSERT INTO TASK_PMU_INFO VALUES (0, 20, 80000)")
                                  .read();
  ASSERT_EQ(profile.kernels.size(), 3U);
  EXPECT_EQ(profile.kernels[1].name.view(), "MatMul");
  EXPECT_THAT(profile.counter("aic_total_time")->values, ElementsAre(90500, 80000, 15000));
}

TEST(ProfilerDb, NamesTheTasksThatScheduleCommunication) {
  ScratchDump dump;
  dump.withDatabase(
      "CREATE TABLE COMMUNICATION_SCHEDULE_TASK_INFO (name, globalTaskId, taskType, opType);"
      "INSERT INTO COMMUNICATION_SCHEDULE_TASK_INFO VALUES (2, 4, 5, 4)");
  const RankProfile profile = dump.read(Part::Tasks);
  EXPECT_EQ(profile.tasks.back().role, TaskRole::CommunicationSchedule);
  EXPECT_EQ(profile.tasks.back().name.view(), "MatMul");
  EXPECT_EQ(profile.tasks.back().opType.view(), "MatMulV2");
}

TEST(ProfilerDb, KeepsOneDeviceOfSeveral) {
  ScratchDump dump;
  dump.withDatabase("UPDATE TASK SET deviceId = 1 WHERE connectionId IN (2, 3)");
  dump.dump.onlyDevice = 1;
  const Lines one = linesOf(dump.read());
  EXPECT_THAT(only("kernel", one), ElementsAre(HasSubstr("MatMulGrad")));
  EXPECT_THAT(only("op", one), ElementsAre(HasSubstr("device 1")));
  EXPECT_THAT(only("clock", one), IsEmpty());

  dump.dump.onlyDevice = 0;
  const RankProfile zero = dump.read();
  EXPECT_THAT(zero.commOps, IsEmpty());
  EXPECT_THAT(zero.commTasks, IsEmpty());
  EXPECT_THAT(zero.counter("aic_total_time")->values, ElementsAre(90500));
  EXPECT_THAT(dump.notices, IsEmpty());
}

TEST(ProfilerDb, ReadsOpsWithoutTasksAsMsMonitorWritesThem) {
  EXPECT_THAT(linesAfter("DROP TABLE COMMUNICATION_TASK_INFO; DROP TABLE STEP_TIME;"
                         "DELETE FROM TASK WHERE connectionId = 2;"
                         "ALTER TABLE COMMUNICATION_OP ADD deviceId DEFAULT 6"),
              Contains(StartsWith("op 1050-1250 #-1 device 6 stream -1 launch 960-970")));
}

TEST(ProfilerDb, WarnsOfNamesThatMsMonitorHasNotWrittenYet) {
  ScratchDump dump;
  EXPECT_FALSE(dump.withDatabase("DROP TABLE STRING_IDS").read().kernels.at(0).name);
  ASSERT_EQ(dump.notices.size(), 1U);
  EXPECT_THAT(dump.notices[0].cause.en, HasSubstr("no names"));
}

TEST(ProfilerDb, WarnsOfEventsWithoutTimes) {
  ScratchDump dump;
  dump.withDatabase(
      "UPDATE CANN_API SET startNs = NULL WHERE connectionId = 1;"
      "UPDATE CANN_API SET endNs = 'N/A' WHERE connectionId = 2;"
      "UPDATE CANN_API SET endNs = 9223372036854775807 WHERE connectionId = 4");
  const Lines lines = linesOf(dump.read());
  EXPECT_THAT(only("cann", lines), ElementsAre(StartsWith("cann 1150-1160")));
  EXPECT_THAT(only("kernel", lines), ElementsAre(HasSubstr("launch -"), HasSubstr("launch 1150")));
  ASSERT_EQ(dump.notices.size(), 1U);
  EXPECT_EQ(dump.notices[0].severity, Severity::Warning);
  EXPECT_THAT(dump.notices[0].cause.en, StartsWith("3 events have no valid start"));
}

TEST(ProfilerDb, GivesNothingOfAFileThatFailsHalfway) {
  ScratchDump dump;
  dump.withDatabase("ALTER TABLE PYTORCH_API DROP startNs");
  EXPECT_THAT(linesOf(dump.readDamaged(dump.dump.files.profilerDb, "no column startNs")),
              IsEmpty());
}

TEST(ProfilerDb, YieldsToTheTextFilesWhenItIsCutOff) {
  ScratchDump dump;
  dump.withDatabase().withTrace(exampleTrace()).withKernelTable(exampleKernelTable());
  const std::string& path = dump.dump.files.profilerDb;
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  EXPECT_EQ(linesOf(dump.readDamaged(path, "")), exampleLines());
}

}  // namespace
}  // namespace rankscope::testing
