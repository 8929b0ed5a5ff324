// The diagnosis on real dumps, and on simulated ones whose truth is the same seed without the
// fault.
#include <numeric>

#include "diagnosis/job_sketch.hpp"
#include "simulate/simulate.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using simulation::Scenario;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(RealDumps, Qwen3HasAHeavyLastStageAndNoFault) {
  REQUIRE_SHARED_DATA();
  for (const char* name : {"qwen3-4rank", "qwen3-4rank-text"}) {
    const Diagnosed result = diagnoseDumps(realDump(name));
    EXPECT_THAT(result.verdicts, IsEmpty());
    ASSERT_THAT(result.imbalances, ElementsAre(Is("stage", {2, 3})));
    EXPECT_THAT(result.imbalances[0].evidence, HasSubstr("401 ms a step, against 231 ms"));
    EXPECT_THAT(result.imbalances[0].evidence, HasSubstr("dimension of 151936"));
    EXPECT_THAT(result.analysed.summary,
                ::testing::Contains(HasSubstr("in theory 33%, for 2 stages and 2 microbatches")));
  }
}

TEST(RealDumps, TwoRanksOfAHealthyJobGetNoVerdict) {
  REQUIRE_SHARED_DATA();
  for (const std::string format : {"db", "text"}) {
    for (const char level : {'0', '1', '2'}) {
      EXPECT_THAT(diagnoseDumps(realDump("pytorch-" + format + "-level" + level)).verdicts,
                  IsEmpty());
    }
  }
}

/// Two hosts.
Scenario smallJob() {
  return {.tensor = 2,
          .pipeline = 2,
          .data = 4,
          .microbatches = 2,
          .counters = simulation::Counters::None};
}

void onOneStage(Scenario& scenario, int tensor, int data) {
  std::tie(scenario.tensor, scenario.pipeline, scenario.data) = std::tuple(tensor, 1, data);
}

/// Four hosts, each of whose ranks is in a ring that a slow link holds back.
void asRings(Scenario& scenario) {
  onOneStage(scenario, 8, 4);
  scenario.ringCoupling = 0.5;
  scenario.summariesOnly = true;
}

struct Case {
  const char* name;
  const char* fault;
  void (*vary)(Scenario&) = [](Scenario&) {};
  double costError = 0.1;

  friend std::ostream& operator<<(std::ostream& out, const Case& tested) {
    return out << tested.fault;
  }
};

class InjectedFault : public ::testing::TestWithParam<Case> {};

TEST_P(InjectedFault, IsNamedWithItsCauseAndCost) {
  Scenario scenario = smallJob();
  scenario.faults = {simulation::parseFault(GetParam().fault)};
  GetParam().vary(scenario);
  const TempDir dumps;
  const simulation::TrueFinding truth = simulation::simulate(scenario, dumps.path()).verdicts.at(0);

  const Diagnosed result = diagnoseDumps(dumps.path());
  ASSERT_THAT(result.verdicts, ElementsAre(Is(truth.kind, truth.ranks, truth.cause)));
  EXPECT_NEAR(result.verdicts[0].lostMs * 1e3, truth.lostUsPerStep,
              GetParam().costError * truth.lostUsPerStep);
  // A step that is set aside, or has no number, is not listed.
  if (scenario.steps == 2) {
    EXPECT_EQ(result.verdicts[0].steps, truth.steps);
  }

  const auto sumOf = [&](const char* column) {
    const Values values = columnOf(result.analysed.table("RankWaiting"), column);
    return std::accumulate(values.begin(), values.end(), 0.0,
                           [](double sum, const Value& v) { return sum + v.number(); });
  };
  EXPECT_NEAR(sumOf("waiting_caused"), sumOf("waiting_suffered"), 1);
}

