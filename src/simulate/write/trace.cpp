// trace_view.json: the events of the text layout, as a Chrome trace.
#include <array>
#include <set>

#include "rankscope/strings.hpp"
#include "simulate/expand/expand.hpp"
#include "simulate/write/text_file.hpp"
#include "simulate/write/write.hpp"

namespace rankscope::simulation {
namespace {

/// A row of the trace.
struct Track {
  std::int64_t process;
  std::int64_t thread;
};

class TraceWriter {
 public:
  TraceWriter(const RankProfile& profile, ThreadId process, const std::string& path)
      : profile_(profile), process_(process), file_(path) {}

  void write() {
    file_.print("[");
    frameworkCalls();
    gcPauses();
    cann_ = openProcess("CANN", 7);
    cannCalls();
    streams();
    frequencies();
    communication();
    overlap();
    file_.print("]");
    file_.close();
  }

 private:
  void name(std::string_view what, Track track, std::string_view text) {
    file_.print(R"({}{{"name": "{}", "pid": {}, "tid": {}, "args": {{"name": "{}"}}, "ph": "M"}})",
                between_(), what, track.process, track.thread, text);
  }

  /// The profiler packs the process, its place in the display and the device into one id.
  std::int64_t openProcess(std::string_view title, int place) {
    const std::int64_t id = process_ << 10 | place << 5 | profile_.info.devices.front();
    name("process_name", {id, 0}, title);
    return id;
  }

  void nameHostThreads(std::int64_t process) {
    for (const ThreadId offset : {kPythonThread, kLaunchThread, kAutogradThread}) {
      name("thread_name", {process, process_ + offset},
           fmt::format("Thread {}", process_ + offset));
    }
  }

  /// Leaves the event open for its further members.
  void begin(std::string_view title, Track track, Interval span) {
    file_.print(R"({}{{"ph": "X", "name": "{}", "pid": {}, "tid": {}, "ts": "{}", "dur": {})",
                between_(), title, track.process, track.thread, Micros{span.start},
                Micros{span.length()});
  }

  void flow(std::string_view title, std::string_view category, std::string_view id, Track from,
            Ns left, Track to, Ns arrived) {
    for (const auto& [phase, track, time] :
         {std::tuple('s', from, left), std::tuple('f', to, arrived)}) {
      file_.print(
          R"({}{{"ph": "{}", "bp": "e", "name": "{}", "id": {}, "pid": {}, "tid": {}, "ts": "{}", "cat": "{}"}})",
          between_(), phase, title, id, track.process, track.thread, Micros{time}, category);
    }
  }

  void frameworkCalls() {
    name("process_name", {process_, 0},
         profile_.info.producer == Producer::MindSpore ? "MindSpore" : "Python");
    nameHostThreads(process_);
    const std::vector<FrameworkCall>& calls = profile_.frameworkCalls;
    for (std::size_t row = 0; row < calls.size(); ++row) {
      const FrameworkCall& call = calls[row];
      const bool queued = call.kind == FrameworkCallKind::Queue;
      const bool follows = call.forward != kNoRow;
      begin(call.name.view(), {process_, call.thread}, call.span);
      if (queued) {
        file_.print(R"(, "cat": "{}", "args": {{"correlation_id": {}}}}})",
                    follows ? "dequeue" : "enqueue",
                    follows ? call.forward : static_cast<Row>(row));
      } else {
        opArguments(call);
      }
      if (!follows) continue;
      const FrameworkCall& earlier = calls[call.forward];
      flow(queued ? "enqueue_to_dequeue" : "fwdbwd", queued ? "async_task_queue" : "fwdbwd",
           std::to_string(call.forward), {process_, earlier.thread}, earlier.span.start,
           {process_, call.thread}, call.span.start);
    }
  }

  void opArguments(const FrameworkCall& call) {
    file_.print(R"(, "cat": "cpu_op", "args": {{"Sequence number": -1, "Fwd thread id": 0)");
    if (call.stack)
      file_.print(R"(, "Call stack": "{}")", fmt::join(split(call.stack.view(), '\n'), R"(;\r\n)"));
    file_.print("}}}}");
  }

  void gcPauses() {
    if (profile_.gcPauses.empty()) return;
    const std::int64_t process = openProcess("Python GC", 1);
    for (const HostEvent& pause : profile_.gcPauses) {
      begin(pause.name.view(), {process, pause.thread}, pause.span);
      file_.print(R"(, "cat": "GC", "args": {{}}}})");
    }
  }

  void cannCalls() {
    // In the order of `CannLayer`: the prefix of a call's name, and its level.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kLayers{
        {{"AscendCL", "acl"},
         {"Model", "model"},
         {"Node", "node"},
         {"Hccl", "hccl"},
         {"Runtime", "runtime"}}};
    nameHostThreads(cann_);
    for (const CannCall& call : profile_.cannCalls) {
      const auto& [prefix, level] = kLayers.at(static_cast<std::size_t>(call.layer));
      begin(fmt::format("{}@{}", prefix, call.name.view()), {cann_, call.thread}, call.span);
      file_.print(
          R"(, "args": {{"Thread Id": {}, "level": "{}", "id": "{}", "connection_id": {}}}}})",
          call.thread, level, call.name.view(), call.connectionId);
    }
  }

