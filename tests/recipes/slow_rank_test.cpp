#include <rapidcheck.h>

#include <algorithm>

#include "communication_example.hpp"
#include "recipes/communication/outliers.hpp"

namespace rankscope::testing::communication {
namespace {

using recipes::lateArrivals;
using Durations = std::vector<Ns>;

/// `n` values from 0 to 1000: `low`, then 1000 until only `high` remain.
Durations sample(std::size_t n, Durations low, const Durations& high = {}) {
  low.resize(n - high.size(), 1000);
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

TEST(LateArrivals, DixonsRatioMustExceedTheCriticalValue) {
  EXPECT_THAT(lateArrivals(sample(3, {0, 995})), ElementsAre(0));
  EXPECT_THAT(lateArrivals(sample(3, {0, 994})), IsEmpty());
  EXPECT_THAT(lateArrivals(sample(7, {0, 681})), ElementsAre(0));
  EXPECT_THAT(lateArrivals(sample(7, {0, 680})), IsEmpty());
  EXPECT_THAT(lateArrivals(sample(100, {0, 1, 342})), ElementsAre(0));
  EXPECT_THAT(lateArrivals(sample(100, {0, 1, 341})), IsEmpty());
}

TEST(LateArrivals, LargerSamplesIgnoreFurtherOutliers) {
  EXPECT_THAT(lateArrivals(sample(7, {0}, {9000})), IsEmpty());
  EXPECT_THAT(lateArrivals(sample(8, {0}, {9000})), ElementsAre(0));
  EXPECT_THAT(lateArrivals(sample(10, {0, 1})), IsEmpty());
  EXPECT_THAT(lateArrivals(sample(11, {0, 1})), ElementsAre(0));
  EXPECT_THAT(lateArrivals(sample(13, {0}, {9000, 9000})), IsEmpty());
  EXPECT_THAT(lateArrivals(sample(14, {0}, {9000, 9000})), ElementsAre(0));
}

TEST(LateArrivals, FindsOneAmongEqualValuesButNoneAmongTwoOrAllEqual) {
  EXPECT_THAT(lateArrivals(Durations{500, 500, 10, 500}), ElementsAre(2));
  EXPECT_THAT(lateArrivals(Durations{500, 500, 500}), IsEmpty());
  EXPECT_THAT(lateArrivals(Durations{1, 500}), IsEmpty());
}

TEST(LateArrivals, AboveAHundredRanksThreeSigmaDecides) {
  EXPECT_THAT(lateArrivals(sample(101, {0, 1000, 5})), ElementsAre(0, 2));
  EXPECT_THAT(lateArrivals(sample(101, {1000, 999}, {9000})), ElementsAre(1));
  EXPECT_THAT(lateArrivals(sample(101, {0}, {2000})), ElementsAre(0));
  EXPECT_THAT(lateArrivals(sample(101, {})), IsEmpty());
}

TEST(LateArrivals, AddingToEveryDurationChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    auto durations = *rc::gen::container<Durations>(rc::gen::inRange<Ns>(900, 1000));
    durations.push_back(*rc::gen::inRange<Ns>(0, 1000));
    const std::vector<std::size_t> late = lateArrivals(durations);
    for (Ns& duration : durations) duration += 1 << 20;
    RC_ASSERT(lateArrivals(durations) == late);
    if (!late.empty()) RC_ASSERT(durations[late[0]] == std::ranges::min(durations));
  }));
}

TEST(SlowRank, VotesForTheRankThatWaitedLeastInNanoseconds) {
  const Analysed result = analyse("slow_rank", ranksWith(oneCollective({5000, 5000, 1000, 5000})));
  EXPECT_THAT(result.rows("SlowRank"), ElementsAre(RowIs(2, 1)));
  EXPECT_THAT(result.rows("SlowOpStats"),
              ElementsAre(RowIs("2", allReduce(0), "1001", 1000 * kMs - 1000, 4, 4000, 2000, 1000,
                                4000, 5000, 5000, 5000, 16000)));
  EXPECT_THAT(result.summary,
              ElementsAre("slow_rank: a rank arrived late at 1 of 1 collectives", "  rank 2: at 1",
                          ::testing::HasSubstr("`rankscope cluster`")));
}

