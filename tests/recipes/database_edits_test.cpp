// mstx2commop, p2p_pairing and pp_chart, on small databases.
#include <filesystem>

#include "communication_example.hpp"
#include "recipes/data/dualpipe.hpp"

namespace rankscope::testing::communication {
namespace {

namespace fs = std::filesystem;

/// An event on the host from `start`, whose task runs from 100 ns later on stream 5.
std::string mark(const std::string& message, Ns start, Ns duration = 50) {
  return fmt::format(R"(
    INSERT INTO STRING_IDS VALUES ({1}, '{0}');
    INSERT INTO MSTX_EVENTS VALUES ({1}, {1} + 1, {1}, {1}, 2);
    INSERT INTO TASK VALUES ({1} + 100, {1} + 100 + {2}, {1}, {1}, 5, 0);)",
                     message, start, duration);
}

std::string hcclMark(const char* op, const char* dataType, Ns start) {
  return mark(fmt::format(R"({{\"opName\": \"{}\",\"groupName\": \"group_name_0\",)"
                          R"(\"dataType\": \"{}\",\"count\": \"8\",\"streamId\": \"5\"}})",
                          op, dataType),
              start);
}

constexpr const char* kOpTables = R"(
  CREATE TABLE COMMUNICATION_OP (opName, startNs, endNs, groupName, opId);
  CREATE TABLE COMMUNICATION_TASK_INFO (globalTaskId, opId, taskType, srcRank, dstRank);
  INSERT INTO STRING_IDS VALUES (1, 'Notify_Wait');)";

/// Its tasks name each of `others`. `start` is its opId, and must be a multiple of 10.
std::string transfer(const char* verb, const std::string& group, Ns start, int own,
                     const std::vector<int>& others) {
  std::string sql = fmt::format(R"(
    INSERT INTO STRING_IDS VALUES ({0}, 'hcom_{1}__{2}_{0}_1'), ({0} + 1, '{3}');
    INSERT INTO COMMUNICATION_OP VALUES ({0}, {0}, {0} + 5, {0} + 1, {0});)",
                                start, verb, group.substr(1), group);
  Ns task = start;
  for (const int other : others) {
    sql += fmt::format(R"(INSERT INTO TASK VALUES ({0}, {0} + 1, NULL, {0}, 6, 0);
                          INSERT INTO COMMUNICATION_TASK_INFO VALUES ({0}, {1}, 1, {2}, {3});)",
                       task++, start, own, other);
  }
  return sql;
}

class DatabaseEdits : public ::testing::Test {
 protected:
  void dump(int rank, const std::string& sql) {
    databases_[rank] = writeDump(in_.path(), rank, sql);
  }
  std::string original(int rank = 0) const { return in_ / databases_.at(rank); }
  std::string copy(const std::string& folder, int rank = 0) const {
    return resultPath(out_.path(), folder + '/' + databases_.at(rank));
  }

  /// Returns what it printed on stderr.
  std::string run(const std::string& recipes, const Arguments& more = {}, int status = 0) const {
    const Finished finished = runRecipes(recipes, in_.path(), out_.path(), more);
    EXPECT_EQ(finished.status, status) << finished.err;
    return finished.err;
  }

  static Values column(const std::string& database, const std::string& table,
                       const std::string& name) {
    return columnOf(readTable(database, table), name);
  }
  Values ids(int rank) const {
    return column(copy("P2PPairing", rank), "COMMUNICATION_OP", "opConnectionId");
  }
  Values labels(int rank = 0) const {
    return column(copy("PPChart", rank), "StepTaskInfo", "name");
  }

  /// Rank `rank` of a DualPipeV job with two stages, which marks `passes` passes in step 1.
  void dualPipeDump(int rank, int microBatches, int passes, const std::string& more) {
    std::string sql = fmt::format(
        R"(INSERT INTO META_DATA VALUES ('pp_info', '{{"pp_type": "DualPipeV", "microbatch_num": {}}}');
           INSERT INTO STEP_TIME VALUES (1, 0, 50000); {})",
        microBatches, more);
    for (int i = 1; i <= passes; ++i)
      sql += mark(i % 2 == 1 ? "forward_step" : "backward_step", i * 1000);
    dump(rank, sql);
  }

  TempDir in_;
  TempDir out_;
  std::map<int, std::string> databases_;
};

