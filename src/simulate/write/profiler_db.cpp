// The events of the db layout: msprof's tables, and those that PyTorch adds to them.
#include <algorithm>
#include <cmath>
#include <map>

#include "rankscope/strings.hpp"
#include "simulate/write/event_tables.hpp"
#include "simulate/write/system_tables.hpp"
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
  ProfilerDbWriter(sqlite::Database& database, const Job& job, const Recording& recording)
      : database_(database),
        profile_(recording.profile),
        samples_(recording.samples),
        process_(job.processId(profile_.info.rank)),
        linkTypes_(job.scenario().unifiedBus ? kLinkTypesWithUb : kLinkTypes),
        strings_(database),
        tasks_(database, "TASK", kTaskColumns) {}

  void write() {
    writeEnumerations(database_, {&kDataTypes, &linkTypes_, &kTransportTypes, &kRdmaTypes});
    identity();
    kernels();
    counters();
    memoryCopies();
    writeCommOps(database_, strings_, profile_);
    commTasks();
    writeCannCalls(database_, strings_, profile_, process_);
    if (isPyTorch()) frameworkCalls();
    marks();
    if (isPyTorch()) steps();
    samples();
    tasks_.flush();
    strings_.flush();
  }

 private:
  bool isPyTorch() const { return profile_.info.producer == Producer::PyTorch; }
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
    writeRow(database_, "SESSION_TIME_INFO", "startTimeNs INTEGER, endTimeNs INTEGER",
             profile_.frequencies.front().time, profile_.frequencies.back().time);
    writeRow(database_, "NPU_INFO", "id INTEGER, name TEXT", device(), "Ascend910B");
    writeRow(database_, "HOST_INFO", "hostUid TEXT, hostName TEXT", info.hostUid, info.hostName);
    writeRow(database_, "RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER", info.rank, device());
    Metadata::Entries entries{{"SCHEMA_VERSION_MICRO", "1"},
                              {"SCHEMA_VERSION_MINOR", "1"},
                              {"SCHEMA_VERSION_MAJOR", "1"},
                              {"SCHEMA_VERSION", "1.1.1"}};
    entries.insert(entries.end(), profile_.metadata.other.begin(), profile_.metadata.other.end());
    writeTable(database_, "META_DATA", "name TEXT, value TEXT", entries,
               [](TableLoader& rows, const auto& entry) { rows.add(entry.first, entry.second); });
  }

  void kernels() {
    std::vector<const Kernel*> schedules;
    writeTable(
        database_, "COMPUTE_TASK_INFO",
        "name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER, mixBlockDim INTEGER, "
        "taskType INTEGER, "
        "opType INTEGER, inputFormats INTEGER, inputDataTypes INTEGER, inputShapes INTEGER, "
        "outputFormats INTEGER, "
        "outputDataTypes INTEGER, outputShapes INTEGER, attrInfo INTEGER, opState INTEGER, "
        "hf32Eligible INTEGER",
        profile_.kernels, [&](TableLoader& rows, const Kernel& kernel) {
          const std::int64_t id =
              task(kernel.span, kernel.connectionId, taskTypeOf(kernel), kernel.stream);
          if (schedulesCommunication(kernel)) return schedules.push_back(&kernel);
          rows.add(strings_.of(kernel.name), id, kernel.blocks, kernel.mixBlocks,
                   strings_.of(kernel.core), strings_.of(kernel.type),
                   strings_.of(kernel.inputs.formats), strings_.of(kernel.inputs.dataTypes),
                   strings_.ofShapes(kernel.inputs.shapes), strings_.of(kernel.outputs.formats),
                   strings_.of(kernel.outputs.dataTypes), strings_.ofShapes(kernel.outputs.shapes),
                   strings_.of(Symbol()), strings_.of(kernel.state),
                   strings_.of(kernel.core ? "NO" : "N/A"));
        });
    writeTable(database_, "COMMUNICATION_SCHEDULE_TASK_INFO",
               "name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, opType INTEGER",
               schedules, [&](TableLoader& rows, const Kernel* kernel) {
                 rows.add(strings_.of(kernel->name), kernel - profile_.kernels.data(),
                          strings_.of(kernel->core), strings_.of(kernel->type));
               });
  }

  void counters() {
    writeTable(database_, "TASK_PMU_INFO", "globalTaskId INTEGER, name INTEGER, value NUMERIC",
               profile_.kernelCounters, [&](TableLoader& rows, const KernelCounter& counter) {
                 for (std::size_t kernel = 0; kernel < counter.values.size(); ++kernel) {
                   if (!std::isnan(counter.values[kernel]) &&
                       !schedulesCommunication(profile_.kernels[kernel]))
                     rows.add(kernel, strings_.of(counter.name), counter.values[kernel]);
                 }
               });
  }

  void memoryCopies() {
    for (const Task& copy : profile_.tasks)
      task(copy.span, copy.connectionId, copy.type.view(), copy.stream);
  }

  void commTasks() {
    writeTable(database_, "COMMUNICATION_TASK_INFO",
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
                          kDataTypes.of(piece.type ? op.dataType : Symbol()),
                          linkTypes_.of(piece.link), op.opId, piece.master);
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
    writeTable(
        database_, "PYTORCH_API",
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
          rows.add(call.span.start, call.span.end, globalThread(process_, call.thread), known(link),
                   strings_.of(call.name), isOp ? Cell(-1) : Cell(), isOp ? Cell(0) : Cell(),
                   Cell(), Cell(), call.stack ? Cell(call.stack.index()) : Cell(),
                   apiType(call.kind));
        });
    links.flush();
    writeTable(database_, "PYTORCH_CALLCHAINS", "id INTEGER, stack INTEGER, stackDepth INTEGER",
               stacks, [&](TableLoader& rows, const auto& stack) {
                 int depth = 0;
                 for (const std::string_view frame : split(stack.second.view(), '\n'))
                   rows.add(stack.first, strings_.of(frame), depth++);
               });
  }

  void marks() {
    writeTable(
        database_, "MSTX_EVENTS",
        "startNs INTEGER, endNs INTEGER, eventType INTEGER, rangeId INTEGER, category INTEGER, "
        "message INTEGER, "
        "globalTid INTEGER, endGlobalTid INTEGER, domainId INTEGER, connectionId INTEGER",
        profile_.marks, [&](TableLoader& rows, const Mark& mark) {
          if (mark.deviceSpan)
            task(*mark.deviceSpan, mark.connectionId, "MsTx", profile_.kernels.front().stream);
          rows.add(mark.span.start, mark.span.end, eventType(mark.kind), kNoId, kNoId,
                   strings_.of(mark.name), globalThread(process_, mark.thread),
                   globalThread(process_, mark.thread), strings_.of(mark.domain),
                   orNoId(mark.connectionId));
        });
  }

  void steps() {
    writeTable(database_, "STEP_TIME", "id INTEGER, startNs INTEGER, endNs INTEGER",
               profile_.stepWindows, [](TableLoader& rows, const StepWindow& window) {
                 rows.add(window.step, window.span.start, window.span.end);
               });
  }

  void samples() {
    writeTable(database_, "AICORE_FREQ", "deviceId INTEGER, timestampNs NUMERIC, freq INTEGER",
               profile_.frequencies, [](TableLoader& rows, const FrequencySample& sample) {
                 rows.add(sample.device, sample.time, sample.megahertz);
               });
    writeTable(database_, "GC_RECORD", "startNs INTEGER, endNs INTEGER, globalTid INTEGER",
               profile_.gcPauses, [&](TableLoader& rows, const HostEvent& pause) {
                 rows.add(pause.span.start, pause.span.end, globalThread(process_, pause.thread));
               });
    if (!samples_.empty()) writeSystemTables(database_, strings_, device(), samples_);
  }

  sqlite::Database& database_;
  const RankProfile& profile_;
  std::span<const SystemSample> samples_;
  ThreadId process_;
  const Enumeration& linkTypes_;
  StringIds strings_;
  TableLoader tasks_;
  std::int64_t taskCount_ = 0;
};

}  // namespace

void writeProfilerDb(const Job& job, const Recording& recording, const std::string& path) {
  sqlite::Database database = sqlite::Database::createForLoading(path);
  ProfilerDbWriter(database, job, recording).write();
  database.close();
}

}  // namespace rankscope::simulation
