#include "report/cluster/timeline.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "report/cluster/detail.hpp"

namespace rankscope::report {
namespace {

TEST(Timeline, NoSliceCrossesAnotherOfItsLane) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& spans) {
    RankProfile rank;
    for (const auto& [start, length] : spans) {
      rank.cannCalls.push_back({{.span = {start, start + length}}});
    }
    std::ranges::sort(rank.cannCalls, {}, [](const CannCall& call) {
      return std::pair(call.span.start, -call.span.end);
    });
    const std::vector<Slice> slices = timelineOf(rank).slices;
    RC_ASSERT(slices.size() == spans.size());
    const auto crosses = [](const Slice& a, const Slice& b) {
      return a.lane == b.lane && a.span.start < b.span.start && b.span.start < a.span.end &&
             a.span.end < b.span.end;
    };
    for (const Slice& a : slices) {
      RC_ASSERT(std::ranges::none_of(slices, [&](const Slice& b) { return crosses(a, b); }));
    }
  }));
}

/// 400 kernels of 10 us, each launched 1 us ahead. `gapBefore` gives the idle time before each.
RankProfile kernelsWith(const std::function<Ns(int)>& gapBefore) {
  RankProfile rank;
  Ns time = 1'000'000;
  for (int i = 0; i < 400; ++i) {
    time += gapBefore(i);
    rank.cannCalls.push_back({{.span = {time - 1000, time - 500}}});
    rank.kernels.push_back({{.span = {time, time + 10'000}, .step = 1, .launch = i}});
    time += 10'000;
  }
  return rank;
}

Ns starvedFrom100WithAStallAt300(int kernel) {
  if (kernel == 300) return 50'000'000;
  return 100 <= kernel && kernel < 132 ? 40'000 : 0;
}

TEST(Excerpt, ShowsWhereTheDeviceStarvesOrElseTheStall) {
  const RankProfile rank = kernelsWith(starvedFrom100WithAStallAt300);
  const Excerpt starved = *detailOf(rank, {.excerpt = {{.step = 1}}}).excerpt;
  EXPECT_EQ(starved.firstKernel, 100U);
  EXPECT_EQ(starved.idle, 32 * 40'000);
  EXPECT_EQ(starved.window.length(), 32 * 50'000);

  const Excerpt stalled =
      *detailOf(rank, {.excerpt = {{.step = 1, .seeksOneStall = true}}}).excerpt;
  EXPECT_EQ(stalled.firstKernel, 284U);
  EXPECT_EQ(stalled.idle, 50'000'000);
}

TEST(Excerpt, OfAPeerWithFewerKernelsEndsWithItsLast) {
  const RankProfile rank = kernelsWith([](int) { return 0; });
  EXPECT_EQ(detailOf(rank, {.excerpt = {{.step = 1, .firstKernel = 999}}}).excerpt->firstKernel,
            399U);
  EXPECT_FALSE(detailOf(rank, {.excerpt = {{.step = 2}}}).excerpt);
}

}  // namespace
}  // namespace rankscope::report
