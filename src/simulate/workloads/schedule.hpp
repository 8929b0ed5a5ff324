// The order of a pipeline stage's passes and exchanges in one step, as Megatron runs them.
#pragma once

#include <variant>
#include <vector>

#include "simulate/scenario.hpp"

namespace rankscope::simulation {

/// One microbatch through one model chunk.
struct Pass {
  bool backward = false;
  int chunk = 0;
  int microbatch = 0;
};

/// One tensor to or from a neighbouring stage. Activations go to the next stage and gradients to
/// the previous; an interleaved pipeline closes into a ring.
struct Leg {
  bool sends = false;
  bool gradient = false;
  int microbatch = 0;

  /// +1 if the other end is the next stage, -1 if it is the previous.
  int direction() const { return sends != gradient ? 1 : -1; }
};

/// Legs that are posted together. Never empty.
using Exchange = std::vector<Leg>;

using Schedule = std::vector<std::variant<Pass, Exchange>>;

/// One forward, one backward; interleaved if the scenario has several chunks.
Schedule scheduleOf(const Scenario& scenario, int stage);

}  // namespace rankscope::simulation
