// The layouts of the producers other than the Ascend PyTorch Profiler.
#include <gmock/gmock.h>

#include <filesystem>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> exampleWithoutStepTime(int rank, StepId step) {
  std::vector<std::string> lines = exampleSummaries(rank, step);
  std::erase_if(lines,
                [](const std::string& line) { return line.find(" time ") != std::string::npos; });
  return lines;
}

TEST(MindSpore, RawSummariesGetTheirStepsAndStatistics) {
  const TempDir folder;
  const std::string dump = folder / "renamed";
  putFile(dump + "/profiler_info_1.json", R"({"profiler_parameters": {"profiler_level": "Level1"},
    "ms_profiler_info": {"rank_id": "1", "device_id": "0"}, "ms_version": "2.6.0"})");
  writeProfilerDb(dump + "/ASCEND_PROFILER_OUTPUT/ascend_mindspore_profiler_1.db", 1);
  writeRawAnalysisDb(dump + "/ASCEND_PROFILER_OUTPUT/communication_analyzer.db", 1);

  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_THAT(linesOf(notices), IsEmpty());
  EXPECT_EQ(summariesOf(profile), exampleSummaries(1));
  EXPECT_EQ(profile.info.producer, Producer::MindSpore);
  EXPECT_EQ(profile.info.level, Level::Level1);
  EXPECT_EQ(profile.info.frameworkVersion, "2.6.0");
}

TEST(MindSpore, TextDumpsReadLikePyTorchs) {
  const TempDir folder;
  writeTextDump(folder / "a_ascend_ms", 0);
  const RankProfile profile = readFirst(folder.path()).profile;
  EXPECT_EQ(profile.info.producer, Producer::MindSpore);
  EXPECT_EQ(summariesOf(profile), exampleSummaries(0));
}

TEST(Msprof, TheNewestDatabaseOfARenamedFolderIsRead) {
  const TempDir folder;
  writeDeviceInfo(folder / "mine", 0, 1);
  putFile(folder / "mine/msprof_20240101000000.db", "stale");
  writeProfilerDb(folder / "mine/msprof_20250101000000.db", 1);
  writeRawAnalysisDb(folder / "mine/analyze/communication_analyzer.db", 1);

  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_THAT(linesOf(notices), IsEmpty());
  EXPECT_EQ(profile.info.producer, Producer::Msprof);
  EXPECT_EQ(profile.info.rank, 1);
  EXPECT_EQ(summariesOf(profile), exampleSummaries(1));
}

TEST(Msprof, OpsOutsideEveryStepAreCounted) {
  const TempDir folder;
  const std::string analysis = folder / "PROF_1/analyze/communication_analyzer.db";
  writeProfilerDb(folder / "PROF_1/msprof_20250101000000.db", 0);
  writeRawAnalysisDb(analysis, 0);
  runSql(
      analysis,
      "INSERT INTO CommAnalyzerTime VALUES ('hcom_early', '1', 1699999999999995, 1, 0, 0, 0, 1)");
  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_EQ(summariesOf(profile), exampleSummaries(0));
  EXPECT_THAT(linesOf(notices), ElementsAre(EndsWith("outside every step are left out: 1")));
}

TEST(Msprof, RawJsonGivesOpsAndLinkStatistics) {
  const TempDir folder;
  writeDeviceInfo(folder / "PROF_1", 3, 1);
  putFile(folder / "PROF_1/device_3/sample.json", R"({"profLevel": "l1"})");
  writeRawJson(folder / "PROF_1/analyze", 1);

  const RankProfile profile = readFirst(folder.path()).profile;
  EXPECT_EQ(summariesOf(profile), exampleWithoutStepTime(1, kNoStep));
  EXPECT_EQ(profile.info.format, DumpFormat::Text);
  EXPECT_EQ(profile.info.level, Level::Level1);
  EXPECT_EQ(profile.info.hostName, "node-77");
  EXPECT_THAT(profile.info.devices, ElementsAre(3));
}

TEST(Msprof, SlicesOfTheNewestExportAreListedInNumericOrder) {
  const TempDir folder;
  const std::string output = folder / "PROF_1/mindstudio_profiler_output/";
  std::vector<std::string> slices;
  for (int i = 0; i < 12; ++i) {
    slices.push_back(fmt::format("{}msprof_slice_{}_202501010000{:02}.json", output, i, i));
    putFile(slices.back(), "[]");
  }
  for (const char* other :
       {"msprof_20240101000000.json", "msprof_slice_0_20240601000000.json",
        "msprof_slice_12_20240601000000.json", "msprof_tx_20260101000000.json"}) {
    putFile(output + other, "[]");
  }
  EXPECT_EQ(choose(folder.path()).dumps.at(0).dump.files.traces, slices);

  putFile(output + "msprof_20250202000000.json", "[]");
  EXPECT_THAT(choose(folder.path()).dumps.at(0).dump.files.traces,
              ElementsAre(output + "msprof_20250202000000.json"));
}

