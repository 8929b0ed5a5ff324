// What reading a rank's events would cost and yield, for the analyses that read only some ranks'.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "rankscope/analysis.hpp"

namespace rankscope {

/// The engine's analysis that gives `EventFiles`. Name it in `after`.
inline constexpr const char* kEventFiles = "event_files";

struct EventSource {
  std::uint64_t bytes = 0;  ///< 0 for a dump of summaries alone
  /// A database or a trace. Without one there are no host calls and no clock.
  bool hasTimeline = false;

  void serialize(auto& archive) { archive(bytes, hasTimeline); }
};

struct EventFiles : Analysis {
  std::map<int, EventSource> byRank;
};

/// Absent for a rank that came from no files.
inline std::optional<EventSource> eventSourceOf(const Cluster& cluster, int rank) {
  const auto& sources = cluster.finding(kEventFiles).result<EventFiles>().byRank;
  const auto found = sources.find(rank);
  return found == sources.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace rankscope
