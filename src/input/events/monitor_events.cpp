#include "input/events/monitor_events.hpp"

#include <map>

#include "input/archives.hpp"
#include "input/events/arrange.hpp"
#include "input/events/linking.hpp"
#include "input/events/recorded.hpp"
#include "input/input_file.hpp"
#include "input/monitor_records.hpp"

namespace rankscope::input::events {
namespace {

std::optional<std::int64_t> number(const JsonValue& record, std::string_view name) {
  return integerOf(&memberOf(record, name));
}

std::string_view text(const JsonValue& record, std::string_view name) {
  return stringIn(memberOf(record, name));
}

Interval spanOfRecord(const JsonValue& record) {
  return {number(record, "startNs").value_or(kNoTime), number(record, "endNs").value_or(kNoTime)};
}

DeviceEvent deviceEvent(const JsonValue& record) {
  return {.span = spanOfRecord(record),
          .device = recordedSmallId(number(record, "deviceId")),
          .stream = recordedSmallId(number(record, "streamId")),
          .connectionId = recordedId(number(record, "correlationId"))};
}

class Collector {
 public:
  Collector(const Request& request, RankProfile& profile) : request_(request), profile_(profile) {}

  void add(std::string_view kind, const JsonValue& record) {
    if (kind == "Kernel") return addKernel(record);
    if (kind == "Communication") return addCommOp(record);
    if (kind == "Marker") return addMark(record);
    if (kind == "API" || kind == "NodeAPI") return addCall(record, CannLayer::Node);
    if (kind == "AclAPI") return addCall(record, CannLayer::Acl);
    if (kind == "RuntimeAPI") return addCall(record, CannLayer::Runtime);
    if (kind == kClosingRecord || kind == kGroupsRecord) return;
    if (unknownRecords_++ == 0) unknownKind_ = kind;
  }

  void finish(const std::string& file) {
    for (Mark& mark : profile_.marks) {
      const auto span = deviceSpans_.find(mark.connectionId);
      if (span != deviceSpans_.end()) mark.deviceSpan = span->second;
      if (!mark.deviceSpan && mark.kind == MarkKind::Range) mark.connectionId = kUnknown;
    }
    if (unknownRecords_ == 0) return;
    request_.report(
        Severity::Note, file,
        tr("{} records are of unknown kinds, such as \"{:.40}\", and no analysis uses them",
           "有 {} 条记录的类型未知（如“{:.40}”），未用于分析", unknownRecords_, unknownKind_));
  }

 private:
  struct Group {
    Symbol hash;
    std::int64_t ops = 0;
  };

  Symbol intern(const JsonValue& record, std::string_view name) {
    return internRecorded(profile_.strings, text(record, name));
  }

  HostEvent hostEvent(const JsonValue& record) {
    const auto id = [&](std::string_view name) {
      return ThreadId{std::max(recordedSmallId(number(record, name)), 0)};
    };
    return {.span = spanOfRecord(record),
            .thread = (id("processId") << 32) | id("threadId"),
            .name = intern(record, "name")};
  }

  void addKernel(const JsonValue& record) {
    if (!request_.wants(Part::Kernels | Part::Tasks)) return;
    Kernel kernel{deviceEvent(record)};
    kernel.name = intern(record, "name");
    kernel.core = intern(record, "type");
    if (request_.wants(Part::Kernels)) profile_.kernels.push_back(kernel);
    if (request_.wants(Part::Tasks))
      profile_.tasks.push_back({kernel, TaskRole::Kernel, kernel.core});
  }

  /// A record has only the op's type. The database numbers each group's ops as they are reported.
  void addCommOp(const JsonValue& record) {
    if (!request_.wants(Part::CommOps)) return;
    CommOp op{deviceEvent(record)};
    op.type = intern(record, "name");
    op.groupId = intern(record, "commName");
    Group& group = groups_[op.groupId.index()];
    if (!group.hash) group.hash = profile_.strings.intern(groupHash(op.groupId.view()));
    op.group = group.hash;
    // A line that is there twice must not move the numbers of all later ops.
    const bool repeats = !profile_.commOps.empty() && profile_.commOps.back().span == op.span &&
                         profile_.commOps.back().group == op.group;
    const std::string_view hash = op.group.view();
    op.name = repeats ? profile_.commOps.back().name
                      : profile_.strings.intern(fmt::format(
                            "{}_{}_{}_1", op.type.view(),
                            hash.substr(std::max<std::size_t>(hash.size(), 3) - 3), group.ops++));
    classifyByName(op, profile_.strings);
    op.dataType = intern(record, "dataType");
    op.algorithm = intern(record, "algType");
    op.count = recordedAmount(number(record, "count"));
    profile_.commOps.push_back(op);
  }

  void addCall(const JsonValue& record, CannLayer layer) {
    if (!request_.wants(Part::CannCalls)) return;
    profile_.cannCalls.push_back(
        {hostEvent(record), layer, recordedId(number(record, "correlationId"))});
  }

  void addMark(const JsonValue& record) {
    if (!request_.wants(Part::Marks)) return;
    const std::int64_t id = recordedId(number(record, "id"));
    if (text(record, "sourceKind") == "Device") {
      if (isSound(spanOfRecord(record))) deviceSpans_[id] = spanOfRecord(record);
      return;
    }
    Mark mark{hostEvent(record)};
    mark.kind = mark.span.start == mark.span.end ? MarkKind::Instant : MarkKind::Range;
    mark.domain = intern(record, "domain");
    mark.connectionId = id;
    profile_.marks.push_back(mark);
  }

  const Request& request_;
  RankProfile& profile_;
  std::map<std::uint32_t, Group> groups_;
  std::map<std::int64_t, Interval> deviceSpans_;  ///< of marks, by their id
  std::size_t unknownRecords_ = 0;
  std::string unknownKind_;
};

}  // namespace

void readMonitorEvents(const Request& request, RankProfile& profile) {
  const std::vector<std::string>& files = request.dump.files.records;
  Collector collector(request, profile);
  for (const std::string& file : files) {
    const auto read = [&] {
      if (forEachRecord(file, [&](auto kind, const auto& record) { collector.add(kind, record); }))
        return;
      if (&file != &files.back() || (files.size() == 1 && fileSize(file) == 0U)) {
        throwDamaged(file, tr("the file is empty or cut off", "文件为空或不完整"));
      }
      request.report(
          Severity::Warning, file,
          tr("its last record is cut off, and is left out", "最后一条记录不完整，未计入"),
          tr("stop the monitoring, then copy the file again", "请先停止监控，再重新拷贝该文件"));
    };
    if (!request.tryReading(file, read)) return keepParts(profile, {});
  }
  collector.finish(files.front());
  sortEvents(request, files.front(), profile);
  linkLaunches(profile);
}

}  // namespace rankscope::input::events
