#include "advisor/advisor_testing.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

Report adviseOnJob(const Arguments& arguments) {
  const TempDir folder;
  const Finished simulated =
      testing::rankscope(Arguments{"simulate", "-o", folder / "dumps", "--tp", "1", "--layers", "2",
                                   "--microbatches", "4", "--steps", "2", "--summaries_only"} +
                         arguments);
  EXPECT_EQ(simulated.status, 0) << simulated.err;
  return adviseOnDumps(folder / "dumps");
}

TEST(SlowRank, NamesTheRankThatWasSlowed) {
  const Report report =
      adviseOnJob({"--pp", "1", "--dp", "4", "--fault", "rank=2,cause=compute,cost=20"});
  const Advice advice = findingOf(report, "slow_rank");
  EXPECT_THAT(advice.ranks, ElementsAre(2));
  EXPECT_EQ(advice.priority, Priority::High);
  EXPECT_THAT(statusOf(report, "slow_rank").cleanRanks, ElementsAre(0, 1, 3));
  EXPECT_EQ(outcomeOf(report, "slow_link"), "clean");
  EXPECT_EQ(outcomeOf(report, "load_imbalance"), "clean");
}

TEST(SlowLink, NamesBothEnds) {
  const Report report =
      adviseOnJob({"--pp", "1", "--dp", "8", "--fault", "link=1-2,cause=bandwidth,cost=20"});
  EXPECT_THAT(findingOf(report, "slow_link").ranks, ElementsAre(1, 2));
  EXPECT_EQ(outcomeOf(report, "slow_rank"), "clean");
}

TEST(LoadImbalance, AHeavyStageIsNoSlowRank) {
  const Report report = adviseOnJob({"--pp", "2", "--dp", "2", "--heavy_stage", "1"});
  EXPECT_THAT(findingOf(report, "load_imbalance").ranks, ElementsAre(2, 3));
  EXPECT_THAT(findingOf(report, "load_imbalance").stages, ElementsAre(1));
  EXPECT_EQ(outcomeOf(report, "slow_rank"), "clean");
}

TEST(SlowRank, NeedsSeveralRanks) {
  Rank rank;
  rank->stepTimes = {{.step = 1, .computing = 700, .free = 300}};
  EXPECT_THAT(outcomeOf(advise(rank), "slow_rank"), HasSubstr("several ranks"));
}

TEST(RealDumps, OverviewsOfRanksAndLinks) {
  REQUIRE_SHARED_DATA();
  const Report pair = adviseOnDumps(realDump("pytorch-db-level2"));
  EXPECT_THAT(
      rowsOf(overviewOf(pair, "slow_link").evidence.rows,
             {"step", "SDMA bandwidth(GB/s)", "SDMA size(mb)"}),
      ElementsAre(RowIs(50, 14.904, Near(427.6, 0.01)), RowIs(50, 14.8956, Near(427.6, 0.01))));
  const Report qwen = adviseOnDumps(realDump("qwen3-4rank"));
  EXPECT_THAT(overviewOf(qwen, "slow_rank").summary.en,
              HasSubstr("170.228 ms in computing, 180.210 ms"));
  EXPECT_EQ(outcomeOf(qwen, "slow_rank"), "clean");
}

}  // namespace
}  // namespace rankscope::advisor
