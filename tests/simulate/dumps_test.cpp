#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "simulated.hpp"

namespace rankscope::simulation {
namespace {

using ::testing::Contains;
using ::testing::IsSupersetOf;

constexpr Parts kSummaries = Part::StepTimes | Part::OpSummaries | Part::Links;

/// Two hosts, of which only ranks 0 and 9 are written. Both use HCCS and RDMA.
Scenario twoHosts() {
  return {.data = 5,
          .microbatches = 2,
          .overlapGradients = true,
          .counters = Counters::None,
          .absentRanks = {1, 2, 3, 4, 5, 6, 7, 8}};
}

Scenario twoRanks(const std::string& fault, DumpFormat format = DumpFormat::Db) {
  return {.pipeline = 1,
          .microbatches = 2,
          .faults = {parseFault(fault)},
          .format = format,
          .counters = Counters::None};
}

/// To the nanosecond. Which of two equally fast ops a statistic picks is left out.
std::vector<std::string> summaryRows(const RankProfile& profile) {
  std::vector<std::string> rows;
  for (const StepTime& time : profile.stepTimes) {
    std::string& row = rows.emplace_back(std::to_string(time.step));
    for (const auto& value : {time.computing, time.notOverlapped, time.overlapped, time.free,
                              time.stage, time.bubble, time.preparing}) {
      row += fmt::format(" {:.3f}", value.value_or(-1));
    }
  }
  for (const OpSummary& op : profile.opSummaries) {
    const std::string key = fmt::format("{} {}@{}", op.step, op.name.view(), op.group.view());
    rows.push_back(fmt::format("{} {:.6f} {:.6f} {:.6f} {:.6f}", key, op.elapsedMs, op.transitMs,
                               op.waitMs, op.synchronizationMs));
    for (const OpTransfer& part : profile.transfersOf(op)) {
      rows.push_back(fmt::format("{} {} {:.6f} {:.6f} {:.4f} {:.6f} {}", key,
                                 nameOf(part.transport), part.sizeMb, part.timeMs,
                                 part.largePacketRatio, part.packetMb, part.packetCount));
    }
  }
  for (const Link& link : profile.links) {
    rows.push_back(fmt::format("{} {}@{} {}-{} {} {:.6f} {:.6f}", link.step, link.name.view(),
                               link.group.view(), link.source, link.destination,
                               link.transport.view(), link.sizeMb, link.timeMs));
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

Ns longest(const auto& events, std::string_view namePart) {
  Ns length = 0;
  for (const auto& event : events) {
    if (event.name.view().find(namePart) != std::string_view::npos)
      length = std::max(length, event.span.length());
  }
  return length;
}

TEST(SimulatedDump, SummariesFollowFromTheTasks) {
  for (const bool batched : {true, false}) {
    Scenario scenario = twoHosts();
    scenario.batchedExchange = batched;
    const Simulated job(scenario);
    for (const std::size_t dump : {0, 1}) {
      const RankProfile written = job.read(dump, kSummaries);
      ASSERT_TRUE(
          std::filesystem::remove(written.info.path + "/ASCEND_PROFILER_OUTPUT/analysis.db"));
      EXPECT_EQ(summaryRows(job.read(dump, kSummaries)), summaryRows(written));
    }
  }
}

TEST(SimulatedDump, TextAndDbHoldTheSameJob) {
  Scenario scenario = twoHosts();
  const Simulated db(scenario);
  scenario.format = DumpFormat::Text;
  const Simulated text(scenario);
  const auto rowsOf = [](const Simulated& job) {
    const RankProfile profile = job.read(
        1, kSummaries | Part::Kernels | Part::CommOps | Part::CannCalls | Part::FrameworkCalls);
    std::vector<std::string> rows = summaryRows(profile);
    for (const Kernel& kernel : profile.kernels) {
      rows.push_back(fmt::format("{} {} {} {} {} {}", kernel.name.view(),
                                 kernel.inputs.shapes.view(), kernel.span.start, kernel.span.end,
                                 profile.cannCalls.at(kernel.launch).span.start,
                                 profile.frameworkCalls.at(kernel.frameworkCall).name.view()));
    }
    for (const CommOp& op : profile.commOps)
      rows.push_back(fmt::format("{} {}", op.name.view(), op.span.start));
    return rows;
  };
  EXPECT_EQ(rowsOf(text), rowsOf(db));
}

TEST(SimulatedDump, NamesItsHostGroupsAndOps) {
  const RankProfile profile = Simulated(twoHosts()).read(1, Part::OpSummaries);
  EXPECT_EQ(profile.info.rank, 9);
  EXPECT_EQ(profile.info.hostName, "node-001");
  EXPECT_EQ(profile.info.devices, std::vector{1});
  EXPECT_EQ(profile.metadata.groupByRole("pp")->ranks, (std::vector{4, 9}));
  // The hash of `group_name_0` ends in 612; the warm-up step has used indexes 0 to 2.
  EXPECT_THAT(namesOf(profile.opSummaries), Contains("hcom_allReduce__612_3_1"));
}

TEST(SimulatedDump, LeavesOutWhatWasNotCaptured) {
  const RankProfile level0 = Simulated({.level = Level::Level0, .metadata = false})
                                 .read(0, kSummaries | Part::Kernels | Part::CommOps);
  EXPECT_TRUE(level0.opSummaries.empty());
  EXPECT_TRUE(level0.metadata.groups.empty());
  EXPECT_FALSE(level0.commOps.empty());
  EXPECT_FALSE(level0.kernels.at(0).type);
  const RankProfile brief = Simulated({.summariesOnly = true}).read(0, kSummaries | Part::Kernels);
  EXPECT_FALSE(brief.links.empty());
  EXPECT_TRUE(brief.kernels.empty());
}

TEST(SimulatedDump, ASlowRankComputesLongerAndItsPeerWaitsThatLong) {
  const Simulated job(twoRanks("rank=1,factor=1.5"));
  const StepTime healthy = job.read(0, Part::StepTimes).stepTimes.at(0);
  const StepTime slow = job.read(1, Part::StepTimes).stepTimes.at(0);
  const double excess = slow.computing.value_or(0) - healthy.computing.value_or(0);
  EXPECT_NEAR(excess / healthy.computing.value_or(0), 0.5, 0.03);
  EXPECT_NEAR((healthy.notOverlapped.value_or(0) - slow.notOverlapped.value_or(0)) / excess, 1,
              0.1);
  EXPECT_NEAR(job.truth.verdicts.at(0).lostUsPerStep / excess, 1, 0.1);
}

TEST(SimulatedDump, EachHostFaultLeavesItsTraceAndStarvesTheDevice) {
  for (const DumpFormat format : {DumpFormat::Db, DumpFormat::Text}) {
    const auto victimOf = [&](const std::string& fault) {
      RankProfile profile = Simulated(twoRanks("rank=1," + fault, format))
                                .read(1, Part::StepTimes | Part::GcPauses | Part::FrameworkCalls);
      const StepTime& time = profile.stepTimes.at(0);
      EXPECT_GT(time.free.value_or(0) + time.preparing.value_or(0), 100'000) << fault;
      return profile;
    };
    EXPECT_NEAR(longest(victimOf("cause=gc,ms=500").gcPauses, ""), 500e6, 1e4);
    EXPECT_GT(longest(victimOf("cause=dataloader,ms=500").frameworkCalls, "DataLoader"), 250e6);
    EXPECT_GT(longest(victimOf("cause=dispatch,factor=200").frameworkCalls, "aten::matmul"), 4e6);
  }
}

TEST(SimulatedDump, ALoweredClockShowsInItsStepAlone) {
  const RankProfile profile = Simulated(twoRanks("rank=1,cause=frequency,factor=1.5,step=14"))
                                  .read(1, Part::Frequencies | Part::StepWindows);
  const auto lowered = std::ranges::find(profile.frequencies, 1200, &FrequencySample::megahertz);
  ASSERT_NE(lowered, profile.frequencies.end());
  EXPECT_EQ(lowered->time, profile.stepWindows.at(1).span.start);
}

TEST(SimulatedDump, ASlowLinkShowsInTheMatrix) {
  const RankProfile profile = Simulated(twoRanks("link=0-1,factor=4")).read(0, Part::Links);
  const auto link = std::ranges::find_if(profile.links, [](const Link& entry) {
    return entry.name.view() == "reduce-total" && entry.destination == 1;
  });
  ASSERT_NE(link, profile.links.end());
  EXPECT_NEAR(link->sizeMb / link->timeMs, 19.5 / 4, 0.4);
}

TEST(SimulatedDump, ARetransmissionHoldsUpOnePacketOfManyAndNoOther) {
  Scenario scenario = twoHosts();
  scenario.steps = 1;
  scenario.faults = {parseFault("link=4-9,cause=retransmission,ms=900")};
  scenario.absentRanks = {0, 1, 2, 3, 5, 6, 7, 8};
  const Simulated job(scenario);
  std::vector<Ns> slow;
  for (const std::size_t dump : {0, 1}) {
    const RankProfile profile = job.read(dump, Part::CommTasks);
    for (const CommTask& task : profile.commTasks) {
      // A packet of 126 MB takes 5.5 ms. Waiting for it follows its notification.
      const bool awaitsPacket = std::ranges::any_of(profile.commTasks, [&](const CommTask& other) {
        return other.rdmaType.view() == "RDMA_SEND_NOTIFY" && other.span.end == task.span.start;
      });
      if (awaitsPacket && task.span.length() > 7'000'000) slow.push_back(task.span.length());
    }
  }
  EXPECT_THAT(slow,
              ::testing::ElementsAre(::testing::AllOf(::testing::Gt(900e6), ::testing::Lt(907e6))));
}

TEST(SimulatedDump, ItsTraceAloneGivesTheTrafficOverRdma) {
  Scenario scenario = twoHosts();
  scenario.format = DumpFormat::Text;
  const Simulated job(scenario);
  const auto megabytesOverRdma = [&](std::size_t dump) {
    const RankProfile profile = job.read(dump, kSummaries);
    double megabytes = 0;
    for (const Link& link : profile.links) {
      if (link.additive && link.transport.view() == "RDMA") megabytes += link.sizeMb;
    }
    return megabytes;
  };
  for (const std::size_t dump : {0, 1}) {
    const double recorded = megabytesOverRdma(dump);
    ASSERT_GT(recorded, 0);
    std::filesystem::remove(job.dumps().at(dump).dump.files.matrix);
    EXPECT_NEAR(megabytesOverRdma(dump) / recorded, 1, 1e-6);
  }
}

TEST(SimulatedDump, OpsToMatchHaveTheStepsAndTransferTasksOfAFullRead) {
  for (const DumpFormat format : {DumpFormat::Db, DumpFormat::Text}) {
    const Simulated job({.tensor = 2, .batchedExchange = false, .format = format});
    const auto essenceOf = [&](Parts parts) {
      const RankProfile profile = job.read(0, parts | Part::Tasks);
      std::vector<std::pair<std::int64_t, std::int64_t>> essence;
      for (const CommOp& op : profile.commOps) essence.emplace_back(op.span.start, op.step);
      for (const Task& task : profile.tasks) {
        essence.emplace_back(task.span.start, static_cast<int>(task.role));
      }
      const std::size_t withoutTransfers = essence.size();
      for (const CommTask& task : profile.commTasks) {
        if (task.op == kNoRow || !isPointToPoint(profile.commOps[task.op].kind)) continue;
        essence.emplace_back(task.span.start, task.destination);
      }
      EXPECT_GT(essence.size(), withoutTransfers);
      return essence;
    };
    EXPECT_EQ(essenceOf(Part::CommOpsToMatch), essenceOf(Part::CommTasks | Part::EventSteps));
  }
}

TEST(SimulatedDump, UnevenSequencesShowInTheShapes) {
  const Simulated job(
      {.pipeline = 1, .microbatches = 2, .sequenceSpread = 0.5, .counters = Counters::None});
  std::set<std::string> shapes;
  for (const std::size_t dump : {0, 1}) {
    const RankProfile profile = job.read(dump, Part::Kernels);
    for (const Kernel& kernel : profile.kernels) {
      if (kernel.type.view() == "FlashAttentionScore") shapes.emplace(kernel.inputs.shapes.view());
    }
  }
  EXPECT_GT(shapes.size(), 4U);
}

TEST(SimulatedDump, HoldsMarksStacksCountersAndTheDeviceOnRequest) {
  const RankProfile profile =
      Simulated({.pipeline = 1,
                 .expert = 2,
                 .microbatches = 1,
                 .steps = 1,
                 .mstx = true,
                 .callStacks = true,
                 .deviceInfo = true})
          .read(0, Part::Marks | Part::CallStacks | Part::KernelCounters | Part::Hardware);
  // 2 x 4096 tokens x 4096 x 12288 operations make the queries, keys and values.
  EXPECT_THAT(namesOf(profile.marks),
              IsSupersetOf({"forward_step", "backward_step", "MoELayer", "optimizer_start",
                            "optimizer_stop", "412316860416-aten::matmul"}));
  EXPECT_THAT(profile.frameworkCalls.at(profile.kernels.at(0).frameworkCall).stack.view(),
              ::testing::HasSubstr("pretrain_gpt.py"));
  EXPECT_NE(profile.counter("aic_mac_ratio"), nullptr);
  EXPECT_EQ(profile.hardware.value_or(Hardware{}).megahertz, 1800);
}

}  // namespace
}  // namespace rankscope::simulation
