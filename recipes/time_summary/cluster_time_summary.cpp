// Where each step's time went on each rank, with communication split into waiting and transmitting.
#include <fmt/chrono.h>

#include <algorithm>
#include <cereal/types/array.hpp>
#include <ctime>
#include <map>

#include "rankscope/instances.hpp"
#include "rankscope/kernel_work.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/step_times.hpp"
#include "rankscope/strings.hpp"
#include "recipes/time_summary/time_parts.hpp"

namespace rankscope::recipes::time_summary {
namespace {

constexpr std::string_view kFilePrefix = "ClusterTimeSummary/cluster_time_summary_";

Schema summarySchema(std::string_view timestamp) {
  return declareTable({.name = kTable,
                       .meaning = "A step on a rank",
                       .columns = joined({keyColumns(), timeColumns()}),
                       .textFile = fmt::format("{}{}.csv", kFilePrefix, timestamp),
                       .plotted = "stepTime"});
}

/// A rank's asynchronous copies, and what else kept its device busy.
class Copies {
 public:
  explicit Copies(const RankProfile& rank) {
    const Symbol copyType = rank.strings.find("MEMCPY_ASYNC");
    std::vector<Interval> busy;
    for (const Task& task : rank.tasks) {
      if (task.role == TaskRole::Kernel) busy.push_back(task.span);
      if (copyType && task.type == copyType) copies_.push_back(task.span);
    }
    if (copies_.empty()) return;
    busy_ = IntervalSet(std::move(busy)) | IntervalSet::covering(rank.commOps);
  }

  /// Counts those that start in `window`.
  void addTo(Times& times, Interval window) const {
    std::vector<Interval> own(std::ranges::lower_bound(copies_, window.start, {}, &Interval::start),
                              std::ranges::upper_bound(copies_, window.end, {}, &Interval::start));
    Ns total = 0;
    for (const Interval copy : own) total += copy.length();
    const IntervalSet covered(std::move(own));
    times[Memory] += usFromNs(total);
    times[UncoveredMemory] += usFromNs((covered - busy_.clippedTo(covered.extent())).length());
  }

 private:
  std::vector<Interval> copies_;  ///< by start
  IntervalSet busy_;
};

using StepRows = std::map<StepId, Times>;

/// All but wait and transmit, which no rank can tell alone.
StepRows ownTimes(const RankProfile& rank, std::span<const StepTime> stepTimes) {
  StepRows steps;
  const Copies copies(rank);
  for (const auto& [step, window] : rank.stepWindows) {
    steps[step][Step] += usFromNs(window.length());
    copies.addTo(steps[step], window);
  }
  if (rank.info.steps.empty()) copies.addTo(steps[kNoStep], {0, std::numeric_limits<Ns>::max()});
  for (const StepTime& time : stepTimes) {
    Times& times = steps[time.step];
    if (times[Step] == 0) times[Step] = time.span();
    times[Computation] = time.computing.value_or(0);
    times[NotOverlapped] = time.notOverlapped.value_or(0);
    times[Overlapped] = time.overlapped.value_or(0);
    times[Communication] = time.communication.value_or(0);
    // The profiler's free time ends with the last kernel or op; copies may lie beyond.
    times[Free] = std::max(time.free.value_or(0) - times[UncoveredMemory], 0.0);
  }
  return steps;
}

struct RankSummary {
  StepRows steps;
  std::vector<std::string> groups;

  void serialize(auto& archive) { archive(steps, groups); }
};

using RankStep = std::pair<int, StepId>;

struct Split {
  Ns wait = 0;
  Ns transmit = 0;

  void serialize(auto& archive) { archive(wait, transmit); }
};

struct Splits {
  std::map<RankStep, Split> steps;
  std::size_t leftOut = 0;  ///< ops whose instance is not whole

