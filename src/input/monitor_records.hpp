// msMonitor's JSONL export: a record on each line, in files that it rotates. These throw `Error`.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "input/json_file.hpp"

namespace rankscope::input {

// The `kind` of the two records that msMonitor writes when it is stopped, in that order.
inline constexpr std::string_view kGroupsRecord = "parallel_group_info";
inline constexpr std::string_view kClosingRecord = "rank_device_map";

/// A record is valid while it is visited. Returns false if the file stops before the end of one, as
/// it does while it is being written.
bool forEachRecord(
    const std::string& path,
    const std::function<void(std::string_view kind, const JsonValue& record)>& visit);

/// Whether monitoring stopped with this file. Reads only its end.
bool endsMonitoring(const std::string& path);

}  // namespace rankscope::input
