// Every source of summaries gives the worked example.
#include <gmock/gmock.h>

#include <filesystem>

#include "example.hpp"
#include "support/sqlite.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

class Summaries : public ::testing::Test {
 protected:
  RankProfile readCleanly(Parts parts = kSummaries) const {
    Reading reading = readFirst(folder.path(), parts);
    EXPECT_THAT(linesOf(reading.notices), IsEmpty());
    return std::move(reading.profile);
  }
  void expectExample(StepId step = 7) const {
    EXPECT_EQ(summariesOf(readCleanly()), exampleSummaries(1, step));
  }

  TempDir folder;
  std::string dump = folder / "node-b_4242_20250101120000000_ascend_pt";
  std::string analysisDb = dump + "/ASCEND_PROFILER_OUTPUT/analysis.db";
  std::string profilerDb = dump + "/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_1.db";
};

TEST_F(Summaries, ComeFromTextFiles) {
  writeTextDump(dump, 1);
  expectExample();
  const RankInfo info = readCleanly().info;
  EXPECT_EQ(info.format, DumpFormat::Text);
  EXPECT_EQ(info.level, Level::Level1);
  EXPECT_EQ(info.worker, "node-b");
  EXPECT_EQ(info.cannVersion, "8.3");
  EXPECT_EQ(info.present, kSummaries);
}

TEST_F(Summaries, ComeFromTheAnalysisDatabase) {
  writeDbDump(dump, 1);
  expectExample();
  const RankInfo info = readCleanly().info;
  EXPECT_EQ(info.format, DumpFormat::Db);
  EXPECT_EQ(info.database, profilerDb);
  EXPECT_EQ(info.hostName, "node-a");
  EXPECT_EQ(info.hostUid, "18446744073709551000");
  EXPECT_THAT(info.devices, ElementsAre(0));
}

TEST_F(Summaries, NeedNoProfilerDatabase) {
  writeDbDump(dump, 1);
  fs::remove(profilerDb);
  expectExample();
}

TEST_F(Summaries, AreRecomputedWithoutTheAnalysisDatabase) {
  writeDbDump(dump, 1);
  fs::remove(analysisDb);
  expectExample();
}

TEST_F(Summaries, OnlyThoseAskedForAreFilledButStepsAlwaysAre) {
  writeTextDump(dump, 1);
  const RankProfile profile = readCleanly(Part::Links);
  EXPECT_EQ(profile.info.present, Part::Links);
  EXPECT_THAT(profile.stepTimes, IsEmpty());
  EXPECT_THAT(readCleanly({}).info.steps, ElementsAre(7));
}

TEST_F(Summaries, SurviveAddedAndReorderedColumnsAndTables) {
  writeDbDump(dump, 1);
  runSql(analysisDb, R"(
    CREATE TABLE status_info (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT);
    ALTER TABLE CommAnalyzerTime RENAME TO old;
    CREATE TABLE CommAnalyzerTime AS SELECT 1 depth, step STEP, idle_time, wait_time, transit_time,
      synchronization_time, elapse_time, start_timestamp, group_name, hccl_op_name FROM old;)");
  expectExample();
}

TEST_F(Summaries, TellAbsentCellsFromZero) {
  writeDbDump(dump, 1);
  runSql(analysisDb,
         "UPDATE StepTraceTime SET overlapped = NULL, stage = 'N/A', bubble = 0;"
         "ALTER TABLE StepTraceTime DROP preparing;");
  EXPECT_THAT(summariesOf(readCleanly()), Contains("7 time 300 400 - 500 100 - 0 300 -"));
}

/// A text dump without events, in which the figures that begin like `cells` are null.
class BlankCells : public Summaries {
 protected:
  void blank(const std::string& file, const std::vector<std::string>& cells) const {
    const std::string path = writeTextDump(dump, 1) + "/" + file;
    std::string json = readFile(path);
    for (const std::string& cell : cells) {
      const std::size_t figure = json.find(':', json.find(cell)) + 1;
      json.replace(figure, json.find_first_of(",}", figure) - figure, "null");
    }
    putFile(path, json);
  }
};

TEST_F(BlankCells, AreComputedFromTheRestOfTheirRow) {
  for (const char* cell : {"Elapse Time", "Transit Time", "Wait Time(ms)\": 0.29", "Idle Time",
                           "Bandwidth(GB/s)\": 20"}) {
    blank("communication.json", {cell});
    expectExample();
  }
}

