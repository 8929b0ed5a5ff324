#include <cmath>

#include "communication_example.hpp"

namespace rankscope::testing::communication {
namespace {

std::vector<RankProfile> twoRanks() {
  const std::string send = "hcom_send__001_2_1";
  return ranksWith({{{allReduce(0), 0, 100}, {allReduce(1), 1000, 200}, {send, 2000, 50}},
                    {{allReduce(0), 0, 300}, {allReduce(1), 1000, 600}}});
}

TEST(HcclSum, PoolsDurationsByTypeOverAllRanks) {
  // 100, 200, 300, 600: squared deviations 40000 + 10000 + 0 + 90000.
  EXPECT_THAT(analyse("hccl_sum", twoRanks()).rows("HcclAllRankStats"),
              ElementsAre(RowIs("hcom_allReduce_", 4, 300, std::sqrt(140000.0 / 3), 100, 175, 250,
                                375, 600, 1200),
                          RowIs("hcom_send_", 1, 50, kNull, 50, 50, 50, 50, 50, 50)));
}

TEST(HcclSum, ListsEachRanksTypes) {
  EXPECT_THAT(analyse("hccl_sum", twoRanks()).rows("HcclPerRankStats", {"Rank", "OpType", "SumNs"}),
              ElementsAre(RowIs(0, "hcom_allReduce_", 300), RowIs(0, "hcom_send_", 50),
                          RowIs(1, "hcom_allReduce_", 900)));
}

TEST(HcclSum, KeepsTheOpsWithTheLongestMeans) {
  const Analysed result = analyse("hccl_sum", twoRanks(), withOptions({{"top_num", "2"}}));
  EXPECT_THAT(result.rows("HcclTopOpStats", {"OpName", "MeanNs", "MinRank", "MaxRank"}),
              ElementsAre(RowIs(allReduce(1), 400, 0, 1), RowIs(allReduce(0), 200, 0, 1)));
  EXPECT_THAT(result.summary[0], StartsWith("hccl_sum: 5 communication ops"));
}

TEST(HcclSum, ATopNumOfZeroMeansFifteen) {
  std::vector<Op> ops;
  ops.reserve(100);
  for (int i = 0; i < 100; ++i) ops.push_back({allReduce(i), i * kUs, i});
  const Analysed result = analyse("hccl_sum", ranksWith({ops}), withOptions({{"top_num", "0"}}));
  const Values means = columnOf(result.table("HcclTopOpStats"), "MeanNs");
  ASSERT_THAT(means, SizeIs(15));
  EXPECT_EQ(means.front(), 99);
  EXPECT_EQ(means.back(), 85);
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("--top_num 0")));
}

TEST(HcclSum, KeepsApartGroupsThatShareTheirDigits) {
  const Analysed result = analyse("hccl_sum", ranksWith({{{allReduce(0), 0, 10, "7001"}},
                                                         {{allReduce(0), 0, 90, "5001"}},
                                                         {{allReduce(0), 0, 10, "7001"}}}));
  EXPECT_THAT(result.rows("HcclTopOpStats", {"Count", "MeanNs", "MinRank", "MaxRank"}),
              ElementsAre(RowIs(1, 90, 1, 1), RowIs(2, 10, 0, 0)));
  EXPECT_THAT(result.rows("HcclGroupNameMap"),
              ElementsAre(RowIs("5001", "001", "1"), RowIs("7001", "001", "0;2")));
}

TEST(HcclSum, NamesAGroupByItsIdAndTheEndOfItsHash) {
  EXPECT_THAT(analyse("hccl_sum", ranksWith({{{allReduce(0), 0, 10, "group_name_0"}}}))
                  .rows("HcclGroupNameMap"),
              ElementsAre(RowIs("group_name_0", "612", "0")));
}

TEST(HcclSum, AStepTakesTheOpsThatItLaunched) {
  std::vector<RankProfile> ranks =
      ranksWith({{{allReduce(0), 150, 10, "1001", 1}, {allReduce(1), 170, 20, "1001", 2}}});
  ranks[0].stepWindows = {{1, {0, 100}}, {2, {101, 200}}};
  EXPECT_THAT(analyse("hccl_sum", std::move(ranks), {.step = 1}).rows("HcclTopOpStats", {"OpName"}),
              ElementsAre(RowIs(allReduce(0))));
}

}  // namespace
}  // namespace rankscope::testing::communication
