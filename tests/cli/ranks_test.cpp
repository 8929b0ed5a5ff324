// Ranks that are absent, unreadable, unlike the others or not asked for.
#include "testing/small_job.hpp"

namespace rankscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;

constexpr const char* kListedRanks =
    "SELECT DISTINCT \"index\" FROM ClusterStepTraceTime WHERE type = 'rank'";

class Ranks : public SmallJob {
 protected:
  std::string missing(const std::string& who) const {
    return "warning: " + who + ": " + dumps +
           ": the dump is missing, so only the other ranks are analysed; copy it there, or profile "
           "every rank\n";
  }
  void replaceMetadata(int rank, const std::string& json) const {
    putFile(dumpOf(dumps, rank) + "/profiler_metadata.json", json);
  }
};

TEST_F(Ranks, AGapInTheNumbersIsOneWarningAndNoError) {
  simulate(dumps, {"--absent_ranks", "0,2", "--no_metadata"});
  const Finished finished = run({"-m", "communication_time"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.err, missing("ranks 0, 2"));
  EXPECT_THAT(select(kListedRanks), ElementsAre("1", "3", "4", "5"));
}

TEST_F(Ranks, TheLastOnesAreMissedByTheWorldSizeOrByTheGroups) {
  simulate(dumps, {"--no_metadata"});
  replaceMetadata(0, R"({"distributed_args": {"world_size": 7}})");
  EXPECT_THAT(run().err, StartsWith(missing("rank 6")));
  replaceMetadata(0, R"({"parallel_group_info": {"g": {"global_ranks": [8, 0]}}})");
  EXPECT_EQ(run().err, missing("ranks 6-8"));
}

TEST_F(Ranks, OneThatIsUnreadableOrUnparsedIsNamedOnce) {
  simulate(dumps);
  putFile(dumpOf(dumps, 1) + "/ASCEND_PROFILER_OUTPUT/analysis.db", "damaged");
  const std::string unparsed = dumpOf(dumps, 4);
  fs::remove_all(unparsed + "/ASCEND_PROFILER_OUTPUT");
  putFile(unparsed + "/FRAMEWORK/torch.op_range", "");
  const Finished finished = run();
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, MatchesRegex("warning: rank 4: [^\n]*not been parsed[^\n]*\n"
                                         "warning: rank 1: [^\n]*analysis.db[^\n]*\n"));
  EXPECT_THAT(select(kListedRanks), ElementsAre("0", "2", "3", "5"));
}

TEST_F(Ranks, ThoseNotAskedForAreNoGap) {
  simulate(dumps, {"--absent_ranks", "2"});
  EXPECT_EQ(run({"--rank_list", "1,4"}).err, "");
  EXPECT_EQ(rankscope({"-d", dumpOf(dumps, 3) + "/", "-o", temp / "one"}).err, "");
  EXPECT_THAT(run({"--rank_list", "1-2"}).err,
              MatchesRegex("warning: --rank_list names ranks without a dump: 2;[^\n]*\n"));
}

TEST_F(Ranks, TextAmongDbIsAnalysedAndNamed) {
  simulate(dumps);
  ASSERT_EQ(run().status, 0);
  const char* sql =
      "SELECT rank_id || hccl_op_name || group_name || step || ' ' || round(elapsed_time, 4) "
      "FROM ClusterCommunicationTime ORDER BY 1";
  const Values allDb = select(sql);
  simulate(temp / "text", {"--format", "text"});
  fs::remove_all(dumpOf(dumps, 2));
  fs::rename(dumpOf(temp / "text", 2), dumps + "/2_ascend_pt");

  const Finished mixed = run();
  EXPECT_EQ(mixed.status, 0);
  EXPECT_THAT(mixed.err, MatchesRegex("warning: rank 2: text files, where others have db[^\n]*\n"));
  EXPECT_EQ(select(sql), allDb);
}

TEST_F(Ranks, OneOfAnotherLevelOrOtherStepsIsAnalysedAndNamed) {
  simulate(dumps);
  simulate(temp / "short", {"--steps", "1"});
  fs::remove_all(dumpOf(dumps, 5));
  fs::rename(dumpOf(temp / "short", 5), dumps + "/5_ascend_pt");
  putFile(dumpOf(dumps, 1) + "/profiler_info_1.json",
          R"({"config": {"experimental_config": {"_profiler_level": "Level0"}}})");
  const Finished finished = run();
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("warning: rank 1: Level0, where others have Level1"));
  EXPECT_THAT(finished.err, HasSubstr("warning: rank 5: steps 13, where others have steps 13-14"));
  EXPECT_THAT(select(kListedRanks), SizeIs(6));
}

TEST_F(Ranks, RankListAndStepIdNarrowEveryTable) {
  simulate(dumps);
  const Finished finished = run({"--rank_list", "1,4", "--step_id", "14"});
  EXPECT_THAT(finished.out, ContainsRegex("^Read 2 ranks .1, 4.[^\n]*; step 14\\.\n"));
  EXPECT_THAT(select("SELECT step || type || \"index\" FROM ClusterStepTraceTime"),
              ElementsAre("14rank1", "14rank4", "14stage(1)", "14stage(4)"));
  for (const char* source :
       {"rank_id FROM ClusterCommunicationTime", "rank_id FROM ClusterCommunicationBandwidth",
        "CAST(src_rank AS INT) FROM ClusterCommunicationMatrix"}) {
    EXPECT_THAT(select(std::string("SELECT DISTINCT step || ' ' || ") + source),
                UnorderedElementsAre("step14 1", "step14 4"));
  }
  EXPECT_THAT(select("SELECT rank_set FROM CommunicationGroupMapping WHERE pg_name = 'pp'"),
              ElementsAre("(1,4)"));
}

TEST_F(Ranks, RankListAndStepIdNarrowEveryTextFile) {
  simulate(dumps, {"--format", "text"});
  ASSERT_EQ(run({"--rank_list", "1,4", "--step_id", "14"}).status, 0);
  EXPECT_THAT(
      readFile(results + "/cluster_step_trace_time.csv"),
      MatchesRegex("Step,[^\n]*\n14,rank,1,[^\n]*\n14,rank,4,[^\n]*\n(14,stage,[^\n]*\n){2}"));
  EXPECT_THAT(readFile(results + "/communication_group.json"), HasSubstr(R"("p2p": [[1, 4]])"));
  for (const char* file : {"/cluster_communication.json", "/cluster_communication_matrix.json"}) {
    EXPECT_THAT(readFile(results + file),
                AllOf(HasSubstr(R"j("(1, 4)": {"step14")j"), Not(HasSubstr("step13")),
                      Not(ContainsRegex("\"[0235](-[0-5])?\": \\{"))));
  }
}

TEST_F(Ranks, ARankOrStepThatNoDumpHasIsNoResult) {
  simulate(dumps);
  const Finished rank = run({"--rank_list", "9"});
  EXPECT_EQ(rank.status, 1);
  EXPECT_EQ(rank.err, "error: no rank of --rank_list has a dump; choose among 0-5\n");
  const Finished step = run({"--step_id", "9"});
  EXPECT_EQ(step.status, 1);
  EXPECT_EQ(step.err, "error: the dumps have no step 9; give --step_id one of 13-14\n");
  EXPECT_FALSE(testing::exists(results));
}

}  // namespace
}  // namespace rankscope::testing
