// The expected figures come from queries with sqlite3, and from Python's csv and json modules.
#include <gmock/gmock.h>

#include <algorithm>

#include "input/discovery.hpp"
#include "input/events/example.hpp"
#include "input/reader.hpp"

namespace rankscope::testing {
namespace {

RankProfile readReal(const std::string& path, Parts parts = kAllEvents, std::size_t index = 0) {
  const input::Listing listing = input::findDumps(path);
  std::vector<Notice> notices;
  RankProfile profile = input::readRank(
      input::chooseDumps({&listing, 1}, path).dumps.at(index).dump, {parts}, notices);
  EXPECT_THAT(notices, ::testing::IsEmpty());
  return profile;
}

Ns totalTime(const auto& events) {
  Ns total = 0;
  for (const auto& event : events) total += event.span.length();
  return total;
}

struct Figures {
  const char* dump;
  std::size_t kernels;
  Ns kernelTime;
  std::size_t tasks;
  std::size_t cannCalls;
  std::size_t frameworkCalls;
  std::int64_t bytes;
};

constexpr Figures kFigures[] = {
    {"pytorch-db-level0", 187, 8843910, 550, 713, 2460, 0},
    {"pytorch-db-level1", 187, 8903431, 552, 710, 2460, 488806752},
    {"pytorch-db-level2", 187, 8900456, 552, 1133, 2460, 488806752},
    {"pytorch-text-level0", 187, 8827454, 533, 0, 2460, 0},
    {"pytorch-text-level1", 187, 8873737, 535, 707, 2460, 488806752},
    {"pytorch-text-level2", 187, 8868215, 535, 1134, 2460, 488806752},
    {"single-device-cann91", 35, 174320, 36, 146, 1066, 0},
};

class RealDump : public ::testing::TestWithParam<std::size_t> {};

TEST_P(RealDump, HasItsEventsAndTheirLinks) {
  REQUIRE_SHARED_DATA();
  const Figures& expected = kFigures[GetParam()];
  SCOPED_TRACE(expected.dump);
  const RankProfile profile = readReal(realDump(expected.dump));
  EXPECT_EQ(profile.kernels.size(), expected.kernels);
  EXPECT_EQ(totalTime(profile.kernels), expected.kernelTime);
  EXPECT_EQ(profile.tasks.size(), expected.tasks);
  EXPECT_EQ(profile.cannCalls.size(), expected.cannCalls);
  EXPECT_EQ(profile.frameworkCalls.size(), expected.frameworkCalls);

  for (const Kernel& kernel : profile.kernels) {
    ASSERT_NE(kernel.frameworkCall, kNoRow);
    EXPECT_EQ(kernel.step, profile.frameworkCalls[kernel.frameworkCall].step);
    EXPECT_EQ(kernel.launch != kNoRow, expected.cannCalls > 0);
  }
  std::int64_t bytes = 0;
  for (const CommTask& task : profile.commTasks) {
    ASSERT_NE(task.op, kNoRow);
    EXPECT_TRUE(profile.commOps[task.op].span.holds(task.span.start + 1));
    bytes += std::max<std::int64_t>(task.bytes, 0);
  }
  EXPECT_EQ(bytes, expected.bytes);
}

INSTANTIATE_TEST_SUITE_P(Each, RealDump, ::testing::Range<std::size_t>(0, std::size(kFigures)));

TEST(RealDumps, DescribeOneModelAlikeInBothFormats) {
  REQUIRE_SHARED_DATA();
  const RankProfile db = readReal(realDump("pytorch-db-level2"));
  const RankProfile text = readReal(realDump("pytorch-text-level2"));
  for (const RankProfile* profile : {&db, &text}) {
    const Kernel& kernel = profile->kernels.at(0);
    EXPECT_EQ(kernel.type.view(), "TransData");
    EXPECT_EQ(kernel.inputs.shapes.view(), "32,3,224,224");
    EXPECT_EQ(profile->frameworkCalls.at(kernel.frameworkCall).name.view(), "Conv2D");
    EXPECT_EQ(profile->commOps.at(0).count, 4097000);
    EXPECT_EQ(profile->commOps.at(0).dataType.view(), "FP32");
    EXPECT_EQ(std::ranges::count(profile->frameworkCalls, kNoRow, &FrameworkCall::forward),
              2460 - 27);
  }
  EXPECT_EQ(db.counter("aiv_total_time")->values.at(0), 47870.9375);
  EXPECT_DOUBLE_EQ(text.counter("aiv_total_time")->values.at(0), 50078);
  EXPECT_EQ(db.commOps[0].group.view(), "11978775601474615865");
  EXPECT_EQ(text.commOps[0].group.view(), "11022204950826225271");
}

TEST(RealDumps, WithAnAnalysisDbAloneHaveTheirEventsInText) {
  REQUIRE_SHARED_DATA();
  const Parts parts = Part::Kernels | Part::CommOps | Part::EventSteps;
  const RankProfile withTable = readReal(realDump("qwen3-4rank"), parts);
  EXPECT_EQ(withTable.kernels.size(), 2448U);
  EXPECT_EQ(totalTime(withTable.kernels), 231290100);
  EXPECT_EQ(withTable.commOps.at(0).groupId.view(), "group_name_19");

  const RankProfile withoutTable = readReal(realDump("qwen3-4rank"), parts, 1);
  EXPECT_EQ(std::ranges::count(withoutTable.commOps, 13, &CommOp::step), 15);
}

TEST(GpuBaselines, MayBeAGzippedPyTorchTrace) {
  REQUIRE_SHARED_DATA();
  const RankProfile profile = readReal(sharedPath("data/gpu/pytorch-alexnet.json.gz"));
  EXPECT_EQ(profile.info.producer, Producer::Gpu);
  ASSERT_EQ(profile.kernels.size(), 79U);
  EXPECT_EQ(totalTime(profile.kernels), 10'692'000);
  EXPECT_EQ(profile.kernels[0].type.view(), "distribution_elementwise_grid_stride_kernel");
  EXPECT_EQ(std::ranges::count(profile.kernels, kNoRow, &Kernel::frameworkCall), 0);
}

TEST(GpuBaselines, OfNsightPairKernelsWithTheLaunchesOfTheirOwnProcess) {
  REQUIRE_SHARED_DATA();
  const RankProfile profile = readReal(sharedPath("data/gpu/nsys-2gpu.sqlite"), kAllEvents, 1);
  EXPECT_EQ(profile.info.rank, 1);
  EXPECT_EQ(profile.kernels.size() + profile.commOps.size(), 1794U);
  EXPECT_EQ(totalTime(profile.kernels) + totalTime(profile.commOps), 251362038);
  EXPECT_EQ(profile.marks.size(), 8557U);

  Ns launchStarts = 0;
  const auto addLaunches = [&](const auto& events) {
    for (const DeviceEvent& event : events) {
      if (event.launch != kNoRow) launchStarts += profile.cannCalls[event.launch].span.start;
    }
  };
  addLaunches(profile.kernels);
  addLaunches(profile.commOps);
  EXPECT_EQ(launchStarts, 130665502439208);
}

}  // namespace
}  // namespace rankscope::testing
