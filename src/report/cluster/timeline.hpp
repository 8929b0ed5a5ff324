// A rank's events as slices on lanes, with a flow from each host call to the task that it launched.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "rankscope/message.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::report {

/// From the host down to the device.
enum class LaneKind : std::uint8_t {
  Step,
  Python,
  Framework,
  Queue,  ///< the framework's task queue
  Mark,
  Gc,
  Cann,
  Kernel,
  Communication,
  CommunicationTask,
  OtherTask,
};

struct Lane {
  LaneKind kind = LaneKind::Step;
  std::string name{};  ///< `Framework, thread 1204`, `Kernels, stream 2`

  void serialize(auto& archive) { archive(kind, name); }
};

struct Slice {
  Interval span{};
  std::uint32_t lane = 0;
  std::uint32_t name = 0;    ///< in `Timeline::strings`
  std::uint32_t shapes = 0;  ///< the same; 0, the empty string, if it has none
};

struct Flow {
  Ns from = 0;  ///< the start of the call, which may lie before the window
  Ns to = 0;    ///< and of the task
  std::uint32_t fromLane = 0;
  std::uint32_t toLane = 0;
};

struct Timeline {
  std::vector<std::string> strings{""};
  std::vector<Lane> lanes{};
  /// Those of one lane are by start, and any two of them are apart or one inside the other.
  std::vector<Slice> slices{};
  std::vector<Flow> flows{};

  void serialize(auto& archive) { archive(strings, lanes, Block(slices), Block(flows)); }
};

inline constexpr Interval kAllTime{std::numeric_limits<Ns>::min(), std::numeric_limits<Ns>::max()};

/// Of the events that were read and that overlap `window`, on the rank's own clock.
Timeline timelineOf(const RankProfile& rank, Interval window = kAllTime);

}  // namespace rankscope::report
