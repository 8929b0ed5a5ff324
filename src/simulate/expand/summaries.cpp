// The profiler's own summaries, with its blind spots: an op's time is split by what happens on its
// main plane alone, and only `hcom_receive` counts as a bubble.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "rankscope/statistics.hpp"
#include "simulate/expand/expand.hpp"
#include "simulate/expand/op_tasks.hpp"

namespace rankscope::simulation {
namespace {

double millions(std::int64_t value) {
  return static_cast<double>(value) / 1e6;
}

/// Calls `visit` with each instruction that `steps` carried out, and its action.
void forEachExecuted(const Job& job, std::span<const StepRun> steps, const auto& visit) {
  for (const StepRun& step : steps) {
    for (const Executed& executed : step.executed)
      visit(executed, job.instructionAt(executed.place).action);
  }
}

/// msprof's overlap analysis, behind the text files, leaves out AI CPU and AIV twins. torch_npu
/// sums the database's compute tasks instead, which lack only the first.
bool countsAsComputing(const Scenario& scenario, const Communicate& op) {
  if (!hasTwin(scenario, op)) return op.fused != nullptr;
  const bool fromDatabase =
      scenario.producer == Producer::PyTorch && scenario.format == DumpFormat::Db;
  return scenario.twins == Twins::Graph || (scenario.twins == Twins::Aiv && fromDatabase);
}

StepTime stepTimeOf(const Job& job, std::span<const StepRun> steps) {
  std::vector<Interval> kernels;
  std::vector<Interval> ops;
  Ns bubble = 0;
  forEachExecuted(job, steps, [&](const Executed& executed, const Action& action) {
    if (std::holds_alternative<RunKernel>(action)) kernels.push_back(executed.device);
    if (const auto* op = std::get_if<Communicate>(&action)) {
      if (countsAsComputing(job.scenario(), *op)) kernels.push_back(executed.device);
      if (op->isListed()) ops.push_back(executed.device);
      if (op->kind == OpKind::Receive) bubble += executed.device.length();
    }
  });
  const StepRun& step = steps.front();
  const IntervalSet computing(std::move(kernels));
  const IntervalSet communicating(std::move(ops));
  const IntervalSet busy = computing | communicating;
  const Ns exposed = (communicating - computing).length();
  const Place& place = step.executed.front().place;
  return {.step = job.recordedStep(place.step),
          .device = deviceOf(place.rank),
          .computing = usFromNs(computing.length()),
          .notOverlapped = usFromNs(exposed),
          .overlapped = usFromNs(communicating.length() - exposed),
          .communication = usFromNs(communicating.length()),
          .free = usFromNs(busy.extent().length() - busy.length()),
          .stage = usFromNs(busy.extent().length() - bubble),
          .bubble = usFromNs(bubble),
          .notOverlappedExcludingReceive = usFromNs(std::max<Ns>(exposed - bubble, 0)),
          .preparing = usFromNs(busy.extent().start - step.span.start)};
}

/// Absent for a task that moves nothing.
std::optional<Transport> transportOf(const OpTask& task) {
  if (task.bytes == 0) return std::nullopt;
  if (task.kind == TaskKind::LocalCopy) return Transport::Local;
  return task.kind == TaskKind::RdmaPayload ? Transport::Rdma : Transport::Hccs;
}

OpSummary splitTime(const CommOp& op, const std::vector<OpTask>& tasks) {
  Ns transit = 0;
  Ns wait = 0;
  Ns synchronization = 0;
  for (const OpTask& task : tasks) {
    if (task.plane != kMainPlane || task.kind == TaskKind::LocalCopy) continue;
    transit += task.packetTime;
    if (task.kind != TaskKind::Wait) continue;
    wait += task.span.length();
    if (transit == 0) synchronization += task.span.length();
  }
  return {.step = op.step,
          .name = op.name,
          .group = op.group,
          .kind = op.kind,
          .start = op.span.start,
          .elapsedMs = millions(op.span.length()),
          .transitMs = millions(transit),
          .waitMs = millions(wait),
          .synchronizationMs = millions(synchronization),
          .idleMs = millions(op.span.length() - transit - wait)};
}

struct Traffic {
  std::int64_t bytes = 0;
  Ns time = 0;
  std::int64_t packets = 0;

  void add(const OpTask& task) {
    bytes += task.bytes;
    time += task.packetTime;
    ++packets;
  }
  double bandwidth() const { return ratio(millions(bytes), millions(time)); }
};

/// msprof has no row for UB, and files its traffic under `Sdma` alone.
void addTransfers(Transport transport, Transport filedUnder, const std::vector<OpTask>& tasks,
                  std::vector<OpTransfer>& rows) {
  Traffic all;
  std::map<std::int64_t, Traffic> bySize;
  double large = 0;
  for (const OpTask& task : tasks) {
    if (transportOf(task) != transport) continue;
    all.add(task);
    bySize[task.bytes].add(task);
    if (millions(task.bytes) > largePacketMb(transport)) ++large;
  }
  for (const auto& [bytes, packets] : bySize) {
    rows.push_back({filedUnder, millions(all.bytes), millions(all.time), all.bandwidth(),
                    ratio(large, all.packets), millions(bytes), packets.packets,
                    millions(packets.time)});
  }
  if (filedUnder == Transport::Hccs && all.packets > 0) {
    rows.push_back({Transport::Sdma, millions(all.bytes), millions(all.time), all.bandwidth()});
  }
}

/// One step's traffic over each link, op by op.
class Matrix {
 public:
  explicit Matrix(bool unifiedBus) : unifiedBus_(unifiedBus) {}

