// The device's side of a profile: kernels, communication ops and their tasks, and the clock.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "rankscope/strings.hpp"
#include "simulate/expand/expand.hpp"
#include "simulate/expand/host_calls.hpp"
#include "simulate/expand/op_tasks.hpp"

namespace rankscope::simulation {
namespace {

constexpr int kComputeStream = 2;
constexpr int kTwinStream = 40;

struct TaskSpelling {
  std::string_view type;
  std::string_view transport;
  std::string_view link;
  std::string_view rdmaType = "INVALID_TYPE";
};

/// In the order of `TaskKind`.
constexpr TaskSpelling kTaskSpellings[] = {
    {"Memcpy", "SDMA", "ON_CHIP"},
    {"Memcpy", "SDMA", "HCCS"},
    {"Reduce_Inline", "SDMA", "HCCS"},
    {"Notify_Wait", "LOCAL", "INVALID_TYPE"},
    {"RDMASend", "RDMA", "ROCE", "RDMA_SEND_PAYLOAD"},
    {"RDMASend", "RDMA", "ROCE", "RDMA_SEND_NOTIFY"},
    {"Notify_Wait", "LOCAL", "INVALID_TYPE"},
};

class EventRecorder {
 public:
  EventRecorder(const Job& job, int rank, RankProfile& profile)
      : job_(job), rank_(rank), profile_(profile), host_(job, rank, profile) {
    StringPool& strings = profile.strings;
    for (const TaskSpelling& spelling : kTaskSpellings) {
      const bool isUb = job.scenario().unifiedBus && spelling.link == "HCCS";
      taskModels_.push_back({.type = strings.intern(spelling.type),
                             .transport = strings.intern(spelling.transport),
                             .link = strings.intern(isUb ? "UB" : spelling.link),
                             .rdmaType = strings.intern(spelling.rdmaType)});
    }
  }

  void addStep(const StepRun& step) {
    host_.addStep(job_.recordedStep(step.executed.front().place.step), step);
    outerCalls_.assign(step.executed.size(), kNoRow);
    for (const Executed& executed : step.executed) {
      std::visit([&](const auto& action) { add(executed, action); },
                 job_.instructionAt(executed.place).action);
    }
  }

 private:
  /// What all runs of a kernel on that many tokens share.
  struct KernelModel {
    Kernel kernel;
    CallNames calls;
  };

  void add(const Executed&, const AwaitCommunication&) {}
  void add(const Executed& executed, const auto& onHost) { host_.add(executed, onHost); }

  Kernel& addKernel(const Executed& executed, const Kernel& model) {
    Kernel& kernel = profile_.kernels.emplace_back(model);
    kernel.span = executed.device;
    kernel.step = job_.recordedStep(executed.place.step);
    kernel.taskId = std::ssize(profile_.kernels) % 65'536;
    return kernel;
  }

  void issueKernel(const Executed& executed, const KernelSpec& spec) {
    const KernelModel& model = modelOf(spec, executed.place);
    outerCalls_[executed.place.position] =
        host_.issue(executed, model.calls, addKernel(executed, model.kernel));
  }

  void addTwin(const Executed& executed, const OpSpelling& spelling) {
    const Twins twins = job_.scenario().twins;
    Kernel twin;
    twin.device = deviceOf(rank_);
    twin.stream = kTwinStream + profile_.commOps.back().stream;
    twin.blocks = twin.mixBlocks = 0;
    twin.name = profile_.strings.intern(spelling.type);
    if (twins != Twins::Graph) {
      const bool onAicpu = twins == Twins::Aicpu;
      twin.name = twin.type = profile_.strings.intern(lowerCase(spelling.primitive) +
                                                      (onAicpu ? "AicpuKernel" : "AivKernel"));
      twin.core = profile_.strings.intern(onAicpu ? "AI_CPU" : nameOf(Core::Vector));
    }
    host_.launchBeside(executed, addKernel(executed, twin));
  }

  void add(const Executed& executed, const RunKernel& run) {
    const KernelSpec& spec = *run.spec;
    issueKernel(executed, spec);
    if (run.differentiates >= 0) linkToForward(executed, outerCalls_[run.differentiates]);
    if (job_.scenario().mstx && spec.core != Core::Vector) {
      const int tokens = job_.tokensOf(spec, executed.place);
      host_.surround(executed, fmt::format("{:.0f}-{}", spec.work.at(tokens), spec.op), "mfu_flops",
                     std::nullopt);
    }
  }

  void add(const Executed& executed, const CopyMemory& copy) {
    Task& task = profile_.tasks.emplace_back();
    task.span = executed.device;
    task.stream = kComputeStream;
    task.type = profile_.strings.intern("MEMCPY_ASYNC");
    host_.issueCopy(executed, copy.api, task);
  }

  /// A forward op has one backward op, which encloses the calls for its further kernels.
  void linkToForward(const Executed& executed, Row forward) {
    std::vector<FrameworkCall>& calls = profile_.frameworkCalls;
    const Row previous = outerCalls_[executed.place.position - 1];
    if (previous != kNoRow && calls[previous].forward == forward) {
      calls[previous].span.end = executed.call.end + 1;
    } else {
      calls[outerCalls_[executed.place.position]].forward = forward;
    }
  }

