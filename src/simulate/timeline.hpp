// Everything that one rank did, on its host's clock, before it is dressed up as profiler events.
#pragma once

#include <vector>

#include "simulate/job.hpp"
#include "simulate/network.hpp"
#include "simulate/stalls.hpp"

namespace rankscope::simulation {

/// One instruction, carried out.
struct Executed {
  Place place{};
  Interval call{};       ///< on the Python or the autograd thread
  Interval compiling{};  ///< just before `dequeue`, on its thread; mostly empty
  Interval dequeue{};    ///< of a kernel or op: on the thread that launches it
  Interval device{};     ///< of a scope: the instant at which the device reaches it
  std::vector<Transfer> transfers{};
};

/// A stall of the thread that issues the instruction at `place`.
struct Stalled {
  Place place{};
  StallKind kind = StallKind::PoolGrowth;
  Interval draining{};  ///< it first waits for the device, if it must
  Interval span{};
};

struct StepRun {
  Interval span{};
  int megahertz = 0;
  std::vector<Executed> executed{};
  std::vector<Interval> gcPauses{};
  std::vector<Stalled> stalls{};
};

struct Timeline {
  int rank = 0;
  std::vector<StepRun> steps{};  ///< those that it captured
};

}  // namespace rankscope::simulation
