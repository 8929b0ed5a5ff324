#include "simulate/timing.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "simulated.hpp"

namespace rankscope::simulation {
namespace {

Scenario anySmallJob() {
  Scenario job{.seed = *rc::gen::arbitrary<std::uint32_t>(), .clockOffsetMs = 0, .steps = 1};
  job.tensor = *rc::gen::element(1, 1, 3);
  job.pipeline = *rc::gen::element(1, 2, 3);
  job.data = *rc::gen::element(1, 2);
  job.expert = *rc::gen::element(1, job.data);
  job.chunks = job.pipeline > 1 ? *rc::gen::element(1, 2) : 1;
  job.microbatches = *rc::gen::element(1, 2) * (job.chunks > 1 ? job.pipeline : 1);
  if (job.pipeline == 1)
    job.workload = *rc::gen::element(Workload::Megatron, Workload::Fsdp, Workload::Decode);
  job.barrier = *rc::gen::element(Barrier::None, Barrier::Silent);
  job.sequenceSpread = *rc::gen::element(0.0, 0.4);
  for (bool* choice : {&job.pipelineBeforeData, &job.batchedExchange, &job.sequenceParallel,
                       &job.overlapGradients, &job.fused}) {
    *choice = *rc::gen::arbitrary<bool>();
  }
  return job;
}

/// Everybody's part in each collective, and in each transfer between two stages.
struct Meetings {
  std::map<std::tuple<int, int, int>, std::vector<Interval>> spans;
  std::map<std::tuple<int, int, int>, std::size_t> members;

  void add(const Job& job, const Timeline& timeline) {
    std::map<int, int> opsSoFar;
    std::map<int, int> legsSoFar;
    for (const Executed& executed : timeline.steps.front().executed) {
      const auto* op = std::get_if<Communicate>(&job.instructionAt(executed.place).action);
      if (op == nullptr) continue;
      const Group group = job.layout().groupOf(timeline.rank, op->role);
      if (op->legs.empty())
        seat({-1, group.number, opsSoFar[group.number]++}, group.size, executed);
      for (std::size_t i = 0; i < op->legs.size(); ++i) {
        const Leg& leg = op->legs[i];
        const int receiver = leg.sends ? executed.transfers[i].peer : timeline.rank;
        seat({leg.gradient, receiver, legsSoFar[2 * leg.gradient + leg.sends]++}, 2, executed);
      }
    }
  }

  void seat(std::tuple<int, int, int> key, std::size_t size, const Executed& executed) {
    spans[key].push_back(executed.device);
    members[key] = size;
  }
};

RC_GTEST_PROP(Timing, NobodyLeavesAnOpBeforeTheLastMemberHasArrived, ()) {
  const Job job(anySmallJob());
  const Faults none(job, {});
  const Timing timing = timeJob(job, none);
  Meetings meetings;
  for (int rank = 0; rank < job.layout().ranks(); ++rank)
    meetings.add(job, replay(job, none, timing, rank));
  for (const auto& [key, spans] : meetings.spans) {
    RC_ASSERT(spans.size() == meetings.members.at(key));
    RC_ASSERT(std::ranges::max(spans, {}, &Interval::start).start <
              std::ranges::min(spans, {}, &Interval::end).end);
  }
}

TEST(Timing, ALateBatchCostsItsDelayWhereTheDeviceWaitsForIt) {
  const Truth truth = truthAbout(
      {.pipeline = 1, .microbatches = 1, .faults = {parseFault("rank=1,cause=dataloader,ms=400")}});
  EXPECT_NEAR(truth.verdicts.at(0).lostUsPerStep, 400'000, 8'000);
}

TEST(Timing, AFaultInOneStepIsAveragedOverAll) {
  const Truth truth = truthAbout({.pipeline = 1,
                                  .microbatches = 1,
                                  .faults = {parseFault("rank=1,cause=dataloader,ms=400,step=14")},
                                  .steps = 4});
  EXPECT_NEAR(truth.verdicts.at(0).lostUsPerStep, 100'000, 2'000);
  EXPECT_EQ(truth.verdicts.at(0).steps, std::vector<StepId>{14});
}

TEST(Timing, TheSlowerOfTwoReplicasHidesTheOther) {
  const Truth truth = truthAbout(
      {.pipeline = 1, .faults = {parseFault("rank=0,factor=1.2"), parseFault("rank=1,factor=2")}});
  EXPECT_EQ(truth.verdicts.at(0).ranks, std::vector{1});
  EXPECT_GT(truth.verdicts.at(0).lostUsPerStep, 0.2 * truth.stepUs);
  EXPECT_LT(truth.verdicts.at(1).lostUsPerStep, 0.001 * truth.stepUs);
}

TEST(Timing, InterleavingShortensTheBubble) {
  const Scenario plain{.pipeline = 4, .data = 1, .layers = 4, .vocabulary = 128, .steps = 1};
  Scenario interleaved = plain;
  interleaved.chunks = interleaved.layers = 2;
  // Four microbatches on four stages take 4 + 3 turns, or 4 + 3/2 when interleaved.
  EXPECT_NEAR(truthAbout(interleaved).stepUs / truthAbout(plain).stepUs, 5.5 / 7, 0.04);
}

TEST(Timing, EveryCauseCanBeSizedByItsCost) {
  for (const std::string fault :
       {"rank=3,cause=compute", "rank=8,cause=frequency", "host=0,cause=dispatch",
        "rank=2,cause=gc", "rank=0,cause=dataloader", "link=0-1,cause=bandwidth",
        "link=3-8,cause=retransmission", "rank=8,cause=thermal", "rank=8,cause=memory",
        "rank=8,cause=neighbour", "rank=8,cause=allocator", "rank=8,cause=compile",
        "rank=8,cause=checkpoint", "port=8", "uplink=1", "switch=0-0"}) {
    const Truth truth = truthAbout(
        {.data = 5, .microbatches = 2, .faults = {parseFault(fault + ",cost=10%")}, .steps = 1});
    EXPECT_NEAR(truth.verdicts.at(0).lostUsPerStep / truth.stepUs, 0.10, 0.003) << fault;
  }
}

TEST(Timing, ImbalancesArePricedAndAreNoFaults) {
  const Truth truth =
      truthAbout({.expert = 2, .heavyStage = 1, .sequenceSpread = 0.5, .expertSkew = 0.5});
  EXPECT_TRUE(truth.verdicts.empty());
  ASSERT_EQ(truth.imbalances.size(), 3U);
  EXPECT_EQ(truth.imbalances.front().kind, "stage");
  EXPECT_EQ(truth.imbalances.front().ranks, (std::vector{2, 3}));
  EXPECT_GT(truth.imbalances.back().lostUsPerStep, 0);
}

}  // namespace
}  // namespace rankscope::simulation
