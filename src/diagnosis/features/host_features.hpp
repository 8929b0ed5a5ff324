// What the root learns of a rank's host. Times are nanoseconds.
#pragma once

#include <array>
#include <cereal/types/array.hpp>
#include <map>
#include <string>
#include <vector>

#include "diagnosis/rank_events.hpp"

namespace rankscope::diagnosis {

/// Pointer-free, as is the next. Names are in `HostFeatures::names`.
struct CallTiming {
  Index name = 0;
  std::int32_t count = 0;
  /// The sum of the logarithms of their lengths. A mean of the lengths would be that of the few
  /// calls in which the thread lost its core.
  double logTotal = 0;
};

struct PauseTiming {
  IdleCause cause = IdleCause::Unknown;
  Index name = kNone;
  std::int32_t count = 0;
  double total = 0;
};

struct HostStep {
  std::vector<CallTiming> calls{};  ///< those that neither block nor hold a named pause
  std::vector<PauseTiming> pauses{};
  std::array<double, kIdleCauseCount> idle{};  ///< of the device
  double dispatchTime = 0;                     ///< the host's, outside its pauses
  std::int32_t launches = 0;

  double paused(IdleCause cause) const;
  double idleFor(IdleCause cause) const { return idle[static_cast<std::size_t>(cause)]; }
  void serialize(auto& archive) {
    archive(Block(calls), Block(pauses), idle, dispatchTime, launches);
  }
};

/// Empty if the dump has no host events.
struct HostFeatures {
  std::vector<std::string> names{};
  std::map<StepId, HostStep> steps{};

  bool hasLaunches() const;
  /// The call that takes most of the pauses of that cause, and its share of them.
  std::pair<std::string, double> mainCall(IdleCause cause) const;
  void serialize(auto& archive) { archive(names, steps); }
};

HostFeatures hostFeaturesOf(const RankEvents& events);

}  // namespace rankscope::diagnosis
