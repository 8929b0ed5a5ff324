// What it would cost to read a rank's events, for the analyses that read only some ranks'.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "rankscope/analysis.hpp"

namespace rankscope {

/// The engine's analysis that gives `EventFiles`. Name it in `after`.
inline constexpr const char* kEventFiles = "event_files";

struct EventFiles : Analysis {
  std::map<int, std::uint64_t> bytesByRank;
};

/// 0 for a dump of summaries alone; absent for a rank that came from no files.
inline std::optional<std::uint64_t> eventBytesOf(const Cluster& cluster, int rank) {
  const auto& bytes = cluster.finding(kEventFiles).result<EventFiles>().bytesByRank;
  const auto found = bytes.find(rank);
  return found == bytes.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace rankscope
