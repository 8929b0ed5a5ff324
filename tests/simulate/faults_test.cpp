// What each fault does, and what the truth says of it.
#include <gmock/gmock.h>

#include "simulated.hpp"

namespace rankscope::simulation {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

Scenario twoRanks(const std::string& fault) {
  return {
      .pipeline = 1, .microbatches = 2, .faults = {parseFault(fault)}, .counters = Counters::None};
}

/// Four hosts. The devices in one place of each form a ring: 0, 8, 16, 24.
Scenario fourHosts(const std::string& fault) {
  return {.tensor = 8,
          .pipeline = 1,
          .data = 4,
          .microbatches = 1,
          .faults = {parseFault(fault)},
          .steps = 1};
}

/// How many times longer than on a healthy network each of `senders` takes over RDMA.
std::vector<double> slowdowns(const Scenario& scenario, const std::vector<int>& senders) {
  const Job job(scenario);
  const Faults faults(job, scenario.faults);
  std::vector<double> factors;
  for (const int rank : senders) {
    const BulkTransfer last = bulkTransfers(job, rank, 0).back();
    const auto& op = std::get<Communicate>(job.instructionAt(last.place).action);
    std::vector<Transfer> transfers;
    planTransfers(job, last.place, op, transfers);
    faults.strike(last.place, op, transfers);
    EXPECT_TRUE(transfers.back().remote);
    factors.push_back(1.0 * transfers.back().duration / last.duration);
  }
  return factors;
}

auto areNear(const std::vector<double>& factors) {
  return Pointwise(DoubleNear(1e-4), factors);
}

TEST(LinkFaults, StrikeTheLinksOfAPortAnUplinkOrASwitch) {
  const std::vector senders{0, 8, 16, 24, 1, 9};
  EXPECT_THAT(slowdowns(fourHosts("port=8,factor=3"), senders), areNear({3, 3, 1, 1, 1, 1}));
  EXPECT_THAT(slowdowns(fourHosts("uplink=1,factor=3"), senders), areNear({3, 3, 1, 1, 3, 3}));
  EXPECT_THAT(slowdowns(fourHosts("switch=1-2,factor=3"), senders), areNear({3, 1, 3, 1, 3, 1}));
  EXPECT_THAT(slowdowns(fourHosts("all,cause=bandwidth,factor=3,transport=rdma"), senders),
              areNear({3, 3, 3, 3, 3, 3}));
  EXPECT_THAT(slowdowns(fourHosts("all,cause=bandwidth,factor=3,transport=hccs"), senders),
              areNear({1, 1, 1, 1, 1, 1}));
}

TEST(LinkFaults, SpreadRoundTheirRingAndFade) {
  Scenario scenario = fourHosts("link=8-16,factor=5");
  scenario.ringCoupling = 0.5;
  EXPECT_THAT(slowdowns(scenario, {8, 16, 24, 0, 9}), areNear({5, 3, 2, 1.5, 1}));
}

TEST(LinkFaults, AreNamedAsVerdictsAre) {
  const TrueFinding port = truthAbout(fourHosts("port=8,factor=3")).verdicts.at(0);
  EXPECT_EQ(port.kind + " " + port.cause, "rank bandwidth");
  EXPECT_THAT(port.ranks, ElementsAre(8));
  const TrueFinding uplink = truthAbout(fourHosts("uplink=1,factor=3")).verdicts.at(0);
  EXPECT_EQ(uplink.kind, "host");
  EXPECT_THAT(uplink.hosts, ElementsAre("node-001"));
  const TrueFinding cut = truthAbout(fourHosts("switch=1-2,factor=3")).verdicts.at(0);
  EXPECT_EQ(cut.kind, "network");
  ASSERT_EQ(cut.links.size(), 16U);
  EXPECT_EQ(cut.links.front(), RankPair(0, 8));
  EXPECT_EQ(cut.links.back(), RankPair(23, 31));
}

TEST(DeviceFaults, AThermalRampLowersTheClockStepByStep) {
  Scenario scenario = twoRanks("rank=1,cause=thermal,factor=2");
  scenario.steps = 4;
  const Job job(scenario);
  const Faults faults(job, scenario.faults);
  std::vector<int> clocks;
  for (const int step : {0, 1, 2, 3}) clocks.push_back(faults.healthOf(1, step).megahertz);
  // 1800 MHz over 1.25, 1.5, 1.75 and 2, down to the next 10.
  EXPECT_THAT(clocks, ElementsAre(1440, 1200, 1020, 900));
  EXPECT_EQ(truthAbout(scenario).verdicts.at(0).cause, "frequency");
}

TEST(DeviceFaults, SlowMemorySparesTheCube) {
  const Simulated job(twoRanks("rank=1,cause=memory,factor=2"));
  const RankProfile healthy = job.read(0, Part::Kernels);
  const RankProfile slow = job.read(1, Part::Kernels);
  const auto slowdown = [&](std::string_view type) {
    return totalMs(named(slow.kernels, type)) / totalMs(named(healthy.kernels, type));
  };
  EXPECT_NEAR(slowdown("RmsNorm"), 2, 0.06);
  EXPECT_NEAR(slowdown("MatMul"), 1, 0.03);
}

TEST(HostFaults, ANeighbourSlowsSomeCallsAndSparesTheRest) {
  Scenario scenario = twoRanks("rank=1,cause=neighbour,factor=20");
  scenario.microbatches = 16;
  const Simulated job(scenario);
  const RankProfile profile = job.read(1, Part::FrameworkCalls);
  const auto calls = named(profile.frameworkCalls, "aten::matmul");
  const auto slow = std::ranges::count_if(
      calls, [](const FrameworkCall& call) { return call.span.length() > 100'000; });
  EXPECT_NEAR(1.0 * slow / calls.size(), 0.35, 0.12);
  EXPECT_EQ(job.truth.verdicts.at(0).cause, "dispatch");
}

TEST(HostFaults, AStallPassesInTheCallThatTheTruthNames) {
  struct Expected {
    std::string fault;
    bool expandableSegments;
    std::string cause;
    std::string call;
    double shareOfStall;
  };
  for (const DumpFormat format : {DumpFormat::Db, DumpFormat::Text}) {
    for (const Expected& expected :
         {Expected{"allocator", true, "allocator", "aclrtFreePhysical", 0.75},
          {"allocator", false, "allocator", "aclrtFree", 0.75},
          {"compile", true, "compile", "aclopCompileAndExecute", 1},
          {"checkpoint", true, "host_call", "aclrtMemcpy", 0.8}}) {
      Scenario scenario = twoRanks("rank=1,ms=600,step=14,cause=" + expected.fault);
      scenario.expandableSegments = expected.expandableSegments;
      scenario.format = format;
      const Simulated job(scenario);
      const TrueFinding& truth = job.truth.verdicts.at(0);
      EXPECT_EQ(truth.cause, expected.cause);
      EXPECT_EQ(truth.call, expected.call);
      // Over two steps, less the 130 ms of queued work that can hide a compilation.
      EXPECT_NEAR(truth.lostUsPerStep, 270'000, 40'000) << expected.fault;
      RankProfile profile = job.read(1, Part::CannCalls);
      std::erase_if(profile.cannCalls,
                    [&](const CannCall& call) { return call.name.view() != truth.call; });
      EXPECT_NEAR(totalMs(profile.cannCalls), 600 * expected.shareOfStall, 1) << expected.fault;
    }
  }
}

TEST(SharedFaults, RotateOverAllRanksAndHaveNoCulprit) {
  const Scenario scenario{
      .pipeline = 1, .data = 8, .faults = {parseFault("all,cause=gc,ms=900,every=4")}, .steps = 4};
  const Job job(scenario);
  const Faults faults(job, scenario.faults);
  std::set<int> turns;
  for (int rank = 0; rank < 8; ++rank) {
    std::vector<int> paused;
    for (int step = 0; step < 4; ++step) {
      if (faults.healthOf(rank, step).gcPause > 0) paused.push_back(step);
    }
    ASSERT_EQ(paused.size(), 1U);
    turns.insert(paused[0]);
  }
  EXPECT_GT(turns.size(), 1U);
  const Truth truth = truthAbout(scenario);
  EXPECT_TRUE(truth.verdicts.empty());
  EXPECT_EQ(truth.shared.at(0).cause, "gc");
}

}  // namespace
}  // namespace rankscope::simulation
