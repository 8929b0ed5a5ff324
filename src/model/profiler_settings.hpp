// What `profiler_info.json` says that the profiler was set to record. The readers keep it among
// `Metadata::other`, under these keys.
#pragma once

#include <algorithm>
#include <string_view>

#include "rankscope/rank_info.hpp"

namespace rankscope {

inline constexpr const char* kActivitiesSetting = "profiler.activities";
inline constexpr const char* kMetricsSetting = "profiler.aic_metrics";
inline constexpr const char* kGcSetting = "profiler.gc_detect_threshold";

/// As JSON text; empty if it was not recorded.
inline std::string_view profilerSetting(const Metadata& metadata, std::string_view key) {
  const auto entry = std::ranges::find(metadata.other, key, &Metadata::Entries::value_type::first);
  return entry == metadata.other.end() ? std::string_view() : entry->second;
}

}  // namespace rankscope
