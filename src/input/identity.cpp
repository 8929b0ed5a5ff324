#include "input/identity.hpp"

#include <algorithm>

#include "input/discovery/layouts.hpp"
#include "input/info_files.hpp"
#include "input/metadata.hpp"
#include "input/monitor_records.hpp"
#include "input/table_scan.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// Ascending, without repeats, and without the negative value that stands for none.
template <typename Id>
void tidy(std::vector<Id>& ids) {
  std::erase_if(ids, [](Id id) { return id < 0; });
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

bool isFramework(Producer producer) {
  return producer == Producer::PyTorch || producer == Producer::MindSpore;
}

/// The worker of `<worker>_<pid>_<timestamp>_ascend_pt`, which by default is the host's name.
std::string workerInName(std::string_view path) {
  const auto name = parseStampedName(fileName(path));
  if (!name) return {};
  const std::size_t mark = name->before.rfind('_');
  if (mark == std::string_view::npos || !parseInteger(name->before.substr(mark + 1))) return {};
  return std::string(name->before.substr(0, mark));
}

/// Level0 writes placeholders for the tasks of communication ops, and only Level2 records calls
/// into the runtime.
Level levelOfContent(const sqlite::Database& database) {
  const auto holds = [&](const char* sql) { return database.prepare(sql).next(); };
  if (!hasColumn(database, "COMMUNICATION_TASK_INFO", "size") ||
      !hasColumn(database, "CANN_API", "type") || !hasRows(database, "COMMUNICATION_TASK_INFO")) {
    return Level::Unknown;
  }
  if (!holds(
          "SELECT 1 FROM (SELECT size FROM COMMUNICATION_TASK_INFO LIMIT 1000) WHERE size >= 0")) {
    return Level::Level0;
  }
  return holds("SELECT 1 FROM CANN_API WHERE type = 5000") ? Level::Level2 : Level::Level1;
}

void readFromDatabase(const sqlite::Database& database, RankProfile& profile) {
  RankInfo& info = profile.info;
  scanTable(database, "HOST_INFO", {"hostUid", "hostName"}, [&](ScannedRow row) {
    if (!info.hostUid.empty()) return;
    info.hostUid = row[0].text();
    info.hostName = row[1].text();
  });
  scanTable(database, "RANK_DEVICE_MAP", {"deviceId"}, [&](ScannedRow row) {
    info.devices.push_back(asIndex(row.integer(0)).value_or(kNoDevice));
  });
  scanTable(database, "STEP_TIME", {"id"},
            [&](ScannedRow row) { info.steps.push_back(row.integer(0).value_or(kNoStep)); });
  if (info.level == Level::Unknown) info.level = levelOfContent(database);
  completeMetadata(database, profile.metadata);
  info.database = database.path();
}

/// msMonitor writes all names at its end; without them, no op can be told from another.
void requireNames(const sqlite::Database& database) {
  if (hasRows(database, "STRING_IDS")) return;
  throw Error(
      tr("the database holds no names yet", "数据库中还没有名称表"),
      tr("stop the monitoring, then copy the file again", "请先停止监控，再重新拷贝该文件"));
}

void readClosingRecords(const std::string& path, RankProfile& profile) {
  std::string groups;
  forEachRecord(path, [&](std::string_view kind, const JsonValue& record) {
    if (kind == kGroupsRecord) groups = textOf(findMember(record, "value"));
    if (kind != kClosingRecord) return;
    for (const JsonValue& device : elementsOf(memberOf(record, "device"))) {
      profile.info.devices.push_back(asIndex(integerOf(&device)).value_or(kNoDevice));
    }
  });
  if (!groups.empty()) completeMetadata(kGroupsRecord, groups, path, profile.metadata);
}

void readFromFiles(OpenDump& source, RankProfile& profile) {
  const Dump& dump = source.dump();
  if (dump.files.profilerInfo.empty() && isFramework(dump.producer) && !dump.loose) {
    source.report(Severity::Warning, fmt::format("{}/profiler_info_{}.json", dump.path, dump.rank),
                  tr("the file is missing, so the rank and level are taken from the other files",
                     "文件缺失，rank 和采集级别取自其他文件"),
                  tr("copy the whole dump again", "请重新完整拷贝这份数据"));
  }
  source.withFile(&DumpFiles::metadata,
                  [&](const std::string& path) { profile.metadata = readMetadataFile(path); });
  source.withFile(&DumpFiles::profilerInfo, [&](const std::string& path) {
    ProfilerInfo recorded = dump.profilerInfo ? *dump.profilerInfo : readProfilerInfo(path);
    profile.info.level = recorded.level;
    profile.info.cannVersion = std::move(recorded.cannVersion);
    profile.info.frameworkVersion = std::move(recorded.frameworkVersion);
    std::ranges::move(recorded.settings, std::back_inserter(profile.metadata.other));
  });
}

}  // namespace

void readIdentity(OpenDump& source, RankProfile& profile) {
  const Dump& dump = source.dump();
  RankInfo& info = profile.info;
  info = {.rank = dump.rank, .producer = dump.producer, .format = dump.format, .path = dump.path};
  const bool isFile = dump.path == dump.files.profilerDb || !dump.files.records.empty();
  if (isFile) info.path = parentOf(dump.path);
  readFromFiles(source, profile);
  source.withClosingRecords([&](const std::string& path) { readClosingRecords(path, profile); });
  if (dump.producer == Producer::MsMonitor) source.withProfilerDb(requireNames);
  source.withProfilerDb([&](const auto& database) { readFromDatabase(database, profile); });

  if (dump.onlyDevice != kNoDevice) info.devices = {dump.onlyDevice};
  tidy(info.devices);
  tidy(info.steps);
  if (info.hostUid.empty()) {
    source.withFile(&DumpFiles::deviceInfo, [&](const std::string& path) {
      DeviceInfo recorded = readDeviceInfo(path);
      info.hostUid = std::move(recorded.hostUid);
      info.hostName = std::move(recorded.hostName);
    });
  }
  if (info.devices.empty() && !dump.files.deviceInfo.empty()) {
    info.devices = {deviceOfInfoFile(dump.files.deviceInfo)};
  }
  if (isFramework(dump.producer) || dump.path.ends_with("_ascend_pt")) {
    info.worker = workerInName(dump.path);
  }
}

RankProfile identityOf(const RankProfile& profile) {
  return {.info = profile.info, .metadata = profile.metadata, .stepTimes = profile.stepTimes};
}

void completeIdentity(RankProfile& profile) {
  RankInfo& info = profile.info;
  for (const StepTime& time : profile.stepTimes) {
    info.steps.push_back(time.step);
    info.devices.push_back(time.device);
  }
  for (const StepWindow& window : profile.stepWindows) info.steps.push_back(window.step);
  if (info.steps.empty()) {
    for (const OpSummary& op : profile.opSummaries) info.steps.push_back(op.step);
    for (const Link& link : profile.links) info.steps.push_back(link.step);
  }
  tidy(info.steps);
  tidy(info.devices);
}

}  // namespace rankscope::input
