// What other profilers, chips and kernels leave. The files are read as they are, not by the
// readers.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "rankscope/strings.hpp"
#include "simulated.hpp"
#include "testing/analysis.hpp"
#include "testing/rows.hpp"

namespace rankscope::simulation {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::RowIs;
using ::testing::StartsWith;

/// The files whose paths end in `suffix`, in order of host and process.
std::vector<std::string> filesOf(const Simulated& job, std::string_view suffix) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(job.folder.path())) {
    if (entry.path().native().ends_with(suffix)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::string textOf(const Simulated& job, std::string_view suffix) {
  return testing::readFile(filesOf(job, suffix).at(0));
}

testing::Rows ask(const Simulated& job, std::string_view suffix, const std::string& sql) {
  return testing::rowsOf(testing::query(filesOf(job, suffix).at(0), sql));
}

double number(const Simulated& job, std::string_view suffix, const std::string& sql) {
  return ask(job, suffix, sql).at(0).at(0).number();
}

double kernelUs(const Simulated& job, int rank, std::string_view pattern) {
  return number(
      job, fmt::format("profiler_{}.db", rank),
      fmt::format("SELECT total(endNs - startNs) / 1000 FROM COMPUTE_TASK_INFO JOIN TASK "
                  "USING (globalTaskId) JOIN STRING_IDS ON id = name WHERE value GLOB '{}'",
                  pattern));
}

const std::string kOpNames = "SELECT value FROM COMMUNICATION_OP JOIN STRING_IDS ON id = opName ";

Scenario tensorPair() {
  return {.tensor = 2,
          .pipeline = 1,
          .data = 1,
          .microbatches = 1,
          .steps = 1,
          .counters = Counters::None};
}

TEST(FusedKernels, HoldTheWaitForASlowPeerAndCountAsComputing) {
  Scenario scenario = tensorPair();
  scenario.fused = true;
  scenario.faults = {parseFault("rank=1,factor=3,kernels=FlashAttention")};
  const Simulated job(scenario);
  const double lateUs = kernelUs(job, 1, "*AttentionScore") - kernelUs(job, 0, "*AttentionScore");
  EXPECT_NEAR(
      (kernelUs(job, 0, "*MatmulAllReduce") - kernelUs(job, 1, "*MatmulAllReduce")) / lateUs, 1,
      0.25);
  // On the late rank: two products of 0.31 and 0.94 ms, half hidden, and 1.72 ms of transfer each.
  EXPECT_NEAR(kernelUs(job, 1, "*MatmulAllReduce"), (310 + 940) / 2.0 + 2 * 1720, 450);
  EXPECT_NEAR(number(job, "analysis.db", "SELECT computing FROM StepTraceTime"),
              kernelUs(job, 0, "*"), 0.01);
  EXPECT_EQ(
      ask(job, "profiler_0.db", kOpNames + "WHERE value GLOB 'MatmulAllReduceMc2AicpuKernel_*_1'")
          .size(),
      2U);
}

TEST(FusedKernels, OfExpertsLeaveNoOp) {
  Scenario scenario{.workload = Workload::Decode,
                    .pipeline = 1,
                    .expert = 2,
                    .fused = true,
                    .steps = 1,
                    .servingRoles = true};
  const Simulated job(scenario);
  EXPECT_GT(kernelUs(job, 0, "*MoeDistributeDispatchV2"), 0);
  EXPECT_GT(kernelUs(job, 0, "*MoeDistributeCombineV2"), 0);
  EXPECT_THAT(ask(job, "profiler_0.db", kOpNames),
              Each(RowIs(testing::TextThat(StartsWith("hcom_allReduce_")))));
  EXPECT_THAT(textOf(job, "profiler_metadata.json"),
              ContainsRegex(R"("group_name":"ep".*"group_name":"mc2")"));
}

TEST(TwinKernels, CountAsComputingWhereTheProfilerCountsThem) {
  struct Expected {
    Twins twins;
    std::string name;
    bool inDatabase;
    bool inText;
  };
  const StepTime plain = Simulated(tensorPair()).read(0, Part::StepTimes).stepTimes.at(0);
  const auto computingIf = [&](bool counted) {
    return plain.computing.value_or(0) + (counted ? plain.communication.value_or(0) : 0);
  };
  for (const Expected& expected : {Expected{Twins::Aicpu, "allreduceAicpuKernel", false, false},
                                   {Twins::Aiv, "allreduceAivKernel", true, false},
                                   {Twins::Graph, "hcom_allReduce_,N/A", true, true}}) {
    Scenario scenario = tensorPair();
    scenario.twins = expected.twins;
    const Simulated db(scenario);
    EXPECT_NEAR(number(db, "analysis.db", "SELECT computing FROM StepTraceTime"),
                computingIf(expected.inDatabase), 0.01);
    EXPECT_NEAR(kernelUs(db, 0, "*"), computingIf(expected.inDatabase), 0.01);
    scenario.format = DumpFormat::Text;
    const Simulated text(scenario);
    const std::string steps = textOf(text, "step_trace_time.csv");
    EXPECT_NEAR(parseReal(split(split(steps, '\n').at(1), ',').at(2)).value_or(0),
                computingIf(expected.inText), 0.01);
    EXPECT_THAT(textOf(text, "kernel_details.csv"), HasSubstr("," + expected.name + ","));
  }
}

TEST(MindSpore, HasDatabasesWithoutStepsBesideTextWithSteps) {
  Scenario scenario = tensorPair();
  scenario.steps = 2;
  const std::vector<StepTime> times = Simulated(scenario).read(0, Part::StepTimes).stepTimes;
  scenario.producer = Producer::MindSpore;
  const Simulated job(scenario);
  EXPECT_EQ(filesOf(job, "_ascend_ms").size(), 2U);
  EXPECT_THAT(
      ask(job, "mindspore_profiler_0.db",
          "SELECT name FROM sqlite_master WHERE name IN ('TASK', 'STEP_TIME', 'PYTORCH_API')"),
      ElementsAre(RowIs("TASK")));
  EXPECT_THAT(testing::columnNamesOf(testing::readTable(
                  filesOf(job, "communication_analyzer.db").at(0), "CommAnalyzerTime")),
              Not(Contains("step")));
  EXPECT_EQ(number(job, "communication_analyzer.db",
                   "SELECT count(DISTINCT hccl_op_name) FROM CommAnalyzerMatrix"),
            ask(job, "mindspore_profiler_0.db", kOpNames).size());
  EXPECT_THAT(textOf(job, "communication_matrix.json"),
              ContainsRegex(R"("step13".*"op_name".*"step14")"));
  EXPECT_THAT(textOf(job, "kernel_details.csv"), HasSubstr(",Step ID\r\n"));
  // The second step's Free has its Preparing, and nothing after the capture's last task.
  const std::string steps = textOf(job, "step_trace_time.csv");
  EXPECT_NEAR(parseReal(split(split(steps, '\n').at(2), ',').at(5)).value_or(0),
              times.at(1).free.value_or(0) + times.at(1).preparing.value_or(0), 0.01);
}

TEST(MindSpore, InGraphModeNamesNodesAndKnowsOnlyStep0) {
  Scenario scenario = tensorPair();
  scenario.steps = 2;
  scenario.producer = Producer::MindSpore;
  scenario.graphMode = true;
  const Simulated job(scenario);
  const std::string ops = textOf(job, "communication.json");
  EXPECT_THAT(ops, StartsWith(R"({"step0": )"));
  EXPECT_THAT(ops, Not(HasSubstr("step1")));
  EXPECT_THAT(ops, ContainsRegex("Default/AllReduce-op[0-9]+_[0-9]{3}_[0-9]+_1@"));
  EXPECT_THAT(textOf(job, "kernel_details.csv"), Not(HasSubstr("Step ID")));
  EXPECT_THAT(textOf(job, "step_trace_time.csv"), HasSubstr("\n14,"));
}

TEST(MsMonitor, StartsRanksAStepApartAndNumbersTheirOpsFromZero) {
  const Simulated job({.pipeline = 1,
                       .data = 8,
                       .microbatches = 1,
                       .clockOffsetMs = 0,
                       .producer = Producer::MsMonitor});
  std::vector<double> starts;
  for (int rank = 0; rank < 8; ++rank) {
    const std::string file = fmt::format("_{}.db", rank);
    starts.push_back(number(job, file, "SELECT min(startNs) FROM TASK"));
    EXPECT_THAT(ask(job, file, kOpNames + "WHERE value GLOB '*_612_*' ORDER BY startNs LIMIT 1"),
                ElementsAre(RowIs("hcom_allReduce__612_0_1")));
  }
  EXPECT_NEAR((std::ranges::max(starts) - std::ranges::min(starts)) / 1000 / job.truth.stepUs, 1,
              0.05);
  EXPECT_THAT(
      ask(job, "_0.db",
          "SELECT name FROM sqlite_master WHERE name IN ('STEP_TIME', 'COMMUNICATION_TASK_INFO')"),
      ElementsAre());
  EXPECT_THAT(ask(job, "_0.db",
                  "SELECT DISTINCT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id IN (opType, "
                  "inputShapes)"),
              ElementsAre(RowIs("N/A")));
}

TEST(MsMonitor, BeginsAnotherFileOfLinesAfterTenThousand) {
  const Simulated job({.pipeline = 1,
                       .data = 1,
                       .microbatches = 32,
                       .producer = Producer::MsMonitor,
                       .format = DumpFormat::Text});
  const std::vector<std::string> parts = filesOf(job, "_0.jsonl");
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_EQ(std::ranges::count(testing::readFile(parts[0]), '\n'), 10'000);
  EXPECT_THAT(testing::readFile(parts[1]),
              ::testing::EndsWith(R"({"device":[0],"kind":"rank_device_map","rank":0})"
                                  "\n"));
}

TEST(Names, OfFoldersAreWorkersAndOfContainersAllOne) {
  Scenario scenario{.tensor = 2,
                    .data = 3,
                    .microbatches = 1,
                    .steps = 1,
                    .naming = Naming::Workers,
                    .absentRanks = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}};
  EXPECT_THAT(filesOf(Simulated(scenario), "_ascend_pt"),
              ElementsAre(HasSubstr("/dp0_pp0_tp0_dcp0_ep0_rank0_"),
                          HasSubstr("/dp2_pp1_tp1_dcp0_ep5_rank3_")));
  scenario.naming = Naming::Containers;
  const Simulated job(scenario);
  EXPECT_THAT(filesOf(job, "_ascend_pt"), Each(HasSubstr("/worker_")));
  EXPECT_THAT(ask(job, "profiler_11.db", "SELECT hostName FROM HOST_INFO"),
              ElementsAre(RowIs("worker")));
}

TEST(Chips, HaveTheirOwnRatedClock) {
  Scenario scenario = tensorPair();
  scenario.megahertz = 1650;
  scenario.deviceInfo = true;
  scenario.faults = {parseFault("rank=1,cause=frequency,factor=1.5")};
  const Simulated job(scenario);
  EXPECT_EQ(number(job, "profiler_0.db", "SELECT max(freq) FROM AICORE_FREQ"), 1650);
  EXPECT_EQ(number(job, "profiler_1.db", "SELECT max(freq) FROM AICORE_FREQ"), 1100);
  EXPECT_THAT(textOf(job, "info.json.0"), HasSubstr(R"("aic_frequency":"1650")"));
}

TEST(Chips, FileTheUnifiedBusUnderSdmaAlone) {
  Scenario scenario = tensorPair();
  const std::string traffic =
      "SELECT transport_type, sum(package_size * count) FROM CommAnalyzerBandwidth WHERE count > 0 "
      "GROUP BY 1";
  const testing::Value megabytes = ask(Simulated(scenario), "analysis.db", traffic).at(0).at(1);
  scenario.unifiedBus = true;
  const Simulated job(scenario);
  EXPECT_THAT(ask(job, "analysis.db", traffic), ElementsAre(RowIs("SDMA", megabytes)));
  EXPECT_THAT(
      ask(job, "analysis.db",
          "SELECT DISTINCT transport_type FROM CommAnalyzerMatrix WHERE src_rank != dst_rank"),
      ElementsAre(RowIs(testing::kNull)));
  EXPECT_THAT(ask(job, "profiler_0.db",
                  "SELECT DISTINCT id, e.name FROM COMMUNICATION_TASK_INFO JOIN "
                  "ENUM_HCCL_LINK_TYPE e ON id = linkType WHERE size > 0 AND srcRank != dstRank"),
              ElementsAre(RowIs(7, "UB")));
}

/// Two hosts, of which ranks 0 and 1 are written. Rank 0 sends to rank 8, and rank 1 to rank 9.
Simulated sampled(const std::string& fault) {
  return Simulated({.tensor = 8,
                    .pipeline = 1,
                    .microbatches = 1,
                    .faults = {parseFault(fault)},
                    .steps = 1,
                    .counters = Counters::None,
                    .systemCounters = true,
                    .absentRanks = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}});
}

TEST(SystemCounters, ShowPausesOnAThrottledPort) {
  const Simulated job = sampled("port=0,factor=5");
  const double bytes = number(job, "profiler_0.db", "SELECT sum(macTxByte) FROM NETDEV_STATS");
  // Half of 60 million parameters, at 4 bytes and then at 2.
  EXPECT_NEAR(bytes, 180e6, 2e6);
  // Four times the 7.8 ms that they take at 23 GB/s, in pauses of 168 us.
  const std::string pauses = "SELECT sum(macRxPfcPkt) FROM NETDEV_STATS";
  EXPECT_NEAR(number(job, "profiler_0.db", pauses), 186, 15);
  EXPECT_LT(number(job, "profiler_1.db", pauses), 3);
}

TEST(SystemCounters, ShowRetriesWhereAPacketWasLost) {
  Scenario scenario{.tensor = 8,
                    .pipeline = 1,
                    .microbatches = 1,
                    .faults = {parseFault("link=0-8,cause=retransmission,ms=50")},
                    .steps = 1,
                    .counters = Counters::None,
                    .systemCounters = true};
  const Simulated job(scenario);
  const auto overEnds = [&](int rank, const std::string& sql) {
    return number(job, fmt::format("profiler_{}.db", rank), sql) +
           number(job, fmt::format("profiler_{}.db", rank + 8), sql);
  };
  // The link has eight transfers a step, so one of them stalls.
  EXPECT_EQ(overEnds(0, "SELECT sum(txDropped) FROM ROCE"), 1);
  EXPECT_EQ(overEnds(0, "SELECT sum(roceNewPktRty) FROM NETDEV_STATS"), 64);
  EXPECT_EQ(overEnds(1, "SELECT sum(roceNewPktRty) FROM NETDEV_STATS"), 0);
}

TEST(SystemCounters, ShowTheCoresThatANeighbourCrowds) {
  EXPECT_THAT(ask(sampled("rank=1,cause=neighbour,factor=5"), "profiler_0.db",
                  "SELECT cpuId FROM CPU_USAGE GROUP BY 1 HAVING avg(usage) > 90"),
              ElementsAre(RowIs(2), RowIs(3)));
}

TEST(SystemCounters, ShowALowerPeakOfSlowMemory) {
  Scenario scenario{.pipeline = 1,
                    .microbatches = 1,
                    .layers = 4,
                    .faults = {parseFault("rank=1,cause=memory,factor=2")},
                    .steps = 1,
                    .counters = Counters::None,
                    .systemCounters = true};
  const Simulated job(scenario);
  const std::string peak =
      "SELECT max(rate) FROM (SELECT sum(bandwidth) AS rate FROM HBM GROUP BY timestampNs)";
  // The optimizer's kernels fill whole periods, at 700 GB/s.
  EXPECT_NEAR(number(job, "profiler_0.db", peak), 700e9, 40e9);
  EXPECT_NEAR(number(job, "profiler_1.db", peak), 350e9, 20e9);
}

}  // namespace
}  // namespace rankscope::simulation
