// Everything that one rank did, on its host's clock, before it is dressed up as profiler events.
#pragma once

#include <vector>

#include "simulate/job.hpp"
#include "simulate/network.hpp"

namespace rankscope::simulation {

/// One instruction, carried out.
struct Executed {
  Place place{};
  Interval call{};     ///< on the Python or the autograd thread
  Interval dequeue{};  ///< of a kernel or op: on the thread that launches it
  Interval device{};   ///< of a scope: the instant at which the device reaches it
  std::vector<Transfer> transfers{};
};

struct StepRun {
  Interval span{};
  int megahertz = kNominalMegahertz;
  std::vector<Executed> executed{};
  std::vector<Interval> gcPauses{};
};

struct Timeline {
  int rank = 0;
  std::vector<StepRun> steps{};
};

}  // namespace rankscope::simulation