constexpr const char* kTwoStages = R"(INSERT INTO META_DATA VALUES ('distributed_args',
  '{"pipeline_model_parallel_size": 2, "context_parallel_size": 2}');)";

TEST_F(DatabaseEdits, Mstx2CommopMakesOneOpOfEachEvent) {
  dump(0, "CREATE TABLE ENUM_HCCL_DATA_TYPE AS SELECT 4 id, 'FP32' name;" +
              hcclMark("HcclAllreduce", "fp32", 3000) + hcclMark("HcclSend", "na", 2000) +
              hcclMark("HcclAllreduce", "fp32", 1000) +
              mark(R"({"groupName": "not a call"})", 4000));
  run("mstx2commop");
  EXPECT_THAT(rowsOf(query(copy("Mstx2Commop"), R"(
      SELECT opId, n.value, startNs, endNs, connectionId, g.value AS g, relay, dataType, count,
             t.value AS t
      FROM COMMUNICATION_OP JOIN STRING_IDS n ON n.id = opName JOIN STRING_IDS g ON g.id = groupName
      JOIN STRING_IDS t ON t.id = opType)")),
              ElementsAre(RowIs(0, "HcclAllreduce__612_0_1", 1100, 1150, 1000, "group_name_0",
                                kNull, 4, 8, "HcclAllreduce_"),
                          RowIs(1, "HcclSend__612_0_1", 2100, 2150, 2000, "group_name_0", kNull,
                                65534, 8, "HcclSend_"),
                          RowIs(2, "HcclAllreduce__612_1_1", 3100, 3150, 3000, "group_name_0",
                                kNull, 4, 8, "HcclAllreduce_")));
  EXPECT_THAT(column(copy("Mstx2Commop"), "COMMUNICATION_OP", "opName"),
              ElementsAre(4001, 4004, 4006));
  EXPECT_THAT(analyseDumps("hccl_sum", resultPath(out_.path(), "Mstx2Commop"))
                  .rows("HcclAllRankStats", {"OpType", "Count"}),
              ElementsAre(RowIs("HcclAllreduce_", 2), RowIs("HcclSend_", 1)));
}

TEST_F(DatabaseEdits, Mstx2CommopLeavesRecordedOpsAlone) {
  dump(0, kOpTables + transfer("send", "1001", 10, 0, {1}) + hcclMark("HcclSend", "fp32", 1000));
  run("mstx2commop");
  EXPECT_FALSE(exists(copy("Mstx2Commop")));
}

TEST_F(DatabaseEdits, Mstx2CommopCannotRunWithoutEvents) {
  dump(0, mark("forward", 1000));
  EXPECT_THAT(run("mstx2commop", {}, 1), HasSubstr("no MSTX events of communication ops"));
}

TEST_F(DatabaseEdits, P2pPairingCountsEachGroupApart) {
  dump(0, kOpTables + transfer("send", "1111", 10, 0, {1}) + transfer("send", "1222", 20, 0, {1}) +
              transfer("send", "1222", 30, 0, {1, 1}) + transfer("receive", "1222", 40, 0, {1}) +
              transfer("allReduce", "1222", 50, 0, {1}));
  dump(1, kOpTables + transfer("receive", "1222", 10, 1, {0}) +
              transfer("Recv", "1222", 20, 1, {0}) + transfer("send", "1222", 30, 1, {0}) +
              transfer("send", "1222", 40, 1, {0, 2}));
  dump(2, kOpTables + transfer("allReduce", "1222", 10, 2, {0}));
  EXPECT_THAT(run("p2p_pairing"), HasSubstr("rank 1: p2p_pairing leaves out 1 sends and receives"));
  EXPECT_THAT(ids(0), ElementsAre("111_0_1_0", "222_0_1_0", "222_0_1_1", "222_1_0_0", kNull));
  EXPECT_THAT(ids(1), ElementsAre("222_0_1_0", "222_0_1_1", "222_1_0_0", kNull));
  EXPECT_FALSE(exists(copy("P2PPairing", 2)));
}

TEST_F(DatabaseEdits, P2pPairingSpellsOutGroupsThatShareTheirDigits) {
  dump(0, kOpTables + transfer("send", "1222", 10, 0, {1}));
  dump(2, kOpTables + transfer("send", "7222", 10, 0, {1}));
  run("p2p_pairing");
  EXPECT_THAT(ids(0), ElementsAre("1222_0_1_0"));
  EXPECT_THAT(ids(2), ElementsAre("7222_0_1_0"));
}

TEST_F(DatabaseEdits, PpChartListsThePassesOfTheChosenStep) {
  dump(0, "INSERT INTO STEP_TIME VALUES (1, 0, 4500), (2, 4501, 9000);" +
              mark("Forward_step", 1000) + mark("backward_step", 2000) +
              mark("WeightGradStore.pop", 3000) + mark("WeightGradStore", 4000) +
              mark("forward_step", 5000));
  run("pp_chart", {"--step_id", "1"});
  EXPECT_THAT(rowsOf(readTable(copy("PPChart"), "StepTaskInfo")),
              ElementsAre(RowIs("FP", 1100, 1150, 0), RowIs("BP", 2100, 2150, 1),
                          RowIs("BP", 3100, 3150, 1)));
}

TEST_F(DatabaseEdits, PpChartLabelsDualPipeByThePositionInThePipelineGroup) {
  dualPipeDump(1, 4, 13,
               R"(INSERT INTO META_DATA VALUES ('parallel_group_info',
                  '{"g": {"group_name": "pp", "global_ranks": [0, 1]}}');)" +
                   (kTwoStages + mark("forward_inside", 1010, 5)) + mark("forward_after", 60000));
  EXPECT_THAT(run("pp_chart"), HasSubstr("1 passes that lie in no step"));
  EXPECT_THAT(labels(1), ElementsAre("0", "4", "1", "5", "2F", "4B", "6F+0B", "3F+5B", "7F+1B",
                                     "6B", "2B", "7B", "3B"));
  EXPECT_THAT(column(copy("PPChart", 1), "StepTaskInfo", "type"),
              ElementsAre(1, 1, 1, 1, 3, 3, 3, 3, 3, 5, 5, 6, 6));
}