  void add(const RankStep& step, Split more) {
    Split& split = steps[step];
    split = {split.wait + more.wait, split.transmit + more.transmit};
  }
  void serialize(auto& archive) { archive(steps, leftOut); }
};

void describe(const std::map<RankStep, Times>& rows, Cluster& cluster) {
  if (rows.empty())
    return cluster.say(tr("cluster_time_summary: no steps", "cluster_time_summary：没有迭代"));
  Times mean{};
  for (const auto& row : rows) {
    for (std::size_t part = 0; part < kPartCount; ++part) {
      mean[part] += row.second[part] / static_cast<double>(rows.size());
    }
  }
  cluster.say(tr("cluster_time_summary: on average, {}", "cluster_time_summary：平均{}",
                 time_summary::describe(mean, /*withSigns=*/false)));
  if (mean[Transmit] == 0) return;
  const auto [least, most] =
      std::ranges::minmax_element(rows, {}, [](const auto& row) { return row.second[Wait]; });
  cluster.say(tr("  communication ops wait {:.1f} ms and transmit {:.1f} ms",
                 "  通信算子等待 {:.1f} ms，传输 {:.1f} ms", mean[Wait] / 1000,
                 mean[Transmit] / 1000));
  cluster.say(tr("  rank {} waits least ({:.1f} ms in a step), rank {} most ({:.1f} ms)",
                 "  rank {} 等待最少（单个迭代 {:.1f} ms），rank {} 最多（{:.1f} ms）",
                 least->first.first, least->second[Wait] / 1000, most->first.first,
                 most->second[Wait] / 1000));
}

void noteGaps(Cluster& cluster) {
  std::vector<int> withoutTasks;
  std::vector<int> withSeveralDevices;
  for (const Message& summary : cluster.summaries()) {
    const RankInfo& rank = *cluster.rankInfo(summary.rank);
    if (!rank.present.has(Part::Tasks)) withoutTasks.push_back(rank.rank);
    if (rank.devices.size() > 1) withSeveralDevices.push_back(rank.rank);
  }
  if (!withoutTasks.empty()) {
    cluster.notify(
        {.severity = Severity::Note,
         .cause = tr("cluster_time_summary counts no copies for rank {}: no device tasks",
                     "cluster_time_summary 未统计 rank {} 的拷贝：没有设备任务",
                     rankRanges(withoutTasks)),
         .remedy = tr("keep the profiler database or trace_view.json",
                      "请保留性能数据库或 trace_view.json")});
  }
  if (!withSeveralDevices.empty()) {
    cluster.notify({.severity = Severity::Note,
                    .cause = tr("cluster_time_summary shows the busiest device of rank {}",
                                "cluster_time_summary 仅显示 rank {} 最繁忙的设备",
                                rankRanges(withSeveralDevices))});
  }
}

/// A copy belongs to the step in which it ran, which --step_id does not go by.
constexpr Parts kOwnTimeParts =
    Part::StepTimes | Part::StepWindows | Part::CommOps | Part::Tasks | Part::WholeCapture;

bool hasKernelsThatCommunicate(const RankProfile& rank, WorkerEmitter& /*out*/) {
  return !std::ranges::all_of(classesOf(rank.kernels), isCompute);
}

std::optional<StepRows> recountIfKernelsCommunicate(const RankProfile& rank, WorkerEmitter& out) {
  if (!hasKernelsThatCommunicate(rank, out)) return std::nullopt;
  return ownTimes(rank, stepTimesByOwnWork(rank));
}

using Probe = Revisit<bool()>;
using Recount = Revisit<std::optional<StepRows>()>;

/// The times of the ranks whose kernels communicate. Kernels are dear to read, so the first and the
/// last rank tell whether the job has such.
std::map<int, StepRows> recountedTimes(const Probe& probe, const Recount& recount,
                                       Cluster& cluster) {
  std::vector<int> ranks;
  for (const Message& summary : cluster.summaries()) ranks.push_back(summary.rank);
  if (ranks.empty()) return {};
  const std::vector<int> ends =
      ranks.size() <= 2 ? ranks : std::vector{ranks.front(), ranks.back()};
  if (std::ranges::none_of(probe.run(cluster, ends, Part::Kernels | Part::WholeCapture),
                           [](const auto& reply) { return reply.second; }))
    return {};
  std::map<int, StepRows> recounted;
  for (auto& [rank, rows] : recount.run(cluster, ranks, kOwnTimeParts | kOwnWorkParts)) {
    if (rows) recounted[rank] = std::move(*rows);
  }
  return recounted;
}

class ClusterTimeSummary final : public Analysis {
 public:
  explicit ClusterTimeSummary(const Settings& settings) : step_(settings.step) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    out.toRoot(RankSummary{ownTimes(rank, rank.mainStepTimes()), groupsOf(rank)});
    sendCollectives(rank, Match::WithinStep, ops_, out);
    sendTransfers(rank, ops_, out);
  }

