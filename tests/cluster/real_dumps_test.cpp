// The real dumps: agreement with msprof-analyze, the cells that it gets wrong, and what MindStudio
// Insight needs.
#include "support/sqlite.hpp"
#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

class RealDumps : public SmallJob {
 protected:
  void SetUp() override { REQUIRE_SHARED_DATA(); }

  void analyse(const std::string& input, const Arguments& more = {}) const {
    const Finished finished = rankscope(Arguments{"-d", input, "-o", temp / "out"} + more);
    ASSERT_EQ(finished.status, 0) << finished.err;
  }
  AssertionResult agreesWithPeerOn(const std::string& name) const {
    return agreesWithPeer(sharedPath("data/expected/" + name + "/all"), results);
  }
  void expectInsightToShowAll() const {
    const Finished asked = runCommand({"python3", sharedPath("tools/insight_queries.py"), results});
    EXPECT_EQ(asked.status, 0) << asked.out << asked.err;
  }
  /// Writable copies of the summaries of qwen3-4rank, in `dumps`.
  void copyQwen() const {
    for (const auto& entry : fs::recursive_directory_iterator(realDump("qwen3-4rank"))) {
      const std::string name = entry.path().filename();
      if (name != "analysis.db" && !name.starts_with("profiler_")) continue;
      copyTree(entry.path(), dumps / entry.path().lexically_relative(realDump("qwen3-4rank")));
    }
  }
};

class EachRealDump : public RealDumps, public WithParamInterface<std::string> {};

TEST_P(EachRealDump, GivesWhatMsprofAnalyzeGives) {
  analyse(realDump(GetParam()));
  EXPECT_TRUE(agreesWithPeerOn(GetParam()));
}

TEST_P(EachRealDump, AnswersWhatInsightAsks) {
  analyse(realDump(GetParam()));
  expectInsightToShowAll();
  if (GetParam().find("-db-") != std::string::npos) return;
  // Insight takes these for text, and analyses them itself if this file is missing.
  EXPECT_TRUE(exists(results + "/cluster_communication.json"));
}

TEST_F(RealDumps, WithoutPreparingNoRowEndsInAnEmptyCell) {
  for (const std::string rank : {"0", "1"}) {
    putFile(dumps + "/rank" + rank + "/step_trace_time.csv",
            "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
            "Bubble,Communication(Not Overlapped and Exclude Receive)\n1,5,0,0,0,2,7,0,0\n");
  }
  analyse(dumps);
  expectInsightToShowAll();
}

INSTANTIATE_TEST_SUITE_P(Cluster, EachRealDump,
                         ::testing::Values("pytorch-db-level0", "pytorch-db-level1",
                                           "pytorch-db-level2", "pytorch-text-level0",
                                           "pytorch-text-level1", "pytorch-text-level2",
                                           "qwen3-4rank", "qwen3-4rank-text"));

TEST_F(RealDumps, DatabasesExportedAsTextGiveTheStandardFilesWithStages) {
  analyse(realDump("qwen3-4rank"), {"--export_type", "text"});
  // The profiler's own CSV has coarser step times than its database.
  copyTree(sharedPath("data/expected/qwen3-4rank-text/all"), temp / "peer");
  fs::remove(temp / "peer/cluster_step_trace_time.csv");
  EXPECT_TRUE(agreesWithPeer(temp / "peer", results));
  EXPECT_THAT(readFile(results + "/cluster_step_trace_time.csv"),
              HasSubstr("\r\n13,stage,\"(0, 1)\",231290.1,"));
}

TEST_F(RealDumps, LinkedDatabaseDumpsAreReadAsSuch) {
  fs::create_directory(dumps);
  for (const auto& dump : fs::directory_iterator(realDump("pytorch-db-level1"))) {
    fs::create_directory_symlink(dump, dumps / dump.path().filename());
  }
  analyse(dumps);
  EXPECT_TRUE(agreesWithPeerOn("pytorch-db-level1"));
}

