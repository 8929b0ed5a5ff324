#include "advisor/compare/tables.hpp"

#include <algorithm>
#include <limits>

#include "rankscope/columns.hpp"

namespace rankscope::advisor {
namespace {

constexpr double kNsPerUs = 1e3;
constexpr double kNsPerMs = 1e6;

const Column kOrder{"Order Id", ColumnType::Integer};
const Column kCalls{"Calls", ColumnType::Integer};
const Column kLost{"Time Lost(us)", ColumnType::Real, "us",
                   "Per step: the target's time less the benchmark's"};

Column timeColumn(std::string_view name, const char* unit) {
  return {fmt::format("{}({})", name, unit), ColumnType::Real, unit};
}

Column ratioColumn(std::string_view of) {
  return {fmt::format("Diff {} Ratio", of), ColumnType::Real, "",
          "The benchmark's over the target's, per step"};
}

/// The two spaces are msprof-analyze's.
Columns forBothSides(const Columns& columns) {
  Columns both = columns;
  for (Column column : columns) {
    column.name = "Benchmark  " + column.name;
    both.push_back(std::move(column));
  }
  return both;
}

double diffRatio(double target, double benchmark) {
  if (target == 0) return benchmark == 0 ? 1 : std::numeric_limits<double>::infinity();
  return ratio(benchmark, target);
}

/// The ratio of two sums, which may cover different numbers of steps.
double stepRatio(const Sides& sides, std::int64_t target, std::int64_t benchmark) {
  return diffRatio(static_cast<double>(target) / sides.target.kernels.steps,
                   static_cast<double>(benchmark) / sides.benchmark.kernels.steps);
}

std::string sheetName(const Sides& sides, std::string_view subject) {
  if (!sides.isOneDump) return fmt::format("{} compare of Target and Benchmark", subject);
  const auto name = [](const Side& side) {
    return fmt::format("Rank{}{}", side.rank, side.step ? fmt::format(" Step{}", *side.step) : "");
  };
  return fmt::format("{} compare of {} and {}", subject, name(sides.pairing.target),
                     name(sides.pairing.benchmark));
}

Columns keyColumns(Grouping grouping) {
  if (grouping == Grouping::Type) return {{"Kernel Type"}, {"Core Type"}};
  return {{grouping == Grouping::Operator ? "Operator" : "Kernel"}, {"Input Shape"}};
}

Table kernelTable(const Sides& sides, std::span<const KernelDifference> differences) {
  Table table(declareTable(
      {sheetName(sides, "Kernel"), "A kind of kernel",
       joined({{kOrder},
               keyColumns(sides.grouping),
               forBothSides({timeColumn("Total Duration", "us"), timeColumn("Avg Duration", "us"),
                             timeColumn("Max Duration", "us"), timeColumn("Min Duration", "us"),
                             kCalls}),
               {ratioColumn("Total"), ratioColumn("Avg"), kLost}})}));
  for (const auto& [name, detail, own, other, lost] : differences) {
    table.add(table.rowCount() + 1, name, detail.empty() ? Cell() : Cell(detail),
              own.total / kNsPerUs, own.mean() / kNsPerUs, own.max / kNsPerUs, own.min / kNsPerUs,
              own.count, other.total / kNsPerUs, other.mean() / kNsPerUs, other.max / kNsPerUs,
              other.min / kNsPerUs, other.count, stepRatio(sides, own.total, other.total),
              diffRatio(own.mean(), other.mean()), lost / kNsPerUs);
  }
  return table;
}

Timing timingOf(const KernelTotals& totals, const std::string& name) {
  const auto found = std::ranges::lower_bound(totals.rows, name, {}, &KernelTotal::name);
  return found != totals.rows.end() && found->name == name ? found->timing : Timing{};
}

Table callTable(const Sides& sides, std::span<const KernelDifference> hostTimes) {
  Table table(declareTable(
      {sheetName(sides, "Api"),
       "A framework operator on the host; time lost is self time without waiting",
       joined(
           {{kOrder, {"api name"}},
            forBothSides({timeColumn("Total Duration", "ms"), timeColumn("Self Time", "ms"),
                          timeColumn("Avg Duration", "ms"), kCalls}),
            {ratioColumn("Total"), ratioColumn("Self"), ratioColumn("Avg"), ratioColumn("Calls")},
            forBothSides({{"Waiting(ms)", ColumnType::Real, "ms",
                           "The part of self time in synchronisations"}}),
            {kLost}})}));
  for (const KernelDifference& host : hostTimes) {
    const Timing own = timingOf(sides.target.calls, host.name);
    const Timing other = timingOf(sides.benchmark.calls, host.name);
    const Ns ownSelf = timingOf(sides.target.selfTimes, host.name).total;
    const Ns otherSelf = timingOf(sides.benchmark.selfTimes, host.name).total;
    table.add(table.rowCount() + 1, host.name, own.total / kNsPerMs, ownSelf / kNsPerMs,
              own.mean() / kNsPerMs, own.count, other.total / kNsPerMs, otherSelf / kNsPerMs,
              other.mean() / kNsPerMs, other.count, stepRatio(sides, own.total, other.total),
              stepRatio(sides, ownSelf, otherSelf), diffRatio(own.mean(), other.mean()),
              stepRatio(sides, own.count, other.count), (ownSelf - host.suspect.total) / kNsPerMs,
              (otherSelf - host.peer.total) / kNsPerMs, host.lostPerStep / kNsPerUs);
  }
  return table;
}

double msPerStep(const KernelTotals& totals) {
  Ns sum = 0;
  for (const KernelTotal& row : totals.rows) sum += row.timing.total;
  return sum / kNsPerMs / totals.steps;
}

Text summaryOf(double ownMs, double otherMs, std::span<const KernelDifference> differences) {
  Text summary = tr("{:.3f} ms a step against {:.3f} ms", "每个迭代 {:.3f} ms，对比方为 {:.3f} ms",
                    ownMs, otherMs);
  if (otherMs > 0) summary += tr(" ({:+.1f}%)", "（{:+.1f}%）", 100 * (ownMs / otherMs - 1));
  if (!differences.empty() && differences.front().lostPerStep > 0) {
    summary += tr("; the largest loss is in {} ({:.3f} ms)", "；损失最大的是 {}（{:.3f} ms）",
                  differences.front().name, differences.front().lostPerStep / kNsPerMs);
  }
  return summary + tr(".", "。");
}

Text waitingOf(const Sides& sides) {
  const double own = msPerStep(sides.target.selfTimes) - msPerStep(sides.target.hostTimes);
  const double other = msPerStep(sides.benchmark.selfTimes) - msPerStep(sides.benchmark.hostTimes);
  if (own == 0 && other == 0) return {};
  return tr(" Waiting in synchronisations is not counted: {:.3f} ms against {:.3f} ms.",
            "同步等待未计入：{:.3f} ms，对比方为 {:.3f} ms。", own, other);
}

}  // namespace

Text titleOf(Text topic, const Pairing& pairing, bool isOneDump) {
  const auto name = [](const Side& side) {
    if (!side.step) return tr("rank {}", "rank {}", side.rank);
    return tr("rank {}, step {}", "rank {}，迭代 {}", side.rank, *side.step);
  };
  topic += tr(": {} against {}{}", "：{} 对比{} {}", name(pairing.target),
              isOneDump ? Text() : tr("the benchmark's ", "基准的"), name(pairing.benchmark));
  if (pairing.stage) topic += tr(" (stage {})", "（流水线阶段 {}）", *pairing.stage);
  return topic;
}

Comparison compareSides(const Sides& sides) {
  const bool ofKernels = sides.pairing.subject == Subject::Kernels;
  const auto kernels =
      sides.grouping == Grouping::BareName ? &RankTotals::kernelsByName : &RankTotals::kernels;
  const auto member = ofKernels ? kernels : &RankTotals::hostTimes;
  const double ownMs = msPerStep(sides.target.*member);
  const double otherMs = msPerStep(sides.benchmark.*member);
  Comparison made{
      .pairing = sides.pairing,
      .title = titleOf(ofKernels ? tr("Kernels", "Kernel 比对") : tr("Host calls", "Host API 比对"),
                       sides.pairing, sides.isOneDump),
      .lostUs = (ownMs - otherMs) * kNsPerMs / kNsPerUs,
      .benchmarkUs = otherMs * kNsPerMs / kNsPerUs,
      .benchmarkSteps = sides.benchmark.kernels.steps,
      .differences = joinByTimeLost(sides.target.*member, sides.benchmark.*member)};
  made.summary =
      ofKernels ? tr("Kernel time: ", "Kernel 耗时：") : tr("Host time: ", "Host 耗时：");
  made.summary += summaryOf(ownMs, otherMs, made.differences);
  if (!ofKernels) made.summary += waitingOf(sides);
  if (!sides.target.hasStepMarks || !sides.benchmark.hasStepMarks) {
    made.summary += tr(" A capture without step marks counts as one step.",
                       "没有迭代标记的数据按一个迭代计算。");
  }
  made.rows = (ofKernels ? kernelTable : callTable)(sides, made.differences);
  return made;
}

Table rankByRank(std::span<const Twins> twins) {
  Table table(declareTable(
      {"Rank compare", "A rank's mean step beside its twin's",
       joined({forBothSides({rankColumn("rank_id"), timeColumn("compute", "us"),
                             timeColumn("communication", "us"), timeColumn("free", "us")}),
               {kLost}})}));
  const auto lost = [](const Twins& each) {
    return each.target->mean().total() - each.benchmark->mean().total();
  };
  std::vector<Twins> timed;
  std::ranges::copy_if(twins, std::back_inserter(timed), [](const Twins& each) {
    return !each.target->steps.empty() && !each.benchmark->steps.empty();
  });
  std::ranges::stable_sort(timed, std::greater(), lost);
  for (const Twins& each : timed) {
    const StepLoad own = each.target->mean();
    const StepLoad other = each.benchmark->mean();
    table.add(each.target->rank, own.computing, own.communication, own.free, each.benchmark->rank,
              other.computing, other.communication, other.free, lost(each));
  }
  return table;
}

}  // namespace rankscope::advisor
