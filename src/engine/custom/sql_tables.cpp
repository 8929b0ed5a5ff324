// Names, units and keys are those of the profiler's databases, so that one query serves both
// formats. docs/custom-recipes.md lists them.
#include "engine/custom/sql_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "input/reader.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

Cell known(std::int64_t value) {
  return value == kUnknown ? Cell() : Cell(value);
}

class Rows {
 public:
  Rows(sqlite::Statement insert, std::vector<Symbol>& strings)
      : insert_(std::move(insert)), strings_(strings) {}

  /// A `Symbol` becomes its id in STRING_IDS.
  void add(const auto&... values) {
    int column = 0;
    (insert_.bind(column++, cellOf(values)), ...);
    insert_.run();
  }
  const std::vector<Symbol>& strings() const { return strings_; }

 private:
  Cell cellOf(const auto& value) { return Cell(value); }
  Cell cellOf(Symbol text) {
    if (!text) return {};
    strings_[text.index()] = text;
    return text.index();
  }

  sqlite::Statement insert_;
  std::vector<Symbol>& strings_;  ///< by index: those that some row has used
};

// TASK holds the kernels, then the tasks of communication, then all others.

void addTasks(const RankProfile& rank, Rows& rows) {
  std::int64_t id = 0;
  const auto add = [&](const auto& task, Symbol type) {
    rows.add(task.span.start, task.span.end, known(task.device), known(task.connectionId), id++,
             type, known(task.contextId), known(task.stream), known(task.taskId),
             known(task.modelId));
  };
  for (const Kernel& kernel : rank.kernels) add(kernel, kernel.core);
  for (const CommTask& piece : rank.commTasks) {
    Task task;
    if (piece.op != kNoRow) {
      task.device = rank.commOps[piece.op].device;
      task.connectionId = rank.commOps[piece.op].connectionId;
    }
    task.span = piece.span;
    add(task, piece.type);
  }
  // A trace shows a task of communication on its stream too.
  std::vector<Ns> pieces;
  for (const CommTask& piece : rank.commTasks) pieces.push_back(piece.span.start);
  for (const Task& task : rank.tasks) {
    if (task.role == TaskRole::Other && !std::ranges::binary_search(pieces, task.span.start)) {
      add(task, task.type);
    }
  }
}

void addKernels(const RankProfile& rank, Rows& rows) {
  for (std::int64_t id = 0; const Kernel& k : rank.kernels) {
    rows.add(k.name, id++, known(k.blocks), known(k.mixBlocks), k.core, k.typeOrName(),
             k.inputs.formats, k.inputs.dataTypes, k.inputs.shapes, k.outputs.formats,
             k.outputs.dataTypes, k.outputs.shapes);
  }
}

void addCounters(const RankProfile& rank, Rows& rows) {
  for (const KernelCounter& counter : rank.kernelCounters) {
    for (std::size_t id = 0; id < counter.values.size(); ++id) {
      if (!std::isnan(counter.values[id])) rows.add(id, counter.name, counter.values[id]);
    }
  }
}

void addCommOps(const RankProfile& rank, Rows& rows) {
  for (std::int64_t id = 0; const CommOp& op : rank.commOps) {
    rows.add(op.name, op.span.start, op.span.end, known(op.connectionId), op.groupId, id++,
             op.retried ? 1 : 0, op.algorithm, known(op.count), op.type, known(op.device));
  }
}

void addCommTasks(const RankProfile& rank, Rows& rows) {
  for (std::size_t id = rank.kernels.size(); const CommTask& task : rank.commTasks) {
    const CommOp op = task.op == kNoRow ? CommOp() : rank.commOps[task.op];
    rows.add(op.name, id++, task.type, known(task.plane), op.groupId, known(task.source),
             known(task.destination), known(task.bytes), known(task.op));
  }
}

/// In the order of `CannLayer`, then of `FrameworkCallKind`.
constexpr std::pair<int, const char*> kApiTypes[] = {
    {20000, "acl"}, {15000, "model"}, {10000, "node"},  {5500, "hccl"},   {5000, "runtime"},
    {0, "other"},   {50001, "op"},    {50002, "queue"}, {50003, "trace"}, {50004, "mstx"}};
constexpr int kCannLayers = static_cast<int>(CannLayer::Other) + 1;

void addApiTypes(const RankProfile& /*rank*/, Rows& rows) {
  for (const auto& [id, name] : kApiTypes) rows.add(id, name);
}

void addCannCalls(const RankProfile& rank, Rows& rows) {
  for (const CannCall& call : rank.cannCalls) {
    rows.add(call.span.start, call.span.end, kApiTypes[static_cast<int>(call.layer)].first,
             call.thread, known(call.connectionId), call.name);
  }
}

