// What the profiler samples beside the job: the device's port and memory, and the host's CPUs.
#pragma once

#include <array>
#include <vector>

#include "simulate/faults.hpp"
#include "simulate/timeline.hpp"

namespace rankscope::simulation {

inline constexpr Ns kSamplePeriod = 10'000'000;
/// One for the Python thread, and one for the thread that launches.
inline constexpr int kCoresOfRank = 2;

/// The period that ends at `time`.
struct SystemSample {
  Ns time = 0;
  double rdmaBytes = 0;  ///< sent
  double pauseFrames = 0;
  double lostPackets = 0;
  double memoryBytes = 0;  ///< read and written by kernels
  std::array<double, std::size_t{kCoresOfRank} * kDevicesPerHost> cpuPercent{};
};

std::vector<SystemSample> systemSamplesOf(const Job& job, const Faults& faults,
                                          const Timeline& timeline);

}  // namespace rankscope::simulation
