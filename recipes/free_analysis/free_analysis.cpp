// The longest stretches in which each rank's device was idle, each with its cause.
#include <algorithm>
#include <map>

#include "rankscope/columns.hpp"
#include "rankscope/rank_time.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "recipes/free_analysis/gap_reasons.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

constexpr Parts kPartsOfCauses = Part::Tasks | Part::CannCalls | Part::FrameworkCalls;

const Schema kGaps = declareTable(
    {"FreeAnalysis",
     "A stretch in which a rank ran neither a kernel nor a communication op",
     {headed("Rank ID", rankColumn("rankId")),
      {"startTime(us)", ColumnType::Text, "us", "Its start since the epoch, as an exact decimal",
       "Start Time(us)"},
      {"endTime(us)", ColumnType::Text, "us", "Its end", "End Time(us)"},
      {"duration(us)", ColumnType::Real, "us", "Its length", "Duration(us)"},
      {"pytorchIdleTime(us)", ColumnType::Real, "us",
       "Between the ends of the framework ops behind the tasks before and after it",
       "Pytorch Idle Time(us)"},
      {"cannIdleTime(us)", ColumnType::Real, "us", "Between the ends of those tasks' launches",
       "Cann Idle Time(us)"},
      {"reason", ColumnType::Text, "", "The cause: other device tasks, PyTorch or CANN", "Reason"},
      {"hostCause", ColumnType::Text, "",
       "What the host did for most of it, named as in the verdict: `dispatch`, `gc`, ...",
       "Host Cause"},
      {"hostCall", ColumnType::Text, "", "The call that shows it, if one does", "Host Call"}},
     "FreeAnalysis/free_analysis.csv"});

/// The longest first, and of equal ones the earlier.
std::vector<Interval> longestGaps(const RankTime& time, std::size_t count) {
  const IntervalSet gaps = time.gaps();
  std::vector<Interval> longest(std::min(count, gaps.intervals().size()));
  const auto order = [](Interval gap) { return std::pair(-gap.length(), gap.start); };
  std::ranges::partial_sort_copy(gaps.intervals(), longest, {}, order, order);
  return longest;
}

/// The cause and the call that cover most of the gap.
std::pair<IdleCause, std::string_view> hostCauseOf(Interval gap, const RankTime& time) {
  std::map<std::pair<IdleCause, std::string_view>, Ns> covered;
  for (const Pause& piece : time.idleIn(gap))
    covered[{piece.cause, piece.call.view()}] += piece.span.length();
  return std::ranges::max_element(covered, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

Cell microseconds(std::optional<Ns> time) {
  return time ? Cell(usFromNs(*time)) : Cell();
}

void warnOfUnknownCauses(const RankInfo& rank, Emitter& out) {
  const std::vector<Part> lacking = kPartsOfCauses.without(rank.present).dataParts();
  if (lacking.empty()) return;
  out.notify({.rank = rank.rank,
              .cause = tr("free_analysis cannot tell the causes on the host: no {}",
                          "free_analysis 无法判断 host 侧原因：没有{}", nameOf(lacking.front())),
              .remedy = tr(
                  "profile CPU and NPU activity at Level1 or above, and keep the database or "
                  "trace_view.json",
                  "请使用 Level1 或更高级别同时采集 CPU 和 NPU，并保留数据库或 trace_view.json")});
}

struct LongestGap {
  int rank = 0;
  Ns length = 0;
  Text reason;

  void serialize(auto& archive) { archive(rank, length, reason); }
};

class FreeAnalysis final : public Analysis {
 public:
  explicit FreeAnalysis(const Settings& settings) : count_(settings.options.positive("top_num")) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    warnOfUnknownCauses(rank.info, out);
    const RankTime time(rank);
    const GapExplainer explainer(rank);
    Table table(kGaps);
    for (const Interval gap : longestGaps(time, count_)) {
      const GapReason reason = explainer.explain(gap);
      const auto [cause, call] = hostCauseOf(gap, time);
      if (table.empty())
        out.toRoot(LongestGap{rank.info.rank, gap.length(),
                              cause == IdleCause::Unknown
                                  ? reason.sentence
                                  : tr("{} ({})", "{}（{}）", reason.sentence, nameOf(cause))});
      table.add(rank.info.rank, exactMicroseconds(gap.start), exactMicroseconds(gap.end),
                usFromNs(gap.length()), microseconds(reason.frameworkIdle),
                microseconds(reason.cannIdle), reason.sentence.en, nameOf(cause),
                call.empty() ? Cell() : Cell(call));
    }
    out.emit(std::move(table));
  }

  void reduce(Cluster& cluster) override {
    std::vector<LongestGap> gaps;
    for (const Message& message : cluster.summaries()) gaps.push_back(message.as<LongestGap>());
    std::ranges::stable_sort(gaps, std::greater(), &LongestGap::length);
    cluster.say(tr("free_analysis: the device idles at times on {} ranks",
                   "free_analysis：{} 个 rank 的设备存在空闲", gaps.size()));
    for (const LongestGap& gap : leading(gaps)) {
      cluster.say(tr("  {:.3f} ms on rank {}: {}", "  {:.3f} ms（rank {}）：{}",
                     msFromNs(gap.length), gap.rank, gap.reason));
    }
  }

 private:
  std::int64_t count_;
};

const Registration<FreeAnalysis> registration({
    .name = "free_analysis",
    .category = "Host",
    .summary = "The longest idle stretches of each device, and their causes",
    .needs = Part::Kernels,
    .wants = Part::CommOps | kPartsOfCauses | kHostParts,
    .options = {{"top_num", OptionType::Integer, "Stretches listed per rank", "10"}},
    .tables = {kGaps},
});

}  // namespace
}  // namespace rankscope::recipes