const Case kCases[] = {
    {"Compute", "rank=5,cause=compute"},
    {"Frequency", "rank=12,cause=frequency"},
    {"Dispatch", "rank=3,cause=dispatch"},
    {"Gc", "rank=6,cause=gc"},
    {"Dataloader", "rank=2,cause=dataloader"},
    {"HostThatIsAStage", "host=1,cause=compute"},
    // No healthy rank of that stage shows what its idle time would be.
    {"HostDispatch", "host=0,cause=dispatch", [](Scenario&) {}, 0.2},
    {"HccsLink", "link=2-3,cause=bandwidth"},
    {"RdmaLink", "link=1-9,cause=bandwidth"},
    {"Retransmission", "link=1-9,cause=retransmission"},
    {"OneStep", "rank=9,cause=compute,step=14"},
    {"AsText", "rank=5,cause=compute", [](Scenario& s) { s.format = DumpFormat::Text; }},
    {"SummariesOnly", "rank=5,cause=compute", [](Scenario& s) { s.summariesOnly = true; }},
    {"Level0", "rank=5,cause=compute", [](Scenario& s) { s.level = Level::Level0; }},
    {"NoMetadata", "link=1-9,cause=bandwidth", [](Scenario& s) { s.metadata = false; }},
    {"RanksAbsent", "rank=5,cause=compute",
     [](Scenario& s) {
       s.absentRanks = {0, 15};
     }},
    // Its own next stage is missing, through which much of the delay passes.
    {"NextStageAbsent", "rank=5,cause=compute", [](Scenario& s) { s.absentRanks = {13}; }, 0.4},
    {"Interleaved", "rank=5,cause=compute", [](Scenario& s) { s.chunks = 2; }},
    {"OverlappedGradients", "rank=5,cause=compute", [](Scenario& s) { s.overlapGradients = true; },
     0.2},
    {"AmidUnevenSequences", "rank=5,cause=compute", [](Scenario& s) { s.sequenceSpread = 0.3; }},
    {"Memory", "rank=5,cause=memory,factor=3"},
    {"Allocator", "rank=6,cause=allocator"},
    {"Compilation", "rank=6,cause=compile"},
    {"Checkpoint", "rank=6,cause=checkpoint"},
    {"CheckpointOfARankWithoutPeers", "rank=0,cause=checkpoint,step=14",
     [](Scenario& s) { std::tie(s.tensor, s.data) = std::pair(1, 1); }},
    {"NoisyNeighbour", "rank=6,cause=neighbour", [](Scenario&) {}, 0.25},
    {"ThermalRamp", "rank=12,cause=thermal", [](Scenario& s) { s.steps = 3; }},
    {"LinkOfARing", "link=9-17,cause=bandwidth", asRings},
    {"Port", "port=9,cause=bandwidth", asRings},
    // No ring is left to show what a healthy one takes.
    {"Uplink", "uplink=1,cause=bandwidth,factor=2.5", asRings},
    {"UplinkThatHoldsAllBackNearlyAsMuch", "uplink=1,cause=bandwidth,factor=2.5",
     [](Scenario& s) {
       asRings(s);
       std::tie(s.data, s.ringCoupling) = std::pair(3, 0.75);
     }},
    {"UplinkInOneStep", "uplink=1,cause=bandwidth,factor=3,step=14", asRings},
    {"Switch", "switch=0-1,cause=bandwidth,factor=4",
     [](Scenario& s) {
       asRings(s);
       s.ringCoupling = 0;
     }},
    {"SwitchBetweenStages", "switch=0-1,cause=bandwidth,factor=6",
     [](Scenario& s) { std::tie(s.data, s.summariesOnly) = std::pair(8, true); }, 0.25},
    {"Fsdp", "rank=5,cause=compute",
     [](Scenario& s) {
       onOneStage(s, 1, 8);
       s.workload = simulation::Workload::Fsdp;
       s.layers = 3;
     }},
    {"PackedWithChangingShapes", "rank=5,cause=compute",
     [](Scenario& s) { std::tie(s.documents, s.sequenceSpread) = std::pair(4, 0.3); }},
    {"Decoding", "rank=2,cause=gc,ms=12",
     [](Scenario& s) {
       onOneStage(s, 4, 1);
       s.workload = simulation::Workload::Decode;
       s.steps = 8;
     }},
    {"DecodingBesideReplicasThatWaitForIt", "rank=2,cause=compute,factor=2",
     [](Scenario& s) {
       onOneStage(s, 2, 4);
       s.workload = simulation::Workload::Decode;
       std::tie(s.steps, s.barrier, s.dispatchUs) = std::tuple(8, simulation::Barrier::Silent, 6);
     },
     0.2},
    // Mended, the job would be bound by its hosts, which nothing on the devices shows.
    {"ThatHidesTheHostsLimit", "rank=1,cause=compute,factor=3",
     [](Scenario& s) {
       onOneStage(s, 2, 2);
       std::tie(s.smallKernels, s.dispatchUs) = std::pair(64, 400);
     }},
    {"BehindASilentBarrier", "rank=5,cause=compute",
     [](Scenario& s) { s.barrier = simulation::Barrier::Silent; }},
    {"AfterASlowFirstStep", "rank=5,cause=compute",
     [](Scenario& s) { std::tie(s.warmUpMs, s.steps) = std::pair(300, 3); }},
    {"ProfilerOpensLate", "rank=5,cause=compute",
     [](Scenario& s) { std::tie(s.lateRank, s.steps) = std::pair(3, 3); }},
    {"CapturesBeginApart", "rank=5,cause=compute",
     [](Scenario& s) { std::tie(s.stagger, s.steps) = std::pair(1, 4); }},
    {"WithoutStepMarks", "rank=5,cause=compute",
     [](Scenario& s) { std::tie(s.stepMarks, s.steps) = std::pair(false, 4); }},
};
INSTANTIATE_TEST_SUITE_P(Simulated, InjectedFault, ::testing::ValuesIn(kCases),
                         [](const auto& tested) { return tested.param.name; });

