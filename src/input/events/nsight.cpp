#include "input/events/nsight.hpp"

#include <map>
#include <set>
#include <utility>

#include "input/events/arrange.hpp"
#include "input/events/event_database.hpp"
#include "input/events/linking.hpp"

namespace rankscope::input::events {
namespace {

/// A global id has the process in its bits 24 to 47.
std::int64_t processOf(sqlite::Value globalId) {
  return (globalId.integer() >> 24) & 0xFFFFFF;
}

/// Each process counts its own correlation ids.
std::int64_t connectionOf(sqlite::Value globalId, sqlite::Value correlation) {
  if (correlation.isNull()) return kUnknown;
  return (processOf(globalId) << 32) | (correlation.integer() & 0xFFFFFFFF);
}

std::optional<MarkKind> kindOfNvtxType(std::int64_t type) {
  switch (type) {
    case 34:
      return MarkKind::Instant;
    case 59:
      return MarkKind::PushPop;
    case 60:
      return MarkKind::Range;
    default:
      return std::nullopt;
  }
}

class NsightReader {
 public:
  NsightReader(const Request& request, const sqlite::Database& database, RankProfile& profile)
      : request_(request),
        database_(database),
        profile_(profile),
        strings_(database, "StringIds", profile.strings) {}

  void readKernels() {
    enum Column { Start, End, Device, Stream, Process, Correlation, Name, ShortName };
    const auto add = [&](ScannedRow row) {
      const DeviceEvent event{.span = spanOf(row),
                              .device = recordedSmallId(row.integer(Device)),
                              .stream = recordedSmallId(row.integer(Stream)),
                              .connectionId = connectionOf(row[Process], row[Correlation])};
      if (!request_.wantsDevice(event.device)) return;
      processes_.insert(processOf(row[Process]));
      const Symbol name = strings_(row[Name]);
      const Symbol type = strings_(row[ShortName]);
      if (isNcclKernel(name.view())) {
        profile_.commOps.push_back({event, name, type});
        classifyByName(profile_.commOps.back(), profile_.strings);
      } else {
        profile_.kernels.push_back({event, name, type});
      }
    };
    scanTable(database_, "CUPTI_ACTIVITY_KIND_KERNEL",
              {"!start", "!end", "deviceId", "streamId", "globalPid", "correlationId",
               "demangledName|shortName", "shortName"},
              add);
  }

  void readRuntimeCalls() {
    enum Column { Start, End, Thread, Correlation, Name };
    const auto add = [&](ScannedRow row) {
      if (!isOwn(row[Thread])) return;
      const HostEvent event{
          .span = spanOf(row), .thread = row[Thread].integer(), .name = strings_(row[Name])};
      profile_.cannCalls.push_back(
          {event, CannLayer::Runtime, connectionOf(row[Thread], row[Correlation])});
    };
    scanTable(database_, "CUPTI_ACTIVITY_KIND_RUNTIME",
              {"!start", "!end", "globalTid", "correlationId", "nameId"}, add);
  }

  /// An event names each domain before the domain is used.
  void readMarks() {
    enum Column { Start, End, Thread, Type, Message, MessageId, Domain };
    constexpr std::int64_t kDomainCreation = 75;
    std::map<std::pair<std::int64_t, std::int64_t>, Symbol> domains;
    const auto add = [&](ScannedRow row) {
      if (!isOwn(row[Thread])) return;
      const Symbol name = row[Message].isNull()
                              ? strings_(row[MessageId])
                              : internRecorded(profile_.strings, row[Message].text());
      Symbol& domain = domains[{processOf(row[Thread]), row[Domain].integer()}];
      if (row[Type].integer() == kDomainCreation) domain = name;
      const std::optional<MarkKind> kind = kindOfNvtxType(row[Type].integer());
      if (!kind) return;
      HostEvent event{.span = spanOf(row), .thread = row[Thread].integer(), .name = name};
      if (kind == MarkKind::Instant) event.span.end = event.span.start;
      profile_.marks.push_back({event, *kind, domain});
    };
    scanTable(database_, "NVTX_EVENTS",
              {"!start", "end", "globalTid", "!eventType", "text", "textId", "domainId"}, add);
  }

 private:
  bool isOwn(sqlite::Value thread) const { return processes_.contains(processOf(thread)); }

  const Request& request_;
  const sqlite::Database& database_;
  RankProfile& profile_;
  Names strings_;
  std::set<std::int64_t> processes_;
};

}  // namespace

void readNsightDb(const Request& request, const sqlite::Database& database, RankProfile& profile) {
  NsightReader reader(request, database, profile);
  reader.readKernels();
  if (request.wants(Part::CannCalls)) reader.readRuntimeCalls();
  if (request.wants(Part::Marks)) reader.readMarks();
  sortEvents(request, database.path(), profile);
  linkLaunches(profile);
}

}  // namespace rankscope::input::events
