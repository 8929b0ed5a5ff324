// A simulated job, read back by the product's own readers.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "input/discovery.hpp"
#include "input/reader.hpp"
#include "simulate/simulate.hpp"
#include "testing/files.hpp"

namespace rankscope::simulation {

class Simulated {
 public:
  explicit Simulated(const Scenario& scenario) : truth(simulate(scenario, folder.path())) {}

  std::vector<input::ChosenDump> dumps() const {
    const input::Listing listing = input::findDumps(folder.path());
    return input::chooseDumps({&listing, 1}, folder.path()).dumps;
  }

  /// The dump at `index` among those written.
  RankProfile read(std::size_t index, Parts parts) const {
    std::vector<Notice> notices;
    RankProfile profile = input::readRank(dumps().at(index).dump, {.parts = parts}, notices);
    for (const Notice& notice : notices) {
      EXPECT_EQ(notice.severity, Severity::Note) << describe(notice, Language::English);
    }
    return profile;
  }

  testing::TempDir folder;
  Truth truth;
};

}  // namespace rankscope::simulation
