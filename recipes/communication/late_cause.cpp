#include "recipes/communication/late_cause.hpp"
#include "recipes/shared/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rankscope::recipes {
namespace {

std::string microseconds(Ns nanoseconds) {
  return unpadded(usFromNs(nanoseconds), 3);
}

Text labelOf(Side side) {
  return side == Side::Device ? tr("[Device-bound]", "[设备侧瓶颈]")
                              : tr("[Host-bound]", "[主机侧瓶颈]");
}

}  // namespace

std::vector<OptionSpec> Thresholds::options() {
  return {
      {"slow_npu_happen", OptionType::Real,
       "The share of an op's longest duration by which the slow rank's must be shorter", "0.05"},
      {"diff_waiting_time", OptionType::Integer,
       "By how many ns a queued task waits longer on the device than on the host", "100000"},
      {"device_bound_proportion", OptionType::Real,
       "The share of queued tasks above which the device is the bottleneck", "0.5"},
      {"start_ns_shifted", OptionType::Integer,
       "Two ranks are in step while less than this many ns apart", "1000000"}};
}

Thresholds::Thresholds(const Options& options)
    : durationShare(options.share("slow_npu_happen")),
      queueExcess(options.integer("diff_waiting_time")),
      queuedShare(options.share("device_bound_proportion")),
      aligned(options.integer("start_ns_shifted")) {}

Parts partsFor(Side side) {
  Parts parts = Part::WholeCapture;  // the walk may lead into an earlier step
  if (side != Side::Host) parts |= Part::Kernels | Part::CommOps | Part::Tasks;
  if (side != Side::Device) parts |= Part::FrameworkCalls | Part::CannCalls;
  return parts;
}

Side sideOf(const RankProfile& slowRank, const Lateness& lateness, const Thresholds& thresholds) {
  const Interval waitedFor{lateness.fast.start - lateness.clockShift(), lateness.slow.end};
  const std::vector<Task>& tasks = slowRank.tasks;
  auto task = std::ranges::upper_bound(tasks, waitedFor.start, {},
                                       [](const Task& t) { return t.span.start; });
  double judged = 0;
  double queued = 0;
  for (; task != tasks.end() && task->span.start < waitedFor.end; ++task) {
    if (task->span.end >= waitedFor.end || task->launch == kNoRow) continue;
    const CannCall& launch = slowRank.cannCalls[task->launch];
    if (task->frameworkCall == kNoRow || launch.layer != CannLayer::Node ||
        launch.name.view() != "launch") {
      continue;
    }
    const Ns onHost = launch.span.start - slowRank.frameworkCalls[task->frameworkCall].span.end;
    const Ns onDevice = task->span.start - launch.span.end;
    ++judged;
    if (onDevice - onHost > thresholds.queueExcess) ++queued;
  }
  if (judged == 0) return Side::Unknown;
  return queued / judged > thresholds.queuedShare ? Side::Device : Side::Host;
}

std::vector<Timeline> timelinesOf(const RankProfile& rank, Side side, Ns until) {
  std::vector<Timeline> timelines;
  timelines.push_back(side == Side::Device ? deviceTimeline(rank, until)
                                           : frameworkTimeline(rank, until));
  if (side == Side::Host) timelines.push_back(cannTimeline(rank, until));
  return timelines;
}

Text uncomparedReason(Side side) {
  if (side == Side::Unknown) {
    return tr("[Failed] Insufficient data for analyzing slow NPU bottleneck",
              "[无法分析] 数据不足，无法确定慢卡的瓶颈");
  }
  return tr("{} Tasks are not aligned between slow and fast NPU from the beginning",
            "{} 快慢卡的任务从一开始就没有对齐", labelOf(side));
}

Explainer::Explainer(std::vector<Timeline> slow, std::vector<Timeline> fast,
                     const Thresholds& thresholds)
    : slow_(std::move(slow)), fast_(std::move(fast)), aligned_(thresholds.aligned) {
  levels_.reserve(slow_.size());
  for (std::size_t i = 0; i < slow_.size(); ++i) levels_.emplace_back(slow_[i], fast_[i]);
}

Text Explainer::reason(const Lateness& lateness) const {
  Text findings;
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const std::optional<Divergence> found = levels_[i].walkBack(
        lateness.slow.start, lateness.fast.start, lateness.clockShift(), aligned_);
    if (!found) break;
    findings += tr(
        "{}{}: max duration-diff op {}, diff {} us, max start-time-diff op {}, diff {} us.",
        "{}{}：耗时相差最大的是 {}，相差 {} us；开始时间相差最大的是 {}，相差 {} us。",
        i > 0 ? " | " : "", slow_[i].level, found->duration.name,
        microseconds(found->duration.amount), found->start.name, microseconds(found->start.amount));
  }
  if (findings.empty()) return uncomparedReason(lateness.side);
  return labelOf(lateness.side) + Text::verbatim(lateness.side == Side::Device ? "" : " ") +
         findings;
}

}  // namespace rankscope::recipes
