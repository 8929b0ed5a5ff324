// A rank's step as a program.
#include "diagnosis/timeline.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "diagnosis/step/playhead.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr Ns kMs = 1'000'000;

/// The host launches a kernel every `hostTime`, and the device runs each as soon as it can.
Activity launched(const std::vector<std::pair<Ns, Ns>>& hostAndKernelTimes) {
  Activity activity;
  Ns host = 0;
  for (const auto& [hostTime, kernelTime] : hostAndKernelTimes) {
    host += hostTime;
    const Ns start = std::max(host, activity.window.end);
    activity.window.end = start + kernelTime;
    activity.work.push_back({{start, activity.window.end}, host});
  }
  return activity;
}

double lengthOf(const Activity& activity, const Scales& scales) {
  const Timeline timeline = timelineOf(activity);
  Playhead head(timeline, 0);
  while (!head.isDone()) head.play(scales, scales.work);
  return head.device;
}

TEST(Timeline, OfAHostBoundRankDoesNotSpeedUpWithItsKernels) {
  const Activity activity = launched(std::vector(100, std::pair(2 * kMs, kMs)));
  EXPECT_NEAR(lengthOf(activity, {}), 201 * kMs, 1e3);
  EXPECT_NEAR(lengthOf(activity, {.work = 0.5}), 200.5 * kMs, kMs);
  EXPECT_NEAR(lengthOf(activity, {.dispatch = 0.25}), 100.5 * kMs, 2 * kMs);
}

TEST(Timeline, OfADeviceBoundRankSpeedsUpUntilItsHostHoldsIt) {
  const Activity activity = launched(std::vector(100, std::pair(kMs, 4 * kMs)));
  EXPECT_NEAR(lengthOf(activity, {.work = 0.5}), 201 * kMs, 1e3);
  EXPECT_NEAR(lengthOf(activity, {.work = 0.1}), 100.4 * kMs, kMs);
}

// The host waits 50 ms for a kernel, and by its own clock is done 0.2 ms before that is.
TEST(Timeline, DoesNotTakeASynchronisationThatReturnsEarlyForTheHostsOwnTime) {
  const Pause sync{{2 * kMs, 51 * kMs - kMs / 5}, IdleCause::Sync};
  const Activity activity{.window = {0, 62 * kMs},
                          .work = {{{kMs, 51 * kMs}, kMs}, {{52 * kMs, 62 * kMs}, 52 * kMs}},
                          .pauses = {&sync, 1}};
  EXPECT_NEAR(lengthOf(activity, {}), 62 * kMs, 0.1 * kMs);
  EXPECT_NEAR(lengthOf(activity, {.work = 0.5}), (1 + 25 + 1 + 5) * kMs, 0.1 * kMs);
}

// Without the allocator, the second kernel is launched in time and follows the first at once.
TEST(Timeline, DropsTheSynchronisationOfAnAllocatorWithItsPause) {
  const Pause pauses[] = {{{2 * kMs, 51 * kMs}, IdleCause::Sync},
                          {{51 * kMs, 56 * kMs}, IdleCause::Allocator}};
  const Activity activity{.window = {0, 76 * kMs},
                          .work = {{{kMs, 51 * kMs}, kMs}, {{66 * kMs, 76 * kMs}, 66 * kMs}},
                          .pauses = pauses};
  Scales scales;
  scales.pause(IdleCause::Allocator) = 0;
  EXPECT_NEAR(lengthOf(activity, {}), 76 * kMs, 0.1 * kMs);
  EXPECT_NEAR(lengthOf(activity, scales), 61 * kMs, 0.1 * kMs);
}

TEST(Timeline, PlayedUnchangedTakesAsLongAsRecorded) {
  EXPECT_TRUE(rc::check([] {
    const auto time = rc::gen::inRange<Ns>(1000, 3 * kMs);
    const Activity activity = launched(*rc::gen::nonEmpty(
        rc::gen::container<std::vector<std::pair<Ns, Ns>>>(rc::gen::pair(time, time))));
    const auto recorded = static_cast<double>(activity.window.end);
    RC_ASSERT(std::abs(lengthOf(activity, {}) - recorded) < 1e-5 * recorded);
  }));
}

}  // namespace
}  // namespace rankscope::diagnosis
