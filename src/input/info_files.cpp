#include "input/info_files.hpp"

#include "input/json_file.hpp"
#include "model/profiler_settings.hpp"

namespace rankscope::input {
namespace {

/// The producers keep these keys at different depths, and under different names.
std::string firstText(const JsonValue& object, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const JsonValue* value = findMember(object, name)) return textOf(value);
  }
  return {};
}

Metadata::Entries settingsOf(const JsonValue& info) {
  Metadata::Entries settings;
  for (const auto& [key, name] :
       {std::pair(kActivitiesSetting, "activities"), std::pair(kMetricsSetting, "_aic_metrics"),
        std::pair(kMetricsSetting, "aic_metrics"), std::pair(kGcSetting, "_gc_detect_threshold")}) {
    if (const JsonValue* value = findMember(info, name)) settings.emplace_back(key, jsonOf(*value));
  }
  return settings;
}

/// `Level1`, `ProfilerLevel.Level1`, `level1` or `l1`.
Level parseLevel(std::string_view text) {
  if (text.ends_with('0')) return Level::Level0;
  if (text.ends_with('1')) return Level::Level1;
  return text.ends_with('2') ? Level::Level2 : Level::Unknown;
}

}  // namespace

ProfilerInfo readProfilerInfo(const std::string& path) {
  const JsonValue& info = readJsonObject(path);
  return {
      .rank = asIndex(integerOf(findMember(info, "rank_id"))),
      .byMindSpore = findMember(info, "profiler_parameters") != nullptr ||
                     findMember(info, "ms_version") != nullptr,
      .level = parseLevel(
          firstText(info, {"_profiler_level", "profiler_level", "profLevel", "prof_level"})),
      .cannVersion = firstText(info, {"cann_version"}),
      .frameworkVersion = firstText(info, {"torch_npu_version", "ms_version"}),
      .endedAt = std::max<Ns>(integerOf(findMember(info, "collectionTimeEnd")).value_or(0), 0),
      .settings = settingsOf(info),
  };
}

DeviceInfo readDeviceInfo(const std::string& path) {
  const JsonValue& info = readJsonObject(path);
  return {.rank = asIndex(integerOf(findMember(info, "rank_id"))),
          .hostUid = firstText(info, {"hostUid"}),
          .hostName = firstText(info, {"hostname"})};
}

}  // namespace rankscope::input
