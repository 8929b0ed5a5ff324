// msMonitor's one file for each rank, by its DBProcessManager.cpp and JsonlProcessManager.cpp. It
// has kernels without types or shapes, communication ops without tasks, and CANN's calls.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "simulate/write/event_tables.hpp"
#include "simulate/write/text_file.hpp"
#include "simulate/write/write.hpp"

namespace rankscope::simulation {
namespace {

constexpr std::string_view kGroupsKey = "parallel_group_info";

/// Empty if the job recorded none.
std::string groupsOf(const RankProfile& profile) {
  for (const auto& [key, value] : profile.metadata.other) {
    if (key == kGroupsKey) return value;
  }
  return {};
}

void writeIdentity(sqlite::Database& database, const RankProfile& profile) {
  const RankInfo& info = profile.info;
  writeRow(database, "SESSION_TIME_INFO", "startTimeNs INTEGER, endTimeNs INTEGER",
           profile.frequencies.front().time, profile.frequencies.back().time);
  writeRow(database, "NPU_INFO", "id INTEGER, name TEXT", info.devices.front(), "UNKNOWN");
  writeRow(database, "HOST_INFO", "hostUid TEXT, hostName TEXT", info.hostUid, info.hostName);
  writeRow(database, "RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER", info.rank,
           info.devices.front());
  TableLoader metadata(database, "META_DATA", "name TEXT, value TEXT");
  metadata.add("SCHEMA_VERSION", "1.2.0");
  if (const std::string groups = groupsOf(profile); !groups.empty())
    metadata.add(kGroupsKey, groups);
  metadata.flush();
}

void writeKernels(sqlite::Database& database, StringIds& strings, const RankProfile& profile,
                  ThreadId process) {
  TableLoader tasks(database, "TASK", kTaskColumns);
  TableLoader kernels(
      database, "COMPUTE_TASK_INFO",
      "name INTEGER, globalTaskId INTEGER, blockNum INTEGER, mixBlockNum INTEGER, "
      "taskType INTEGER, opType INTEGER, inputFormats INTEGER, inputDataTypes INTEGER, "
      "inputShapes INTEGER, outputFormats INTEGER, outputDataTypes INTEGER, outputShapes INTEGER, "
      "attrInfo INTEGER, opState INTEGER, hf32Eligible INTEGER");
  const std::int64_t none = strings.of("N/A");
  std::int64_t id = 0;
  for (const Kernel& kernel : profile.kernels) {
    const std::int64_t type = strings.of(taskTypeOf(kernel));
    tasks.add(kernel.span.start, kernel.span.end, kernel.device, kernel.connectionId, id, process,
              type, kNoId, kernel.stream, kNoId, kNoId);
    kernels.add(strings.of(kernel.name), id++, kNoId, kNoId, type, none, none, none, none, none,
                none, none, none, none, none);
  }
  tasks.flush();
  kernels.flush();
}

}  // namespace

void writeMonitorDb(const RankProfile& profile, ThreadId process, const std::string& path) {
  sqlite::Database database = sqlite::Database::createForLoading(path);
  {
    StringIds strings(database);
    writeEnumerations(database, {&kDataTypes});
    writeIdentity(database, profile);
    writeKernels(database, strings, profile, process);
    writeCommOps(database, strings, profile);
    writeCannCalls(database, strings, profile, process);
    strings.flush();
  }
  database.close();
}

void writeMonitorLines(const RankProfile& profile, ThreadId process,
                       const std::function<std::string(int)>& pathOfPart) {
  using Json = nlohmann::json;
  constexpr int kLinesOfFile = 10'000;
  std::optional<TextFile> file;
  int lines = 0;
  const auto write = [&](const Json& record) {
    if (lines % kLinesOfFile == 0) {
      if (file) file->close();
      file.emplace(pathOfPart(lines / kLinesOfFile));
    }
    file->print("{}\n", record.dump());
    ++lines;
  };
  const auto onDevice = [](std::string_view kind, Symbol name, const DeviceEvent& event) {
    return Json{{"kind", kind},
                {"name", name.view()},
                {"startNs", event.span.start},
                {"endNs", event.span.end},
                {"deviceId", event.device},
                {"streamId", event.stream},
                {"correlationId", event.connectionId}};
  };
  for (const Kernel& kernel : profile.kernels) {
    Json record = onDevice("Kernel", kernel.name, kernel);
    record["type"] = taskTypeOf(kernel);
    write(record);
  }
  for (const CommOp& op : profile.commOps) {
    Json record = onDevice("Communication", op.type, op);
    record.update({{"commName", op.groupId.view()},
                   {"dataType", op.dataType.view()},
                   {"count", op.count},
                   {"algType", op.algorithm.view()}});
    write(record);
  }
  for (const CannCall& call : profile.cannCalls) {
    const std::string_view kind = call.layer == CannLayer::Acl    ? "AclAPI"
                                  : call.layer == CannLayer::Node ? "NodeAPI"
                                                                  : "RuntimeAPI";
    write({{"kind", kind},
           {"name", call.name.view()},
           {"startNs", call.span.start},
           {"endNs", call.span.end},
           {"processId", process},
           {"threadId", call.thread},
           {"correlationId", call.connectionId}});
  }
  if (const std::string groups = groupsOf(profile); !groups.empty())
    write({{"kind", kGroupsKey}, {"value", groups}});
  write(
      {{"kind", "rank_device_map"}, {"rank", profile.info.rank}, {"device", profile.info.devices}});
  if (file) file->close();
}

}  // namespace rankscope::simulation
