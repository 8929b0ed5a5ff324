// How much device memory a rank's allocator held. Sizes are bytes.
#pragma once

#include <cstdint>
#include <optional>

#include "rankscope/profile.hpp"
#include "rankscope/text.hpp"

namespace rankscope {

struct MemoryUse {
  DeviceId device = kNoDevice;  ///< of several, the one that held most
  std::int64_t peakAllocated = 0;
  Ns peakTime = 0;  ///< when that was first reached
  std::int64_t peakReserved = 0;
  /// The whole process, with CANN's and HCCL's own memory.
  std::optional<std::int64_t> peakOfProcess{};
  /// How often memory went back to the device: on `empty_cache`, or to retry a failed allocation.
  /// The profilers do not record the retries themselves.
  int releases = 0;

  /// The part of the reserved memory that tensors did not fill even at their peak.
  double fragmentation() const;
  void serialize(auto& archive) {
    archive(device, peakAllocated, peakTime, peakReserved, peakOfProcess, releases);
  }
};

/// Takes Part::Memory. Absent if the allocator's totals were not recorded.
std::optional<MemoryUse> memoryUseOf(const RankProfile& rank);

/// `at most 7.35 GiB allocated of 10.13 GiB reserved (27% unused)`, and any releases.
Text describe(const MemoryUse& use);

constexpr double gibibytes(std::int64_t bytes) {
  return static_cast<double>(bytes) / (1 << 30);
}
constexpr double mebibytes(std::int64_t bytes) {
  return static_cast<double>(bytes) / (1 << 20);
}

}  // namespace rankscope
