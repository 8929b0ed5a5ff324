// The parts that a step's time is split into, which the summary and its comparison share.
#pragma once

#include <array>
#include <cstdint>

#include "rankscope/columns.hpp"
#include "rankscope/text.hpp"

namespace rankscope::recipes::time_summary {

inline constexpr const char* kRecipe = "cluster_time_summary";
inline constexpr const char* kTable = "ClusterTimeSummary";

/// In the order of `timeColumns`.
enum TimePart : std::uint8_t {
  Step,
  Computation,
  NotOverlapped,
  Overlapped,
  Communication,
  Free,
  Wait,
  Transmit,
  Memory,
  UncoveredMemory,
  kPartCount,
};

/// Microseconds.
using Times = std::array<double, kPartCount>;

/// Rank and step.
Columns keyColumns();
Columns timeColumns();

/// `step 120.0 ms: computation 80.0, ...`, with signs if `times` are differences.
Text describe(const Times& times, bool withSigns);

}  // namespace rankscope::recipes::time_summary
