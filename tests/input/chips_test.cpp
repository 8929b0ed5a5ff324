// What newer and smaller chips record, and what the profiler samples beside the job.
#include <gmock/gmock.h>

#include <filesystem>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Reading withDatabase(const std::string& changes, Parts parts) {
  const TempDir folder;
  writeProfilerDb(folder / "ascend_pytorch_profiler_0.db", 0);
  runSql(folder / "ascend_pytorch_profiler_0.db", changes);
  return readFirst(folder.path(), parts);
}

TEST(Chips, ALinkThatMsprofLeavesUnnamedIsNamedByItsTasks) {
  const TempDir folder;
  const std::string output = writeDbDump(folder / "a_ascend_pt", 0);
  const std::string database = output + "/ascend_pytorch_profiler_0.db";
  runSql(output + "/analysis.db",
         "UPDATE CommAnalyzerMatrix SET transport_type = NULL WHERE transport_type = 'HCCS'");
  runSql(database,
         "INSERT INTO ENUM_HCCL_LINK_TYPE VALUES (8, 'UBoE');"
         "UPDATE COMMUNICATION_TASK_INFO SET linkType = 8 WHERE linkType = 1");
  const auto total = [&] { return summariesOf(readFirst(folder.path(), Part::Links).profile); };
  EXPECT_THAT(total(), Contains("7 allreduce-total@5862276093215481612 0-1 UBoE 2 0.1 [] true"));
  std::filesystem::remove(database);
  EXPECT_THAT(total(), Contains("7 allreduce-total@5862276093215481612 0-1 SDMA 2 0.1 [] true"));
}

TEST(Chips, CopiesOverTheUnifiedBusAreTraffic) {
  const RankProfile profile =
      withDatabase(
          "INSERT INTO ENUM_HCCL_LINK_TYPE VALUES (7, 'UB');"
          "INSERT INTO ENUM_HCCL_TRANSPORT_TYPE VALUES (3, 'UB');"
          "UPDATE COMMUNICATION_TASK_INFO SET linkType = 7, transportType = 3 WHERE linkType = 1",
          kSummaries)
          .profile;
  EXPECT_THAT(summariesOf(profile), Contains(HasSubstr("SDMA 2 0.1 20")));
  EXPECT_THAT(summariesOf(profile), Contains(HasSubstr("0-1 UB 2 0.1 [] true")));
}

TEST(Chips, AnEnumValueWithoutANameIsKeptAndCounted) {
  const auto [profile, notices] =
      withDatabase("UPDATE COMMUNICATION_TASK_INFO SET linkType = 42 WHERE linkType = 1",
                   Part::Links | Part::CommTasks);
  EXPECT_EQ(profile.commTasks.at(1).link.view(), "42");
  EXPECT_THAT(summariesOf(profile), Contains(HasSubstr("0-1 SDMA 2 0.1 [] true")));
  EXPECT_THAT(linesOf(notices), ElementsAre(HasSubstr("1 rows have the value 42")));
}

TEST(Chips, EachDieKeepsItsClockThroughAStep) {
  RankProfile profile = withDatabase(
                            "CREATE TABLE AICORE_FREQ (deviceId, timestampNs, freq, dieId);"
                            "INSERT INTO AICORE_FREQ VALUES (0, 1699999999999000000, 1650, 0),"
                            "(0, 1699999999999500000, 1400, 1)",
                            Part::Frequencies | Part::EventSteps)
                            .profile;
  input::keepStep(profile, 7);
  ASSERT_EQ(profile.frequencies.size(), 2);
  EXPECT_EQ(profile.frequencies[1].die, 1);
  EXPECT_EQ(profile.ratedMegahertz(), 1650);
  profile.hardware = {.megahertz = 1850};
  EXPECT_EQ(profile.ratedMegahertz(), 1850);
}

TEST(Chips, CountersWithoutAPrefixAreThoseOfTheAiCore) {
  const TempDir folder;
  putFile(folder / "kernel_details.csv",
          "Name,Start Time(us),Duration(us),mac_time(us),mac_ratio,cube_utilization(%)\n"
          "A,100,300,90,0.3,50\n");
  const RankProfile profile = readFirst(folder.path(), Part::KernelCounters).profile;
  std::vector<std::string> counters;
  for (const auto& [name, values] : profile.kernelCounters) {
    counters.push_back(fmt::format("{} {}", name.view(), values.at(0)));
  }
  EXPECT_THAT(counters,
              ElementsAre("aic_mac_ratio 0.3", "aic_mac_time 90000", "cube_utilization 50"));
}

TEST(Chips, TwinsOfOpsAreKernelsThatDoNotCompute) {
  const TempDir folder;
  putFile(folder / "kernel_details.csv",
          "Name,Accelerator Core,Start Time(us),Duration(us)\n"
          "MatMul,AI_CORE,0,100\n"
          "hcom_allReduce__503_0_1,COMMUNICATION,100,50\nhcom_allReduce_,N/A,100,50\n"
          "allreduceAicpuKernel,AI_CPU,95,55\nAivKernel,COMMUNICATION,101,48\n"
          "MoeDistributeDispatchV2,MIX_AIV,150,30\n");
  const RankProfile profile =
      readFirst(folder.path(), Part::StepTimes | Part::Kernels | Part::CommOps).profile;
  EXPECT_EQ(profile.kernels.size(), 5);
  EXPECT_EQ(profile.commOps.size(), 1);
  EXPECT_THAT(summariesOf(profile), ElementsAre("-1 time 130 50 0 50 0 180 0 50 0"));
}

