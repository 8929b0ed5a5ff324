#include <utility>

#include "input/events/linking.hpp"
#include "input/events/profiler_db.hpp"
#include "support/allocator.hpp"

namespace rankscope::input::events {
namespace {

constexpr std::string_view kKernelTable = "COMPUTE_TASK_INFO";

std::size_t rowsIfWanted(const ProfilerDb& source, Part part, std::string_view table) {
  return source.request.wants(part) ? maxRows(source.database, table) : 0;
}

void describeKernels(const ProfilerDb& source, DescribedTasks<Kernel>& kernels) {
  enum Column { Id, Name, Type, Core, State, Blocks, MixBlocks, Inputs, Outputs = Inputs + 3 };
  Names& strings = source.strings;
  const auto tensors = [&](ScannedRow row, std::size_t first) {
    return Tensors{strings(row[first]), strings(row[first + 1]), strings(row[first + 2])};
  };
  const auto add = [&](ScannedRow row) {
    Kernel& kernel = kernels.describe(row[Id].integer());
    kernel.span = kLeftOut;
    kernel.name = strings(row[Name]);
    kernel.type = strings(row[Type]);
    kernel.core = strings(row[Core]);
    kernel.state = strings(row[State]);
    kernel.blocks = recordedSmallId(integerAt(row, Blocks));
    kernel.mixBlocks = recordedSmallId(integerAt(row, MixBlocks));
    kernel.inputs = tensors(row, Inputs);
    kernel.outputs = tensors(row, Outputs);
  };
  scanTable(source.database, kKernelTable,
            {"!globalTaskId", "!name", "opType", "taskType", "opState",
             "blockNum|blockDim|block_dim", "mixBlockNum|mixBlockDim|mix_block_dim", "inputShapes",
             "inputDataTypes", "inputFormats", "outputShapes", "outputDataTypes", "outputFormats"},
            add);
}

/// The values of a task id that recurs go to its kernels in turn.
void readCounters(const ProfilerDb& source, const DescribedTasks<Kernel>& kernels) {
  const std::size_t kernelCount = source.profile.kernels.size();
  std::vector<KernelCounter>& counters = source.profile.kernelCounters;
  std::vector<std::vector<Row>> lastFilled;  // by counter and the first kernel of an id
  RowsById counterRows(source.profile.strings.size());
  scanTable(source.database, "TASK_PMU_INFO", {"!globalTaskId", "!name", "!value"},
            [&](ScannedRow row) {
              const Row first = kernels.first(row[0].integer());
              const Symbol name = source.strings(row[1]);
              if (first == kNoRow || !name) return;
              Row& counter = counterRows[name.index()];
              if (counter == kNoRow) {
                counter = nextRow(counters);
                counters.push_back({source.profile.strings.intern(counterName(name.view())),
                                    std::vector(kernelCount, kNotCounted)});
                lastFilled.emplace_back(kernelCount, kNoRow);
              }
              Row& last = lastFilled[counter][first];
              const Row kernel = last == kNoRow ? first : kernels.after(last);
              if (kernel == kNoRow) return;
              last = kernel;
              counters[counter].values[kernel] = row.real(2).value_or(kNotCounted);
            });
}

/// Which table describes each task, for the tables that are not read whole anyway.
class TaskRoles {
 public:
  explicit TaskRoles(const ProfilerDb& source) : rows_(rowsIfWanted(source, Part::Tasks, "TASK")) {
    if (!source.request.wants(Part::Tasks)) return;
    for (const auto& [table, role] : {std::pair(kKernelTable, TaskRole::Kernel),
                                      std::pair(kCommTaskTable, TaskRole::Communication)}) {
      if (source.request.wants(role == TaskRole::Kernel ? Part::Kernels : Part::CommTasks))
        continue;
      const Row shared = add({.role = role});
      scanTable(source.database, table, {"!globalTaskId"},
                [&](ScannedRow row) { rows_[row[0].integer()] = shared; });
    }
    scanTable(source.database, "COMMUNICATION_SCHEDULE_TASK_INFO",
              {"!globalTaskId", "name", "opType"}, [&](ScannedRow row) {
                rows_[row[0].integer()] = add({.role = TaskRole::CommunicationSchedule,
                                               .name = source.strings(row[1]),
                                               .opType = source.strings(row[2])});
              });
  }

  /// A task with its role and, if it schedules communication, its names.
  Task describe(std::int64_t taskId) const {
    const Row row = rows_.find(taskId);
    return row == kNoRow ? Task() : descriptions_[row];
  }

 private:
  Row add(const Task& description) {
    descriptions_.push_back(description);
    return nextRow(descriptions_) - 1;
  }

  RowsById rows_;
  std::vector<Task> descriptions_;
};

/// Tells marks, and ops recorded without a device, where their tasks ran.
class Placements {
 public:
  explicit Placements(const ProfilerDb& source) : profile_(source.profile), rows_(0) {
    const DeviceId device = deviceOfAllTasks(source);
    for (CommOp& op : profile_.commOps) {
      if (op.device == kNoDevice) op.device = device;
      if (op.device == kNoDevice) await(op.connectionId);
    }
    for (const Mark& mark : profile_.marks) await(mark.connectionId);
  }

