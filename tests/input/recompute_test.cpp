#include "input/recompute/recompute.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <filesystem>
#include <map>

#include "example.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

using Figures = std::map<std::string, double>;

TEST(StepFinder, GivesTheFirstOfWindowsThatOverlap) {
  const input::DeviceWindow windows[] = {{0, {10, 30}}, {1, {20, 50}}, {2, {60, 60}}, {3, {0, 15}}};
  const auto stepAt = input::stepFinder(windows);
  const std::pair<Ns, StepId> cases[] = {
      {9, 3}, {10, 0}, {29, 0}, {30, 1}, {50, input::kOutsideSteps}, {60, input::kOutsideSteps}};
  for (const auto& [time, step] : cases) EXPECT_EQ(stepAt(time), step) << time;
}

/// All that a trace tells of a group.
std::string_view lastDigits(Symbol group) {
  return group.view().substr(group.view().size() - 3);
}

/// All but the ops' starts, which the profiler takes from another clock than its events'.
Figures figuresOf(const RankProfile& profile) {
  Figures figures;
  const auto add = [&](const std::string& row,
                       std::initializer_list<std::optional<double>> values) {
    for (int i = 0; const auto value : values)
      figures[fmt::format("{} #{}", row, i++)] = value.value_or(-1);
  };
  for (const StepTime& t : profile.stepTimes) {
    add(fmt::format("step {}", t.step),
        {t.computing, t.notOverlapped, t.overlapped, t.communication, t.free, t.stage, t.bubble,
         t.notOverlappedExcludingReceive, t.preparing});
  }
  for (const OpSummary& op : profile.opSummaries) {
    const std::string name =
        fmt::format("op {} {}@{}", op.step, op.name.view(), lastDigits(op.group));
    add(name, {op.elapsedMs, op.transitMs, op.waitMs, op.synchronizationMs, op.idleMs});
    for (const OpTransfer& t : profile.transfersOf(op)) {
      add(fmt::format("{} {} {}", name, nameOf(t.transport), t.packetMb),
          {t.sizeMb, t.timeMs, t.bandwidth, t.largePacketRatio, t.packetCount, t.packetTimeMs});
    }
  }
  for (const Link& l : profile.links) {
    add(fmt::format("link {} {}@{} {}-{} {} {}", l.step, l.name.view(), lastDigits(l.group),
                    l.source, l.destination, l.transport.view(), l.opName.view()),
        {l.sizeMb, l.timeMs});
  }
  return figures;
}

/// `stepTolerance` is in microseconds; the other figures agree to 10 ns or one part in a thousand.
void expectAgreementWithout(const std::string& dump, const std::vector<std::string>& files,
                            double stepTolerance) {
  const TempDir folder;
  copyTree(realDump(dump) + "/rank1_ascend_pt", folder / "dump");
  const Figures recorded = figuresOf(readFirst(folder.path()).profile);
  for (const std::string& file : files) {
    std::filesystem::remove(folder / ("dump/ASCEND_PROFILER_OUTPUT/" + file));
  }
  const Reading reading = readFirst(folder.path());
  EXPECT_THAT(linesOf(reading.notices), Each(HasSubstr("three digits")));
  Figures recomputed = figuresOf(reading.profile);
  EXPECT_EQ(recomputed.size(), recorded.size());
  for (const auto& [name, value] : recorded) {
    ASSERT_TRUE(recomputed.contains(name)) << name;
    const double tolerance = name.starts_with("step") ? stepTolerance : 1e-5 + value * 1e-3;
    EXPECT_NEAR(recomputed[name], value, tolerance) << name;
  }
}

class RealLevel : public ::testing::TestWithParam<std::string> {};

TEST_P(RealLevel, TheProfilerDatabaseGivesWhatTheAnalysisDatabaseHolds) {
  REQUIRE_SHARED_DATA();
  expectAgreementWithout("pytorch-db-" + GetParam(), {"analysis.db"}, 1e-6);
}

TEST_P(RealLevel, TheTraceGivesWhatTheSummaryFilesHold) {
  REQUIRE_SHARED_DATA();
  expectAgreementWithout("pytorch-text-" + GetParam(),
                         {"step_trace_time.csv", "communication.json", "communication_matrix.json"},
                         1);
}

INSTANTIATE_TEST_SUITE_P(Recompute, RealLevel, ::testing::Values("level0", "level1", "level2"),
                         [](const auto& level) { return level.param; });