TEST_F(BlankCells, AreSettledInADatabaseToo) {
  writeDbDump(dump, 1);
  runSql(analysisDb,
         "UPDATE CommAnalyzerTime SET elapse_time = NULL;"
         "UPDATE CommAnalyzerMatrix SET transit_size = 'N/A' WHERE rowid = 1");
  expectExample();
}

TEST_F(BlankCells, AreElseRecomputedFromTheEvents) {
  blank("communication.json", {"Elapse Time", "Wait Time"});
  writeProfilerDb(profilerDb, 1);
  expectExample();
  blank("communication_matrix.json", {"Transit Size"});
  expectExample();
}

TEST_F(BlankCells, IncludeTheStartAndAbsentKeys) {
  const std::string path = writeTextDump(dump, 1) + "/communication.json";
  std::string json = readFile(path);
  putFile(path, json.replace(json.find("Elapse Time"), 1, "x"));
  expectExample();

  blank("communication.json", {"Start Timestamp"});
  EXPECT_THAT(linesOf(readFirst(dump).notices), ElementsAre(HasSubstr("1 rows of its")));
  writeProfilerDb(profilerDb, 1);
  expectExample();
}

TEST_F(BlankCells, LeaveSoundRowsAsRecordedAndNeedNoSoundEvents) {
  blank("communication.json", {"Synchronization Time"});
  const auto recorded = summariesOf(readFirst(dump).profile);
  writeProfilerDb(profilerDb, 1);
  runSql(profilerDb,
         "DELETE FROM COMMUNICATION_OP WHERE rowid = 2; UPDATE COMMUNICATION_OP SET endNs = endNs "
         "+ 7000");
  EXPECT_EQ(summariesOf(readFirst(dump).profile), recorded);

  std::filesystem::remove(profilerDb);
  const std::string trace = std::filesystem::path(profilerDb).parent_path() / "trace_view.json";
  putFile(trace, "[{");
  EXPECT_THAT(linesOf(readFirst(dump).notices), ElementsAre(HasSubstr("1 rows of its")));
  std::filesystem::resize_file(trace, std::uintmax_t{11} << 30);
  EXPECT_EQ(summariesOf(readFirst(dump).profile), recorded);
}

TEST_F(BlankCells, ElseCostTheirRowWithAWarning) {
  blank("communication.json", {"Elapse Time", "Wait Time", "Transit Size(MB)\": 2"});
  const auto [profile, notices] = readFirst(dump);
  EXPECT_THAT(linesOf(notices), Contains(HasSubstr("communication.json: 2 rows of its")));
  ASSERT_EQ(profile.opSummaries.size(), 1);
  ASSERT_EQ(profile.opSummaries[0].transferCount, 1);
  EXPECT_EQ(profile.transfersOf(profile.opSummaries[0])[0].transport, Transport::Sdma);

  blank("communication_matrix.json", {"Transit Time"});
  const Reading links = readFirst(dump);
  EXPECT_THAT(linesOf(links.notices), ElementsAre(HasSubstr("matrix.json: 1 rows of its")));
  EXPECT_EQ(summariesOf(links.profile).size(), exampleSummaries(1).size() - 1);
}

TEST_F(Summaries, HaveNoStepWithoutStepMarks) {
  writeDbDump(dump, 1);
  runSql(profilerDb,
         "DROP TABLE STEP_TIME;"
         "CREATE TABLE PYTORCH_API AS SELECT '1700000000000000000' startNs,"
         "  '1700000000000001000' endNs, 1 name, 50001 type, 1 globalTid");
  runSql(analysisDb,
         "UPDATE StepTraceTime SET step = NULL; UPDATE CommAnalyzerTime SET step = 'step';"
         "UPDATE CommAnalyzerBandwidth SET step = 'step';"
         "UPDATE CommAnalyzerMatrix SET step = 'step'");
  expectExample(kNoStep);
  fs::remove(analysisDb);
  expectExample(kNoStep);
  EXPECT_THAT(readCleanly().info.steps, IsEmpty());
}

