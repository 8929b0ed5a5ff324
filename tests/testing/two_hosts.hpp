// A small simulated job on two hosts.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <vector>

#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {

/// Ranks 0-7 are on node-000, and 8-9 on node-001. Rank 9 runs at a low frequency.
class TwoHosts : public ::testing::Test {
 protected:
  void SetUp() override { simulate(job, {"--fault", "rank=9,cause=frequency,factor=1.5"}); }

  static void simulate(const std::string& folder, const Arguments& more) {
    const Arguments shape{"--tp",     "2", "--pp",           "1", "--dp", "5",
                          "--layers", "1", "--microbatches", "1"};
    ASSERT_EQ(rankscope(Arguments{"simulate", "-o", folder} + shape + more).status, 0);
  }

  std::vector<std::filesystem::path> dumpsOf(const std::string& host) const {
    std::vector<std::filesystem::path> dumps;
    for (const auto& entry : std::filesystem::directory_iterator(job)) {
      if (entry.path().filename().string().starts_with(host)) dumps.push_back(entry.path());
    }
    return dumps;
  }

  const TempDir dir;
  const std::string job = dir / "job";
};

}  // namespace rankscope::testing