TEST(SystemCounters, AreCountsSinceThePreviousSample) {
  const auto [profile, notices] = withDatabase(R"(
    CREATE TABLE NETDEV_STATS (deviceId, timestampNs, macTxPfcPkt, macRxPfcPkt, roceTxErrPkt,
                               roceRxErrPkt, roceRxCnpPkt, roceNewPktRty);
    INSERT INTO NETDEV_STATS VALUES (0, 20, 1, 700, 2, 3, 4, 50), (0, 10, 0, 200, 0, 0, 0, 10);
    CREATE TABLE ROCE (deviceId, timestampNs, rxErrors, rxDropped, txErrors, txDropped, funcId);
    INSERT INTO ROCE VALUES (0, 10, 9, 100, 9, 5, 1), (0, 20, 14, 106, 9, 6, 1);
    INSERT INTO STRING_IDS VALUES (20, 'read'), (21, 'write');
    CREATE TABLE HBM (deviceId, timestampNs, bandwidth, hbmId, type);
    INSERT INTO HBM VALUES (0, 10, 4000, 2, 20), (0, 10, 1000, 2, 21);
    CREATE TABLE CPU_USAGE (timestampNs, cpuId, usage);
    INSERT INTO CPU_USAGE VALUES (10, 7, 99.5))",
                                               Part::SystemCounters);
  using enum SystemCounter;
  using Series = std::tuple<SystemCounter, DeviceId, int, std::vector<double>>;
  std::vector<Series> all;
  for (const CounterSeries& series : profile.systemCounters) {
    auto& values = std::get<3>(all.emplace_back(series.counter, series.device, series.instance, 0));
    for (const CounterSample& sample : series.samples) values.push_back(sample.value);
  }
  EXPECT_EQ(all, (std::vector<Series>{{PfcPausesSent, 0, 0, {0, 1}},
                                      {PfcPausesReceived, 0, 0, {200, 700}},
                                      {CongestionNotices, 0, 0, {0, 4}},
                                      {RoceRetries, 0, 0, {10, 50}},
                                      {RoceErrors, 0, 0, {0, 5}},
                                      {RoceDrops, 0, 1, {0, 7}},
                                      {HbmRead, 0, 2, {4000}},
                                      {HbmWrite, 0, 2, {1000}},
                                      {CpuLoad, kNoDevice, 7, {99.5}}}));
  EXPECT_THAT(notices, IsEmpty());
}

TEST(Memory, TextIsInBytesAndOrderedByTime) {
  const TempDir folder;
  const std::string output = writeTextDump(folder / "a_ascend_pt", 0);
  for (const std::string file : {"/operator_memory.csv", "/memory_record.csv"}) {
    putFile(output + file, readFile(sourcePath("tests/fuzz/seeds") + file));
  }
  const RankProfile profile = readFirst(folder.path(), Part::Memory).profile;
  ASSERT_EQ(profile.allocations.size(), 2);
  EXPECT_FALSE(profile.allocations[0].allocatedAt);
  const Allocation& block = profile.allocations[1];
  EXPECT_EQ(std::tuple(block.name.view(), block.device, block.bytes, block.allocatedAt),
            std::tuple("aten::empty", 1, 512, 1'700'000'000'000'010'500));
  EXPECT_EQ(block.atRelease.active, 5 << 19);
  const MemorySample& process = profile.memorySamples.at(0);
  EXPECT_EQ(std::tuple(process.component.view(), process.totals.allocated, process.totals.reserved),
            std::tuple("APP", kUnknown, 13 << 19));
}

/// The two are captures of one script. That version's database swaps shapes and types.
TEST(Memory, ARealDatabaseAndRealTextAgree) {
  REQUIRE_SHARED_DATA();
  for (const char* dump : {"pytorch-db-level1", "pytorch-text-level1"}) {
    const auto [profile, notices] = readFirst(realDump(dump), Part::Memory | Part::CallShapes);
    EXPECT_THAT(linesOf(notices), IsEmpty());
    const auto first = std::ranges::find_if(
        profile.allocations, [](const Allocation& block) { return block.allocatedAt.has_value(); });
    ASSERT_NE(first, profile.allocations.end());
    EXPECT_EQ(std::tuple(first->name.view(), first->bytes, first->atAllocation.reserved),
              std::tuple("aten::empty_strided", 19'268'096, 1'522'532'352));
    const auto call = std::ranges::find(profile.frameworkCalls, "aten::empty",
                                        [](const auto& each) { return each.name.view(); });
    ASSERT_NE(call, profile.frameworkCalls.end());
    EXPECT_EQ(call->inputShapes.view(), ";;;;;") << dump;
    EXPECT_THAT(std::string(call->inputTypes.view()), HasSubstr("ScalarList;Scalar;")) << dump;
  }
}

}  // namespace
}  // namespace rankscope::testing