TEST_F(Summaries, KeepOpTimesWhenNothingWasMoved) {
  writeDbDump(dump, 1);
  runSql(analysisDb, "DELETE FROM CommAnalyzerBandwidth");
  EXPECT_EQ(readCleanly().opSummaries.size(), 2);
}

TEST_F(Summaries, CountAnUnknownTransportAsSdma) {
  writeDbDump(dump, 1);
  runSql(analysisDb, "UPDATE CommAnalyzerBandwidth SET transport_type = 'NEW' WHERE rowid < 3");
  const auto [profile, notices] = readFirst(dump);
  EXPECT_THAT(linesOf(notices), ElementsAre(HasSubstr("2 ops over \"NEW\" is counted as SDMA")));
  // The allReduce had that sum already.
  EXPECT_THAT(summariesOf(profile), Contains(HasSubstr("SDMA 2 0.1 20")));
  EXPECT_THAT(summariesOf(profile), Contains(HasSubstr("SDMA 1 0.05 20")));
}

TEST_F(Summaries, IncludeRowsThatAreStillInTheWriteAheadLog) {
  writeDbDump(folder / "live/a_ascend_pt", 1);
  const std::string live = folder / "live/a_ascend_pt/ASCEND_PROFILER_OUTPUT/analysis.db";
  runSql(live, "UPDATE StepTraceTime SET computing = 1");
  {
    sqlite::Database writer = sqlite::Database::openForUpdate(live);
    writer.execute("PRAGMA journal_mode = WAL; UPDATE StepTraceTime SET computing = 300");
    copyTree(folder / "live/a_ascend_pt", dump);
  }
  fs::remove_all(folder / "live");
  fs::remove(analysisDb + "-shm");
  const std::string before = readFile(analysisDb) + readFile(analysisDb + "-wal");

  expectExample();
  EXPECT_EQ(readFile(analysisDb) + readFile(analysisDb + "-wal"), before);
  EXPECT_FALSE(exists(analysisDb + "-shm"));
}

TEST_F(Summaries, LeaveNothingBesideADatabaseInWalMode) {
  writeDbDump(dump, 1);
  sqlite::Database::openForUpdate(analysisDb).execute("PRAGMA journal_mode = WAL");
  expectExample();
  EXPECT_FALSE(exists(analysisDb + "-wal") || exists(analysisDb + "-shm"));
}

TEST_F(Summaries, AreStepTimesAloneAtLevel0WhichTheContentTells) {
  writeDbDump(dump, 1);
  fs::remove(analysisDb);
  putFile(dump + "/profiler_info_1.json", "{}");
  EXPECT_EQ(readCleanly().info.level, Level::Level1);
  runSql(profilerDb, "UPDATE COMMUNICATION_TASK_INFO SET size = -1, srcRank = 4294967295");

  const RankProfile profile = readCleanly(kSummaries | Part::CommOpsIfNoSummaries);
  EXPECT_EQ(profile.info.level, Level::Level0);
  EXPECT_EQ(profile.info.present, Part::StepTimes | Part::CommOps);
}

TEST_F(Summaries, MetadataComesFromTheFileOrElseTheDatabase) {
  writeDbDump(dump, 1);
  runSql(profilerDb, R"(INSERT INTO META_DATA VALUES ('note', 'plain'),
    ('parallel_group_info', '{"stale": {}}'), ('ENV_VARIABLES', '{"HCCL_ALGO": "ring"}'),
    ('distributed_args', '{"data_parallel_size": 2.0, "rank": 1, "sequence_parallel": false}'))");
  const Metadata metadata = readCleanly().metadata;
  ASSERT_EQ(metadata.groups.size(), 1);
  EXPECT_EQ(metadata.groups[0].hash, "5862276093215481612");
  EXPECT_EQ(metadata.groups[0].role, "dp");
  EXPECT_EQ(metadata.groups[0].ownPosition, 1);
  EXPECT_THAT(metadata.groups[0].ranks, ElementsAre(0, 1));
  EXPECT_EQ(metadata.parallel,
            (ParallelSizes{.data = 2,
                           .json = R"({"data_parallel_size": 2, "sequence_parallel": false})"}));
  EXPECT_THAT(metadata.environment, ElementsAre(Pair("HCCL_ALGO", "ring")));
  EXPECT_THAT(metadata.other, ElementsAre(Pair("note", "\"plain\"")));
}

}  // namespace
}  // namespace rankscope::testing
