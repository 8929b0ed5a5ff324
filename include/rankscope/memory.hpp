// Device memory as the framework's allocator saw it. Sizes are bytes, and `kUnknown` if not given.
#pragma once

#include <cstdint>
#include <optional>

#include "rankscope/events.hpp"

namespace rankscope {

/// What an allocator holds.
struct MemoryTotals {
  std::int64_t allocated = kUnknown;  ///< in tensors
  std::int64_t reserved = kUnknown;   ///< taken from the device
  std::int64_t active = kUnknown;     ///< allocated, or freed and still in use by a stream
};

/// A block that an op allocated. A time is absent if it lies outside the capture.
struct Allocation {
  Symbol name{};  ///< of the op: `aten::empty`; absent if the block is older than the capture
  DeviceId device = kNoDevice;
  std::int64_t bytes = kUnknown;
  std::optional<Ns> allocatedAt{};
  std::optional<Ns> releasedAt{};
  std::optional<Ns> reusableAt{};  ///< when the last stream had done with it
  MemoryTotals atAllocation{};
  MemoryTotals atRelease{};
};

struct MemorySample {
  Ns time = 0;
  DeviceId device = kNoDevice;
  Symbol component{};  ///< `PTA`, `GE`, `PTA+GE`, `MindSpore`, ...; `APP` is the whole process
  MemoryTotals totals{};
};

}  // namespace rankscope
