// The names under which this folder's analyses are registered.
#pragma once

namespace rankscope::report {

inline constexpr const char* kClusterReport = "report";

inline constexpr const char* kTraceExport = "trace";
/// Its option: the ranks to export, as for `parseRankList`. The others only align the clocks.
inline constexpr const char* kTracedRanks = "traced_ranks";

}  // namespace rankscope::report