TEST(Msprof, EachDeviceOfAFolderIsARank) {
  const TempDir folder;
  for (const int device : {4, 5}) {
    writeDeviceInfo(folder / "PROF_1", device, device - 4);
    writeProfilerDb(folder / "PROF_1/msprof_20250101000000.db", device - 4, device);
  }
  input::Choice choice = choose(folder.path());
  ASSERT_EQ(choice.dumps.size(), 2);
  for (const int rank : {0, 1}) {
    const RankProfile profile =
        input::readRank(choice.dumps[rank].dump, {kSummaries}, choice.notices);
    EXPECT_EQ(summariesOf(profile), exampleSummaries(rank));
    EXPECT_THAT(profile.info.devices, ElementsAre(rank + 4));
  }
  EXPECT_THAT(linesOf(choice.notices), IsEmpty());
}

TEST(Msprof, DumpsWithoutRanksAreNumberedByHostAndDevice) {
  const TempDir folder;
  const auto write = [&](const std::string& name, int host, int device) {
    writeDeviceInfo(folder / name, device, -1, host);
    writeRawJson(folder / (name + "/analyze"), 0);
  };
  write("PROF_a", 2, 0);
  write("PROF_b", 1, 10);
  write("PROF_c", 1, 9);
  const input::Choice choice = choose(folder.path());
  std::string order;
  for (const input::ChosenDump& each : choice.dumps) order += each.dump.path.back();
  EXPECT_EQ(order, "cba");
  EXPECT_THAT(linesOf(choice.notices), ElementsAre(HasSubstr("numbered from 0")));
}

TEST(MsMonitor, GivesStepTotalsAndOpDurations) {
  const TempDir folder;
  const std::string file = folder / "msmonitor_99_20250101120000000_1.db";
  writeProfilerDb(file, 1);
  runSql(file,
         "DROP TABLE COMMUNICATION_TASK_INFO; DROP TABLE STEP_TIME;"
         "DELETE FROM TASK WHERE connectionId > 1");

  const auto [profile, notices] = readFirst(folder.path());
  EXPECT_THAT(linesOf(notices), IsEmpty());
  EXPECT_EQ(profile.info.producer, Producer::MsMonitor);
  EXPECT_EQ(profile.info.rank, 1);
  EXPECT_THAT(summariesOf(profile),
              ElementsAre(EndsWith("at 300: 0.4 0 0 0 0.4"), EndsWith("at 800: 0.1 0 0 0 0.1"),
                          "-1 time 300 400 100 500 100 700 100 300 0"));
}

TEST(MsMonitor, ADatabaseStillBeingWrittenIsNamed) {
  const TempDir folder;
  const std::string file = folder / "msmonitor_99_20250101120000000_-1.db";
  writeProfilerDb(file, 0);
  runSql(file, "DROP TABLE STRING_IDS");
  EXPECT_THAT(linesOf(readFirst(file).notices), ElementsAre(HasSubstr("stop the monitoring")));
}

TEST(PyTorch, ADumpOfSeveralDevicesKeepsThemApart) {
  const TempDir folder;
  const std::string output = writeDbDump(folder / "a_ascend_pt", 0);
  std::filesystem::remove(output + "/analysis.db");
  writeProfilerDb(output + "/ascend_pytorch_profiler_0.db", 0, 1);

  const RankProfile profile = readFirst(folder.path(), Part::StepTimes).profile;
  EXPECT_THAT(profile.info.devices, ElementsAre(0, 1));
  const std::string each = "7 time 300 400 100 500 100 700 100 300 100";
  EXPECT_THAT(summariesOf(profile), ElementsAre(each, each));
  EXPECT_EQ(profile.stepTimes.at(1).device, 1);
}

TEST(PyTorch, ARealSingleDeviceCaptureIsRankZero) {
  REQUIRE_SHARED_DATA();
  const auto [profile, notices] = readFirst(realDump("single-device-cann91"));
  EXPECT_THAT(linesOf(notices), IsEmpty());
  EXPECT_EQ(profile.info.rank, 0);
  EXPECT_EQ(profile.info.worker, "hdspace-32g-outer-17");
  EXPECT_THAT(profile.info.steps, ElementsAre(3, 4, 5, 6, 7));
  EXPECT_THAT(summariesOf(profile), Contains("3 time 35.64 0 0 0 2214.72 2250.25 0 0 527"));
}

}  // namespace
}  // namespace rankscope::testing
