#include "rankscope/intervals.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bitset>

namespace rankscope {
namespace {

constexpr int kTicks = 64;
using Ticks = std::bitset<kTicks>;

std::vector<Interval> anyIntervals() {
  std::vector<Interval> intervals(*rc::gen::inRange(0, 8));
  for (Interval& interval : intervals) {
    interval = {*rc::gen::inRange(0, kTicks), *rc::gen::inRange(0, kTicks)};
  }
  return intervals;
}

Ticks ticksOf(std::span<const Interval> intervals) {
  Ticks ticks;
  for (const Interval interval : intervals) {
    for (Ns tick = interval.start; tick < interval.end; ++tick) ticks.set(tick);
  }
  return ticks;
}

TEST(IntervalSet, AgreesWithSetsOfTicks) {
  EXPECT_TRUE(rc::check([] {
    const auto left = anyIntervals();
    const auto right = anyIntervals();
    const IntervalSet a(left);
    const IntervalSet b(right);
    const Interval window{*rc::gen::inRange(0, kTicks), *rc::gen::inRange(0, kTicks)};
    RC_ASSERT(a.length() == static_cast<Ns>(ticksOf(left).count()));
    RC_ASSERT(ticksOf((a | b).intervals()) == (ticksOf(left) | ticksOf(right)));
    RC_ASSERT(ticksOf((a & b).intervals()) == (ticksOf(left) & ticksOf(right)));
    RC_ASSERT(ticksOf((a - b).intervals()) == (ticksOf(left) & ~ticksOf(right)));
    RC_ASSERT(ticksOf(a.clippedTo(window).intervals()) == (ticksOf(left) & ticksOf({&window, 1})));
    RC_ASSERT(a.length() + a.gaps().length() == a.extent().length());
  }));
}

TEST(IntervalSet, MergesIntervalsThatTouch) {
  const IntervalSet set({{5, 9}, {0, 5}, {12, 12}});
  ASSERT_EQ(set.intervals().size(), 1U);
  EXPECT_EQ(set.extent(), (Interval{0, 9}));
}

TEST(Time, KeepsEveryDigitOfAnEpochTimestamp) {
  EXPECT_EQ(nsFromUs(1764246877076689.75), 1764246877076689750);
  EXPECT_EQ(usFromNs(1764246877076689750), 1764246877076689.75);
  EXPECT_EQ(usFromNs(8900456), 8900.456);
}

}  // namespace
}  // namespace rankscope
