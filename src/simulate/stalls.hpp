// Long calls that hold up a host thread.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "simulate/job.hpp"

namespace rankscope::simulation {

enum class StallKind : std::uint8_t {
  PoolGrowth,  ///< the allocator asks the driver for memory, as it does in a first step
  Allocator,   ///< it has run out: it waits for the device, gives back its cache and asks again
  Compile,     ///< on the thread that launches kernels
  Checkpoint,  ///< it waits for the device, and copies the state to the host
};

/// Comes before the instruction at `position`.
struct Stall {
  StallKind kind = StallKind::PoolGrowth;
  int position = 0;
  Ns length = 0;
};

/// Adds stalls that last `total` in all, at places that do not depend on it.
void addStalls(const Job& job, int rank, int step, StallKind kind, Ns total,
               std::vector<Stall>& stalls);

/// The CANN call in which most of such a stall passes.
std::string_view callOf(StallKind kind, const Scenario& scenario);

}  // namespace rankscope::simulation
