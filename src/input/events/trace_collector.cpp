#include "input/events/trace_collector.hpp"

#include <algorithm>
#include <utility>

#include "input/events/recorded.hpp"
#include "input/names.hpp"
#include "rankscope/kernel_work.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input::events {
namespace {

constexpr std::int64_t kMindSporeProcess = 1;

/// Ids are numbers or, in some traces, words.
std::int64_t idOf(const TraceEvent& event, Field field) {
  if (const auto number = event.integer(field)) return *number;
  return static_cast<std::int64_t>(std::hash<std::string_view>()(event[field]) >> 1);
}

Lane laneOf(const TraceEvent& event) {
  return {idOf(event, Field::Process), idOf(event, Field::Thread)};
}

Interval spanOfSlice(const TraceEvent& event) {
  return spanOf(event.time(Field::Time), event.time(Field::Duration));
}

template <typename Event>
Event& addDeviceEvent(const TraceEvent& event, std::vector<Event>& events,
                      std::vector<Lane>& lanes) {
  lanes.push_back(laneOf(event));
  Event& added = events.emplace_back();
  added.span = spanOfSlice(event);
  added.device = recordedSmallId(event.integer(Field::Device));
  added.stream = recordedSmallId(event.integer(Field::Stream));
  added.connectionId = recordedId(event.integer(Field::Connection));
  return added;
}

void fillTaskIds(const TraceEvent& event, auto& task) {
  task.modelId = recordedAmount(event.integer(Field::ModelId));
  task.contextId = recordedId(event.integer(Field::ContextId));
  task.taskId = recordedId(event.integer(Field::TaskId));
}

bool isComputeType(std::string_view taskType) {
  constexpr std::string_view kPrefixes[] = {"AI_", "MIX_", "KERNEL_", "DSA"};
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return taskType.starts_with(prefix); });
}

std::optional<FlowKind> flowKind(std::string_view category, Producer producer) {
  if (category == "async_npu") return FlowKind::Issue;
  if (category == "HostToDevice") return FlowKind::Launch;
  if (category == "fwdbwd" || category == "forward_backward") return FlowKind::Backward;
  if (category == "MsTx") return FlowKind::Mark;
  // Each release of PyTorch's profiler has its own name for the arrow that ends at a GPU's kernel.
  return producer == Producer::Gpu ? std::optional(FlowKind::Launch) : std::nullopt;
}

bool linksWantedEvents(FlowKind kind, const Request& request) {
  if (kind == FlowKind::Backward) return request.wants(Part::FrameworkCalls);
  return request.wants(kDeviceParts) &&
         request.wants(Part::FrameworkCalls | Part::CannCalls | Part::Marks | Part::EventSteps);
}

/// A trace ends each frame with `;\r\n`.
std::string framePerLine(std::string_view stack) {
  std::string lines;
  lines.reserve(stack.size());
  constexpr std::string_view kBreak = ";\r\n";
  for (std::size_t end = 0; (end = stack.find(kBreak)) != std::string_view::npos;) {
    lines.append(stack.substr(0, end)).push_back('\n');
    stack.remove_prefix(end + kBreak.size());
  }
  return lines.append(stack);
}

}  // namespace

const Point* FlowStarts::find(std::int64_t id) {
  if (!recent_.empty() && recent_.back().first == id) return &recent_.back().second;
  for (; !recent_.empty(); recent_.pop_front()) {
    earlier_[recent_.front().first] = recent_.front().second;
  }
  const auto found = earlier_.find(id);
  return found == earlier_.end() ? nullptr : &found->second;
}

void TraceCollector::add(const TraceEvent& event) {
  const std::string_view phase = event[Field::Phase];
  if (phase == "X") {
    addSlice(event);
  } else if (phase == "s" || phase == "f") {
    addFlowEnd(event);
  } else if (phase == "M") {
    addName(event);
  } else if (phase == "C" && event.has(Field::Megahertz)) {
    addFrequency(event);
  } else if (event[Field::Name] == "[memory]" && request_.dump.producer == Producer::Gpu) {
    if (request_.wants(Part::Memory)) gpuMemory_.add(event);
  }
}

TraceLayout TraceCollector::finish() {
  for (Flow& flow : flowsWithoutStart_) {
    const Point* start = flowStarts_.at(static_cast<std::size_t>(flow.kind)).find(flow.id);
    if (start == nullptr) continue;
    flow.from = *start;
    layout_.flows.push_back(flow);
  }
  gpuMemory_.addTo(profile_);
  return std::move(layout_);
}

