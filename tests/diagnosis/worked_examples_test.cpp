// Jobs whose waits and costs can be worked out by hand.
#include "diagnosis/job_sketch.hpp"

namespace rankscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Data-parallel ranks, two to a host, that compute and then reduce for 10 ms.
std::vector<TimelineSketch> dataParallel(const std::vector<std::vector<double>>& computeByStep,
                                         double secondClockMs = 0) {
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < std::ssize(computeByStep.front()); ++rank) {
    TimelineSketch& sketch = ranks.emplace_back(rank, "host" + std::to_string(rank / 2),
                                                rank / 2 == 1 ? secondClockMs : 0);
    double end = 0;
    for (const std::vector<double>& compute : computeByStep) {
      end += *std::max_element(compute.begin(), compute.end()) + 10;
      sketch.compute(compute[rank]).op("allReduce", "dp", end).endStep();
    }
  }
  return ranks;
}

Rows waitingOf(const Diagnosed& result) {
  return result.analysed.rows("RankWaiting", {"rank", "waiting_suffered", "waiting_caused"});
}

TEST(Diagnosis, PricesASlowRankByWhatTheOthersWait) {
  const Diagnosed result = diagnose(dataParallel({{100, 100, 130, 100}}));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {2}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 30, 0.01);
  EXPECT_THAT(result.imbalances, IsEmpty());
  EXPECT_THAT(waitingOf(result),
              ElementsAre(RowIs(0, 30000, 0), RowIs(1, 30000, 0), RowIs(2, 0, 90000),
                          RowIs(3, 30000, 0), RowIs(kNull, 0, 0)));
  EXPECT_THAT(
      result.analysed.rows("Verdict", {"type", "kind", "ranks", "hosts", "lost_us_per_step"}),
      ElementsAre(RowIs("fault", "rank", "2", "host1", 30000)));
}

TEST(Diagnosis, JudgesARankByItsBusiestDevice) {
  std::vector<TimelineSketch> ranks = dataParallel({{100, 100, 130, 100}});
  for (TimelineSketch& rank : ranks) rank.alsoTouchesADevice(0.1);
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {2}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 30, 0.01);
}

TEST(Diagnosis, ReadsTheFrequencyOfTheBusiestDeviceAlone) {
  std::vector<TimelineSketch> ranks = dataParallel({{100, 100, 150, 100}});
  ranks[2].alsoTouchesADevice(0.1);
  ranks[2].clock(kNoDevice, -30, 1800).clock(kNoDevice, -20, 1200).clock(0, -10, 1800);
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {2}, "frequency")));
  EXPECT_THAT(result.verdicts[0].evidence, HasSubstr("1200 MHz instead of 1800 MHz"));
}

TEST(Diagnosis, IsNotMisledByAClockThatRunsBehind) {
  const Diagnosed result = diagnose(dataParallel({{100, 100, 130, 100}}, -50));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {2}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 30, 0.01);
  EXPECT_THAT(columnOf(result.analysed.table("RankWaiting"), "clock_offset"),
              ElementsAre(0, 0, -50000, -50000, kNull));
}

TEST(Diagnosis, StaysSilentOnDevicesThatDifferByNoise) {
  const Diagnosed result = diagnose(dataParallel({{100, 102, 98, 101}, {101, 102, 99, 100}}));
  EXPECT_THAT(result.verdicts, IsEmpty());
  EXPECT_THAT(result.imbalances, IsEmpty());
  EXPECT_THAT(result.analysed.summary, ::testing::Contains(HasSubstr("No fault found")));
}

TEST(Diagnosis, NamesAHostOnceWhenAllItsRanksAreSlow) {
  const Diagnosed result = diagnose(dataParallel({{100, 100, 120, 121, 100, 100}}));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("host", {2, 3}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 21, 0.01);
}

TEST(Diagnosis, AveragesAFaultOfOneStepOverAllSteps) {
  const Diagnosed result =
      diagnose(dataParallel({{100, 100, 100, 100}, {100, 160, 100, 100}, {100, 100, 100, 100}}));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {1}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 20, 0.01);
  EXPECT_THAT(result.verdicts[0].steps, ElementsAre(2));
}

