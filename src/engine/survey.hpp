// Listing the input on all nodes, with as little walking as will find every dump.
#pragma once

#include <string>
#include <vector>

#include "engine/scheduler.hpp"
#include "input/discovery.hpp"

namespace rankscope::engine {

struct Survey {
  std::vector<input::Listing> listings;   ///< none if no process has anything at the path
  std::vector<std::vector<int>> viewers;  ///< for each listing, the processes that can read it
};

/// One process walks each view, and one of each other site walks that view's branches alone.
/// Also tells `scheduler` how many threads each process has.
Survey surveyInput(Scheduler& scheduler, const std::string& path);

}  // namespace rankscope::engine