  void flowsTo(const DeviceEvent& event, Track track) {
    const CannCall& launch = profile_.cannCalls[event.launch];
    flow(fmt::format("HostToDevice{}", event.connectionId), "HostToDevice",
         fmt::format("\"{}\"", event.connectionId), {cann_, launch.thread}, launch.span.start,
         track, event.span.start);
    if (event.frameworkCall == kNoRow) return;
    const FrameworkCall& op = profile_.frameworkCalls[event.frameworkCall];
    flow("torch_to_npu", "async_npu", std::to_string(event.span.start), {process_, op.thread},
         op.span.start, track, event.span.start);
  }

  void streams() {
    const std::int64_t process = openProcess("Ascend Hardware", 13);
    std::set<std::int64_t> named;
    const auto trackOf = [&](const DeviceEvent& event) {
      const Track track{process, event.stream};
      if (named.insert(track.thread).second)
        name("thread_name", track, fmt::format("Stream {}", track.thread));
      return track;
    };
    for (const Kernel& kernel : profile_.kernels)
      deviceTask(kernel, trackOf(kernel), kernel.name, kernel.core.viewOr("AI_CORE"),
                 kernel.taskId);
    for (const Task& copy : profile_.tasks)
      deviceTask(copy, trackOf(copy), copy.type, "SDMA_SQE", 0);
  }

  void deviceTask(const DeviceEvent& event, Track track, Symbol title, std::string_view type,
                  std::int64_t taskId) {
    begin(title.view(), track, event.span);
    file_.print(R"(, "args": {{"Model Id": {0}, "Task Type": "{1}", "Physic Stream Id": {2}, )"
                R"("Task Id": {3}, "Batch Id": 0, "Subtask Id": {0}, "connection_id": {4}}}}})",
                kNoId, type, event.stream, taskId, event.connectionId);
    flowsTo(event, track);
  }

  void frequencies() {
    const std::int64_t process = openProcess("AI Core Freq", 14);
    for (const FrequencySample& sample : profile_.frequencies) {
      file_.print(
          R"({}{{"name": "AI Core Freq", "ts": "{}", "pid": {}, "tid": 0, "args": {{"MHz": {}}}, "ph": "C"}})",
          between_(), Micros{sample.time}, process, sample.megahertz);
    }
  }

  /// A track for each group's ops, followed by one for each of its planes.
  void communication() {
    constexpr std::int64_t kTracksOfGroup = 2'000;
    const std::int64_t process = openProcess("Communication", 15);
    std::set<std::int64_t> named;
    const auto trackOf = [&](const CommOp& op, int plane) {
      const Track track{process, op.stream * kTracksOfGroup + plane + 1};
      if (named.insert(track.thread).second) {
        name("thread_name", track,
             plane < 0 ? fmt::format("Group {} Communication", op.groupId.view())
                       : fmt::format("Plane {}", plane));
      }
      return track;
    };
    for (const CommOp& op : profile_.commOps) {
      const Track track = trackOf(op, -1);
      begin(op.name.view(), track, op.span);
      file_.print(
          R"(, "args": {{"connection_id": {}, "model id": {}, "data_type": "{}", "alg_type": "{}", "count": {}}}}})",
          op.connectionId, kNoId, op.dataType.view(), op.algorithm.view(), op.count);
      flowsTo(op, track);
    }
    for (const CommTask& task : profile_.commTasks) {
      if (task.type) commTask(task, trackOf(profile_.commOps[task.op], task.plane));
    }
  }

  void commTask(const CommTask& task, Track track) {
    const CommOp& op = profile_.commOps[task.op];
    begin(task.type.view(), track, task.span);
    file_.print(
        R"_(, "args": {{"stream id": {}, "task type": "{}", "src rank": {}, "dst rank": {}, "transport type": "{}", )_"
        R"_("size(Byte)": {}, "data type": "{}", "link type": "{}", "bandwidth(GB/s)": {:.4f}}}}})_",
        op.stream, task.type.view(), task.source, task.destination, task.transport.view(),
        task.bytes, op.dataType.view(), task.link.view(),
        1.0 * task.bytes / std::max<Ns>(task.span.length(), 1));
  }

  void overlap() {
    std::vector<Interval> kernels;
    for (const Kernel& kernel : profile_.kernels) {
      if (!schedulesCommunication(kernel) && !kernel.name.view().ends_with("AivKernel"))
        kernels.push_back(kernel.span);
    }
    const IntervalSet computing(std::move(kernels));
    const IntervalSet communicating = IntervalSet::covering(profile_.commOps);
    Track track{openProcess("Overlap Analysis", 23), 0};
    const auto row = [&](std::string_view title, const IntervalSet& set) {
      name("thread_name", track, title);
      for (const Interval span : set.intervals()) {
        begin(title, track, span);
        file_.print("}}");
      }
      ++track.thread;
    };
    row("Computing", computing);
    row("Communication", communicating);
    row("Communication(Not Overlapped)", communicating - computing);
    row("Free", (computing | communicating).gaps());
  }

  const RankProfile& profile_;
  ThreadId process_;
  std::int64_t cann_ = 0;
  TextFile file_;
  Separator between_;
};

}  // namespace

void writeTrace(const RankProfile& profile, ThreadId process, const std::string& path) {
  TraceWriter(profile, process, path).write();
}

}  // namespace rankscope::simulation