Diagnosed diagnoseSimulated(const Scenario& scenario) {
  const TempDir dumps;
  simulation::simulate(scenario, dumps.path());
  return diagnoseDumps(dumps.path());
}

TEST(Simulated, ImbalancesAreNotFaults) {
  const std::pair<const char*, void (*)(Scenario&)> imbalances[] = {
      {"stage", [](Scenario& s) { s.heavyStage = 1; }},
      {"workload", [](Scenario& s) { s.sequenceSpread = 0.4; }},
      {"expert", [](Scenario& s) { std::tie(s.expert, s.expertSkew) = std::pair(4, 0.6); }},
  };
  for (const auto& [kind, vary] : imbalances) {
    Scenario scenario = smallJob();
    vary(scenario);
    const Diagnosed result = diagnoseSimulated(scenario);
    EXPECT_THAT(result.verdicts, IsEmpty()) << kind;
    EXPECT_THAT(result.imbalances, ::testing::Contains(::testing::Field(&Found::kind, kind)));
  }
}

TEST(Simulated, RingsThatAreAllSlowerThanAnyPortAreNotCalledHealthy) {
  Scenario scenario = smallJob();
  asRings(scenario);
  scenario.faults = {simulation::parseFault("all,cause=bandwidth,transport=rdma,factor=4")};
  const Diagnosed result = diagnoseSimulated(scenario);
  EXPECT_THAT(result.verdicts, IsEmpty());
  EXPECT_THAT(result.unjudged, HasSubstr("a slow switch or uplink may hold them all back"));
}

TEST(Simulated, RingsFarSlowerThanAnotherGroupsAreNotCalledHealthy) {
  Scenario scenario = smallJob();
  std::tie(scenario.data, scenario.summariesOnly) = std::pair(8, true);
  scenario.faults = {simulation::parseFault("switch=0-1,cause=bandwidth,factor=2")};
  EXPECT_THAT(diagnoseSimulated(scenario).unjudged,
              HasSubstr("share their ports or a slow switch"));
}

TEST(Simulated, FaultsAreToldFromTheirLookalikes) {
  const std::pair<const char*, std::uint64_t> jobs[] = {
      {"links within a host that a slow uplink holds back", 72923},
      {"one rank's stall in the first step, which is no warm-up", 70766},
      {"a starved process on a host that is a little slow", 90389},
      {"longer sequences, without shapes", 90768},
      {"one long allocation in ten steps, which delays nobody", 201796},
      {"packed sequences whose attention is long on one rank in most steps", 301872},
      {"devices of several stages that idle in turn, without host calls", 300108},
      {"one of two hosts that is a little slower", 300999},
      {"short silences of every host, without the framework's calls", 300237},
      {"a compilation whose delay passes through ranks without a dump", 301969},
      {"a pipeline with few microbatches and no step marks", 301535},
      {"captures without step marks that begin apart on two clocks", 200806},
  };
  for (const auto& [what, seed] : jobs) {
    const TempDir dumps;
    std::vector<::testing::Matcher<const Found&>> expected;
    for (const simulation::TrueFinding& fault :
         simulation::simulate(simulation::randomScenario(seed), dumps.path()).verdicts)
      expected.push_back(Is(fault.kind, fault.ranks, fault.cause));
    EXPECT_THAT(diagnoseDumps(dumps.path()).verdicts, ::testing::ElementsAreArray(expected))
        << what;
  }
}

