#include "advisor/merging.hpp"
#include <rapidcheck.h>
#include <set>
#include "advisor/advisor_testing.hpp"
#include "advisor/check.hpp"
#include "engine/registry.hpp"

namespace rankscope::advisor {
namespace {

constexpr Tolerance kTolerance{.factor = 1.5, .marginUs = 10};

/// Stakes by stage; a negative one did not fire.
std::vector<Cohort> merged(const std::vector<std::vector<double>>& stages) {
  std::vector<Standing> standings;
  for (int stage = 0; stage < std::ssize(stages); ++stage) {
    for (const double stake : stages[stage]) {
      standings.push_back({static_cast<int>(standings.size()), stage, stake >= 0, "", stake});
    }
  }
  return mergeRanks(standings, kTolerance);
}

TEST(Merging, JoinsLikeRanksAcrossStages) {
  const std::vector<Cohort> cohorts = merged({{100, 104}, {120, 99}});
  ASSERT_EQ(cohorts.size(), 1U);
  EXPECT_THAT(cohorts[0].ranks, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(cohorts[0].shownRank, 0);
  EXPECT_TRUE(cohorts[0].distinction.empty());
}

TEST(Merging, QuotesATypicalRankAndNeverSinglesOutOneAtFault) {
  const std::vector<Standing> standings{{0, 0, true, "", 400, true},
                                        {1, 0, true, "", 140},
                                        {2, 0, true, "", 100},
                                        {3, 0, true, "", 98}};
  const std::vector<Cohort> cohorts = mergeRanks(standings, kTolerance);
  ASSERT_EQ(cohorts.size(), 1U);
  EXPECT_THAT(cohorts[0].ranks, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(cohorts[0].shownRank, 2);
}

TEST(Merging, ComparesARankWithItsOwnStage) {
  const std::vector<Cohort> cohorts = merged({{100, 400, 100}, {400, 400, 400}});
  ASSERT_EQ(cohorts.size(), 3U);
  EXPECT_THAT(cohorts[0].ranks, ElementsAre(1));
  EXPECT_THAT(cohorts[0].distinction.en, HasSubstr("same stage have 0.100 ms"));
  EXPECT_THAT(cohorts[1].ranks, ElementsAre(3, 4, 5));
  EXPECT_THAT(cohorts[2].ranks, ElementsAre(0, 2));
}

TEST(Merging, SaysWhenFewRanksOrStagesHaveIt) {
  EXPECT_THAT(merged({{-1, 5, -1, -1}}).at(0).distinction.en, HasSubstr("Only 1 of the 4"));
  EXPECT_THAT(merged({{5, 5}, {-1, -1}}).at(0).distinction.en, HasSubstr("stages do not have it"));
}

TEST(Merging, IgnoresADifferenceTooSmallToMatter) {
  EXPECT_EQ(merged({{1, 9, 1}}).size(), 1U);
}

TEST(Merging, PutsEveryRankThatFiredInOneCohortOfItsKind) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Standing> standings;
    std::multiset<int> fired;
    for (int rank = *rc::gen::inRange(0, 30); rank < 30; ++rank) {
      standings.push_back({rank, *rc::gen::inRange(-1, 3), *rc::gen::arbitrary<bool>(),
                           rank % 3 == 0 ? "a" : "b", 1.0 * *rc::gen::inRange(0, 500)});
      if (standings.back().fired) fired.insert(rank);
    }
    std::multiset<int> listed;
    for (const Cohort& cohort : mergeRanks(standings, kTolerance)) {
      listed.insert(cohort.ranks.begin(), cohort.ranks.end());
      RC_ASSERT(std::ranges::binary_search(cohort.ranks, cohort.shownRank));
      for (const int rank : cohort.ranks) RC_ASSERT((rank % 3 == 0) == (cohort.shownRank % 3 == 0));
    }
    RC_ASSERT(listed == fired);
  }));
}

TEST(Report, OrdersByStakeAndShowsEachFindingsOwnRank) {
  std::vector<RankProfile> ranks;
  for (int id = 0; id < 8; ++id) {
    Rank rank(id);
    rank->metadata.environment = {{"HCCL_ALGO", id == 6 ? "ring" : ""}};
    rank.call(500'000, 35'000, "DataLoader").gc(0, id == 5 ? 90'000 : 2000 + id);
    if (id == 7) rank->gcPauses.clear();
    ranks.push_back(rank.take());
  }
  const Report report = advise(std::move(ranks));
  std::vector<std::string> lines;
  for (const Advice& advice : report.findings) {
    lines.push_back(
        fmt::format("{} {} {}", advice.check, advice.ranks.size(), nameOf(advice.priority).en));
  }
  EXPECT_THAT(lines,
              ElementsAre("gc 1 high", "dataloader 8 medium", "gc 6 low", "environment 1 low"));
  EXPECT_THAT(evidenceOf(report.findings.at(0)), ElementsAre(RowIs(5, 0, 90'000)));
  EXPECT_THAT(evidenceOf(report.findings.at(2)), ElementsAre(RowIs(0, 0, 2000)));
  EXPECT_TRUE(report.findings.at(2).isMinor);
  EXPECT_FALSE(report.findings.at(1).isMinor);
  EXPECT_THAT(statusOf(report, "gc").cleanRanks, ElementsAre(7));
}

TEST(Report, KeepsToTheChosenStep) {
  Rank rank(0, 3);
  rank.gc(10, 5000).gc(1'000'010, 7000);
  const Advice advice = findingOf(advise(rank, "", {.step = 2}), "gc");
  EXPECT_THAT(advice.steps, ElementsAre(2));
  EXPECT_EQ(advice.stakeUs, 7000);
}

TEST(Report, SkipsWhatTheChosenStepLacks) {
  const Report report = advise(Rank(0, 2).kernel(0, 5), "", {.step = 2});
  EXPECT_THAT(outcomeOf(report, "aicpu"), HasSubstr("no kernels"));
}

TEST(Scopes, ReadAllThatTheirChecksLookAt) {
  for (const Scope scope : {Scope::All, Scope::Computation, Scope::Schedule}) {
    for (const CheckInfo* check : checksOf(scope)) {
      EXPECT_TRUE(findAnalysis(analysisFor(scope))->wants.has(check->needs | check->wants))
          << check->name;
    }
  }
}

}  // namespace
}  // namespace rankscope::advisor