TEST(Diagnosis, FindsAFaultThatAGreaterOneHides) {
  const Diagnosed result = diagnose(dataParallel({{150, 100, 100, 100, 120, 100, 100, 100}}));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {0}, "compute"), Is("rank", {4}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 30, 0.01);
  EXPECT_NEAR(result.verdicts[0].lostMsIfAlone, 50, 0.01);
  EXPECT_NEAR(result.verdicts[1].lostMs, 0, 0.01);
  EXPECT_NEAR(result.verdicts[1].lostMsIfAlone, 20, 0.01);
}

TEST(Diagnosis, CallsRanksThatTakeTurnsAnImbalance) {
  const Diagnosed result =
      diagnose(dataParallel({{130, 90, 110, 70}, {80, 130, 75, 115}, {105, 70, 130, 95}}));
  EXPECT_THAT(result.verdicts, IsEmpty());
  ASSERT_EQ(result.imbalances.size(), 1U);
  EXPECT_EQ(result.imbalances[0].kind, "workload");
  EXPECT_NEAR(result.imbalances[0].lostMs, 30, 0.01);
}

TEST(Diagnosis, PassesAWaitOnToWhereItBegan) {
  // Rank 1 holds up rank 0 in their group; only rank 0 then meets rank 2.
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 4; ++rank) {
    ranks.emplace_back(rank, "host")
        .compute(rank == 1 ? 140 : 100)
        .op("allReduce", rank < 2 ? "tp0" : "tp1", rank < 2 ? 141 : 101)
        .compute(10)
        .op("allReduce", rank % 2 == 0 ? "dp0" : "dp1", 152);
  }
  const Diagnosed result = diagnose(std::move(ranks));
  EXPECT_THAT(result.verdicts, ElementsAre(Is("rank", {1}, "compute")));
  EXPECT_THAT(waitingOf(result),
              ElementsAre(RowIs(0, 40000, 0), RowIs(1, 0, 120000), RowIs(2, 40000, 0),
                          RowIs(3, 40000, 0), RowIs(kNull, 0, 0)));
}

/// Two microbatches through two stages, the second taking `slowMs` for each; transfers take 1 ms.
void addPipeline(std::vector<TimelineSketch>& ranks, int replica, double slowMs, double endMs) {
  const std::string pp = "pp" + std::to_string(replica);
  const double first = 11 + slowMs + 1;
  const double second = first + std::max(slowMs, 20.0) + 1;
  ranks[replica]
      .compute(10)
      .op("send", pp, 11)
      .compute(10)
      .op("send", pp, first)
      .alongside("receive", pp);
  ranks[replica].compute(20).op("receive", pp, second).compute(20).op("allReduce", "dp0", endMs);
  ranks[2 + replica]
      .op("receive", pp, 11)
      .compute(slowMs)
      .op("send", pp, first)
      .alongside("receive", pp);
  ranks[2 + replica].compute(slowMs).op("send", pp, second).op("allReduce", "dp1", endMs - 20);
}

std::vector<TimelineSketch> twoPipelines(double firstMs, double secondMs) {
  std::vector<TimelineSketch> ranks;
  ranks.reserve(4);
  for (int rank = 0; rank < 4; ++rank) ranks.emplace_back(rank, "host");
  const double end = 11 + 2 * (std::max(firstMs, secondMs) + 1) + 20 + 5;
  addPipeline(ranks, 0, firstMs, end);
  addPipeline(ranks, 1, secondMs, end);
  return ranks;
}

TEST(Diagnosis, ComparesARankWithinItsStageAndFollowsThePipeline) {
  const Diagnosed result = diagnose(twoPipelines(30, 45));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {3}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 30, 0.01);
  EXPECT_THAT(result.imbalances, IsEmpty());
}

TEST(Diagnosis, PricesAHeavyStageByEveningTheStagesOut) {
  // 60 and 120 ms become 90 each: the second stage saves 30, and the first's two passes outside
  // it grow from 10 and 20 by half.
  const Diagnosed result = diagnose(twoPipelines(60, 60));
  EXPECT_THAT(result.verdicts, IsEmpty());
  ASSERT_THAT(result.imbalances, ElementsAre(Is("stage", {2, 3})));
  EXPECT_NEAR(result.imbalances[0].lostMs, 15, 0.01);
}

