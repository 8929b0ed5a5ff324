#include "input/events/profiler_db.hpp"

#include <algorithm>
#include <array>

#include "input/events/arrange.hpp"
#include "input/events/linking.hpp"

namespace rankscope::input::events {
namespace {

constexpr Parts kNamedParts = kDeviceParts | Part::CannCalls | Part::FrameworkCalls | Part::Marks;

void readStepWindows(const sqlite::Database& database, RankProfile& profile) {
  scanTable(database, "STEP_TIME", {"!startNs", "!endNs", "!id"}, [&](ScannedRow row) {
    profile.stepWindows.push_back({row.integer(2).value_or(kNoStep), spanOf(row)});
  });
}

void readFrequencies(const Request& request, const sqlite::Database& database,
                     RankProfile& profile) {
  scanTable(database, "AICORE_FREQ", {"!timestampNs", "deviceId", "!freq"}, [&](ScannedRow row) {
    const FrequencySample sample{row.integer(0).value_or(kNoTime), recordedSmallId(row.integer(1)),
                                 recordedSmallId(row.integer(2))};
    if (sample.megahertz != kUnknown && request.wantsDevice(sample.device)) {
      profile.frequencies.push_back(sample);
    }
  });
}

void readGcPauses(const sqlite::Database& database, RankProfile& profile) {
  scanTable(database, "GC_RECORD", {"!startNs", "!endNs", "globalTid"}, [&](ScannedRow row) {
    profile.gcPauses.push_back({.span = spanOf(row),
                                .thread = row.integer(2).value_or(kUnknown),
                                .name = profile.strings.intern("GC")});
  });
}

CannLayer layerOfApiType(std::int64_t type) {
  switch (type) {
    case 5000:
      return CannLayer::Runtime;
    case 5500:
      return CannLayer::Hccl;
    case 10000:
      return CannLayer::Node;
    case 15000:
      return CannLayer::Model;
    case 20000:
      return CannLayer::Acl;
    default:
      return CannLayer::Other;
  }
}

/// Without Part::CannCalls, only what tells the step of a launch.
void readCannCalls(const ProfilerDb& source) {
  const bool whole = source.request.wants(Part::CannCalls);
  std::vector<std::string_view> columns{"!startNs", "!endNs", "type", "connectionId"};
  if (whole) columns.insert(columns.end(), {"globalTid", "name"});

  std::vector<CannCall>& calls = source.profile.cannCalls;
  calls.reserve(maxRows(source.database, "CANN_API"));
  scanTable(source.database, "CANN_API", columns, [&](ScannedRow row) {
    CannCall& call = calls.emplace_back();
    call.span = spanOf(row);
    call.layer = layerOfApiType(row[2].integer());
    call.connectionId = recordedId(integerAt(row, 3));
    if (!whole) return;
    call.thread = integerAt(row, 4).value_or(kUnknown);
    call.name = source.strings(row[5]);
  });
}

/// Looks up the launches of the device events one by one, if they are few and that is quick.
bool lookUpLaunches(const ProfilerDb& source) {
  constexpr std::size_t kRowsScannedPerLookup = 4;
  std::vector<std::int64_t> ids;
  forEachDeviceMember(source.profile, [&](const auto& events) {
    for (const DeviceEvent& event : events) ids.push_back(event.connectionId);
  });
  int isKey = 0;
  sqlite3_table_column_metadata(source.database.handle(), "main", "CANN_API", "connectionId",
                                nullptr, nullptr, nullptr, &isKey, nullptr);
  if (isKey == 0 || ids.size() * kRowsScannedPerLookup > maxRows(source.database, "CANN_API")) {
    return false;
  }
  sqlite::Statement query =
      source.database.prepare("SELECT startNs, endNs FROM CANN_API WHERE connectionId = ?");
  for (const std::int64_t id : ids) {
    for (query.bind(0, id); query.next();) {
      std::array values{sqlite3_column_value(query.handle(), 0),
                        sqlite3_column_value(query.handle(), 1)};
      source.profile.cannCalls.push_back(
          {{.span = spanOf(ScannedRow(values.data()))}, CannLayer::Other, id});
    }
  }
  return true;
}

void readMarks(const ProfilerDb& source) {
  enum Column { Start, End, Type, Message, Thread, Domain, Connection };
  const auto add = [&](ScannedRow row) {
    const std::int64_t type = row[Type].integer();
    Mark& mark = source.profile.marks.emplace_back();
    mark.kind = type == 1 ? MarkKind::PushPop : type == 2 ? MarkKind::Range : MarkKind::Instant;
    mark.span = spanOf(row);
    if (mark.kind == MarkKind::Instant) mark.span.end = std::max(mark.span.start, mark.span.end);
    mark.thread = row.integer(Thread).value_or(kUnknown);
    mark.name = source.strings(row[Message]);
    mark.domain = source.strings(row[Domain]);
    mark.connectionId = recordedId(row.integer(Connection));
  };
  scanTable(source.database, "MSTX_EVENTS",
            {"!startNs", "endNs", "eventType", "message", "globalTid", "domainId", "connectionId"},
            add);
}

void readNamedEvents(const Request& request, const sqlite::Database& database,
                     RankProfile& profile) {
  Names strings(database, "STRING_IDS", profile.strings);
  const ProfilerDb source{request, database, strings, profile};
  if (request.wants(Part::Marks)) readMarks(source);
  readDeviceTables(source);
  if (request.wants(Part::CannCalls) ||
      (request.wantsLaunches() && !profile.stepWindows.empty() && !lookUpLaunches(source))) {
    readCannCalls(source);
  }
  if (request.wants(Part::FrameworkCalls)) readFrameworkTables(source);

  const bool hasEvents = profile.filledParts().hasAny(kNamedParts);
  if (!hasEvents || hasRows(database, "STRING_IDS")) return;
  addOnce({Severity::Warning, request.dump.rank, database.path(),
           tr("its events have no names, as STRING_IDS is empty", "STRING_IDS 为空，事件没有名称"),
           tr("stop the capture before copying the file", "请先停止采集再拷贝该文件")},
          request.notices);
}

}  // namespace

void readProfilerDb(const Request& request, const sqlite::Database& database,
                    RankProfile& profile) {
  if (request.wants(Part::StepWindows | Part::EventSteps)) readStepWindows(database, profile);
  if (request.wants(Part::Frequencies)) readFrequencies(request, database, profile);
  if (request.wants(Part::GcPauses)) readGcPauses(database, profile);
  if (request.wants(kNamedParts)) readNamedEvents(request, database, profile);
  sortEvents(request, database.path(), profile);
  linkLaunches(profile);
  describeOpsByTasks(profile);
  if (request.wants(Part::EventSteps)) assignSteps(profile);
}

}  // namespace rankscope::input::events
