#include <fmt/format.h>

#include "input/events/profiler_db.hpp"

namespace rankscope::input::events {
namespace {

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
  Names dataTypes(source.database, "ENUM_HCCL_DATA_TYPE", pool);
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
}

void describeCommTasks(const ProfilerDb& source, DescribedTasks<CommTask>& tasks) {
  enum Column { Id, Op, Type, Transport, Link, Rdma, Plane, Source, Destination, Master, Bytes };
  const std::vector<CommOp>& ops = source.profile.commOps;
  RowsById opRows(ops.size());
  for (Row row = 0; row < nextRow(ops); ++row) {
    if (ops[row].opId != kUnknown) opRows[ops[row].opId] = row;
  }
  Names transports(source.database, "ENUM_HCCL_TRANSPORT_TYPE", source.profile.strings);
  Names links(source.database, "ENUM_HCCL_LINK_TYPE", source.profile.strings);
  Names rdmaTypes(source.database, "ENUM_HCCL_RDMA_TYPE", source.profile.strings);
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
}

}  // namespace rankscope::input::events
