// trace.json: chosen ranks on one clock, in Chrome's trace format. The summaries of all ranks align
// the clocks; the chosen ones are then read again and written a few at a time.
#include <fmt/compile.h>

#include <algorithm>
#include <optional>

#include "diagnosis/verdict.hpp"
#include "model/rank_list.hpp"
#include "rankscope/phases.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "report/cluster/names.hpp"
#include "report/cluster/timeline.hpp"
#include "support/json_writer.hpp"
#include "support/output_file.hpp"

namespace rankscope::report {
namespace {

constexpr const char* kTraceFile = "trace.json";
constexpr std::size_t kRanksAtOnce = 4;
/// Without a list. A browser tab holds about this many ranks of a real job.
constexpr std::size_t kMostRanksUnasked = 16;
constexpr Parts kTracedParts = Part::StepWindows | Part::FrameworkCalls | Part::Marks |
                               Part::GcPauses | Part::CannCalls | Part::Kernels | Part::CommOps |
                               Part::CommTasks | Part::Tasks;

/// A rank is a process and a lane is a thread. Both are numbered from 1, and threads across all
/// ranks, as on one machine.
class TraceWriter {
 public:
  explicit TraceWriter(std::string path) : file_(std::move(path)) {
    json_.beginObject().member("displayTimeUnit", "ns").key("traceEvents").beginArray();
  }

  void add(const RankInfo& rank, const Timeline& timeline, Ns clockOffset) {
    if (!origin_) origin_ = dayBefore(timeline.slices.front().span.start - clockOffset);
    const Ns zero = *origin_ + clockOffset;
    const int process = rank.rank + 1;
    addNames(rank, process, timeline.lanes);

    for (const Slice& slice : timeline.slices) {
      begin("X", process, slice.lane);
      addTime("ts", slice.span.start - zero);
      addTime("dur", slice.span.length());
      json_.member("name", timeline.strings[slice.name]);
      if (slice.shapes != 0)
        json_.key("args")
            .beginObject()
            .member("input shapes", timeline.strings[slice.shapes])
            .endObject();
      json_.endObject();
    }
    for (const Flow& flow : timeline.flows) {
      ++flowCount_;
      // Host and device clocks differ a little, and a viewer drops a flow that runs backwards.
      const bool isInOrder = flow.from <= flow.to;
      addFlowEnd(isInOrder ? "s" : "f", process, flow.fromLane, flow.from - zero);
      addFlowEnd(isInOrder ? "f" : "s", process, flow.toLane, flow.to - zero);
    }
    laneCount_ += timeline.lanes.size();
  }

  void close() {
    json_.endArray().key("otherData").beginObject();
    json_.member("origin_ns", std::to_string(origin_.value_or(0))).endObject().endObject();
    file_.write(json_.text() += '\n');
    file_.close();
  }

 private:
  /// Viewers read times as doubles, which from the epoch would lose the nanoseconds.
  static Ns dayBefore(Ns time) {
    constexpr Ns kDay = 86'400'000'000'000;
    return std::max<Ns>(0, time / kDay - 1) * kDay;
  }

  void addNames(const RankInfo& rank, int process, const std::vector<Lane>& lanes) {
    const auto describe = [&](std::size_t lane, const char* what, JsonWriter::PlainKey key,
                              const auto& value) {
      begin("M", process, lane);
      json_.member("name", what)
          .key("args")
          .beginObject()
          .member(key, value)
          .endObject()
          .endObject();
    };
    std::string name = fmt::format("Rank {}", rank.rank);
    if (!rank.hostName.empty()) name += fmt::format(" ({})", rank.hostName);
    describe(0, "process_name", "name", name);
    describe(0, "process_sort_index", "sort_index", rank.rank);
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      describe(lane, "thread_name", "name", lanes[lane].name);
      describe(lane, "thread_sort_index", "sort_index", static_cast<int>(lanes[lane].kind));
    }
  }

  void addFlowEnd(std::string_view phase, int process, std::size_t lane, Ns time) {
    begin(phase, process, lane);
    addTime("ts", time);
    json_.member("cat", "launch").member("name", "launch").member("bp", "e");
    json_.member("id", flowCount_).endObject();
  }

  void begin(std::string_view phase, int process, std::size_t lane) {
    constexpr std::size_t kBufferBytes = 1 << 20;
    // Above every process, which a viewer would take for that process's main thread.
    constexpr std::size_t kFirstThread = 1'000'000;
    if (json_.text().size() > kBufferBytes) file_.write(std::exchange(json_.text(), {}));
    json_.beginObject().member("ph", phase).member("pid", process);
    json_.member("tid", kFirstThread + laneCount_ + lane);
  }