  void add(const CommOp& op, int position, const std::vector<OpTask>& tasks) {
    Family& family = families_[{op.group.index(), op.kind}];
    family.group = op.group;
    family.source = position;
    for (const OpTask& task : tasks) {
      const std::optional<Transport> transport = transportOf(task);
      if (!transport) continue;
      std::vector<Sample>& samples = family.links[task.peer];
      if (samples.empty() || samples.back().op != op.name) samples.push_back({op.name, *transport});
      samples.back().traffic.add(task);
    }
  }

  void summarize(StepId step, RankProfile& profile) {
    for (auto& [key, family] : families_) {
      for (auto& [peer, samples] : family.links) {
        for (Sample& sample : samples) sample.bandwidth = sample.traffic.bandwidth();
        std::stable_sort(samples.begin(), samples.end(), [](const Sample& a, const Sample& b) {
          return a.bandwidth > b.bandwidth;
        });
      }
      for (const std::string_view statistic :
           {"top1", "middle", "bottom1", "bottom2", "bottom3", "total"}) {
        const Symbol name =
            profile.strings.intern(fmt::format("{}-{}", spellingOf(key.second).family, statistic));
        for (const auto& [peer, samples] : family.links) {
          const std::optional<Sample> picked = pick(statistic, samples);
          if (!picked) continue;
          profile.links.push_back(linkOf(step, name, family, peer, *picked, profile.strings));
        }
      }
    }
  }

  void listByOp(StringPool& strings, std::vector<Link>& links) const {
    for (const auto& [key, family] : families_) {
      for (const auto& [peer, samples] : family.links) {
        for (const Sample& sample : samples)
          links.push_back(linkOf(kNoStep, sample.op, family, peer, sample, strings));
      }
    }
  }

 private:
  struct Sample {
    Symbol op{};
    Transport transport = Transport::Hccs;
    Traffic traffic{};
    double bandwidth = 0;
  };

  struct Family {
    Symbol group;
    int source = 0;
    std::map<int, std::vector<Sample>> links;
  };

  /// msprof has no name for UB here.
  Link linkOf(StepId step, Symbol name, const Family& family, int peer, const Sample& sample,
              StringPool& strings) const {
    const bool isUb = unifiedBus_ && sample.transport == Transport::Hccs;
    return {step,
            name,
            family.group,
            sample.op,
            family.source,
            peer,
            isUb ? Symbol() : strings.intern(nameOf(sample.transport)),
            !sample.op,
            millions(sample.traffic.bytes),
            millions(sample.traffic.time)};
  }

  static std::optional<Sample> pick(std::string_view statistic,
                                    const std::vector<Sample>& fastestFirst) {
    if (statistic == "top1") return fastestFirst.front();
    if (statistic == "middle") return fastestFirst[fastestFirst.size() / 2];
    if (statistic.starts_with("bottom")) {
      const auto place = static_cast<std::size_t>(statistic.back() - '0');
      if (place > fastestFirst.size()) return std::nullopt;
      return fastestFirst[fastestFirst.size() - place];
    }
    Sample total{.transport = fastestFirst.front().transport};
    for (const Sample& sample : fastestFirst) {
      total.traffic.bytes += sample.traffic.bytes;
      total.traffic.time += sample.traffic.time;
    }
    return total;
  }

  bool unifiedBus_;
  std::map<std::pair<std::uint32_t, OpKind>, Family> families_;
};

void addCommunication(const Job& job, std::span<const StepRun> steps, Recording& recording) {
  RankProfile& profile = recording.profile;
  const bool unifiedBus = job.scenario().unifiedBus;
  Matrix matrix(unifiedBus);
  forEachExecuted(job, steps, [&](const Executed& executed, const Action& action) {
    const auto* instruction = std::get_if<Communicate>(&action);
    if (instruction == nullptr || !instruction->isListed()) return;
    const int rank = executed.place.rank;
    const CommOp op = commOpOf(job, executed, profile.strings);
    const std::vector<OpTask> tasks = tasksOf(job, executed);
    OpSummary& summary = profile.opSummaries.emplace_back(splitTime(op, tasks));
    summary.firstTransfer = profile.opTransfers.size();
    addTransfers(Transport::Rdma, Transport::Rdma, tasks, profile.opTransfers);
    addTransfers(Transport::Hccs, unifiedBus ? Transport::Sdma : Transport::Hccs, tasks,
                 profile.opTransfers);
    summary.transferCount = profile.opTransfers.size() - summary.firstTransfer;
    matrix.add(op, job.layout().groupOf(rank, instruction->role).positionOf(rank), tasks);
  });
  if (job.scenario().producer == Producer::MindSpore)
    matrix.listByOp(profile.strings, recording.linksByOp);
  matrix.summarize(job.recordedStep(steps.front().executed.front().place.step), profile);
}

}  // namespace

void addSummaries(const Job& job, const Timeline& timeline, Recording& recording) {
  const Scenario& scenario = job.scenario();
  const auto forEachWindow = [&](bool knowsSteps, const auto& summarize) {
    const std::size_t length = knowsSteps ? 1 : timeline.steps.size();
    for (std::size_t first = 0; first < timeline.steps.size(); first += length)
      summarize(std::span(timeline.steps).subspan(first, length));
  };
  forEachWindow(scenario.stepMarks,
                [&](auto steps) { recording.profile.stepTimes.push_back(stepTimeOf(job, steps)); });
  if (scenario.level == Level::Level0) return;
  forEachWindow(scenario.stepMarks && !scenario.graphMode,
                [&](auto steps) { addCommunication(job, steps, recording); });
}

}  // namespace rankscope::simulation