TEST(Diagnosis, NamesBothEndsOfASlowLinkWithoutMetadata) {
  // Four pairs move 100 MB in 5 ms, but the last takes 25.
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 8; ++rank) {
    const double ms = rank >= 6 ? 25 : 5;
    const std::string group = "pair" + std::to_string(rank / 2);
    ranks.emplace_back(rank, "host").compute(100).op("allReduce", group, 100 + ms);
    ranks.back().link(group, rank % 2, 1 - rank % 2, 100, ms).op("allGather", "all", 126);
  }
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("link", {6, 7}, "bandwidth")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 20, 0.01);
  EXPECT_THAT(result.verdicts[0].evidence, HasSubstr("4.00 GB/s; similar links move 20.00 GB/s"));
}

TEST(Diagnosis, NamesEachOfTwoHostsWithEquallyManySlowLinks) {
  // Hosts of two ranks form rings of four, a ring for each lane. Hosts 1 and 9 slow their links.
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 32; ++rank) {
    const int host = rank / 2;
    const int place = host % 4;
    const bool ringIsSlow = host % 8 < 4;
    const std::string ring = fmt::format("ring{}_{}", host / 4, rank % 2);
    ranks.emplace_back(rank, "host" + std::to_string(host))
        .compute(100)
        .op("allReduce", ring, ringIsSlow ? 125 : 105)
        .link(ring, place, (place + 1) % 4, 100, ringIsSlow && place < 2 ? 25 : 5)
        .op("allGather", "all", 126);
  }
  EXPECT_THAT(diagnose(std::move(ranks)).verdicts,
              ElementsAre(Is("host", {2, 3}, "bandwidth"), Is("host", {18, 19}, "bandwidth")));
}

TEST(Diagnosis, LinksThatCarryAFewBytesDoNotClearAHost) {
  // Hosts of two ranks form rings of four, and host 1 slows its links. The ring of all ranks sums
  // one number, which takes as long on any link.
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 32; ++rank) {
    const int host = rank / 2;
    const int place = host % 4;
    const std::string ring = fmt::format("ring{}_{}", host / 4, rank % 2);
    ranks.emplace_back(rank, "host" + std::to_string(host))
        .compute(100)
        .op("allReduce", ring, host < 4 ? 125 : 105)
        .link(ring, place, (place + 1) % 4, 100, host < 2 ? 25 : 5)
        .op("allReduce", "all", 126)
        .link("all", rank, (rank + 8) % 32, 4e-6, 0.1);
  }
  EXPECT_THAT(diagnose(std::move(ranks)).verdicts, ElementsAre(Is("host", {2, 3}, "bandwidth")));
}

TEST(Diagnosis, NamesOnlyTheGroupWhereLinksWereNotRecorded) {
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 9; ++rank) {
    ranks.emplace_back(rank, "host")
        .compute(100)
        .op("allReduce", "tp" + std::to_string(rank / 3), rank < 3 ? 125 : 105);
    ranks.back().op("allGather", "all", 126);
  }
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("group", {0, 1, 2}, "bandwidth")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 20, 0.01);
}

TEST(Diagnosis, SaysWhatToCaptureWhenAStallHasNoVisibleCause) {
  std::vector<TimelineSketch> ranks;
  ranks.reserve(4);
  for (int rank = 0; rank < 4; ++rank) {
    ranks.emplace_back(rank, "host")
        .idle(rank == 3 ? 41 : 1)
        .compute(100)
        .op("allReduce", "dp", 151);
  }
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {3}, "unknown")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 40, 0.01);
  EXPECT_THAT(result.notes, HasSubstr("gc_detect_threshold"));
}

TEST(Diagnosis, DoesNotBlameRanksThatIdleAtAnUnrecordedBarrier) {
  std::vector<TimelineSketch> ranks;
  ranks.reserve(4);
  for (int rank = 0; rank < 4; ++rank) {
    TimelineSketch& sketch = ranks.emplace_back(rank, "host" + std::to_string(rank));
    sketch.compute(rank == 0 ? 75 : 25).op("allGather", "dp", 76);
    sketch.compute(rank == 0 ? 150 : 50).idle(rank == 0 ? 0 : 100).op("allReduce", "dp", 227);
  }
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {0}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 150, 0.01);
  EXPECT_THAT(result.notes, HasSubstr("barrier"));
}

TEST(Diagnosis, JudgesStepTimesAloneAndSaysSo) {
  std::vector<TimelineSketch> ranks;
  ranks.reserve(4);
  for (int rank = 0; rank < 4; ++rank)
    ranks.emplace_back(rank, "host").compute(rank == 1 ? 125 : 100);
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {1}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 25, 0.01);
  EXPECT_THAT(result.notes, HasSubstr("no communication ops"));
}