TEST_F(DatabaseEdits, PpChartFallsBackWhereTheScheduleDoesNotFit) {
  dualPipeDump(1, 4, 13, kTwoStages);  // with context parallelism, on stage 0
  dualPipeDump(2, 4, 13, kTwoStages);
  EXPECT_THAT(run("pp_chart"), HasSubstr("rank 1: pp_chart uses FP and BP"));
  EXPECT_THAT(labels(1), AllOf(SizeIs(13), Each(::testing::AnyOf("FP", "BP"))));
  EXPECT_THAT(labels(2), Contains("6F+0B"));
}

TEST_F(DatabaseEdits, PpChartFallsBackWithTooFewMicroBatches) {
  dualPipeDump(0, 3, 2, kTwoStages);
  EXPECT_THAT(run("pp_chart"), HasSubstr("3 micro-batches are fewer than twice the 2 stages"));
  EXPECT_THAT(labels(), ElementsAre("FP", "BP"));
}

TEST(DualPipe, TheFirstStageComputesTheLogits) {
  std::string labels;
  for (const auto& [name, type] : recipes::DualPipe{2, 4}.labels(0))
    labels += fmt::format(" {}/{}", name, type);
  EXPECT_EQ(labels,
            " 0/0 1/0 2/1 4/1 logits/2 4b/2 4w/2 5/2 logits/3 3F+5B/3 6F+0B/3 logits/4 6B/4 "
            "7F+1B/4 logits/5 7B/5 2B/6 3B/6");
}

