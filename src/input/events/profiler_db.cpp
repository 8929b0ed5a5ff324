#include "input/events/profiler_db.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "input/events/arrange.hpp"
#include "input/events/linking.hpp"
#include "support/allocator.hpp"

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
  scanTable(database, "AICORE_FREQ", {"!timestampNs", "deviceId", "!freq", "dieId"},
            [&](ScannedRow row) {
              const FrequencySample sample{
                  row.integer(0).value_or(kNoTime), recordedSmallId(row.integer(1)),
                  recordedSmallId(row.integer(2)), recordedSmallId(row.integer(3))};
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

struct CannScan {
  std::vector<CannCall> calls;
  std::vector<Row> names;  ///< in `Names`; parallel to `calls`, or empty
};

/// Without Part::CannCalls, only what tells the step of a launch.
CannScan scanCannCalls(const ProfilerDb& source, const sqlite::Database& database) {
  const bool whole = source.request.wants(Part::CannCalls);
  std::vector<std::string_view> columns{"!startNs", "!endNs", "type", "connectionId"};
  if (whole) columns.insert(columns.end(), {"globalTid", "name"});

  CannScan scan;
  reserveLarge(scan.calls, maxRows(database, "CANN_API"));
  if (whole) scan.names.reserve(scan.calls.capacity());
  scanTable(database, "CANN_API", columns, [&](ScannedRow row) {
    CannCall& call = scan.calls.emplace_back();
    call.span = spanOf(row);
    call.layer = layerOfApiType(row[2].integer());
    call.connectionId = recordedId(integerAt(row, 3));
    if (!whole) return;
    call.thread = integerAt(row, 4).value_or(kUnknown);
    scan.names.push_back(source.strings.rowOf(row[5]));
  });
  return scan;
}

void addCannCalls(const ProfilerDb& source, CannScan scan) {
  for (std::size_t row = 0; row < scan.names.size(); ++row)
    scan.calls[row].name = source.strings.symbolOf(scan.names[row]);
  source.profile.cannCalls = std::move(scan.calls);
}

void addLaunch(const ProfilerDb& source, std::int64_t id, std::optional<std::int64_t> start) {
  const Ns time = start.value_or(kNoTime);
  source.profile.cannCalls.push_back({{.span = {time, time}}, CannLayer::Other, id});
}

/// Reads only when the device events were launched, which tells their steps: one by one if they
/// are few. False if a connection may have several calls, of which the launch must be chosen.
bool readLaunchTimes(const ProfilerDb& source) {
  int isKey = 0;
  sqlite3_table_column_metadata(source.database.handle(), "main", "CANN_API", "connectionId",
                                nullptr, nullptr, nullptr, &isKey, nullptr);
  if (isKey == 0) return false;

  const std::size_t calls = maxRows(source.database, "CANN_API");
  std::vector<std::int64_t> ids;
  RowsById wanted(calls);
  const auto addIds = [&](const auto& events) {
    for (const DeviceEvent& event : events) {
      if (std::exchange(wanted[event.connectionId], 0) == kNoRow) ids.push_back(event.connectionId);
    }
  };
  addIds(source.profile.commOps);
  if (source.request.wants(Part::EventSteps)) forEachDeviceMember(source.profile, addIds);
  source.profile.cannCalls.reserve(ids.size());

  constexpr std::size_t kRowsScannedPerLookup = 8;
  if (ids.size() * kRowsScannedPerLookup > calls) {
    return scanTable(source.database, "CANN_API", {"!startNs", "connectionId"},
                     [&](ScannedRow row) {
                       const std::int64_t id = row[1].integer();
                       if (wanted.find(id) != kNoRow) addLaunch(source, id, integerAt(row, 0));
                     });
  }
  sqlite::Statement query =
      source.database.prepare("SELECT startNs FROM CANN_API WHERE connectionId = ?");
  for (const std::int64_t id : ids) {
    for (query.bind(0, id); query.next();) {
      sqlite3_value* start = sqlite3_column_value(query.handle(), 0);
      addLaunch(source, id, integerAt(ScannedRow(&start), 0));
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
  std::future<CannScan> cann;
  std::future<FrameworkScan> framework;
  if (request.wants(Part::CannCalls))
    cann = scanAside(source, "CANN_API", std::bind_front(scanCannCalls, std::cref(source)));
  if (request.wants(Part::FrameworkCalls)) framework = scanFrameworkTables(source);
  if (request.wants(Part::Marks)) readMarks(source);
  readDeviceTables(source);
  if (cann.valid()) {
    addCannCalls(source, cann.get());
  } else if (request.wantsLaunches() && !profile.stepWindows.empty() && !readLaunchTimes(source)) {
    addCannCalls(source, scanCannCalls(source, database));
  }
  if (framework.valid()) addFrameworkCalls(source, framework.get());

  if (hasRows(database, "STRING_IDS") || !profile.filledParts().hasAny(kNamedParts)) return;
  addOnce({Severity::Warning, request.dump.rank, request.dump.files.profilerDb,
           tr("its events have no names, as STRING_IDS is empty", "STRING_IDS 为空，事件没有名称"),
           tr("stop the capture before copying the file", "请先停止采集再拷贝该文件")},
          request.notices);
}

}  // namespace

void readProfilerDb(const Request& request, const sqlite::Database& database,
                    RankProfile& profile) {
  if (request.wants(Part::StepWindows) || request.wantsSteps()) readStepWindows(database, profile);
  if (request.wants(Part::Frequencies)) readFrequencies(request, database, profile);
  if (request.wants(Part::GcPauses)) readGcPauses(database, profile);
  if (request.wants(kNamedParts)) readNamedEvents(request, database, profile);
  sortEvents(request, request.dump.files.profilerDb, profile);
  linkLaunches(profile);
  describeOpsByTasks(profile);
  if (request.wants(Part::EventSteps)) {
    assignSteps(profile);
  } else if (request.wants(Part::CommOpsToMatch)) {
    for (CommOp& op : profile.commOps) assignStep(op, profile);
  }
}

}  // namespace rankscope::input::events
