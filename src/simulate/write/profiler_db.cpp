// ascend_pytorch_profiler_<rank>.db: the events of the db layout.
#include <algorithm>
#include <cmath>
#include <map>

#include "rankscope/strings.hpp"
#include "simulate/write/profiler_ids.hpp"
#include "simulate/write/write.hpp"

namespace rankscope::simulation {
namespace {

std::optional<std::int64_t> known(std::int64_t id) {
  return id == kUnknown ? std::nullopt : std::optional(id);
}

std::int64_t orNoId(std::int64_t id) {
  return id == kUnknown ? kNoId : id;
}

class ProfilerDbWriter {
 public:
  ProfilerDbWriter(sqlite::Database& database, const RankProfile& profile, ThreadId process)
      : database_(database),
        profile_(profile),
        process_(process),
        strings_(database),
        tasks_(database, "TASK",
               "startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, "
               "globalTaskId INTEGER, "
               "globalPid INTEGER, taskType INTEGER, contextId INTEGER, streamId INTEGER, taskId "
               "INTEGER, modelId INTEGER") {}

  void write() {
    writeEnumerations(database_);
    identity();
    kernels();
    counters();
    memoryCopies();
    commOps();
    commTasks();
    cannCalls();
    frameworkCalls();
    marks();
    samples();
    tasks_.flush();
    strings_.flush();
  }

 private:
  /// A table with a row for each element of `rows`, or none if there are none.
  void table(std::string_view name, std::string_view columns, const auto& rows, const auto& add) {
    if (std::empty(rows)) return;
    TableLoader loader(database_, name, columns);
    for (const auto& row : rows) add(loader, row);
    loader.flush();
  }

  void oneRow(std::string_view name, std::string_view columns, const auto&... values) {
    TableLoader loader(database_, name, columns);
    loader.add(values...);
    loader.flush();
  }

  std::int64_t globalThread(ThreadId thread) const { return process_ << 32 | thread; }
  DeviceId device() const { return profile_.info.devices.front(); }

