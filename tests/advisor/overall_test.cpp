#include "advisor/advisor_testing.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

TEST(TimeBreakdown, SplitsOneWindow) {
  Rank rank;
  rank.call(0, 50, "aten::conv2d").call(1, 9, "aten::copy_");
  rank.kernel(1000, 1000, {.name = "trans", .type = "TransData", .call = 1})
      .kernel(2000, 2000, {"mm", "MatMulV2", "AI_CORE"});
  rank.kernel(9000, 500, {"aclnnInplaceCopy_TensorMove", "TensorMove"}).kernel(10'500, 500);
  rank.collective(3000, 5000).transfer(3000, 5, Transport::Sdma, 16, 1);
  rank->opSummaries[0].waitMs = 0.5;
  const Overview overview = overviewOf(advise(rank), "time_breakdown");
  EXPECT_THAT(columnOf(overview.evidence.rows, "Duration(ms)"),
              ElementsAre(4, 0, 1, 2, 0.5, 0.5, 0, 4, 0.5, 1, 2.5, 2, 0, 2, 10));
  EXPECT_THAT(rowsOf(overview.evidence.in(Language::Chinese)).at(0),
              RowIs("计算时长", 4, "40.00%"));
}

TEST(TimeBreakdown, CountsKernelsThatCommunicateAsCommunication) {
  Rank rank;
  rank.kernel(0, 1000, {"mm", "MatMulV2", "AI_CORE"})
      .kernel(1000, 3000, {"allreduceAicpuKernel", "allreduceAicpuKernel", "AI_CPU"})
      .kernel(4000, 2000, {"mc2", "MatmulAllReduce", "MIX_AIC"})
      .collective(1000, 3000);
  const Report report = advise(rank);
  EXPECT_THAT(overviewOf(report, "time_breakdown").summary.en,
              HasSubstr("1.000 ms computing, 5.000 ms of communication"));
  EXPECT_EQ(outcomeOf(report, "aicpu"), "clean");
}

TEST(TimeBreakdown, TakesWaitsFromTheOpsOfAllRanks) {
  std::vector<RankProfile> ranks;
  for (const int id : {0, 1}) {
    const double arrival = id == 0 ? 2000 : 8000;
    Rank rank(id);
    rank.kernel(1000, arrival - 1000).collective(arrival, 9000 - arrival);
    rank.transfer(arrival, (9000 - arrival) / 1000, Transport::Sdma, 16, 0);
    rank->stepTimes = {{.step = 1, .computing = arrival - 1000, .notOverlapped = 9000 - arrival}};
    ranks.push_back(rank.take());
  }
  const Rows rows = rowsOf(overviewOf(advise(std::move(ranks)), "time_breakdown").evidence.rows,
                           {"Duration(ms)"});
  // Rank 0 waits 6 ms, and both then transfer for 1 ms.
  EXPECT_THAT(Rows(rows.begin() + 7, rows.begin() + 11),
              ElementsAre(RowIs(4), RowIs(3), RowIs(1), RowIs(0)));
}

TEST(Overviews, ShowTheBusiestDeviceOfARank) {
  std::vector<RankProfile> ranks;
  for (const int id : {0, 1}) {
    Rank rank(id);
    rank.kernel(0, 10).kernel(1000, 4000);
    rank->kernels[0].device = 0;
    rank->kernels[1].device = 5;
    rank->stepTimes = {{.step = 1, .device = 0, .computing = 10},
                       {.step = 1, .device = 5, .computing = 4000}};
    ranks.push_back(rank.take());
  }
  const Report report = advise(std::move(ranks));
  EXPECT_THAT(overviewOf(report, "time_breakdown").summary.en, HasSubstr("4.000 ms computing"));
  EXPECT_THAT(columnOf(overviewOf(report, "slow_rank").evidence.rows, "compute(us)"),
              ElementsAre(4000, 4000));
}

TEST(TimeBreakdown, LeadsTheOverviews) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("pytorch-db-level1"));
  ASSERT_EQ(report.overviews.size(), 3);
  EXPECT_EQ(report.overviews.front().check, "time_breakdown");
}

TEST(TimeBreakdown, IsNotShownWithoutKernels) {
  const Report report = advise(Rank().gc(0, 1));
  EXPECT_THAT(outcomeOf(report, "time_breakdown"), HasSubstr("no kernels"));
  EXPECT_THAT(report.overviews, IsEmpty());
}

Report adviseOnVariables(Metadata::Entries variables, Producer producer = Producer::PyTorch) {
  Rank rank;
  rank->info.producer = producer;
  rank->metadata.environment = std::move(variables);
  rank->stepTimes = {{.step = 1, .computing = 700, .free = 300}};
  return advise(rank);
}

TEST(Environment, FiresOnEachRule) {
  const Metadata::Entries variables{{"ASCEND_GLOBAL_LOG_LEVEL", "2"},
                                    {"HCCL_RDMA_TC", "100"},
                                    {"HCCL_RDMA_SL", "3"},
                                    {"ACLNN_CACHE_LIMIT", "9999"},
                                    {"HOST_CACHE_CAPACITY", ""},
                                    {"PYTORCH_NPU_ALLOC_CONF", "max_split_size_mb:32"},
                                    {"ASCEND_LAUNCH_BLOCKING", "1"},
                                    {"HCCL_ALGO", "level0:NA"}};
  const Advice advice = findingOf(adviseOnVariables(variables), "environment");
  EXPECT_EQ(advice.count, 8);
  EXPECT_EQ(advice.stakeUs, 300);
  EXPECT_THAT(outcomeOf(adviseOnVariables(variables, Producer::MindSpore), "environment"),
              HasSubstr("MindSpore"));
}

TEST(Environment, PassesGoodValuesAndUnrecordedVariables) {
  const Report report =
      adviseOnVariables({{"ASCEND_GLOBAL_LOG_LEVEL", "3"},
                         {"HCCL_RDMA_TC", ""},
                         {"ACLNN_CACHE_LIMIT", "10000"},
                         {"PYTORCH_NPU_ALLOC_CONF", "a:1, expandable_segments: True"},
                         {"ASCEND_LAUNCH_BLOCKING", "0"}});
  EXPECT_EQ(outcomeOf(report, "environment"), "clean");
}

}  // namespace
}  // namespace rankscope::advisor