  void reduce(Cluster& cluster) override {
    std::map<RankStep, Times> rows;
    GroupSizes sizes;
    std::size_t ranksWithOps = 0;
    const std::map<int, StepRows> recounted = recountedTimes(probe_, recount_, cluster);
    for (const Message& message : cluster.summaries()) {
      auto summary = message.as<RankSummary>();
      if (recounted.contains(message.rank)) summary.steps = recounted.at(message.rank);
      for (const auto& [step, times] : summary.steps) {
        if (covers(step)) rows[{message.rank, step}] = times;
      }
      sizes.count(summary.groups);
      ranksWithOps += summary.groups.empty() ? 0 : 1;
    }
    if (ranksWithOps > 1) splitCommunication(sizes, rows, cluster);

    Table table(summarySchema(fmt::format("{:%Y%m%d%H%M%S}", fmt::gmtime(std::time(nullptr)))));
    for (const auto& [key, times] : rows) {
      std::vector<Cell> cells{key.first, key.second};
      cells.insert(cells.end(), times.begin(), times.end());
      table.addRow(cells);
    }
    cluster.emit(std::move(table));
    noteGaps(cluster);
    describe(rows, cluster);
  }

 private:
  bool covers(StepId step) const { return step_.value_or(step) == step; }

  Splits split(const Received<RankOps>& ops, const GroupSizes& sizes) const {
    Splits splits;
    forEachInstance(ops, [&](const Instance& instance) {
      const bool isWhole = sizes.isWhole(instance);
      const Ns transmit = instance.shortest().duration();
      for (const Participant& op : instance.own()) {
        if (!covers(op.step)) continue;
        if (isWhole) splits.add({op.rank, op.step}, {op.duration() - transmit, transmit});
        splits.leftOut += isWhole ? 0 : 1;
      }
    });
    return splits;
  }

  void splitCommunication(const GroupSizes& sizes, std::map<RankStep, Times>& rows,
                          Cluster& cluster) const {
    Splits total;
    split_.forEach(cluster, sizes, [&](const Splits& splits) {
      for (const auto& [step, times] : splits.steps) total.add(step, times);
      total.leftOut += splits.leftOut;
    });
    for (auto& [step, times] : rows) {
      times[Wait] = usFromNs(total.steps[step].wait);
      times[Transmit] = usFromNs(total.steps[step].transmit);
    }
    if (total.leftOut == 0) return;
    cluster.notify(
        {.cause = tr("cluster_time_summary counts {} ops neither as wait nor as transmit: another "
                     "rank did not record its part in them",
                     "cluster_time_summary 未将 {} 个算子计入等待或传输：其他 rank 没有对应的记录",
                     total.leftOut),
         .remedy = tr("profile the same steps on all ranks", "请在所有 rank 上采集相同的迭代")});
  }

  std::optional<StepId> step_;
  Channel<RankOps> ops_{*this};
  Combine<RankOps, Splits(GroupSizes)> split_{
      ops_, [this](const Received<RankOps>& ops, const GroupSizes& sizes, WorkerEmitter& /*out*/) {
        return split(ops, sizes);
      }};
  Probe probe_{*this, hasKernelsThatCommunicate};
  Recount recount_{*this, recountIfKernelsCommunicate};
};

const Registration<ClusterTimeSummary> registration({
    .name = kRecipe,
    .category = "Breakdown",
    .summary = "Each step's time per rank: computation, waiting, transmitting, copies and idling",
    .needs = Part::StepTimes,
    .wants = kOwnTimeParts | Part::CommOpsToMatch,
    .tables = {summarySchema("*")},
});

}  // namespace
}  // namespace rankscope::recipes::time_summary