void addFrameworkCalls(const RankProfile& rank, Rows& rows) {
  for (std::int64_t id = 0; const FrameworkCall& call : rank.frameworkCalls) {
    rows.add(call.span.start, call.span.end, call.thread, id++, call.name, call.inputTypes,
             call.inputShapes, kApiTypes[kCannLayers + static_cast<int>(call.kind)].first);
  }
}

void addConnections(const RankProfile& rank, Rows& rows) {
  std::map<std::int64_t, Row> issuers;
  const auto note = [&](const auto& events) {
    for (const DeviceEvent& event : events) {
      if (event.frameworkCall != kNoRow && event.connectionId != kUnknown) {
        issuers[event.connectionId] = event.frameworkCall;
      }
    }
  };
  note(rank.kernels);
  note(rank.commOps);
  for (const auto& [connection, call] : issuers) rows.add(call, connection);
}

void addSteps(const RankProfile& rank, Rows& rows) {
  for (const StepWindow& each : rank.stepWindows)
    rows.add(each.step, each.span.start, each.span.end);
}

void addFrequencies(const RankProfile& rank, Rows& rows) {
  for (const FrequencySample& each : rank.frequencies) {
    rows.add(known(each.device), each.time, each.megahertz);
  }
}

void addGcPauses(const RankProfile& rank, Rows& rows) {
  for (const HostEvent& each : rank.gcPauses) rows.add(each.span.start, each.span.end, each.thread);
}

void addAllocations(const RankProfile& rank, Rows& rows) {
  for (const Allocation& block : rank.allocations) {
    const bool isWhole = block.allocatedAt && block.releasedAt;
    rows.add(block.name, known(block.bytes), block.allocatedAt, block.releasedAt,
             isWhole ? Cell(*block.releasedAt - *block.allocatedAt) : Cell(),
             known(block.atAllocation.allocated), known(block.atAllocation.reserved),
             known(block.device));
  }
}

void addMemorySamples(const RankProfile& rank, Rows& rows) {
  for (const MemorySample& each : rank.memorySamples) {
    rows.add(each.component, each.time, known(each.totals.allocated), known(each.totals.reserved),
             known(each.totals.active), known(each.device));
  }
}

void addStrings(const RankProfile& /*rank*/, Rows& rows) {
  for (const Symbol text : rows.strings()) {
    if (text) rows.add(text.index(), text.view());
  }
}

void addStepTimes(const RankProfile& rank, Rows& rows) {
  for (const StepTime& t : rank.stepTimes) {
    rows.add(known(t.device), known(t.step), t.computing, t.notOverlapped, t.overlapped,
             t.communication, t.free, t.stage, t.bubble, t.notOverlappedExcludingReceive,
             t.preparing);
  }
}

std::string stepName(StepId step) {
  return step == kNoStep ? "step" : fmt::format("step{}", step);
}

const char* typeName(OpKind kind) {
  return isPointToPoint(kind) ? "p2p" : "collective";
}

void addOpTimes(const RankProfile& rank, Rows& rows) {
  for (const OpSummary& op : rank.opSummaries) {
    rows.add(op.name.view(), op.group.view(), usFromNs(op.start), op.elapsedMs, op.transitMs,
             op.waitMs, op.synchronizationMs, op.idleMs, stepName(op.step), typeName(op.kind));
  }
}

void addOpTransfers(const RankProfile& rank, Rows& rows) {
  for (const OpSummary& op : rank.opSummaries) {
    for (const OpTransfer& t : rank.transfersOf(op)) {
      rows.add(op.name.view(), op.group.view(), nameOf(t.transport), t.sizeMb, t.timeMs,
               t.bandwidth, t.largePacketRatio, t.packetMb, t.packetCount, t.packetTimeMs,
               stepName(op.step), typeName(op.kind));
    }
  }
}

void addLinks(const RankProfile& rank, Rows& rows) {
  for (const Link& link : rank.links) {
    rows.add(link.name.view(), link.group.view(), link.source, link.destination,
             link.transport.view(), link.sizeMb, link.timeMs,
             link.timeMs > 0 ? link.sizeMb / link.timeMs : 0.0, stepName(link.step),
             link.opName.view());
  }
}

struct MadeTable {
  std::string_view name;
  std::string_view columns;
  Parts parts;
  void (*fill)(const RankProfile&, Rows&);
  bool isSummary = false;  ///< one of analysis.db
};

