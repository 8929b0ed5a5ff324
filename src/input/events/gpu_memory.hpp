// The `[memory]` events of a PyTorch GPU trace, which tell allocations and releases apart by sign.
#pragma once

#include <vector>

#include "input/events/trace_stream.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input::events {

class GpuMemory {
 public:
  /// In any order. Those of the host's memory are passed over.
  void add(const TraceEvent& event);
  /// Pairs releases with allocations by their address.
  void addTo(RankProfile& profile);

 private:
  struct Change {
    MemorySample sample;
    std::int64_t address = 0;
    std::int64_t bytes = 0;
  };

  std::vector<Change> changes_;
};

}  // namespace rankscope::input::events