TEST_F(RealDumps, TheMetadataFileGivesADatabaseItsGroupsStagesAndIndexes) {
  analyse(realDump("qwen3-4rank"));
  EXPECT_THAT(
      select("SELECT group_id || ' ' || pg_name || rank_set FROM CommunicationGroupMapping"),
      AllOf(SizeIs(12), Each(TextThat(MatchesRegex("group_name_[0-9]+ [a-z_]+\\(.*"))),
            Contains("group_name_22 pp(1,3)")));
  EXPECT_THAT(
      rowsOf(readTable(results + "/cluster_analysis.db", "ClusterStepTraceTime"),
             {"index", "dp_index", "pp_index", "tp_index", "computing", "free"}),
      ElementsAre(RowIs("0", 0, 0, 0, _, _), RowIs("1", 1, 0, 0, _, _), RowIs("2", 0, 1, 0, _, _),
                  RowIs("3", 1, 1, 0, _, _), RowIs("(0,1)", kNull, kNull, kNull, 231290.1, 158558),
                  RowIs("(2,3)", kNull, kNull, kNull, 401131.7, 147520.2)));
}

TEST_F(RealDumps, RatiosAreFilledOnOpsAndTotals) {
  analyse(realDump("qwen3-4rank"));
  // As many as in the profiler's communication.json.
  EXPECT_THAT(
      select("SELECT sum(wait_time_ratio > 0) || ' ' || sum(synchronization_time_ratio > 0) "
             "FROM ClusterCommunicationTime WHERE start_timestamp > 0"),
      ElementsAre("36 31"));
  // Of these 11 packets, one is below 32 MB.
  EXPECT_THAT(select("SELECT DISTINCT large_packet_ratio FROM ClusterCommunicationBandwidth WHERE "
                     "hccl_op_name = 'Total Op Info' AND rank_id = 0 AND band_type = 'HCCS' AND "
                     "group_name = '5862276114690318097'"),
              ElementsAre(0.9091));
}

TEST_F(RealDumps, UnknownIndexesAreNullAndEachDeviceHasItsDump) {
  const std::string input = realDump("pytorch-db-level1");
  analyse(input);
  EXPECT_THAT(select("SELECT coalesce(dp_index, pp_index, tp_index) FROM ClusterStepTraceTime"),
              ElementsAre(kNull, kNull));
  EXPECT_THAT(select("SELECT name FROM sqlite_master"), Not(Contains("ClusterBaseInfo")));
  EXPECT_THAT(select("SELECT profilePath FROM RankDeviceMap"),
              ElementsAre(input + "/rank0_ascend_pt", input + "/rank1_ascend_pt"));
}

TEST_F(RealDumps, ColumnsHaveTheTypesThatInsightNeeds) {
  analyse(realDump("qwen3-4rank"));
  EXPECT_THAT(select("SELECT DISTINCT typeof(step) || typeof(\"index\") FROM ClusterStepTraceTime"),
              ElementsAre("texttext"));
  const char* columns =
      "SELECT t.name || '.' || c.name || ' ' || c.type FROM sqlite_master t, "
      "pragma_table_info(t.name) c WHERE t.name GLOB 'C[lo]*' ORDER BY t.name, c.cid";
  const Table peers =
      query(sharedPath("data/expected/qwen3-4rank/all/cluster_analysis.db"), columns);
  EXPECT_EQ(select(columns), columnOf(peers, columnNamesOf(peers).front()));
}

TEST_F(RealDumps, PacketCellsAreNumbersWhateverTheInputHolds) {
  copyQwen();
  auto input =
      sqlite::Database::openForUpdate(dumpOf(dumps, 1) + "/ASCEND_PROFILER_OUTPUT/analysis.db");
  input.execute(
      "UPDATE CommAnalyzerBandwidth SET package_size = NULL, count = 'N/A', "
      "total_duration = 9e999");
  input.close();
  analyse(dumps);
  EXPECT_THAT(select("SELECT DISTINCT package_size + count + total_duration "
                     "FROM ClusterCommunicationBandwidth WHERE rank_id = 1"),
              ElementsAre(0));
}

TEST_F(RealDumps, LinksToARankWithoutADumpStay) {
  copyQwen();
  const char* links = "SELECT count(*) FROM ClusterCommunicationMatrix WHERE src_rank < 3";
  const Table peers = query(sharedPath("data/expected/qwen3-4rank/all/cluster_analysis.db"), links);
  fs::remove_all(dumpOf(dumps, 3));
  analyse(dumps);
  EXPECT_EQ(select(links), columnOf(peers, "count(*)"));
}

}  // namespace
}  // namespace rankscope::testing
