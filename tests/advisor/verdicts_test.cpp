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

Report adviseOnEvents(const Arguments& arguments) {
  const TempDir folder;
  const Finished simulated = testing::rankscope(
      Arguments{"simulate", "-o", folder / "dumps", "--layers", "1", "--microbatches", "2"} +
      arguments);
  EXPECT_EQ(simulated.status, 0) << simulated.err;
  return adviseOnDumps(folder / "dumps");
}

struct Fault {
  const char* fault;
  const char* check;
};

class OneVoice : public ::testing::TestWithParam<Fault> {};

TEST_P(OneVoice, TheCheckOfAFaultGivesEvidenceAndNoSecondFinding) {
  const auto [fault, check] = GetParam();
  const Report report = adviseOnEvents({"--tp", "1", "--pp", "1", "--dp", "16", "--fault", fault});
  const Advice& first = report.findings.at(0);
  EXPECT_THAT(first.check, ::testing::StartsWith("slow_"));
  EXPECT_TRUE(first.isReplayed);
  EXPECT_THAT(first.witnesses, Contains(check));
  EXPECT_EQ(outcomeOf(report, check), "fired");
  EXPECT_THAT(findingsOf(report, check), IsEmpty());
  for (const Advice& other : std::span(report.findings).subspan(1)) {
    EXPECT_LT(other.stakeUs, (other.isReplayed ? 1 : 0.5) * first.stakeUs) << other.check;
    EXPECT_THAT(first.ranks, Not(Contains(other.shownRank.value_or(-1)))) << other.check;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Faults, OneVoice,
    ::testing::Values(Fault{"rank=0,cause=gc,cost=30", "gc"},
                      Fault{"rank=0,cause=dataloader,cost=30", "dataloader"},
                      Fault{"rank=0,cause=frequency,cost=20", "frequency"},
                      Fault{"rank=0,cause=allocator,cost=30", "memory_operators"},
                      Fault{"link=0-8,cause=retransmission", "retransmission"}),
    [](const auto& each) { return each.param.check; });

TEST(SlowRank, ListsRanksThatShareOnePriceOnce) {
  const Report report =
      adviseOnJob({"--pp", "1", "--dp", "16", "--fault", "rank=2,cause=compute,factor=1.4",
                   "--fault", "rank=11,cause=compute,factor=1.4"});
  EXPECT_THAT(findingOf(report, "slow_rank").ranks, ElementsAre(2, 11));
}

TEST(Opportunities, ALossOfAllRanksIsOneFindingUnderItsCheck) {
  const Report report = adviseOnEvents(
      {"--tp", "1", "--pp", "1", "--dp", "2", "--fault", "all,cause=dataloader,ms=300"});
  const Advice advice = findingOf(report, "dataloader");
  EXPECT_TRUE(advice.isReplayed);
  EXPECT_THAT(advice.ranks, ElementsAre(0, 1));
  EXPECT_THAT(advice.witnesses, Contains("opportunities"));
  EXPECT_NEAR(advice.stakeUs, 300'000, 30'000);
  EXPECT_LT(report.findings.at(1).stakeUs, advice.stakeUs / 10);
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
