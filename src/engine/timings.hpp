// Where a session's time went, as the root saw it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "engine/protocol.hpp"

namespace rankscope::engine {

/// All phases of one kind of work.
struct PhaseTiming {
  std::size_t tasks = 0;
  double seconds = 0;
  double rootSeconds = 0;       ///< of those, the root's one thread taking results and writing them
  std::uint64_t bytesSent = 0;  ///< between processes, as results and keyed messages
};

struct Timings {
  using Clock = std::chrono::steady_clock;

  static double secondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  Clock::time_point start = Clock::now();
  std::array<PhaseTiming, static_cast<std::size_t>(Work::CloseJob) + 1> byWork{};
};

}  // namespace rankscope::engine