  bool empty() const { return places_.empty(); }

  void see(const DeviceEvent& task, bool isOwnDevice) {
    const Row row = empty() ? kNoRow : rows_.find(task.connectionId);
    if (row == kNoRow) return;
    if (places_[row].device == kNoDevice) places_[row].device = task.device;
    if (isOwnDevice && isSound(task.span)) widen(places_[row].span, task.span);
  }

  void apply() const {
    for (CommOp& op : profile_.commOps) {
      if (op.device == kNoDevice) op.device = placeOf(op.connectionId).device;
    }
    for (Mark& mark : profile_.marks) mark.deviceSpan = placeOf(mark.connectionId).span;
  }

 private:
  struct Place {
    DeviceId device = kNoDevice;
    std::optional<Interval> span{};
  };

  /// Spares the scan of TASK where the dump has one device.
  static DeviceId deviceOfAllTasks(const ProfilerDb& source) {
    if (source.profile.info.devices.size() != 1 || source.request.dump.onlyDevice != kNoDevice ||
        !hasColumn(source.database, "TASK", "deviceId")) {
      return kNoDevice;
    }
    sqlite::Statement first = source.database.prepare("SELECT deviceId FROM TASK LIMIT 1");
    return first.next() && !first[0].isNull() ? recordedSmallId(first[0].integer()) : kNoDevice;
  }

  void await(std::int64_t connectionId) {
    if (connectionId == kUnknown) return;
    rows_[connectionId] = nextRow(places_);
    places_.emplace_back();
  }

  Place placeOf(std::int64_t connectionId) const {
    const Row row = rows_.find(connectionId);
    return row == kNoRow ? Place() : places_[row];
  }

  RankProfile& profile_;
  RowsById rows_;
  std::vector<Place> places_;
};

/// One scan serves all that need the times of tasks.
void readTasks(const ProfilerDb& source, DescribedTasks<Kernel>& kernels,
               DescribedTasks<CommTask>& commTasks, Placements& placements) {
  enum Column { Start, End, Id, Device, Connection, Stream, Model, Context, TaskId, Type };
  const bool wantsTasks = source.request.wants(Part::Tasks);
  std::vector<std::string_view> columns{"!startNs", "!endNs",       "!globalTaskId",
                                        "deviceId", "connectionId", "streamId",
                                        "modelId",  "contextId",    "taskId"};
  if (wantsTasks) columns.emplace_back("taskType");
  const TaskRoles roles(source);
  reserveLarge(source.profile.tasks, rowsIfWanted(source, Part::Tasks, "TASK"));

  scanTable(source.database, "TASK", columns, [&](ScannedRow row) {
    const std::int64_t id = row[Id].integer();
    Kernel* kernel = kernels.claim(id);
    CommTask* commTask = commTasks.claim(id);
    if (!kernel && !commTask && !wantsTasks && placements.empty()) return;

    const DeviceEvent run{.span = spanOf(row),
                          .device = recordedSmallId(integerAt(row, Device)),
                          .connectionId = recordedId(integerAt(row, Connection))};
    const bool isOwnDevice = source.request.wantsDevice(run.device);
    placements.see(run, isOwnDevice);
    const auto fill = [&](auto& event) {
      static_cast<DeviceEvent&>(event) = run;
      if (!isOwnDevice) event.span = kLeftOut;
      event.stream = recordedSmallId(integerAt(row, Stream));
      event.modelId = recordedAmount(integerAt(row, Model));
      event.contextId = recordedId(integerAt(row, Context));
      event.taskId = recordedId(integerAt(row, TaskId));
    };
    if (kernel) fill(*kernel);
    if (commTask) commTask->span = isOwnDevice ? run.span : kLeftOut;
    if (wantsTasks && isOwnDevice) {
      Task& task = source.profile.tasks.emplace_back(roles.describe(id));
      fill(task);
      if (task.role != TaskRole::CommunicationSchedule && (commTask || kernel)) {
        task.role = commTask ? TaskRole::Communication : TaskRole::Kernel;
      }
      task.type = source.strings(row[Type]);
    }
  });
}

}  // namespace

void readDeviceTables(const ProfilerDb& source) {
  const Request& request = source.request;
  RankProfile& profile = source.profile;
  DescribedTasks kernels(profile.kernels, rowsIfWanted(source, Part::Kernels, kKernelTable));
  DescribedTasks commTasks(profile.commTasks,
                           rowsIfWanted(source, Part::CommTasks, kCommTaskTable));
  if (request.wants(Part::Kernels)) describeKernels(source, kernels);
  if (request.wants(Part::CommOps)) readCommOps(source);
  if (request.wants(Part::CommTasks | Part::CommOpsToMatch)) describeCommTasks(source, commTasks);

  Placements placements(source);
  if (request.wants(Part::Tasks) || !profile.kernels.empty() || !profile.commTasks.empty() ||
      !placements.empty()) {
    readTasks(source, kernels, commTasks, placements);
  }
  placements.apply();
  for (CommOp& op : profile.commOps) {
    if (!request.wantsDevice(op.device)) op.span = kLeftOut;
  }
  if (request.wants(Part::KernelCounters)) readCounters(source, kernels);
}

}  // namespace rankscope::input::events