TEST(Simulated, HealthyJobsGetNoVerdict) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Scenario scenario = smallJob();
    scenario.seed = seed;
    EXPECT_THAT(diagnoseSimulated(scenario).verdicts, IsEmpty()) << "seed " << seed;
  }
}

TEST(Simulated, WhatAllRanksSufferIsNobodysFault) {
  const std::pair<const char*, void (*)(Scenario&)> jobs[] = {
      {"pauses that rotate",
       [](Scenario& s) {
         s.faults = {simulation::parseFault("all,cause=gc,ms=40,every=2")};
         s.steps = 4;
       }},
      {"heavy tails",
       [](Scenario& s) {
         std::tie(s.tail, s.hostJitter, s.dispatchUs) = std::tuple(0.01, 0.1, 300);
       }},
      {"a barrier",
       [](Scenario& s) {
         std::tie(s.barrier, s.sequenceSpread) = std::pair(simulation::Barrier::Silent, 0.4);
       }},
      {"packed sequences", [](Scenario& s) { s.documents = 3; }},
      {"a slow first step", [](Scenario& s) { s.warmUpMs = 300; }},
      {"slow hosts without calls",
       [](Scenario& s) {
         std::tie(s.dispatchUs, s.hostSpread, s.summariesOnly) = std::tuple(600, 0.3, true);
       }},
  };
  for (const auto& [what, vary] : jobs) {
    Scenario scenario = smallJob();
    vary(scenario);
    EXPECT_THAT(diagnoseSimulated(scenario).verdicts, IsEmpty()) << what;
  }
}

TEST(Simulated, ManyRanksWithOneCauseAllKeepIt) {
  Scenario scenario = smallJob();
  onOneStage(scenario, 1, 32);
  scenario.microbatches = 1;
  for (int rank = 0; rank < 32; rank += 2)
    scenario.faults.push_back(
        simulation::parseFault(fmt::format("rank={},cause=frequency,factor=1.5", rank)));
  const Diagnosed result = diagnoseSimulated(scenario);
  EXPECT_THAT(result.verdicts, ::testing::SizeIs(16));
  EXPECT_THAT(result.verdicts, ::testing::Each(::testing::Field(&Found::cause, "frequency")));
}

TEST(Simulated, RanksThatWereNotComparedAreNotCalledHealthy) {
  Scenario scenario = smallJob();
  scenario.absentRanks = {4, 5, 6, 7};
  const Diagnosed result = diagnoseSimulated(scenario);
  EXPECT_EQ(result.outcome, "inconclusive");
  EXPECT_THAT(result.unjudged, HasSubstr("[4,5,6,7]"));
}

TEST(Simulated, TwoFaultsAreFoundAlikeByAnyNumberOfProcesses) {
  Scenario scenario = smallJob();
  scenario.faults = {simulation::parseFault("rank=12,cause=frequency,cost=20"),
                     simulation::parseFault("link=0-1,cause=bandwidth,cost=8")};
  const TempDir folder;
  simulation::simulate(scenario, folder / "dumps");
  EXPECT_THAT(diagnoseDumps(folder / "dumps").verdicts,
              ElementsAre(Is("rank", {12}, "frequency"), Is("link", {0, 1}, "bandwidth")));

  const Finished plain = rankscope({"-d", folder / "dumps", "-o", folder / "plain"});
  EXPECT_THAT(plain.out,
              HasSubstr("FAULT: Rank 12 on node-001 is slow: its AI Core frequency has dropped."));
  ASSERT_EQ(mpirun(3, {"-d", folder / "dumps", "-o", folder / "mpi"}).status, 0);
  const std::string file = "/cluster_analysis_output/verdict.json";
  EXPECT_EQ(readFile(folder / "mpi" + file), readFile(folder / "plain" + file));
}

}  // namespace
}  // namespace rankscope::testing