void TraceCollector::addSlice(const TraceEvent& event) {
  const std::string_view category = event[Field::Category];
  if (category == "cpu_op" || category == "user_annotation" || category == "Operator") {
    addFrameworkCall(event, FrameworkCallKind::Op);
  } else if (category == "enqueue" || category == "dequeue") {
    addFrameworkCall(event, FrameworkCallKind::Queue);
  } else if (category == "python_function") {
    addFrameworkCall(event, FrameworkCallKind::Python);
  } else if (category == "GC") {
    if (request_.wants(Part::GcPauses)) profile_.gcPauses.push_back(hostEvent(event, "GC"));
  } else if (request_.dump.producer != Producer::Gpu) {
    addNpuSlice(event);
  } else if (category == "kernel" || category == "Kernel") {
    addGpuKernel(event);
  } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
    addCannCall(event, CannLayer::Runtime, event[Field::Name]);
  } else if (category == "gpu_memcpy" || category == "Memcpy") {
    addTask(event, TaskRole::Other, "MEMCPY_ASYNC");
  } else if (category == "gpu_memset" || category == "Memset") {
    addTask(event, TaskRole::Other, "MEMSET_ASYNC");
  }
}

void TraceCollector::addNpuSlice(const TraceEvent& event) {
  const std::string_view name = event[Field::Name];
  if (event.has(Field::MarkType)) return addMark(event);
  if (event.has(Field::Transport)) return addCommTask(event);
  if (event.has(Field::TaskType) || event.has(Field::Stream)) return addNpuTask(event);

  const std::size_t at = name.find('@');
  const bool hasPrefix = at != std::string_view::npos;
  const CannLayer layer = hasPrefix ? cannLayer(name.substr(0, at)) : CannLayer::Other;
  if (layer != CannLayer::Other) return addCannCall(event, layer, name.substr(at + 1));
  if (event.has(Field::Layer)) {
    return addCannCall(event, cannLayer(event[Field::Layer]),
                       hasPrefix ? name.substr(at + 1) : name);
  }
  if (event.has(Field::Algorithm) || name.starts_with("hcom_")) return addCommOp(event);
  if (request_.dump.producer == Producer::MindSpore &&
      event.integer(Field::Process) == kMindSporeProcess) {
    return addFrameworkCall(event, FrameworkCallKind::Op);
  }
  // In graph mode an op may have any name and no arguments.
  if (request_.wants(Part::CommOps | Part::Tasks) && layout_.holdsOps(laneOf(event)) != false) {
    layout_.presumedOps.push_back(nextRow(profile_.commOps));
    addCommOp(event);
  }
}

void TraceCollector::addName(const TraceEvent& event) {
  if (event[Field::Name] == "process_name") {
    layout_.processNames[idOf(event, Field::Process)] = event[Field::Label];
  } else if (event[Field::Name] == "process_labels") {
    layout_.processLabels[idOf(event, Field::Process)] = event[Field::Label];
  } else if (event[Field::Name] == "thread_name") {
    layout_.laneNames[laneOf(event)] = event[Field::Label];
  }
}

void TraceCollector::addFlowEnd(const TraceEvent& event) {
  const std::optional<FlowKind> kind = flowKind(event[Field::Category], request_.dump.producer);
  if (!kind || !linksWantedEvents(*kind, request_)) return;
  if (*kind == FlowKind::Launch && sawConnectionIds_) return;
  const std::optional<Ns> time = event.time(Field::Time);
  if (!time) return;
  const Point point{laneOf(event), *time};
  const std::int64_t id = idOf(event, Field::FlowId);
  FlowStarts& starts = flowStarts_.at(static_cast<std::size_t>(*kind));
  if (event[Field::Phase] == "s") {
    starts.add(id, point);
  } else if (const Point* start = starts.find(id)) {
    layout_.flows.push_back({*kind, id, *start, point});
  } else {
    flowsWithoutStart_.push_back({*kind, id, {}, point});
  }
}

void TraceCollector::addFrequency(const TraceEvent& event) {
  const auto megahertz = parseReal(event[Field::Megahertz]);
  if (!request_.wants(Part::Frequencies) || !event[Field::Name].starts_with("AI Core Freq") ||
      !megahertz || *megahertz < 0 || *megahertz > 1e9) {
    return;
  }
  layout_.frequencies.push_back(laneOf(event));
  profile_.frequencies.push_back(
      {event.time(Field::Time).value_or(kNoTime), kNoDevice, static_cast<std::int32_t>(*megahertz),
       numberBetween(event[Field::Name], "AI Core Freq Die ").value_or(kUnknown)});
}

void TraceCollector::addFrameworkCall(const TraceEvent& event, FrameworkCallKind kind) {
  constexpr std::string_view kStepPrefix = "ProfilerStep#";
  const std::string_view name = event[Field::Name];
  // MindSpore may put the names of its module and event before it.
  const std::size_t mark =
      request_.dump.producer == Producer::MindSpore ? name.find(kStepPrefix) : 0;
  if (mark != std::string_view::npos && name.substr(mark).starts_with(kStepPrefix)) {
    const auto step = parseInteger(name.substr(mark + kStepPrefix.size()));
    if (step) profile_.stepWindows.push_back({*step, spanOfSlice(event)});
  }
  if (!request_.wants(Part::FrameworkCalls)) return;
  FrameworkCall call{hostEvent(event, name), kind};
  if (kind == FrameworkCallKind::Op && name.starts_with("mstx_"))
    call.kind = FrameworkCallKind::Mark;
  if (request_.wants(Part::CallStacks) && event.has(Field::Stack)) {
    call.stack = internRecorded(profile_.strings, framePerLine(event[Field::Stack]));
  }
  if (request_.wants(Part::CallShapes)) {
    call.inputShapes = internInputs(profile_.strings, event[Field::InputShapes]);
    call.inputTypes = internInputs(profile_.strings, event[Field::InputTypes]);
  }
  profile_.frameworkCalls.push_back(call);
}

