// The kinds of job, and what a healthy one suffers.
#include <gmock/gmock.h>

#include "rankscope/error.hpp"
#include "simulated.hpp"

namespace rankscope::simulation {
namespace {

using ::testing::Contains;
using ::testing::Not;

Scenario twoReplicas() {
  return {.pipeline = 1, .microbatches = 1, .clockOffsetMs = 0, .counters = Counters::None};
}

std::vector<double> ascendingLengths(const auto& events) {
  std::vector<double> lengths;
  lengths.reserve(events.size());
  for (const auto& event : events) lengths.push_back(static_cast<double>(event.span.length()));
  std::ranges::sort(lengths);
  return lengths;
}

TEST(Fsdp, GathersEachUnitUnderTheComputeOfTheOneBefore) {
  Scenario scenario = twoReplicas();
  scenario.workload = Workload::Fsdp;
  scenario.layers = 3;
  scenario.sequence = 16384;
  scenario.steps = 1;
  const RankProfile profile = Simulated(scenario).read(0, Part::Kernels | Part::CommOps);
  // Five units: each is gathered going forward, and all but the last again going back.
  const auto gathers = named(profile.commOps, "allGather");
  ASSERT_EQ(gathers.size(), 5 + 4 + 1U) << "and the timers";
  EXPECT_EQ(named(profile.commOps, "reduceScatter").size(), 5U);
  const auto copies = named(profile.kernels, "SplitV");
  for (std::size_t unit = 0; unit < copies.size(); ++unit)
    EXPECT_GE(copies[unit].span.start, gathers[unit].span.end);
  // A layer's 218 million parameters take 11 ms to gather, and its forward pass 55 ms.
  const IntervalSet computing = IntervalSet::covering(profile.kernels);
  EXPECT_GT(computing.clippedTo(gathers[2].span).length(), 0.95 * gathers[2].span.length());
  EXPECT_EQ(computing.clippedTo(gathers[0].span).length(), 0);
}

TEST(Packing, MakesAttentionVaryWhileItsShapesAndTheMatmulsDoNot) {
  Scenario scenario = twoReplicas();
  scenario.microbatches = 8;
  scenario.documents = 4;
  const Simulated job(scenario);
  const RankProfile profile = job.read(0, Part::Kernels);
  const auto attention = named(profile.kernels, "FlashAttentionScoreGrad");
  for (const Kernel& kernel : attention)
    EXPECT_EQ(kernel.inputs.shapes, attention[0].inputs.shapes);
  const std::vector<double> lengths = ascendingLengths(attention);
  EXPECT_GT(lengths.back(), 2 * lengths.front());
  // One whole document: 5 x 4096^3 operations at 90 a picosecond.
  EXPECT_LT(lengths.back(), 3.82e6 * 1.06);
  const std::vector<double> steady = ascendingLengths(named(profile.kernels, "SwiGluGrad"));
  EXPECT_LT(steady.back(), 1.12 * steady.front());
  EXPECT_EQ(job.truth.imbalances.at(0).kind, "workload");
}

TEST(Decoding, IsBoundByTheHostAndItsMatmulsByTheirWeights) {
  const Scenario scenario{
      .workload = Workload::Decode, .tensor = 4, .pipeline = 1, .data = 1, .layers = 4};
  const Simulated job(scenario);
  EXPECT_GT(job.truth.idleShare, 0.3);
  // 4096 x 3072 weights of 2 bytes at 1200 a nanosecond, and 2.5 us to start.
  const RankProfile profile = job.read(0, Part::Kernels);
  const Kernel first = named(profile.kernels, "MatMul").at(0);
  EXPECT_EQ(first.inputs.shapes.view(), "32,4096;3072,4096");
  EXPECT_NEAR(first.span.length(), 23'470, 1'500);
}

TEST(Barrier, TurnsWaitingInAnOpIntoIdleTime) {
  for (const Barrier barrier : {Barrier::Silent, Barrier::Gloo}) {
    Scenario scenario = twoReplicas();
    scenario.barrier = barrier;
    scenario.faults = {parseFault("rank=1,factor=2")};
    const Simulated job(scenario);
    const RankProfile healthy = job.read(0, Part::StepTimes | Part::FrameworkCalls);
    const StepTime waits = healthy.stepTimes.at(0);
    const StepTime slow = job.read(1, Part::StepTimes).stepTimes.at(0);
    // The backward pass, which is half of the compute, lies between the last op and the barrier.
    EXPECT_NEAR(waits.free.value_or(0) / waits.computing.value_or(0), 0.5, 0.05);
    EXPECT_LT(slow.free.value_or(0), 0.1 * waits.computing.value_or(0));
    EXPECT_EQ(named(healthy.frameworkCalls, "barrier").size(), barrier == Barrier::Gloo ? 2U : 0U);
  }
}

TEST(Noise, HasATailOnRequest) {
  Scenario scenario = twoReplicas();
  scenario.microbatches = 16;
  scenario.tail = 0.1;
  const RankProfile profile = Simulated(scenario).read(0, Part::FrameworkCalls);
  const std::vector<double> calls = ascendingLengths(named(profile.frameworkCalls, "aten::matmul"));
  // Without it, no call is more than 3.5 x 15% above the mean.
  EXPECT_GT(calls.back(), 5 * calls[calls.size() / 2]);
  EXPECT_LT(calls[calls.size() * 8 / 10], 1.5 * calls[calls.size() / 2]);
}

TEST(IdleShare, IsReachedBySlowerDispatch) {
  Scenario scenario{.layers = 2, .hidden = 1024, .counters = Counters::None};
  scenario.dispatchUs = dispatchForIdleShare(scenario, 0.25);
  const Simulated job(scenario);
  double busyUs = 0;
  for (std::size_t rank = 0; rank < 4; ++rank) {
    for (const StepTime& time : job.read(rank, Part::StepTimes).stepTimes)
      busyUs += time.computing.value_or(0) + time.notOverlapped.value_or(0);
  }
  EXPECT_NEAR(1 - busyUs / (4 * 2 * job.truth.stepUs), 0.25, 0.015);
}

TEST(IdleShare, MustBeAShare) {
  EXPECT_THROW(dispatchForIdleShare({}, 1.5), UsageError);
}

TEST(StartUp, LengthensTheFirstStepAndIsNoPartOfTheTruth) {
  Scenario usual = twoReplicas();
  usual.steps = 3;
  Scenario warmUp = usual;
  warmUp.warmUpMs = 2000;
  Scenario late = usual;
  late.lateRank = 1;
  late.lateMs = 2000;
  for (const Scenario& scenario : {warmUp, late}) {
    const Simulated job(scenario);
    EXPECT_NEAR(job.truth.stepUs / truthAbout(usual).stepUs, 1, 0.03);
    const RankProfile profile = job.read(0, Part::StepWindows | Part::CommOps);
    EXPECT_GT(profile.stepWindows.at(0).span.length(), 600e6);
    EXPECT_LT(profile.stepWindows.at(1).span.length(), 200e6);
    if (scenario.lateRank) {
      EXPECT_NEAR(profile.commOps.at(0).span.length(), 2000e6, 10e6);
    }
  }
}

TEST(Capture, OfAHostThatBeginsLaterGivesTheSameNamesToOtherOps) {
  Scenario scenario = twoReplicas();
  scenario.data = 9;
  scenario.stagger = 1;
  scenario.absentRanks = {1, 2, 3, 4, 5, 6, 7};
  const Simulated job(scenario);
  const RankProfile early = job.read(0, Part::OpSummaries);
  const RankProfile late = job.read(1, Part::OpSummaries);
  EXPECT_EQ(early.info.steps, (std::vector<StepId>{13, 14}));
  EXPECT_EQ(late.info.steps, (std::vector<StepId>{14, 15}));
  EXPECT_EQ(namesOf(early.opSummaries), namesOf(late.opSummaries));
}

TEST(Capture, WithoutStepMarksIsOneLongStep) {
  for (const DumpFormat format : {DumpFormat::Db, DumpFormat::Text}) {
    Scenario scenario = twoReplicas();
    scenario.format = format;
    const Parts parts = Part::StepTimes | Part::OpSummaries | Part::Kernels | Part::FrameworkCalls;
    const RankProfile marked = Simulated(scenario).read(0, parts);
    scenario.stepMarks = false;
    const RankProfile unmarked = Simulated(scenario).read(0, parts);
    ASSERT_EQ(unmarked.stepTimes.size(), 1U);
    EXPECT_EQ(unmarked.stepTimes[0].step, kNoStep);
    EXPECT_NEAR(unmarked.stepTimes[0].computing.value_or(0), 1000 * totalMs(marked.kernels), 0.01);
    EXPECT_EQ(unmarked.opSummaries.size(), marked.opSummaries.size());
    EXPECT_THAT(namesOf(unmarked.frameworkCalls), Not(Contains("ProfilerStep#13")));
  }
}

}  // namespace
}  // namespace rankscope::simulation
