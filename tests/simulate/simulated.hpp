// A simulated job, read back by the product's own readers.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "input/discovery.hpp"
#include "input/reader.hpp"
#include "simulate/simulate.hpp"
#include "simulate/truth.hpp"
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

/// Without writing any dump.
inline Truth truthAbout(const Scenario& scenario) {
  const Job job(scenario);
  const std::vector<Fault> faults = sizedFaults(job);
  return truthOf(job, faults, timeJob(job, Faults(job, faults)));
}

std::set<std::string> namesOf(const auto& events) {
  std::set<std::string> names;
  for (const auto& event : events) names.emplace(event.name.view());
  return names;
}

/// Those of `events` whose names contain `namePart`.
auto named(const auto& events, std::string_view namePart) {
  auto found = events;
  std::erase_if(found, [&](const auto& event) {
    return event.name.view().find(namePart) == std::string_view::npos;
  });
  return found;
}

double totalMs(const auto& events) {
  double total = 0;
  for (const auto& event : events) total += msFromNs(event.span.length());
  return total;
}

}  // namespace rankscope::simulation
