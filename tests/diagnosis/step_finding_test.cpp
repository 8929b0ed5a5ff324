// The steps of a capture without marks, and which steps of different ranks are one.
#include "diagnosis/step_finding.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "diagnosis/step_alignment.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr Ns kMs = 1'000'000;

TEST(Periods, EndWithTheOpsThatFollowTheLayersWhereverTheCaptureBegins) {
  EXPECT_TRUE(rc::check([] {
    const int layers = *rc::gen::inRange(4, 30);
    const int period = layers + 2;
    const int first = *rc::gen::inRange(0, period);
    RankStep capture{.span = {first * kMs, (first + 5 * period) * kMs}, .groups = {"tp", "dp"}};
    for (int op = first; op < first + 5 * period; ++op) {
      const int place = op % period;
      capture.ops.push_back({.span = {op * kMs + kMs / 2, (op + 1) * kMs},
                             .group = static_cast<std::uint16_t>(place < layers ? 0 : 1),
                             .kind = place == layers + 1 ? OpKind::AllGather : OpKind::AllReduce});
    }
    const std::vector<Ns> bounds = findPeriods(capture);
    RC_ASSERT(bounds.size() >= 5U);
    for (const Ns bound : bounds) RC_ASSERT(bound % (period * kMs) == 0);
  }));
}

TEST(Steps, KeepTheirNumbersWhereTheirTimesAgreeThoughTheirOpsAreCountedApart) {
  const auto capture = [](StepId first, Ns firstEnd) {
    return std::vector<Landmark>{{1, 100, first, firstEnd},
                                 {1, 101, first + 1, firstEnd + 250 * kMs}};
  };
  EXPECT_THAT(alignSteps({{0, capture(11, 0)}, {1, capture(12, 252 * kMs)}}), ::testing::IsEmpty());
  EXPECT_THAT(alignSteps({{0, capture(11, 0)}, {1, capture(12, 2 * kMs)}}),
              ::testing::ElementsAre(::testing::Pair(1, -1)));
}

TEST(Periods, OfAPipelineEndAfterItsCollectivesHoweverFewTheMicrobatches) {
  EXPECT_TRUE(rc::check([] {
    enum Group : std::uint16_t { Pipeline, Data, World };
    std::vector<std::pair<Group, OpKind>> step;
    const int microbatches = *rc::gen::inRange(1, 6);
    step.insert(step.end(), microbatches, {Pipeline, OpKind::Send});
    step.insert(step.end(), microbatches, {Pipeline, OpKind::Receive});
    step.insert(step.end(), {{Data, OpKind::ReduceScatter},
                             {Data, OpKind::ReduceScatter},
                             {World, OpKind::AllReduce},
                             {Data, OpKind::AllGather},
                             {Data, OpKind::AllGather},
                             {World, OpKind::AllGather}});
    const Ns period = std::ssize(step);
    RankStep capture{.span = {0, 5 * period * kMs},
                     .groups = {"pp", std::to_string(*rc::gen::inRange(0, 1000)), "world"}};
    for (Ns op = 0; op < 5 * period; ++op) {
      const auto [group, kind] = step[op % period];
      capture.ops.push_back(
          {.span = {op * kMs + kMs / 2, (op + 1) * kMs}, .group = group, .kind = kind});
    }
    const std::vector<Ns> bounds = findPeriods(capture);
    RC_ASSERT(bounds.size() >= 5U);
    for (const Ns bound : bounds) RC_ASSERT(bound % (period * kMs) == 0);
  }));
}

TEST(Periods, AreAlignedAcrossClocksByTheGroupThatEndsMostNearlyTogether) {
  constexpr Ns kEndsMs[] = {0, 341, 692, 1033, 1380, 1721};
  // Group 1 is left unevenly: on the second host, up to 9 ms late. Group 2 is left at once.
  constexpr Ns kLateMs[] = {0, 2, 9, 0, 5, 0};
  const auto capture = [&](int first, Ns clockMs, bool leavesLate) {
    std::vector<Landmark> marks;
    for (const std::uint64_t group : {1, 2}) {
      for (int period = 0; period < 4; ++period) {
        const Ns late = group == 1 && leavesLate ? kLateMs[first + period] : 0;
        marks.push_back({group, 0, period, (kEndsMs[first + period] + clockMs + late) * kMs});
      }
    }
    return marks;
  };
  EXPECT_THAT(
      alignSteps({{0, capture(0, 0, false)},
                  {1, capture(1, 0, false)},
                  {8, capture(1, -440, true)},
                  {9, capture(2, -440, true)}}),
      ::testing::ElementsAre(::testing::Pair(1, 1), ::testing::Pair(8, 1), ::testing::Pair(9, 2)));
}

}  // namespace
}  // namespace rankscope::diagnosis