TEST_F(DatabaseEdits, RecipesInOnePassShareOneCopy) {
  dump(0, kOpTables + transfer("send", "1001", 10, 0, {1}) + mark("forward", 1000));
  dump(1, hcclMark("HcclRecv", "fp32", 1000) + mark("backward", 2000));
  fs::permissions(original(), fs::perms::owner_read);
  const std::string before = readFile(original(0)) + readFile(original(1));
  run("mstx2commop,p2p_pairing,pp_chart");
  EXPECT_EQ(readFile(original(0)) + readFile(original(1)), before);
  EXPECT_TRUE(fs::equivalent(copy("PPChart", 0), copy("P2PPairing", 0)));
  EXPECT_TRUE(fs::equivalent(copy("PPChart", 1), copy("Mstx2Commop", 1)));
  EXPECT_EQ(fs::status(copy("PPChart")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(ids(0), ElementsAre("001_0_1_0"));
  EXPECT_THAT(labels(0), ElementsAre("FP"));
  EXPECT_THAT(column(copy("PPChart", 1), "COMMUNICATION_OP", "startNs"), ElementsAre(1100));
}

TEST_F(DatabaseEdits, InPlaceChangesTheDumpAndCanBeRepeated) {
  dump(0, kOpTables + transfer("send", "1001", 10, 0, {1}) + mark("forward", 1000));
  run("pp_chart", {"--in_place"});
  EXPECT_THAT(column(original(), "COMMUNICATION_OP", "opConnectionId"), ElementsAre("001_0_1_0"));
  EXPECT_THAT(column(original(), "StepTaskInfo", "name"), ElementsAre("FP"));
  EXPECT_FALSE(exists(resultPath(out_.path(), "PPChart")));
  const std::string once = folderAsText(in_.path());
  run("pp_chart", {"--in_place"});
  EXPECT_EQ(folderAsText(in_.path()), once);
}

TEST_F(DatabaseEdits, AnEditThatFailsHalfwayLeavesItsFileAsItWas) {
  const std::string rows = hcclMark("HcclSend", "fp32", 1000) + mark("forward", 2000);
  dump(0, rows + "CREATE VIEW StepTaskInfo AS SELECT 1");
  dump(1, rows);
  const std::string before = folderAsText(in_ / "rank0_ascend_pt");
  EXPECT_THAT(run("pp_chart", {"--in_place"}, 3), HasSubstr("rank 0"));
  EXPECT_EQ(folderAsText(in_ / "rank0_ascend_pt"), before);
  EXPECT_THAT(column(original(1), "StepTaskInfo", "name"), ElementsAre("FP"));
  run("pp_chart", {"--in_place", "--rank_list", "0"}, 1);
}

TEST_F(DatabaseEdits, CopiesKeepTheirPathsWhenTheInputIsALink) {
  dump(0, mark("forward", 1000));
  fs::create_directory_symlink(in_.path(), out_ / "link");
  EXPECT_EQ(runRecipes("pp_chart", out_ / "link", out_.path()).status, 0);
  EXPECT_THAT(labels(), ElementsAre("FP"));
}

TEST_F(DatabaseEdits, RanksThatShareADatabaseGetACopyEachAndCannotChangeIt) {
  dump(0, "SELECT 1");
  const auto chart = [&](Settings settings) {
    std::vector<RankProfile> ranks = ranksWith({{}, {}});
    for (RankProfile& rank : ranks) {
      rank.info.path = fs::canonical(in_.path());
      rank.info.database = original();
      rank.marks.push_back({.deviceSpan = Interval{1, 2}});
      rank.marks[0].name = rank.strings.intern("forward");
    }
    settings.input = in_.path();
    return analyse("pp_chart", std::move(ranks), settings);
  };
  EXPECT_THAT(chart({}).files, ElementsAre(::testing::Key(StartsWith("PPChart/rank_0/")),
                                           ::testing::Key(StartsWith("PPChart/rank_1/"))));
  EXPECT_THAT(chart(withOptions({{"in_place", "true"}})).notices,
              Contains(HasSubstr("it holds several ranks")));
}

TEST(DatabaseEditsOfText, ARankWithoutADatabaseGetsItsRowsAsCsv) {
  std::vector<RankProfile> ranks =
      ranksWith({{{.name = "hcom_receive__001_0_1", .notifies = {{1, 0}}}}});
  ranks[0].info.path = "/dumps/a";
  EXPECT_THAT(analyse("p2p_pairing", std::move(ranks), {.input = "/dumps"}).files,
              ElementsAre(::testing::Pair(
                  "P2PPairing/a/rank_0/opConnectionId.csv",
                  "opId,opName,opConnectionId\r\n,hcom_receive__001_0_1,001_0_1_0\r\n")));
}

}  // namespace
}  // namespace rankscope::testing::communication