TEST(Diagnosis, DoesNotCallOneRankHealthy) {
  const Diagnosed result = diagnose(dataParallel({{100}}));
  EXPECT_THAT(result.analysed.summary, ::testing::Not(::testing::Contains(HasSubstr("No fault"))));
  EXPECT_EQ(result.outcome, "inconclusive");
  EXPECT_THAT(result.unjudged, HasSubstr("no other rank runs the same layers"));
}

TEST(Diagnosis, DoesNotTakeTwoRanksThatSendAtOnceForTwoStages) {
  // Both send to a stage that was not captured, in the group of the whole job.
  std::vector<TimelineSketch> ranks;
  ranks.reserve(2);
  for (int rank = 0; rank < 2; ++rank) {
    TimelineSketch& sketch = ranks.emplace_back(rank, "host");
    const double ms = rank == 1 ? 45 : 30;
    sketch.compute(ms)
        .op("allReduce", "tp", 46)
        .op("send", "world", 47)
        .op("receive", "world", 100);
    sketch.compute(ms).op("allReduce", "tp", 146).op("allReduce", "world", 147);
  }
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {1}, "compute")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 30, 0.01);
}

TEST(Diagnosis, GivesEquallySlowRanksOnePrice) {
  const Diagnosed result = diagnose(dataParallel({{130, 100, 100, 100, 130, 100, 100, 100}}));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {0}, "compute"), Is("rank", {4}, "compute")));
  for (const Found& verdict : result.verdicts) EXPECT_NEAR(verdict.lostMs, 30, 0.01);
}

TEST(Diagnosis, FindsASlowMajority) {
  const Diagnosed result =
      diagnose(dataParallel({{100, 101, 100, 99, 150, 150, 151, 150, 149, 150}}));
  EXPECT_THAT(result.verdicts, ::testing::UnorderedElementsAre(Is("host", {4, 5}, "compute"),
                                                               Is("host", {6, 7}, "compute"),
                                                               Is("host", {8, 9}, "compute")));
}

TEST(Diagnosis, FindsALinkThatIsSlowInOneDirectionAtATime) {
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 8; ++rank) {
    TimelineSketch& sketch = ranks.emplace_back(rank, "host");
    const std::string group = "pair" + std::to_string(rank / 2);
    for (int step = 0; step < 2; ++step) {
      sketch.compute(100).op("allReduce", group, 126 * step + (rank >= 6 ? 125 : 105));
      sketch.link(group, rank % 2, 1 - rank % 2, 100, rank == 6 + step ? 25 : 5);
      sketch.op("allGather", "all", 126 * (step + 1)).endStep();
    }
  }
  const Diagnosed result = diagnose(std::move(ranks));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("link", {6, 7}, "bandwidth")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 20, 0.01);
}

/// Three ranks that meet ten times a step, after 5 ms of work and their own idle time.
std::vector<TimelineSketch> lagging(double usualMs, double lateMs) {
  std::vector<TimelineSketch> ranks;
  for (int rank = 0; rank < 3; ++rank) {
    TimelineSketch& sketch = ranks.emplace_back(rank, "host");
    for (int op = 1; op <= 20; ++op) {
      sketch.idle(rank == 2 ? lateMs : usualMs).compute(5).op("allReduce", "tp", op * (6 + lateMs));
      if (op % 10 == 0) sketch.endStep();
    }
  }
  return ranks;
}

TEST(Diagnosis, BlamesASteadyLagOnAHostWhoseWorkTheOthersKeepUpWith) {
  const Diagnosed result = diagnose(lagging(0.1, 4.1));
  ASSERT_THAT(result.verdicts, ElementsAre(Is("rank", {2}, "dispatch")));
  EXPECT_NEAR(result.verdicts[0].lostMs, 40, 0.01);
}

TEST(Diagnosis, SaysThatItCannotJudgeAHostWhereAllLagAndNoCallsWereRecorded) {
  const Diagnosed result = diagnose(lagging(1, 2.2));
  EXPECT_THAT(result.verdicts, IsEmpty());
  EXPECT_THAT(result.unjudged, HasSubstr("only host calls could tell"));
}

}  // namespace
}  // namespace rankscope::testing
