// One fault must get one verdict, whichever profiler, chip or kernels recorded it.
#include "diagnosis/job_sketch.hpp"
#include "simulate/simulate.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using simulation::Naming;
using simulation::Scenario;
using simulation::Twins;

struct Recording {
  const char* name;
  const char* fault;
  void (*vary)(Scenario&);
  const char* evidence = "";  ///< a regular expression

  friend std::ostream& operator<<(std::ostream& out, const Recording& tested) {
    return out << tested.fault;
  }
};

class RecordedFault : public ::testing::TestWithParam<Recording> {};

TEST_P(RecordedFault, IsNamedWithItsCauseAndCost) {
  constexpr double kCostError = 0.25;
  Scenario scenario{.tensor = 2,
                    .pipeline = 1,
                    .data = 4,
                    .microbatches = 2,
                    .faults = {simulation::parseFault(GetParam().fault)},
                    .counters = simulation::Counters::None};
  GetParam().vary(scenario);
  const TempDir dumps;
  const simulation::TrueFinding truth = simulation::simulate(scenario, dumps.path()).verdicts.at(0);

  const Diagnosed result = diagnoseDumps(dumps.path());
  ASSERT_THAT(result.verdicts, ::testing::ElementsAre(Is(truth.kind, truth.ranks, truth.cause)));
  EXPECT_NEAR(result.verdicts[0].lostMs * 1e3, truth.lostUsPerStep,
              kCostError * truth.lostUsPerStep);
  EXPECT_THAT(result.verdicts[0].evidence, ::testing::ContainsRegex(GetParam().evidence));
}

constexpr const char* kSlowRank = "rank=5,cause=compute,cost=20";
constexpr const char* kSlowLink = "link=2-4,cause=bandwidth,cost=20";
constexpr const char* kSlowHost = "host=1,cause=compute,cost=20";

void onThreeHosts(Scenario& scenario) {
  scenario.tensor = 8;
  scenario.data = 3;
}

void withCounters(Scenario& scenario) {
  onThreeHosts(scenario);
  scenario.systemCounters = true;
}

template <Twins kTwins>
void withTwins(Scenario& scenario) {
  scenario.twins = kTwins;
  scenario.format = DumpFormat::Text;
}

template <Naming kNaming>
void namedAfter(Scenario& scenario) {
  onThreeHosts(scenario);
  scenario.naming = kNaming;
}

template <DumpFormat kFormat>
void monitored(Scenario& scenario) {
  scenario.producer = Producer::MsMonitor;
  scenario.format = kFormat;
  scenario.steps = 6;
}

const Recording kRecordings[] = {
    {"FusedMatmuls", kSlowRank, [](Scenario& s) { s.fused = true; }},
    {"FusedExperts", kSlowRank,
     [](Scenario& s) {
       std::tie(s.tensor, s.data, s.expert, s.fused) = std::tuple(1, 8, 8, true);
     }},
    {"AicpuTwins", kSlowRank, withTwins<Twins::Aicpu>},
    {"AivTwins", kSlowRank, withTwins<Twins::Aiv>},
    {"GraphTwins", kSlowRank, withTwins<Twins::Graph>},
    {"MindSpore", kSlowLink, [](Scenario& s) { s.producer = Producer::MindSpore; }},
    {"MindSporeGraphs", kSlowRank,
     [](Scenario& s) { std::tie(s.producer, s.graphMode) = std::pair(Producer::MindSpore, true); }},
    {"MsMonitor", kSlowRank, monitored<DumpFormat::Db>},
    {"MsMonitorLines", kSlowRank, monitored<DumpFormat::Text>},
    {"Workers", kSlowHost, namedAfter<Naming::Workers>},
    {"Containers", kSlowHost, namedAfter<Naming::Containers>},
    {"UnifiedBus", kSlowLink, [](Scenario& s) { s.unifiedBus = true; }},
    {"AnotherRatedClock", "rank=5,cause=frequency,cost=20", [](Scenario& s) { s.megahertz = 1650; },
     "1650 MHz"},
    {"PfcPauses", "port=9,cause=bandwidth,cost=20", withCounters, "Rank 9 recorded [0-9]+ PFC"},
    {"Retries", "link=1-9,cause=retransmission", withCounters, "packets that were sent again"},
    {"CpuLoad", "host=1,cause=neighbour,cost=20", withCounters, "CPUs are (9.|100)% busy"},
    {"MemoryBandwidth", "rank=5,cause=memory,factor=2",
     [](Scenario& s) { std::tie(s.layers, s.systemCounters) = std::pair(4, true); },
     "bandwidth peaks at [0-9]+ GB"},
};
INSTANTIATE_TEST_SUITE_P(Simulated, RecordedFault, ::testing::ValuesIn(kRecordings),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace rankscope::testing