void TraceCollector::addCannCall(const TraceEvent& event, CannLayer layer, std::string_view name) {
  if (!request_.wantsLaunches()) return;
  const std::int64_t connectionId = recordedId(event.integer(Field::Connection));
  sawConnectionIds_ = sawConnectionIds_ || connectionId != kUnknown;
  profile_.cannCalls.push_back({hostEvent(event, name), layer, connectionId});
}

void TraceCollector::addMark(const TraceEvent& event) {
  if (!request_.wants(Part::Marks)) return;
  const std::string_view type = event[Field::MarkType];
  const MarkKind kind = type == "push/pop"    ? MarkKind::PushPop
                        : type == "start/end" ? MarkKind::Range
                                              : MarkKind::Instant;
  profile_.marks.push_back(
      {hostEvent(event, event[Field::Name]), kind, intern(event, Field::Domain)});
}

/// A task that is no kernel is named by its type. That of a mark has no `Task Type`.
void TraceCollector::addNpuTask(const TraceEvent& event) {
  const std::string_view name = event[Field::Name];
  const std::string_view type = event[Field::TaskType];
  if (!isComputeType(type)) return addTask(event, TaskRole::Other, type.empty() ? "MsTx" : name);
  addTask(event, isCommunicationTwin(name) ? TaskRole::Communication : TaskRole::Kernel, type);
  if (Kernel* kernel = addKernel(event)) kernel->core = intern(event, Field::TaskType);
}

void TraceCollector::addGpuKernel(const TraceEvent& event) {
  const bool communicates = isNcclKernel(event[Field::Name]);
  addTask(event, communicates ? TaskRole::Communication : TaskRole::Kernel, "KERNEL");
  if (communicates) return addCommOp(event);
  if (Kernel* kernel = addKernel(event))
    kernel->type = gpuKernelType(profile_.strings, kernel->name);
}

void TraceCollector::addTask(const TraceEvent& event, TaskRole role, std::string_view type) {
  if (!request_.wants(Part::Tasks)) return;
  Task& task = addDeviceEvent(event, profile_.tasks, layout_.tasks);
  fillTaskIds(event, task);
  task.role = role;
  task.type = internRecorded(profile_.strings, type);
}

Kernel* TraceCollector::addKernel(const TraceEvent& event) {
  if (!request_.wants(Part::Kernels)) return nullptr;
  Kernel& kernel = addDeviceEvent(event, profile_.kernels, layout_.kernels);
  fillTaskIds(event, kernel);
  kernel.name = intern(event, Field::Name);
  return &kernel;
}

void TraceCollector::addCommOp(const TraceEvent& event) {
  if (!request_.wants(Part::CommOps | Part::Tasks)) return;
  CommOp& op = addDeviceEvent(event, profile_.commOps, layout_.commOps);
  op.name = intern(event, Field::Name);
  if (request_.dump.producer == Producer::Gpu) op.type = gpuKernelType(profile_.strings, op.name);
  classifyByName(op, profile_.strings);
  op.retried = event[Field::Retry] == "yes";
  op.groupSize = recordedSmallId(event.integer(Field::GroupSize));
  op.dataType = intern(event, Field::DataType);
  op.algorithm = intern(event, Field::Algorithm);
  op.count = recordedAmount(event.integer(Field::Count));
}

void TraceCollector::addCommTask(const TraceEvent& event) {
  if (!request_.wants(Part::CommTasks)) return;
  layout_.commTasks.push_back(laneOf(event));
  profile_.commTasks.push_back({.span = spanOfSlice(event),
                                .type = intern(event, Field::Name),
                                .transport = intern(event, Field::Transport),
                                .link = intern(event, Field::Link),
                                .rdmaType = intern(event, Field::RdmaType),
                                .source = recordedSmallId(event.integer(Field::Source)),
                                .destination = recordedSmallId(event.integer(Field::Destination)),
                                .bytes = recordedAmount(event.integer(Field::Bytes))});
}

HostEvent TraceCollector::hostEvent(const TraceEvent& event, std::string_view name) {
  return {.span = spanOfSlice(event),
          .thread = idOf(event, Field::Thread),
          .name = internRecorded(profile_.strings, name)};
}

Symbol TraceCollector::intern(const TraceEvent& event, Field field) {
  return internRecorded(profile_.strings, event[field]);
}

}  // namespace rankscope::input::events
