// Runs all ranks together. Only the meetings are kept: given those, any rank can be followed again
// on its own, so that ranks are written independently and memory stays small.
#pragma once

#include <vector>

#include "simulate/faults.hpp"
#include "simulate/job.hpp"
#include "simulate/timeline.hpp"

namespace rankscope::simulation {

struct Timing {
  /// For each rank, in its order: from the last member's arrival to the end of the slowest
  /// transfer.
  std::vector<std::vector<Interval>> meetings{};
  // Both are over the steady steps.
  double stepNs = 0;     ///< the mean step time
  double idleShare = 0;  ///< of the mean device
};

Timing timeJob(const Job& job, const Faults& faults);

Timeline replay(const Job& job, const Faults& faults, const Timing& timing, int rank);

}  // namespace rankscope::simulation
