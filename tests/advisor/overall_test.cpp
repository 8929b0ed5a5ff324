#include "advisor/advisor_testing.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

/// The milliseconds of that row.
double timeOf(const Report& report, std::string_view name) {
  for (const Values& row : rowsOf(overviewOf(report, "time_breakdown").evidence.rows)) {
    if (row[0].text().ends_with(name)) return row[1].number();
  }
  return -1;
}

TEST(TimeBreakdown, SetsTheBudgetUnderThePeersHeadings) {
  Rank rank;
  rank->stepWindows[0].span.end = 10'000'000;
  rank.kernel(0, 1000).kernel(1000, 3000, {"mm", "MatMulV2", "AI_CORE"});
  rank.collective(4000, 4000).kernel(9500, 500);
  rank->stepTimes = {{.step = 1, .computing = 4500, .notOverlapped = 4000, .free = 1500}};
  const Evidence evidence = overviewOf(advise(rank), "time_breakdown").evidence;
  EXPECT_THAT(
      rowsOf(evidence.rows, {"Performance Index", "Duration(ms)", "part"}),
      ElementsAre(RowIs("Computing Time", 4.5, kNull), RowIs("    -- Matmul", 3, "compute"),
                  RowIs("    -- Vector", 1.5, "compute"),
                  RowIs("Uncovered Communication Time", 4, kNull), RowIs("    -- Wait", 0, kNull),
                  RowIs("    -- Transmit", 4, kNull), RowIs("        -- unknown", 4, "transfer"),
                  RowIs("Free Time", 1.5, kNull), RowIs("    -- unknown", 1.5, "idle"),
                  RowIs("E2E Time", 10, kNull)));
  EXPECT_THAT(rowsOf(evidence.in(Language::Chinese)).at(0),
              RowIs("计算时长", 4.5, "45.00%", kNull, kNull));
}

TEST(Overviews, CountKernelsThatCommunicateAsCommunication) {
  std::vector<RankProfile> ranks;
  for (const int id : {0, 1}) {
    Rank rank(id);
    rank.kernel(1000, 1000, {"mm", "MatMulV2", "AI_CORE"})
        .kernel(2000, 3000, {"allreduceAicpuKernel", "allreduceAicpuKernel", "AI_CPU"})
        .collective(2000, 3000);
    rank->stepTimes = {{.step = 1, .computing = 4000, .notOverlapped = 0, .overlapped = 3000}};
    ranks.push_back(rank.take());
  }
  const Report report = advise(std::move(ranks));
  EXPECT_EQ(timeOf(report, "Computing Time"), 1);
  EXPECT_EQ(timeOf(report, "Communication Time"), 3);
  EXPECT_THAT(
      rowsOf(overviewOf(report, "slow_rank").evidence.rows, {"compute(us)", "communication(us)"}),
      ElementsAre(RowIs(1000, 3000), RowIs(1000, 3000)));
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
  const Report report = advise(std::move(ranks));
  // Rank 0 waits 6 ms, and both then transfer for 1 ms.
  EXPECT_EQ(timeOf(report, "Wait"), 3);
  EXPECT_EQ(timeOf(report, "Transmit"), 1);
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
  EXPECT_EQ(timeOf(report, "Computing Time"), 4);
  EXPECT_THAT(columnOf(overviewOf(report, "slow_rank").evidence.rows, "compute(us)"),
              ElementsAre(4000, 4000));
}

TEST(TimeBreakdown, LeadsTheOverviews) {
  REQUIRE_SHARED_DATA();
  const Report report = adviseOnDumps(realDump("pytorch-db-level1"));
  ASSERT_EQ(report.overviews.size(), 3);
  EXPECT_EQ(report.overviews.front().check, "time_breakdown");
}

TEST(TimeBreakdown, IsNotShownWithoutStepTimes) {
  const Report report = advise(Rank().gc(0, 1));
  EXPECT_THAT(outcomeOf(report, "time_breakdown"), HasSubstr("no step times"));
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
  // Blocking launches explain the idle time, which the diagnosis prices.
  const Advice advice = adviseOnVariables(variables).findings.at(0);
  EXPECT_THAT(advice.witnesses, ElementsAre("environment"));
  EXPECT_EQ(advice.evidence.back().rows.rowCount(), 8U);
  EXPECT_THAT(remediesOf(advice), HasSubstr("ASCEND_LAUNCH_BLOCKING"));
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
