// The recipes on communication, run as a user would on real and simulated dumps.
#include <filesystem>

#include "communication_example.hpp"
#include "simulate/simulate.hpp"

namespace rankscope::testing::communication {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSummaries =
    "communication_group_map,communication_time_sum,communication_matrix_sum";
constexpr const char* kAnalyses =
    "hccl_sum,slow_rank,slow_link,communication_bottleneck,cluster_time_summary";

std::string databaseIn(const TempDir& output) {
  return resultPath(output.path(), "cluster_analysis.db");
}

/// Three stages of one replica, which send and receive.
simulation::Scenario pipeline() {
  return {.pipeline = 3,
          .data = 1,
          .microbatches = 3,
          .batchedExchange = false,
          .steps = 1,
          .counters = simulation::Counters::None};
}

TEST(CommunicationRecipes, AgreeWithThePeerOnRealDumps) {
  REQUIRE_SHARED_DATA();
  for (const std::string dump : {"pytorch-db-level1", "pytorch-db-level2"}) {
    const TempDir out;
    ASSERT_EQ(runRecipes(kAnalyses, realDump(dump), out.path()).status, 0);
    for (const char* recipe : {"hccl_sum", "cluster_time_summary", "communication_bottleneck"}) {
      EXPECT_TRUE(agreesWithPeer(sharedPath(fmt::format("data/expected/{}/{}", dump, recipe)),
                                 resultPath(out.path())));
    }
  }
}

TEST(CommunicationRecipes, Level0HasATimeSummaryAndBlamesNoLaterKernel) {
  REQUIRE_SHARED_DATA();
  const std::string dumps = realDump("pytorch-db-level0");
  const Analysed summary = analyseDumps("cluster_time_summary", dumps);
  const Rows rows = summary.rows(
      "ClusterTimeSummary",
      {"communication", "communicationWaitStageTime", "communicationTransmitStageTime"});
  ASSERT_THAT(rows, SizeIs(2));
  for (const Values& row : rows)
    EXPECT_NEAR(row[0].number(), row[1].number() + row[2].number(), 1e-3);
  EXPECT_THAT(analyseDumps("communication_bottleneck", dumps)
                  .rows("CommunicationBottleneck", {"reason"})[0],
              RowIs(TextThat(StartsWith("[Device-bound] Tasks are not aligned"))));
}

TEST(CommunicationRecipes, AskALevel2DumpOfSummariesForItsTimeline) {
  REQUIRE_SHARED_DATA();
  EXPECT_THAT(analyseDumps("p2p_pairing", realDump("qwen3-4rank")).failure,
              HasSubstr("keep the database or trace_view.json"));
}

TEST(CommunicationRecipes, TheThreeSummariesGiveTheTablesOfClusterAloneOrBesideIt) {
  REQUIRE_SHARED_DATA();
  const std::string dumps = realDump("pytorch-db-level2");
  const TempDir alone;
  const TempDir together;
  ASSERT_EQ(runRecipes(kSummaries, dumps, alone.path()).status, 0);
  ASSERT_EQ(runRecipes(std::string("all,") + kSummaries, dumps, together.path()).status, 0);
  EXPECT_TRUE(agreesWithPeer(sharedPath("data/expected/pytorch-db-level2/all"),
                             resultPath(together.path())));
  for (const auto& [table, rows] : {std::pair("CommunicationGroupMapping", 1),
                                    {"ClusterCommunicationTime", 10},
                                    {"ClusterCommunicationBandwidth", 42},
                                    {"ClusterCommunicationMatrix", 28}}) {
    EXPECT_THAT(rowsOf(readTable(databaseIn(alone), table)),
                AllOf(SizeIs(rows), rowsOf(readTable(databaseIn(together), table))));
  }
}

TEST(CommunicationRecipes, WriteThePeersCsvFilesFromText) {
  REQUIRE_SHARED_DATA();
  const TempDir out;
  putFile(resultPath(out.path(), "ClusterTimeSummary/cluster_time_summary_1.csv"),
          "an earlier run's");
  const Finished run = runRecipes(fmt::format("{},{}", kAnalyses, kSummaries),
                                  realDump("pytorch-text-level2"), out.path());
  ASSERT_EQ(run.status, 0) << run.err;
  const std::string statistics =
      "Count,Mean(Us),Std(Us),Min(Us),Q1(Us),Median(Us),Q3(Us),Max(Us),Sum(Us)";
  const std::pair<std::string, std::string> headings[] = {
      {"HcclSum/all_stats.csv", "OpType," + statistics + "\r\nhcom_allReduce_,8,"},
      {"HcclSum/rank_stats.csv", "OpType," + statistics + ",Rank\r\n"},
      {"HcclSum/top_op_stats.csv", "OpName," + statistics + ",MinRank,MaxRank\r\n"},
      {"HcclSum/group_name_map.csv", "GroupName,GroupId,Ranks\r\n"},
      {"SlowRankAnalysis/rank_stats.csv", "rankId,slowAffectCount\r\n"},
      {"SlowRankAnalysis/slow_op_stats.csv", "SlowRank,OpName,GroupName,Timestamp," + statistics},
      {"SlowLink/slow_link_sum.csv",
       "opTypeRelatedRanksDataSize," + statistics + ",offsetRatio,maxRank,minRank"},
      {"SlowLink/slow_link_ops.csv",
       "rankId,groupName,communicationTime,opName,opType,dataType,dataSize,transmitTime,"
       "relatedRanks"},
      {"CommunicatonBottleneckAnalysis/communication_bottleneck.csv",
       "Start Time(us),End Time(us),Duration(us),Communication Op,Slow Rank ID,Fast Rank "
       "ID,Reason"},
      {"CommunicationTimeSum/cluster_communication_time.csv", "step,rank_id,hccl_op_name,"},
      {"CommunicationTimeSum/cluster_communication_bandwidth.csv", "step,rank_id,hccl_op_name,"},
      {"CommMatrixSum/cluster_communication_matrix.csv", "step,hccl_op_name,group_name,"},
  };
  for (const auto& [file, heading] : headings) {
    EXPECT_THAT(readFile(resultPath(out.path(), file)), StartsWith(heading)) << file;
  }
  const std::vector<fs::directory_entry> summaries(
      fs::directory_iterator(resultPath(out.path(), "ClusterTimeSummary")), {});
  ASSERT_THAT(summaries, SizeIs(1));
  EXPECT_THAT(summaries[0].path().filename().string(),
              ::testing::MatchesRegex("cluster_time_summary_[0-9]{14}.csv"));
  EXPECT_THAT(
      readFile(summaries[0].path()),
      StartsWith(
          "Rank,Step,Step Time(us),Computation(us),Communication Not Overlap Computation(us),"));
}

TEST(CommunicationRecipes, TextAndDatabaseGiveTheSameWaits) {
  const TempDir asDatabase;
  const TempDir asText;
  simulation::Scenario scenario = pipeline();
  simulation::simulate(scenario, asDatabase.path());
  scenario.format = DumpFormat::Text;
  simulation::simulate(scenario, asText.path());
  const ColumnNames columns{"rank",
                            "step",
                            "stepTime",
                            "communicationWaitStageTime",
                            "communicationTransmitStageTime",
                            "memory",
                            "memoryNotOverlapComputationCommunication"};
  const Analysed fromDatabase = analyseDumps("cluster_time_summary", asDatabase.path());
  EXPECT_THAT(fromDatabase.notices, IsEmpty());
  EXPECT_THAT(
      analyseDumps("cluster_time_summary", asText.path()).rows("ClusterTimeSummary", columns),
      AllOf(SizeIs(3), fromDatabase.rows("ClusterTimeSummary", columns)));
}

TEST(CommunicationRecipes, APlainPipelineIsPairedAlikeWithoutItsTasks) {
  const auto waits = [](Level level) {
    const TempDir dumps;
    simulation::Scenario scenario = pipeline();
    scenario.pipeline = scenario.microbatches = 4;
    scenario.level = level;
    simulation::simulate(scenario, dumps.path());
    return analyseDumps("cluster_time_summary", dumps.path())
        .rows("ClusterTimeSummary", {"communicationWaitStageTime"});
  };
  EXPECT_EQ(waits(Level::Level0), waits(Level::Level1));
}

TEST(CommunicationRecipes, ARerunRemovesTheStaleCopiesOfRanksButNotItsInput) {
  const TempDir dumps;
  const TempDir out;
  simulation::simulate(pipeline(), dumps.path());
  const std::string copies = resultPath(out.path(), "P2PPairing");
  const auto ranksCopied = [&] {
    return std::ranges::count_if(fs::directory_iterator(copies), [](const auto& entry) {
      return entry.path().string().ends_with("_ascend_pt");
    });
  };
  ASSERT_EQ(runRecipes("p2p_pairing", dumps.path(), out.path()).status, 0);
  ASSERT_EQ(runRecipes("p2p_pairing", copies, out.path(), {"--rank_list", "0"}).status, 0);
  EXPECT_EQ(ranksCopied(), 3);

  const std::string ofCopies = resultPath(copies, "cluster_analysis.db");
  putFile(ofCopies, "mine");
  putFile(copies + "/notes.txt", "mine");
  ASSERT_EQ(runRecipes("p2p_pairing", dumps.path(), out.path(), {"--rank_list", "0"}).status, 0);
  EXPECT_EQ(ranksCopied(), 1);
  EXPECT_TRUE(exists(ofCopies));
  EXPECT_TRUE(exists(copies + "/notes.txt"));
}

TEST(CommunicationRecipes, GiveOneResultAtAnyProcessCountAndLeaveTheDumpsAlone) {
  const TempDir dumps;
  simulation::Scenario scenario = pipeline();
  scenario.pipeline = 2;
  scenario.data = 4;
  scenario.mstx = true;
  scenario.faults = {{.target = 1, .size = 1.5}};
  simulation::simulate(scenario, dumps.path());
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(dumps.path())) {
    if (file.path().filename() == "ascend_pytorch_profiler_7.db")
      runSql(file.path(), "DROP TABLE COMMUNICATION_OP");
  }
  const std::string before = folderAsText(dumps.path());

  const Arguments arguments{
      "cluster",
      "-d",
      dumps.path(),
      "--bp",
      dumps.path(),
      "-m",
      fmt::format(
          "{},{},cluster_time_compare_summary,export_summary,mstx2commop,p2p_pairing,pp_chart",
          kAnalyses, kSummaries)};
  const TempDir one;
  const TempDir three;
  const Finished alone = rankscope(arguments + Arguments{"-o", one.path()});
  ASSERT_EQ(alone.status, 0) << alone.err;
  EXPECT_THAT(alone.err, ::testing::Not(HasSubstr("cannot run")));
  const Finished launched = mpirun(3, arguments + Arguments{"-o", three.path()});
  ASSERT_EQ(launched.status, 0) << launched.err;
  EXPECT_TRUE(folderAsText(one.path()) == folderAsText(three.path()));
  EXPECT_TRUE(folderAsText(dumps.path()) == before);
  EXPECT_THAT(columnOf(readTable(databaseIn(three), "SlowRank"), "rankId"), Contains(1));
}

}  // namespace
}  // namespace rankscope::testing::communication
