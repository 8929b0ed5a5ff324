#include <gmock/gmock.h>

#include <filesystem>

#include "testing/agent.hpp"
#include "testing/files.hpp"
#include "testing/results.hpp"

namespace rankscope::testing {
namespace {

using ::testing::HasSubstr;

class Compare : public ::testing::Test {
 protected:
  void SetUp() override { REQUIRE_SHARED_DATA(); }

  Json message(const std::string& dump, const Arguments& more) const {
    return askAgent(Arguments{"compare", "-d", realDump(dump), "-o", out.path()} + more)["message"];
  }

  TempDir out;
};

// The figures are msprof-analyze's, from `advisor all -bp` on the same two ranks.
TEST_F(Compare, AgreesWithMsprofAnalyze) {
  const Json result = message("pytorch-db-level2/rank0_ascend_pt",
                              {"-bp", realDump("pytorch-db-level1/rank0_ascend_pt"), "--reports"});
  const Json& kernels = result["Kernel compare of Target and Be"];
  EXPECT_EQ(kernels["data"].size(), 33U);
  const Json matMul = rowWith(kernels, "MatMulV2");
  EXPECT_EQ(matMul["Order Id"], 1) << "it loses most";
  EXPECT_EQ(matMul["Total Duration(us)"], 968.939);
  EXPECT_EQ(matMul["Benchmark  Max Duration(us)"], 358.247);
  EXPECT_EQ(matMul["Diff Total Ratio"], 0.9887);

  const Json& calls = result["Api compare of Target and Bench"];
  EXPECT_EQ(calls["data"].size(), 133U);
  const Json to = rowWith(calls, "aten::to");
  EXPECT_NEAR(to["Total Duration(ms)"], 7.64, 0.005);
  EXPECT_NEAR(to["Self Time(ms)"], 0.67, 0.005);
  EXPECT_NEAR(to["Benchmark  Self Time(ms)"], 0.68, 0.005);
  EXPECT_EQ(to["Calls"], 15);
  EXPECT_THAT(readBackText(result["result_files"]["xlsx"]),
              HasSubstr("[1, 'MatMulV2', 'AI_CORE', 968.939, "));
}

TEST_F(Compare, TakesTwoRanksOfOneDump) {
  const Json result = message("qwen3-4rank-text",
                              {"--rank_list", "2", "--benchmark_rank", "0", "--group_by", "name"});
  ASSERT_EQ(result["comparisons"].size(), 1U) << "these dumps have no host calls";
  const Json& sheet = result["Kernel compare of Rank2 and Ran"];
  EXPECT_EQ(sheet["headers"][2], "Input Shape");
  EXPECT_TRUE(std::is_sorted(sheet["data"].begin(), sheet["data"].end(),
                             [](const Json& a, const Json& b) { return a.back() > b.back(); }));
}

TEST_F(Compare, NeverSetsARankBesideItself) {
  for (const int rank : {0, 1}) {
    const Json result = message("pytorch-db-level0", {"--benchmark_rank", std::to_string(rank)});
    EXPECT_EQ(result["comparisons"][0]["target"]["rank"], 1 - rank);
  }
}

TEST_F(Compare, GoesRankByRank) {
  const Json result = message("pytorch-db-level0", {"-bp", realDump("pytorch-db-level0")});
  ASSERT_EQ(result["Rank compare"]["data"].size(), 2U);
  EXPECT_EQ(result["Rank compare"]["data"][1].back(), 0);
  EXPECT_EQ(result["comparisons"][0]["lost_us_per_step"], 0);
}

TEST_F(Compare, MeetsALevel0DumpAtTheKernelNames) {
  for (const char* grouping : {"type", "name"}) {
    const Json result =
        message("pytorch-db-level2/rank0_ascend_pt",
                {"-bp", realDump("pytorch-db-level0/rank0_ascend_pt"), "--group_by", grouping});
    const Json row =
        rowWith(result["Kernel compare of Target and Be"], "aclnnMm_MatMulCommon_MatMulV2");
    EXPECT_EQ(row["Calls"], 5);
    EXPECT_EQ(row["Benchmark  Calls"], 5);
  }
}

TEST_F(Compare, MeetsAGpuTraceAtTheOperators) {
  const Json result = message("pytorch-db-level0/rank0_ascend_pt",
                              {"-bp", sharedPath("data/gpu/pytorch-alexnet.json.gz")});
  // AlexNet's five convolutions, on both sides.
  const Json convolutions = rowWith(result["Kernel compare of Target and Be"], "aten::conv2d");
  EXPECT_EQ(convolutions["Calls"], 5);
  EXPECT_EQ(convolutions["Benchmark  Calls"], 10) << "its trace has two passes";
  EXPECT_THAT(std::string(result["comparisons"][0]["summary"]), HasSubstr("without step marks"));
}

TEST_F(Compare, SaysWhatIsMissing) {
  const auto error = [&](const std::string& dump, const Arguments& more) {
    return message(dump, more).value("err", "");
  };
  EXPECT_THAT(error("pytorch-db-level0/rank0_ascend_pt", {}), HasSubstr("nothing to compare"));
  EXPECT_THAT(error("pytorch-db-level0", {"--benchmark_rank", "9"}), HasSubstr("--benchmark_rank"));
  EXPECT_THAT(error("pytorch-db-level0", {"--benchmark_step_id", "9"}),
              HasSubstr("--benchmark_step_id one of 50"));
  EXPECT_THAT(error("qwen3-4rank/rank_2_ascend_pt", {"-bp", realDump("pytorch-db-level0")}),
              HasSubstr("the benchmark has ranks 0-1, and the target 2"));
}

TEST(CompareACluster, DetailsTheRankThatLosesMostAndBlamesNoWaitingCall) {
  const TempDir dir;
  const Arguments job{"simulate", "--tp", "2", "--pp", "1", "--dp", "2", "-o"};
  ASSERT_EQ(rankscope(job + Arguments{dir / "before"}).status, 0);
  ASSERT_EQ(rankscope(job + Arguments{dir / "now", "--fault", "rank=3,cause=gc,cost=25"}).status,
            0);
  const Arguments compare{"compare", "-d", dir / "now", "-bp", dir / "before", "-o", dir / "out"};
  EXPECT_THAT(rankscope(compare).out,
              HasSubstr("In detail: rank 3 against the benchmark's rank 3"));

  // Rank 0 only waits longer, in `aten::item`.
  const Json result = askAgent(compare + Arguments{"--rank_list", "0", "-l", "cn"})["message"];
  const Json waiting = rowWith(result["results"]["apis"][0], "aten::item");
  const double longerMs =
      waiting["Waiting(ms)"].get<double>() - waiting["Benchmark  Waiting(ms)"].get<double>();
  EXPECT_GT(longerMs, 5);
  EXPECT_LT(waiting["Time Lost(us)"], 100);
  EXPECT_TRUE(result["results"].contains("OverallMetrics"));
  EXPECT_TRUE(result.contains("changes"));
}

TEST(CompareACluster, PassesOverTheSlowestRankIfItHasNoEvents) {
  const TempDir dir;
  ASSERT_EQ(rankscope({"simulate", "-o", dir / "job"}).status, 0);  // rank 11 is slow
  const Arguments compare{"compare", "-d", dir / "job", "-o", dir / "out", "-l", "en"};
  EXPECT_THAT(rankscope(compare).out, ::testing::ContainsRegex("ank ?11"));

  for (const auto& entry : std::filesystem::recursive_directory_iterator(dir / "job")) {
    if (entry.path().filename() == "ascend_pytorch_profiler_11.db") std::filesystem::remove(entry);
  }
  const Finished without = rankscope(compare);
  EXPECT_EQ(without.status, 0) << without.err;
  EXPECT_THAT(without.out, ::testing::Not(::testing::ContainsRegex("ank ?11")));
  EXPECT_THAT(without.out, HasSubstr("MatMul"));
}

}  // namespace
}  // namespace rankscope::testing
