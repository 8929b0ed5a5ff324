#include "simulate/workloads/schedule.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace rankscope::simulation {
namespace {

/// `F2` is the forward pass of microbatch 2, and each `'` a chunk further on.
std::string passesOf(const Scenario& scenario, int stage) {
  std::vector<std::string> words;
  for (const auto& item : scheduleOf(scenario, stage)) {
    if (const auto* pass = std::get_if<Pass>(&item)) {
      words.push_back(fmt::format("{}{}{}", pass->backward ? 'B' : 'F', pass->microbatch,
                                  std::string(pass->chunk, '\'')));
    }
  }
  return fmt::to_string(fmt::join(words, " "));
}

TEST(Schedule, AlternatesForwardAndBackwardAfterFillingThePipeline) {
  const Scenario scenario{.pipeline = 3, .microbatches = 4};
  EXPECT_EQ(passesOf(scenario, 0), "F0 F1 F2 B0 F3 B1 B2 B3");
  EXPECT_EQ(passesOf(scenario, 1), "F0 F1 B0 F2 B1 F3 B2 B3");
  EXPECT_EQ(passesOf(scenario, 2), "F0 B0 F1 B1 F2 B2 F3 B3");
}

TEST(Schedule, InterleavesChunksInGroupsOfMicrobatches) {
  const Scenario scenario{.pipeline = 2, .chunks = 2, .microbatches = 4};
  EXPECT_EQ(passesOf(scenario, 0), "F0 F1 F0' F1' F2 B0' F3 B1' F2' B0 F3' B1 B2' B3' B2 B3");
  EXPECT_EQ(passesOf(scenario, 1), "F0 F1 F0' B0' F1' B1' F2 B0 F3 B1 F2' B2' F3' B3' B2 B3");
}

TEST(Schedule, ExchangesWithBothNeighboursAtOnceOnlyWhenInterleaved) {
  const auto talksBothWays = [](int chunks) {
    for (const auto& item : scheduleOf({.pipeline = 4, .chunks = chunks, .microbatches = 8}, 1)) {
      const auto* legs = std::get_if<Exchange>(&item);
      if (legs != nullptr && legs->front().direction() != legs->back().direction()) return true;
    }
    return false;
  };
  EXPECT_FALSE(talksBothWays(1));
  EXPECT_TRUE(talksBothWays(2));
}

}  // namespace
}  // namespace rankscope::simulation