TEST(SlowRank, NamesNoRankOnTheTerminalForArrivingFromAnotherStage) {
  std::vector<RankProfile> ranks = ranksWith(oneCollective({5000, 5000, 1000, 5000}));
  for (RankProfile& rank : ranks) rank.metadata.groups = {{.role = "pp", .ranks = {0, 1, 2, 3}}};
  const Analysed result = analyse("slow_rank", std::move(ranks));
  EXPECT_THAT(result.rows("SlowRank"), ElementsAre(RowIs(2, 1)));
  EXPECT_THAT(result.summary.at(1), StartsWith("  no rank is named for 1 that span pipeline"));
}

TEST(SlowRank, SkipsOnlyTheCollectiveThatAMemberLacks) {
  std::vector<std::vector<Op>> ops = oneCollective({5000, 5000, 1000, 5000});
  for (const int rank : {0, 1, 3})
    ops[rank].push_back({allReduce(1), 2000 * kMs, rank == 1 ? 1 : 900});
  const Analysed result = analyse("slow_rank", ranksWith(ops));
  EXPECT_THAT(result.rows("SlowRank"), ElementsAre(RowIs(2, 1)));
  EXPECT_THAT(result.notices, ElementsAre(HasSubstr("leaves out 1 collectives")));
}

TEST(SlowRank, ListsCollectivesByTimeAndMatchesARepeatedNameInOrder) {
  std::vector<std::vector<Op>> ops(3);
  for (int i = 0; i < 30; ++i) {
    for (int rank = 0; rank < 3; ++rank) {
      ops[rank].push_back({allReduce(i % 20), i * kMs, rank == i % 3 ? 1 : 900});
    }
  }
  const Analysed result = analyse("slow_rank", ranksWith(ops));
  EXPECT_THAT(result.rows("SlowRank"), ElementsAre(RowIs(0, 10), RowIs(1, 10), RowIs(2, 10)));
  const Rows votes = result.rows("SlowOpStats", {"Timestamp", "SlowRank"});
  ASSERT_THAT(votes, SizeIs(30));
  for (int i = 0; i < 30; ++i) EXPECT_THAT(votes[i], RowIs(i * kMs, std::to_string(i % 3)));
}

TEST(SlowRank, KeepsTheOrderOfVotesOverALongCapture) {
  std::vector<std::vector<Op>> ops(3);
  std::vector<::testing::Matcher<const Rows::value_type&>> expected;
  for (int index = 0; index < 40; ++index) {
    const Ns end = (index + 1) * 100 * kMs;
    for (int rank = 0; rank < 3; ++rank) {
      const Ns duration = rank == index % 2 ? kUs : kMs;
      ops[rank].push_back({allReduce(index), end - duration, duration});
    }
    expected.push_back(RowIs(std::to_string(index % 2), allReduce(index)));
  }
  const Analysed result = analyse("slow_rank", ranksWith(ops));
  EXPECT_THAT(result.rows("SlowOpStats", {"SlowRank", "OpName"}),
              ::testing::ElementsAreArray(expected));
  EXPECT_THAT(result.rows("SlowRank"), ElementsAre(RowIs(0, 20), RowIs(1, 20)));
}

TEST(SlowRank, SendsAndReceivesInAnySpellingGetNoVote) {
  for (const char* name :
       {"hcom_batchSendRecv__001_0_1", "HcclSend__001_0_1", "HcclRecv__001_0_1"}) {
    std::vector<std::vector<Op>> ops = oneCollective({5000, 5000, 1000, 5000});
    for (std::vector<Op>& own : ops) own[0].name = name;
    const Analysed result = analyse("slow_rank", ranksWith(ops));
    EXPECT_THAT(result.rows("SlowRank"), IsEmpty());
    EXPECT_THAT(result.rows("SlowOpStats"), IsEmpty());
  }
}

}  // namespace
}  // namespace rankscope::testing::communication