  const KernelModel& modelOf(const KernelSpec& spec, const Place& place) {
    const int tokens = job_.tokensOf(spec, place);
    const auto [entry, isNew] = kernelModels_.try_emplace({&spec, tokens});
    KernelModel& model = entry->second;
    if (!isNew) return model;
    model.calls = host_.namesFor(spec.op, spec.api, spec.api + "GetWorkspaceSize");
    Kernel& kernel = model.kernel;
    kernel.device = deviceOf(rank_);
    kernel.stream = kComputeStream;
    kernel.name =
        profile_.strings.intern(job_.scenario().graphMode ? nodeOf(spec, place) : spec.name());
    kernel.blocks = kernel.mixBlocks = 0;
    if (job_.scenario().level == Level::Level0) return model;
    kernel.type = profile_.strings.intern(spec.type);
    kernel.core = profile_.strings.intern(nameOf(spec.core));
    kernel.state = profile_.strings.intern("dynamic");
    kernel.inputs = tensors(spec.inputs, spec.dataType, tokens);
    kernel.outputs = tensors(spec.outputs, spec.dataType, tokens);
    const bool onVector = spec.core == Core::Vector || spec.core == Core::MixedVector;
    kernel.blocks = onVector ? kVectorCores : kCubeCores;
    kernel.mixBlocks = onVector || spec.core == Core::Cube ? 0 : kVectorCores;
    return model;
  }

  /// A node of MindSpore's graph, numbered by where it first runs.
  std::string nodeOf(const KernelSpec& spec, const Place& place) {
    return fmt::format("Default/network/{}-op{}", spec.type,
                       nodes_.try_emplace(&spec, place.position).first->second);
  }

  Tensors tensors(std::string_view pattern, const std::string& dataType, int tokens) {
    std::string shapes;
    std::string dataTypes = dataType;
    std::string formats = "ND";
    for (const char c : pattern) {
      if (c == 'T' || c == 'S') {
        shapes += std::to_string(c == 'T' ? tokens : tokens / job_.scenario().tensor);
      } else {
        shapes += c;
      }
      if (c != ';') continue;
      dataTypes += ';' + dataType;
      formats += ";ND";
    }
    StringPool& strings = profile_.strings;
    return {strings.intern(shapes), strings.intern(dataTypes), strings.intern(formats)};
  }

  void add(const Executed& executed, const Communicate& instruction) {
    if (instruction.fused) issueKernel(executed, *instruction.fused);
    if (!instruction.isListed()) return;
    const auto row = static_cast<Row>(profile_.commOps.size());
    CommOp& op = profile_.commOps.emplace_back(commOpOf(job_, executed, profile_.strings));
    op.opId = row + 1;
    const OpSpelling& spelling = spellingOf(op.kind);
    if (instruction.fused) {
      host_.launchBeside(executed, op);
    } else {
      host_.issue(executed, host_.namesFor(spelling.op, spelling.api, "aclrtRecordEvent"), op);
    }
    if (hasTwin(job_.scenario(), instruction)) addTwin(executed, spelling);
    if (job_.scenario().mstx) host_.surround(executed, describe(op), "communication", op.span);

    const int position = job_.layout().groupOf(rank_, instruction.role).positionOf(rank_);
    for (const OpTask& laidOut : tasksOf(job_, executed)) {
      CommTask task;
      if (job_.scenario().level != Level::Level0) {
        task = taskModels_[static_cast<std::size_t>(laidOut.kind)];
        task.plane = laidOut.plane;
        task.source = position;
        task.destination = laidOut.peer;
        task.bytes = laidOut.bytes;
      }
      task.span = laidOut.span;
      task.op = row;
      task.master = laidOut.plane == kMainPlane;
      profile_.commTasks.push_back(task);
    }
  }

  /// The message of the MSTX range that torch_npu puts around an op.
  static std::string describe(const CommOp& op) {
    return fmt::format(
        R"({{\"opName\": \"{}\",\"groupName\": \"{}\",\"dataType\": \"{}\",\"count\": \"{}\",\"streamId\": \"{}\"}})",
        spellingOf(op.kind).api, op.groupId.view(), lowerCase(op.dataType.view()), op.count,
        op.stream);
  }

  const Job& job_;
  int rank_;
  RankProfile& profile_;
  HostCalls host_;
  std::vector<CommTask> taskModels_;
  std::map<std::pair<const KernelSpec*, int>, KernelModel> kernelModels_;
  std::map<const KernelSpec*, int> nodes_;
  std::vector<Row> outerCalls_;  ///< of the step's kernels, by position
};

/// A sample where the capture begins and ends, and one at each change. Some devices have been idle
/// long enough before it to have lowered their clocks.
void addFrequencies(const Job& job, const Timeline& timeline,
                    std::vector<FrequencySample>& samples) {
  constexpr Ns kBeforeFirstStep = 40'000'000;
  const DeviceId device = deviceOf(timeline.rank);
  const StepRun& first = timeline.steps.front();
  const bool idles = job.noise(Source::IdleClock, timeline.rank).chance(0.3);
  samples.push_back(
      {first.span.start - kBeforeFirstStep, device, idles ? kIdleMegahertz : first.megahertz});
  for (const StepRun& step : timeline.steps) {
    if (step.megahertz != samples.back().megahertz)
      samples.push_back({step.span.start, device, step.megahertz});
  }
  samples.push_back({timeline.steps.back().span.end, device, samples.back().megahertz});
}

}  // namespace

void addEvents(const Job& job, const Timeline& timeline, RankProfile& profile) {
  constexpr std::size_t kCallsOfInstruction = 4;
  const std::size_t instructions = timeline.steps.size() * timeline.steps.front().executed.size();
  profile.kernels.reserve(instructions);
  profile.cannCalls.reserve(kCallsOfInstruction * instructions);
  profile.frameworkCalls.reserve(kCallsOfInstruction * instructions);
  EventRecorder recorder(job, timeline.rank, profile);
  for (const StepRun& step : timeline.steps) recorder.addStep(step);
  addFrequencies(job, timeline, profile.frequencies);
}

}  // namespace rankscope::simulation
