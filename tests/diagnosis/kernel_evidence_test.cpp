#include "diagnosis/judge/kernel_evidence.hpp"

#include <gtest/gtest.h>

namespace rankscope::diagnosis {
namespace {

constexpr std::array<StepId, 1> kSteps{1};

KernelFeatures runsOf(const char* type, std::initializer_list<Ns> durations) {
  KernelFeatures features{.kinds = {{.name = type, .type = type}}};
  Timing& timing = features.steps[kSteps[0]].timings.emplace_back().timing;
  for (const Ns duration : durations) timing.add(duration);
  return features;
}

TEST(LongestHiccup, IsAllOfOneSlowRunAndLittleOfMany) {
  const KernelFeatures peer = runsOf("MatMul", {100, 100, 100, 100});
  EXPECT_EQ(longestHiccup(runsOf("MatMul", {100, 180, 100, 100}), peer, kSteps), 80);
  EXPECT_EQ(longestHiccup(runsOf("MatMul", {120, 120, 120, 120}), peer, kSteps), 20);
}

TEST(LongestHiccup, LeavesOutKernelsThatThePeerLacks) {
  EXPECT_EQ(longestHiccup(runsOf("Cast", {500}), runsOf("MatMul", {100}), kSteps), 0);
}

}  // namespace
}  // namespace rankscope::diagnosis