/// STRING_IDS follows all that use it.
constexpr MadeTable kTables[] = {
    {"TASK",
     "startNs, endNs, deviceId, connectionId, globalTaskId INTEGER PRIMARY KEY, taskType, "
     "contextId, streamId, taskId, modelId",
     Part::Kernels | Part::CommTasks | Part::Tasks | Part::CannCalls, addTasks},
    {"COMPUTE_TASK_INFO",
     "name, globalTaskId INTEGER PRIMARY KEY, blockDim, mixBlockDim, taskType, opType, "
     "inputFormats, "
     "inputDataTypes, inputShapes, outputFormats, outputDataTypes, outputShapes",
     Part::Kernels, addKernels},
    {"TASK_PMU_INFO", "globalTaskId, name, value", Part::KernelCounters, addCounters},
    {"COMMUNICATION_OP",
     "opName, startNs, endNs, connectionId, groupName, opId INTEGER PRIMARY KEY, retry, algType, "
     "count, "
     "opType, deviceId",
     Part::CommOpDetails | Part::CannCalls, addCommOps},
    {"COMMUNICATION_TASK_INFO",
     "name, globalTaskId INTEGER PRIMARY KEY, taskType, planeId, groupName, srcRank, dstRank, "
     "size, opId",
     Part::Kernels | Part::CommTasks, addCommTasks},
    {"CANN_API", "startNs, endNs, type, globalTid, connectionId, name", Part::CannCalls,
     addCannCalls},
    {"PYTORCH_API", "startNs, endNs, globalTid, connectionId, name, inputDtypes, inputShapes, type",
     Part::CallShapes, addFrameworkCalls},
    {"CONNECTION_IDS", "id, connectionId",
     Part::FrameworkCalls | Part::CannCalls | Part::Kernels | Part::CommOps, addConnections},
    {"ENUM_API_TYPE", "id INTEGER PRIMARY KEY, name", {}, addApiTypes},
    {"STEP_TIME", "id, startNs, endNs", Part::StepWindows, addSteps},
    {"AICORE_FREQ", "deviceId, timestampNs, freq", Part::Frequencies, addFrequencies},
    {"GC_RECORD", "startNs, endNs, globalTid", Part::GcPauses, addGcPauses},
    {"OP_MEMORY",
     "name, size, allocationTime, releaseTime, duration, allocationTotalAllocated, "
     "allocationTotalReserved, deviceId",
     Part::Memory, addAllocations},
    {"MEMORY_RECORD", "component, timestamp, totalAllocated, totalReserved, totalActive, deviceId",
     Part::Memory, addMemorySamples},
    {"STRING_IDS", "id INTEGER PRIMARY KEY, value", {}, addStrings},
    {"StepTraceTime",
     "deviceId, step TEXT, computing, communication_not_overlapped, overlapped, communication, "
     "free, "
     "stage, bubble, communication_not_overlapped_and_exclude_receive, preparing",
     Part::StepTimes, addStepTimes, true},
    {"CommAnalyzerTime",
     "hccl_op_name, group_name, start_timestamp, elapse_time, transit_time, wait_time, "
     "synchronization_time, idle_time, step, type",
     Part::OpSummaries, addOpTimes, true},
    {"CommAnalyzerBandwidth",
     "hccl_op_name, group_name, transport_type, transit_size, transit_time, bandwidth, "
     "large_packet_ratio, package_size, count, total_duration, step, type",
     Part::OpSummaries, addOpTransfers, true},
    {"CommAnalyzerMatrix",
     "hccl_op_name, group_name, src_rank TEXT, dst_rank TEXT, transport_type, transit_size, "
     "transit_time, bandwidth, step, op_name",
     Part::Links, addLinks, true},
};

/// Whether `name` is a word of `sql`. One in a comment or an alias only costs time.
bool names(std::string sql, std::string_view name) {
  std::ranges::replace_if(
      sql, [](unsigned char c) { return c != '_' && std::isalnum(c) == 0; }, ' ');
  return containsIgnoringCase(' ' + sql + ' ', fmt::format(" {} ", name));
}

}  // namespace

void addTablesFromText(sqlite::Database& view, const input::Dump& dump, const TableRequest& request,
                       std::vector<Notice>& notices) {
  std::vector<const MadeTable*> wanted;
  Parts parts;
  for (const MadeTable& table : kTables) {
    const std::string& file = table.isSummary ? dump.files.analysisDb : dump.files.profilerDb;
    if (!file.empty() || !names(std::string(request.sql), table.name)) continue;
    wanted.push_back(&table);
    parts |= table.parts;
  }
  if (wanted.empty()) return;
  if (request.step) parts |= Part::EventSteps | Part::StepWindows;
  RankProfile rank = input::readRank(dump, {parts, request.force}, notices);
  if (request.step) input::keepStep(rank, *request.step);

  std::vector<Symbol> strings(rank.strings.size() + 1);
  view.execute("BEGIN");
  for (const MadeTable* table : wanted) {
    const std::string name =
        fmt::format("{}.{}", table->isSummary ? "analysis" : "capture", table->name);
    const std::vector<const char*> places(split(table->columns, ',').size(), "?");
    view.execute(fmt::format("CREATE TABLE {} ({})", name, table->columns));
    Rows rows(view.prepare(fmt::format("INSERT INTO {} VALUES ({})", name, fmt::join(places, ","))),
              strings);
    table->fill(rank, rows);
  }
  view.execute("COMMIT");
}

}  // namespace rankscope::engine
