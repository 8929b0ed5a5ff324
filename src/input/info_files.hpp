// The small JSON files in which a dump describes itself. The readers throw `Error`.
#pragma once

#include <limits>
#include <optional>
#include <string>

#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope::input {

/// Absent unless `number` can be a rank or a device id.
constexpr std::optional<int> asIndex(std::optional<std::int64_t> number) {
  if (!number || *number < 0 || *number >= std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(*number);
}

struct ProfilerInfo {
  std::optional<int> rank{};
  bool byMindSpore = false;
  Level level = Level::Unknown;
  std::string cannVersion{};
  std::string frameworkVersion{};
  Ns endedAt = 0;
  Metadata::Entries settings{};  ///< under the keys of `profiler_settings.hpp`

  void serialize(auto& archive) {
    archive(rank, byMindSpore, level, cannVersion, frameworkVersion, endedAt, settings);
  }
};

/// `profiler_info[_<rank>].json` of either framework, or msprof's `sample.json`.
ProfilerInfo readProfilerInfo(const std::string& path);

struct DeviceInfo {
  std::optional<int> rank{};
  std::string hostUid{};
  std::string hostName{};
};

/// `device_<n>/info.json.<n>`.
DeviceInfo readDeviceInfo(const std::string& path);

}  // namespace rankscope::input
