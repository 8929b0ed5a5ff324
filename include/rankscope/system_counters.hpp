// What the profiler samples beside the job: the network ports, the device memory and the CPUs.
#pragma once

#include <cstdint>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope {

/// A count is of the time since the series' previous sample, so a series' values may be summed.
enum class SystemCounter : std::uint8_t {
  PfcPausesSent,      ///< frames: the device's port asked the switch to hold back
  PfcPausesReceived,  ///< frames: the switch held the device's port back
  CongestionNotices,  ///< RoCE congestion notification packets received
  RoceRetries,        ///< packets sent again
  RoceErrors,         ///< bad packets, sent or received
  RoceDrops,          ///< packets dropped, on either way
  HbmRead,            ///< bytes per second, of one HBM stack, as is the next
  HbmWrite,
  CpuLoad,  ///< percent, of one of the host's cores
};

struct CounterSample {
  Ns time = 0;
  double value = 0;
};

struct CounterSeries {
  SystemCounter counter = SystemCounter::PfcPausesSent;
  DeviceId device = kNoDevice;           ///< none for the host's counters
  std::int32_t instance = 0;             ///< which HBM stack, core or port
  std::vector<CounterSample> samples{};  ///< by time
};

}  // namespace rankscope