TEST(Recompute, OpsFromTheTraceTakeTheirGroupFromTheMatrix) {
  REQUIRE_SHARED_DATA();
  const TempDir folder;
  copyTree(realDump("pytorch-text-level1/rank1_ascend_pt"), folder / "dump");
  std::filesystem::remove(folder / "dump/ASCEND_PROFILER_OUTPUT/communication.json");
  EXPECT_EQ(readFirst(folder.path()).profile.opSummaries.at(0).group.view(),
            "17522688603477080586");
}

TEST(Recompute, AKernelTableGivesAllStepTimesButPreparing) {
  const TempDir folder;
  putFile(folder / "kernel_details.csv",
          "Step Id,Name,Accelerator Core,Start Time(us),Duration(us)\n"
          "7,MatMul,AI_CORE,100,300\n"
          "7,hcom_allReduce__612_0_1,HCCL,300,400\n"
          "7,hcom_receive__612_1_1,HCCL,800,100\n");
  EXPECT_THAT(summariesOf(readFirst(folder.path()).profile),
              ElementsAre("7 time 300 400 100 500 100 700 100 300 -"));
}

std::vector<std::string> recomputedAfter(const std::string& sql) {
  const TempDir folder;
  const std::string file = folder / "ascend_pytorch_profiler_0.db";
  writeProfilerDb(file, 0);
  runSql(file, sql);
  return summariesOf(readFirst(file).profile);
}

TEST(Recompute, TimeIsSplitOnTheMasterPlaneAndTrafficSummedOverAll) {
  const auto lines = recomputedAfter(
      "ALTER TABLE COMMUNICATION_TASK_INFO ADD isMaster DEFAULT 0;"
      "UPDATE COMMUNICATION_TASK_INFO SET planeId = 1, isMaster = 1 WHERE globalTaskId = 5");
  EXPECT_THAT(lines, Contains(EndsWith("at 510: 0.19 0 0.19 0.19 0")));
  EXPECT_THAT(lines, Contains(HasSubstr("HCCS 2 0.1 20 0, packets")));
}

TEST(Recompute, APayloadWithoutItsClosingTasksIsIgnored) {
  EXPECT_THAT(recomputedAfter("DELETE FROM COMMUNICATION_TASK_INFO WHERE globalTaskId > 7"),
              Not(Contains(HasSubstr("RDMA"))));
}

TEST(Recompute, WorkBelongsToTheStepThatLaunchedItEvenAfterTheHostMovedOn) {
  const auto lines = recomputedAfter("UPDATE STEP_TIME SET endNs = startNs + 90000");
  EXPECT_EQ(lines, exampleSummaries(0));
}

TEST(Recompute, AStepWithoutKernelsStillHasARow) {
  EXPECT_THAT(recomputedAfter("DROP TABLE COMPUTE_TASK_INFO"),
              Contains("7 time 0 500 0 500 100 500 100 400 300"));
}

std::vector<Link> linksOfOps(const std::vector<int>& sizes, StringPool& strings) {
  std::vector<Link> links;
  links.reserve(sizes.size());
  for (const int size : sizes) {
    links.push_back({.name = strings.intern(fmt::format("hcom_reduceScatter__1_{}", size)),
                     .sizeMb = static_cast<double>(size),
                     .timeMs = 1});
  }
  return links;
}

TEST(LinkStatistics, TopIsTheFastestOpAndBottomTheSlowest) {
  StringPool strings;
  std::vector<std::string> lines;
  for (const Link& link : input::linkStatistics(linksOfOps({3, 5, 1, 4, 2}, strings), strings)) {
    lines.push_back(fmt::format("{} {}", link.name.view(), link.sizeMb));
  }
  EXPECT_THAT(lines, ElementsAre("reduce-top1 5", "reduce-middle 3", "reduce-bottom1 1",
                                 "reduce-bottom2 2", "reduce-bottom3 3", "reduce-total 15"));
}

RC_GTEST_PROP(LinkStatistics, TheAdditiveOnesSumToAllTraffic, ()) {
  const auto sizes = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 1000));
  StringPool strings;
  std::vector<Link> links = linksOfOps(sizes, strings);
  double unaccounted = 0;
  for (Link& link : links) {
    link.destination = static_cast<int>(link.sizeMb) % 3;
    unaccounted += link.sizeMb;
  }
  for (const Link& link : input::linkStatistics(links, strings)) {
    if (link.additive) unaccounted -= link.sizeMb;
  }
  RC_ASSERT(unaccounted == 0.0);
}

}  // namespace
}  // namespace rankscope::testing
