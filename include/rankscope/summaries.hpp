// What the profiler's summary files hold, or the same computed from its events. Durations keep the
// profiler's units and its doubles, whose digits go below a nanosecond and reach the results.
#pragma once

#include <cstdint>
#include <optional>

#include "rankscope/communication.hpp"
#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"
#include "rankscope/symbol.hpp"

namespace rankscope {

/// One device in one step, in microseconds. An empty or N/A cell is absent.
struct StepTime {
  StepId step = kNoStep;
  DeviceId device = kNoDevice;
  std::optional<double> computing{};
  std::optional<double> notOverlapped{};  ///< communication outside compute
  std::optional<double> overlapped{};
  std::optional<double> communication{};
  std::optional<double> free{};
  std::optional<double> stage{};
  std::optional<double> bubble{};
  std::optional<double> notOverlappedExcludingReceive{};
  std::optional<double> preparing{};
  /// MindSpore's file counts `preparing` as Free too. `free` is always without it.
  bool recordedFreeHasPreparing = false;

  /// First start to last end of the device's work.
  double span() const {
    return computing.value_or(0) + notOverlapped.value_or(0) + free.value_or(0);
  }
};

/// One packet size of one transport of one op. The first five members repeat for each packet size
/// of the transport. A transport without packets, as `Sdma`, has one row with the last three 0.
struct OpTransfer {
  Transport transport = Transport::Hccs;
  double sizeMb = 0;  ///< 10^6 bytes
  double timeMs = 0;
  double bandwidth = 0;  ///< GB/s
  double largePacketRatio = 0;
  double packetMb = 0;
  std::int64_t packetCount = 0;
  double packetTimeMs = 0;
};

/// One communication op, as the profiler splits its time. Never a `Total` row.
struct OpSummary {
  StepId step = kNoStep;
  Symbol name{};   ///< `hcom_allReduce__612_4_1`
  Symbol group{};  ///< the group's hash
  OpKind kind = OpKind::Other;
  Ns start = 0;  ///< 0 if not recorded
  double elapsedMs = 0;
  double transitMs = 0;
  double waitMs = 0;
  double synchronizationMs = 0;
  double idleMs = 0;
  /// Its rows of `RankProfile::opTransfers`, those of one transport adjacent. A transport that
  /// moved nothing has none.
  std::uint32_t firstTransfer = 0;
  std::uint32_t transferCount = 0;
};

/// One statistic of the traffic that an op family sent over one link.
struct Link {
  StepId step = kNoStep;
  Symbol name{};    ///< `<family>-<statistic>`: `allreduce-top1`; in old dumps a single op's name
  Symbol group{};   ///< the group's hash
  Symbol opName{};  ///< the op that the statistic picked; absent on totals
  std::int32_t source = 0;  ///< group-local rank, as is the destination
  std::int32_t destination = 0;
  Symbol transport{};     ///< as recorded: `HCCS`, `RDMA`, `LOCAL`, ...
  bool additive = false;  ///< a total or a single op: only these may be summed
  double sizeMb = 0;
  double timeMs = 0;
};

}  // namespace rankscope