  /// In microseconds, with every digit.
  void addTime(JsonWriter::PlainKey key, Ns time) {
    json_.member(key, JsonWriter::Raw{fmt::format(FMT_COMPILE("{}{}.{:03}"), time < 0 ? "-" : "",
                                                  std::abs(time / 1000), std::abs(time % 1000))});
  }

  OutputFile file_;
  JsonWriter json_{JsonWriter::Spacing::None};
  std::optional<Ns> origin_;
  std::size_t laneCount_ = 0;
  std::size_t flowCount_ = 0;
};

/// In its first step; 0 if the diagnosis could not tell.
Ns clockOffsetOf(const diagnosis::Diagnosis& diagnosis, int rank) {
  for (const auto& [step, report] : diagnosis.steps) {
    if (const diagnosis::RankMeasure* measure = report.of(rank)) return measure->clockOffset;
  }
  return 0;
}

std::optional<Timeline> timelineWithEvents(const RankProfile& rank, WorkerEmitter& /*out*/) {
  Timeline timeline = timelineOf(rank);
  const auto isEvent = [](const Lane& lane) { return lane.kind != LaneKind::Step; };
  if (std::ranges::none_of(timeline.lanes, isEvent)) return std::nullopt;
  return timeline;
}

class TraceExport final : public Analysis {
 public:
  explicit TraceExport(const Settings& settings) {
    if (settings.options.has(kTracedRanks)) {
      asked_ = parseRankList(settings.options.text(kTracedRanks), "rank_list");
    }
  }

  void reduce(Cluster& cluster) override {
    const std::vector<int> ranks = ranksToTrace(cluster);
    const diagnosis::Diagnosis& diagnosis = diagnosis::diagnosisOf(cluster);
    TraceWriter writer(cluster.stageFile(kTraceFile));
    std::vector<int> written;
    for (std::size_t first = 0; first < ranks.size(); first += kRanksAtOnce) {
      const std::span batch(&ranks[first], std::min(kRanksAtOnce, ranks.size() - first));
      for (const auto& [rank, timeline] : trace_.run(cluster, batch, kTracedParts)) {
        if (!timeline) continue;
        writer.add(*cluster.rankInfo(rank), *timeline, clockOffsetOf(diagnosis, rank));
        written.push_back(rank);
      }
    }
    writer.close();
    reportOn(ranks, written, cluster);
  }

 private:
  std::vector<int> ranksToTrace(const Cluster& cluster) const {
    if (!asked_.empty()) return asked_;
    if (cluster.ranks().size() > kMostRanksUnasked) {
      throw UsageError(tr("a trace of all {} ranks would be too large to open",
                          "包含全部 {} 个 rank 的 trace 过大，无法打开", cluster.ranks().size()),
                       tr("give --rank_list", "请指定 --rank_list"));
    }
    std::vector<int> ranks;
    for (const RankInfo& rank : cluster.ranks()) ranks.push_back(rank.rank);
    return ranks;
  }

  static void reportOn(const std::vector<int>& asked, const std::vector<int>& written,
                       Cluster& cluster) {
    std::vector<int> missing;
    std::ranges::set_difference(asked, written, std::back_inserter(missing));
    const Text cause =
        tr("found no events of rank {}", "未找到 rank {} 的事件", rankRanges(missing));
    const Text remedy = tr(
        "check --rank_list and --step_id, and that the dumps have a profiler database or a trace",
        "请检查 --rank_list 和 --step_id，并确认数据中有 profiler 数据库或 trace 文件");
    if (written.empty()) throw Error(cause, remedy);
    if (!missing.empty()) cluster.notify({.cause = cause, .remedy = remedy});
    cluster.say(tr("Open {} in the Perfetto UI. Its ranks: {}.",
                   "请用 Perfetto UI 打开 {}，其中包含 rank {}。", kTraceFile,
                   rankRanges(written)));
  }

  std::vector<int> asked_;
  Revisit<std::optional<Timeline>()> trace_{*this, timelineWithEvents};
};

const Registration<TraceExport> registration({
    .name = kTraceExport,
    .options = {{.name = kTracedRanks, .help = "The ranks to export, as in 0-7,64"}},
    .files = {kTraceFile},
    .after = {diagnosis::kDiagnosis},
});

}  // namespace
}  // namespace rankscope::report