  /// Returns its `globalTaskId`. Kernels come first, so that theirs is their row.
  std::int64_t task(Interval span, std::int64_t connectionId, std::string_view type, int stream) {
    const std::int64_t id = taskCount_++;
    tasks_.add(span.start, span.end, device(), connectionId, id, process_, strings_.of(type), kNoId,
               stream, (id + 1) % 65'536, kNoId);
    return id;
  }

  void identity() {
    const RankInfo& info = profile_.info;
    oneRow("SESSION_TIME_INFO", "startTimeNs INTEGER, endTimeNs INTEGER",
           profile_.frequencies.front().time, profile_.frequencies.back().time);
    oneRow("NPU_INFO", "id INTEGER, name TEXT", device(), "Ascend910B");
    oneRow("HOST_INFO", "hostUid TEXT, hostName TEXT", info.hostUid, info.hostName);
    oneRow("RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER", info.rank, device());
    Metadata::Entries entries{{"SCHEMA_VERSION_MICRO", "1"},
                              {"SCHEMA_VERSION_MINOR", "1"},
                              {"SCHEMA_VERSION_MAJOR", "1"},
                              {"SCHEMA_VERSION", "1.1.1"}};
    entries.insert(entries.end(), profile_.metadata.other.begin(), profile_.metadata.other.end());
    table("META_DATA", "name TEXT, value TEXT", entries,
          [](TableLoader& rows, const auto& entry) { rows.add(entry.first, entry.second); });
  }

  void kernels() {
    table("COMPUTE_TASK_INFO",
          "name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER, mixBlockDim INTEGER, "
          "taskType INTEGER, "
          "opType INTEGER, inputFormats INTEGER, inputDataTypes INTEGER, inputShapes INTEGER, "
          "outputFormats INTEGER, "
          "outputDataTypes INTEGER, outputShapes INTEGER, attrInfo INTEGER, opState INTEGER, "
          "hf32Eligible INTEGER",
          profile_.kernels, [&](TableLoader& rows, const Kernel& kernel) {
            const bool onVector = kernel.core.view() == nameOf(Core::Vector);
            const std::int64_t id =
                task(kernel.span, kernel.connectionId, onVector ? "KERNEL_AIVEC" : "KERNEL_AICORE",
                     kernel.stream);
            rows.add(strings_.of(kernel.name), id, kernel.blocks, kernel.mixBlocks,
                     strings_.of(kernel.core), strings_.of(kernel.type),
                     strings_.of(kernel.inputs.formats), strings_.of(kernel.inputs.dataTypes),
                     strings_.ofShapes(kernel.inputs.shapes), strings_.of(kernel.outputs.formats),
                     strings_.of(kernel.outputs.dataTypes),
                     strings_.ofShapes(kernel.outputs.shapes), strings_.of(Symbol()),
                     strings_.of(kernel.state), strings_.of(kernel.core ? "NO" : "N/A"));
          });
  }

  void counters() {
    table("TASK_PMU_INFO", "globalTaskId INTEGER, name INTEGER, value NUMERIC",
          profile_.kernelCounters, [&](TableLoader& rows, const KernelCounter& counter) {
            for (std::size_t kernel = 0; kernel < counter.values.size(); ++kernel) {
              if (!std::isnan(counter.values[kernel]))
                rows.add(kernel, strings_.of(counter.name), counter.values[kernel]);
            }
          });
  }

  void memoryCopies() {
    for (const Task& copy : profile_.tasks)
      task(copy.span, copy.connectionId, copy.type.view(), copy.stream);
  }

  void commOps() {
    table("COMMUNICATION_OP",
          "opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, groupName "
          "INTEGER, opId INTEGER PRIMARY KEY, "
          "relay INTEGER, retry INTEGER, dataType INTEGER, algType INTEGER, count NUMERIC, opType "
          "INTEGER, deviceId INTEGER",
          profile_.commOps, [&](TableLoader& rows, const CommOp& op) {
            rows.add(strings_.of(op.name), op.span.start, op.span.end, op.connectionId,
                     strings_.of(op.groupId), op.opId, 0, 0, kDataTypes.of(op.dataType),
                     strings_.of(op.algorithm), op.count, strings_.of(op.type), op.device);
          });
  }

  void commTasks() {
    table("COMMUNICATION_TASK_INFO",
          "name INTEGER, globalTaskId INTEGER, taskType INTEGER, planeId INTEGER, groupName "
          "INTEGER, notifyId INTEGER, "
          "rdmaType INTEGER, srcRank INTEGER, dstRank INTEGER, transportType INTEGER, size "
          "INTEGER, dataType INTEGER, "
          "linkType INTEGER, opId INTEGER, isMaster INTEGER",
          profile_.commTasks, [&](TableLoader& rows, const CommTask& piece) {
            const CommOp& op = profile_.commOps[piece.op];
            const std::int64_t id = task(piece.span, op.connectionId,
                                         piece.bytes > 0 ? "SDMA" : "Notify Wait", op.stream);
            rows.add(strings_.of(op.name), id, strings_.of(piece.type), orNoId(piece.plane),
                     strings_.of(op.groupId), 0, kRdmaTypes.of(piece.rdmaType),
                     orNoId(piece.source), orNoId(piece.destination),
                     kTransportTypes.of(piece.transport), piece.bytes,
                     kDataTypes.of(piece.type ? op.dataType : Symbol()), kLinkTypes.of(piece.link),
                     op.opId, piece.master);
          });
  }

  void cannCalls() {
    table("CANN_API",
          "startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER, connectionId INTEGER "
          "PRIMARY KEY, name INTEGER",
          profile_.cannCalls, [&](TableLoader& rows, const CannCall& call) {
            rows.add(call.span.start, call.span.end, apiType(call.layer), globalThread(call.thread),
                     call.connectionId, strings_.of(call.name));
          });
  }

  /// For each framework call, the id that it shares with what it launched or with its other half.
  std::vector<std::int64_t> connections() const {
    const std::vector<FrameworkCall>& calls = profile_.frameworkCalls;
    std::vector<std::int64_t> ids(calls.size(), kUnknown);
    const auto connect = [&](const auto& events) {
      for (const auto& event : events) {
        if (event.frameworkCall != kNoRow) ids[event.frameworkCall] = event.connectionId;
      }
    };
    connect(profile_.kernels);
    connect(profile_.tasks);
    connect(profile_.commOps);
    connect(profile_.marks);
    std::int64_t unused = std::ssize(profile_.cannCalls);
    for (std::size_t row = 0; row < calls.size(); ++row) {
      if (calls[row].forward != kNoRow) ids[row] = ids[calls[row].forward] = unused++;
    }
    return ids;
  }

  void frameworkCalls() {
    const std::vector<std::int64_t> connected = connections();
    TableLoader links(database_, "CONNECTION_IDS", "id INTEGER, connectionId INTEGER");
    std::int64_t linkCount = 0;
    std::map<std::uint32_t, Symbol> stacks;
    table("PYTORCH_API",
          "startNs TEXT, endNs TEXT, globalTid INTEGER, connectionId INTEGER, name INTEGER, "
          "sequenceNumber INTEGER, "
          "fwdThreadId INTEGER, inputDtypes INTEGER, inputShapes INTEGER, callchainId INTEGER, "
          "type INTEGER",
          profile_.frameworkCalls, [&](TableLoader& rows, const FrameworkCall& call) {
            const std::int64_t connection = connected[&call - profile_.frameworkCalls.data()];
            const std::int64_t link = connection == kUnknown ? kUnknown : linkCount++;
            if (link != kUnknown) links.add(link, connection);
            if (call.stack) stacks.emplace(call.stack.index(), call.stack);
            const bool isOp = call.kind == FrameworkCallKind::Op;
            rows.add(call.span.start, call.span.end, globalThread(call.thread), known(link),
                     strings_.of(call.name), isOp ? Cell(-1) : Cell(), isOp ? Cell(0) : Cell(),
                     Cell(), Cell(), call.stack ? Cell(call.stack.index()) : Cell(),
                     apiType(call.kind));
          });
    links.flush();
    table("PYTORCH_CALLCHAINS", "id INTEGER, stack INTEGER, stackDepth INTEGER", stacks,
          [&](TableLoader& rows, const auto& stack) {
            int depth = 0;
            for (const std::string_view frame : split(stack.second.view(), '\n'))
              rows.add(stack.first, strings_.of(frame), depth++);
          });
  }

  void marks() {
    table("MSTX_EVENTS",
          "startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER, category INTEGER, "
          "message INTEGER, "
          "globalTid INTEGER, endGlobalTid INTEGER, domainId INTEGER, connectionId INTEGER",
          profile_.marks, [&](TableLoader& rows, const Mark& mark) {
            if (mark.deviceSpan)
              task(*mark.deviceSpan, mark.connectionId, "MsTx", profile_.kernels.front().stream);
            rows.add(mark.span.start, mark.span.end, eventType(mark.kind), kNoId, kNoId,
                     strings_.of(mark.name), globalThread(mark.thread), globalThread(mark.thread),
                     strings_.of(mark.domain), orNoId(mark.connectionId));
          });
  }

  void samples() {
    table("STEP_TIME", "id INTEGER, startNs INTEGER, endNs INTEGER", profile_.stepWindows,
          [](TableLoader& rows, const StepWindow& window) {
            rows.add(window.step, window.span.start, window.span.end);
          });
    table("AICORE_FREQ", "deviceId INTEGER, timestampNs NUMERIC, freq INTEGER",
          profile_.frequencies, [](TableLoader& rows, const FrequencySample& sample) {
            rows.add(sample.device, sample.time, sample.megahertz);
          });
    table("GC_RECORD", "startNs INTEGER, endNs INTEGER, globalTid INTEGER", profile_.gcPauses,
          [&](TableLoader& rows, const HostEvent& pause) {
            rows.add(pause.span.start, pause.span.end, globalThread(pause.thread));
          });
  }

  sqlite::Database& database_;
  const RankProfile& profile_;
  ThreadId process_;
  StringIds strings_;
  TableLoader tasks_;
  std::int64_t taskCount_ = 0;
};

}  // namespace

void writeProfilerDb(const RankProfile& profile, ThreadId process, const std::string& path) {
  sqlite::Database database = sqlite::Database::createForLoading(path);
  ProfilerDbWriter(database, profile, process).write();
  database.close();
}

}  // namespace rankscope::simulation
