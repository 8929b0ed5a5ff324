#include <fmt/format.h>

#include <map>

#include "input/events/profiler_db.hpp"

namespace rankscope::input::events {
namespace {

/// An enum's names. A value that its table lacks keeps its number for a name.
class EnumNames {
 public:
  EnumNames(const ProfilerDb& source, std::string_view table)
      : source_(source),
        table_(table),
        names_(source.database, table, source.profile.strings),
        isListed_(hasRows(source.database, table)) {}

  Symbol operator()(sqlite::Value id) {
    // From here on the profiler's numbers mean that there is no value.
    constexpr std::int64_t kReserved = 255;
    const Symbol name = names_(id);
    const std::int64_t number = id.integer();
    if (name || !isListed_ || number >= kReserved || id.isNull() || !names_.text(number).empty()) {
      return name;
    }
    ++unknown_[number];
    return source_.profile.strings.intern(std::to_string(number));
  }

  void noteUnknown() const {
    for (const auto& [number, rows] : unknown_) {
      source_.request.report(
          Severity::Note, source_.request.dump.files.profilerDb,
          tr("{} rows have the value {}, which {} does not name; they are kept",
             "有 {} 行的取值为 {}，{} 中没有其名称，这些行仍被计入", rows, number, table_));
    }
  }

 private:
  const ProfilerDb& source_;
  std::string_view table_;
  Names names_;
  bool isListed_;
  std::map<std::int64_t, std::size_t> unknown_;
};

/// As a condition on the table of tasks.
std::string ofTransfers(const ProfilerDb& source) {
  std::vector<std::int64_t> ids;
  for (const CommOp& op : source.profile.commOps) {
    if (isPointToPoint(op.kind)) ids.push_back(op.opId);
  }
  if (ids.empty() || !hasColumn(source.database, kCommTaskTable, "opId")) return "0";
  return fmt::format("opId IN ({})", fmt::join(ids, ","));
}

}  // namespace

void readCommOps(const ProfilerDb& source) {
  enum Column {
    Start,
    End,
    Name,
    Type,
    Group,
    Connection,
    Id,
    Device,
    Retry,
    Size,
    Data,
    Algorithm,
    Count
  };
  StringPool& pool = source.profile.strings;
  EnumNames dataTypes(source, "ENUM_HCCL_DATA_TYPE");
  tsl::robin_map<Symbol, Symbol> hashes{{Symbol(), Symbol()}};
  const auto add = [&](ScannedRow row) {
    CommOp& op = source.profile.commOps.emplace_back();
    op.span = spanOf(row);
    op.name = source.strings(row[Name]);
    op.type = source.strings(row[Type]);
    classifyByName(op, pool);
    op.groupId = source.strings(row[Group]);
    if (!hashes.contains(op.groupId))
      hashes[op.groupId] = pool.intern(groupHash(op.groupId.view()));
    op.group = hashes[op.groupId];
    op.connectionId = recordedId(row.integer(Connection));
    op.opId = row.integer(Id).value_or(kUnknown);
    op.device = recordedSmallId(row.integer(Device));
    op.retried = row[Retry].integer() == 1;
    op.groupSize = recordedSmallId(row.integer(Size));
    op.dataType = dataTypes(row[Data]);
    op.algorithm = source.strings(row[Algorithm]);
    op.count = recordedAmount(row.integer(Count));
  };
  source.profile.commOps.reserve(maxRows(source.database, "COMMUNICATION_OP"));
  scanTable(source.database, "COMMUNICATION_OP",
            {"!startNs", "!endNs", "!opName", "opType", "groupName", "connectionId", "opId",
             "deviceId", "retry", "rankSize", "dataType", "algType", "count"},
            add);
  dataTypes.noteUnknown();
}

void describeCommTasks(const ProfilerDb& source, DescribedTasks<CommTask>& tasks) {
  enum Column { Id, Op, Type, Transport, Link, Rdma, Plane, Source, Destination, Master, Bytes };
  const std::vector<CommOp>& ops = source.profile.commOps;
  RowsById opRows(ops.size());
  for (Row row = 0; row < nextRow(ops); ++row) {
    if (ops[row].opId != kUnknown) opRows[ops[row].opId] = row;
  }
  EnumNames transports(source, "ENUM_HCCL_TRANSPORT_TYPE");
  EnumNames links(source, "ENUM_HCCL_LINK_TYPE");
  EnumNames rdmaTypes(source, "ENUM_HCCL_RDMA_TYPE");
  const auto add = [&](ScannedRow row) {
    CommTask& task = tasks.describe(row[Id].integer());
    task.span = kLeftOut;
    task.op = opRows.find(integerAt(row, Op).value_or(kUnknown));
    task.type = source.strings(row[Type]);
    task.transport = transports(row[Transport]);
    task.link = links(row[Link]);
    task.rdmaType = rdmaTypes(row[Rdma]);
    task.plane = recordedSmallId(integerAt(row, Plane));
    task.source = recordedSmallId(integerAt(row, Source));
    task.destination = recordedSmallId(integerAt(row, Destination));
    if (const auto master = integerAt(row, Master)) task.master = *master == 1;
    task.bytes = recordedAmount(integerAt(row, Bytes));
  };
  scanTable(source.database, kCommTaskTable,
            {"!globalTaskId", "opId", "taskType", "transportType", "linkType", "rdmaType",
             "planeId", "srcRank", "dstRank", "isMaster", "size"},
            add, source.request.wants(Part::CommTasks) ? "1" : ofTransfers(source));
  for (const EnumNames* names : {&transports, &links, &rdmaTypes}) names->noteUnknown();
}

}  // namespace rankscope::input::events
