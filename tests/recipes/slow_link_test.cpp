#include <cmath>

#include "communication_example.hpp"

namespace rankscope::testing::communication {
namespace {

using Ops = std::vector<std::vector<Op>>;

/// Adds `count` collectives of `elements` that transmit for 100 ns, measured on rank 0; the last
/// takes `last` ns, measured on rank 1.
void addBucket(Ops& ops, int count, Ns last, std::int64_t elements = 100) {
  ops.resize(2);
  for (int i = 0; i < count; ++i) {
    const int index = static_cast<int>(ops[0].size());
    const bool isLast = i == count - 1;
    ops[0].push_back({allReduce(index), index * kMs, isLast ? last + 7 : 100});
    ops[1].push_back({allReduce(index), index * kMs, isLast ? last : 150});
    ops[0].back().count = ops[1].back().count = elements;
  }
}

TEST(SlowLink, FlagsABucketAndNamesTheRanksThatMeasuredItsExtremes) {
  Ops ops;
  addBucket(ops, 11, 1200);
  const Analysed result = analyse("slow_link", ranksWith(ops));
  // 20 rows of 100 and 2 of 1200: mean 200, squared deviations 20 * 100^2 + 2 * 1000^2.
  const double deviation = std::sqrt(2'200'000.0 / 21);
  EXPECT_THAT(result.rows("SlowLinkSum"),
              ElementsAre(RowIs("hcom_allReduce_2_400", 22, 200, deviation, 100, 100, 100, 100,
                                1200, 4400, 1000 / deviation, 1, 0)));
  EXPECT_THAT(result.rows("SlowLinkOps"),
              AllOf(SizeIs(22), Contains(RowIs(0, "1001", 1207, allReduce(10), "hcom_allReduce_",
                                               "FP32", 400, 1200, 2))));
}

TEST(SlowLink, NoOutlierGivesEmptyTables) {
  Ops ops;
  addBucket(ops, 10, 1234);
  addBucket(ops, 20, 100, 7);
  const Analysed result = analyse("slow_link", ranksWith(ops));
  EXPECT_THAT(result.rows("SlowLinkSum"), IsEmpty());
  EXPECT_THAT(result.rows("SlowLinkOps"), IsEmpty());
  EXPECT_THAT(result.summary, ElementsAre(StartsWith("slow_link: 0 of 2 buckets"),
                                          ::testing::HasSubstr("`rankscope cluster`")));
}

TEST(SlowLink, TopNumLimitsTheBucketsButNotTheOps) {
  Ops ops;
  addBucket(ops, 11, 9000, 1);
  addBucket(ops, 20, 500, 2);
  const Analysed result = analyse("slow_link", ranksWith(ops), withOptions({{"top_num", "1"}}));
  EXPECT_THAT(result.rows("SlowLinkSum", {"opTypeRelatedRanksDataSize"}),
              ElementsAre(RowIs("hcom_allReduce_2_8")));
  EXPECT_THAT(result.rows("SlowLinkOps"), SizeIs(62));
}

TEST(SlowLink, BatchesOfSendsAreNoCollectives) {
  Ops ops;
  addBucket(ops, 11, 1200);
  for (std::vector<Op>& own : ops) {
    for (Op& op : own) op.name.replace(5, 9, "batchSendRecv");
  }
  EXPECT_THAT(analyse("slow_link", ranksWith(ops)).rows("SlowLinkOps"), IsEmpty());
}

TEST(SlowLink, ReportsOpsOfUnknownSize) {
  const Op unsized{.name = allReduce(1), .start = kMs, .duration = 5, .dataType = "N/A"};
  EXPECT_THAT(analyse("slow_link", ranksWith({{{allReduce(0), 0, 5}, unsized}})).notices,
              ElementsAre(HasSubstr("leaves out 1 ops")));
  EXPECT_THAT(analyse("slow_link", ranksWith({{unsized}})).failure,
              HasSubstr("count and data type"));
}

}  // namespace
}  // namespace rankscope::testing::communication
