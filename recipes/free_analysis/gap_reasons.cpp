#include "recipes/free_analysis/gap_reasons.hpp"

#include <algorithm>

#include "rankscope/pooled.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

/// A task that waited this much longer for its launch than the one before was held up in CANN.
constexpr Ns kLongerWait = 50'000;

Ns startOf(const Task& task) {
  return task.span.start;
}

/// Whether both host calls behind it are known. Marker tasks have none.
bool isDispatched(const Task& task) {
  return task.frameworkCall != kNoRow && task.launch != kNoRow;
}

std::string inMicroseconds(Ns time) {
  return unpadded(usFromNs(time), 3) + " us";
}

/// A task without length still divides the gap, so this is no difference of sets.
Ns longestFreeStretch(Interval gap, const std::vector<const Task*>& tasks) {
  Ns longest = 0;
  Ns freeSince = gap.start;
  for (const Task* task : tasks) {
    longest = std::max(longest, task->span.start - freeSince);
    freeSince = std::max(freeSince, task->span.end);
  }
  return std::max(longest, gap.end - freeSince);
}

/// For tasks that are neither kernels nor communication: copies, events, markers.
Text describeTasks(const std::vector<const Task*>& tasks, Interval gap) {
  DurationGroups byType;
  for (const Task* task : tasks) byType.add({task->type}, task->span.length());
  std::ranges::stable_sort(byType.groups(), std::greater(),
                           [](const DurationGroup& group) { return group.durations.size(); });
  Text sentence = tr("Device task running: ", "设备在运行其他任务：");
  for (const DurationGroup& group : byType.groups()) {
    sentence += tr("{} {} tasks, ", "{} 个 {} 任务，", group.durations.size(),
                   group.key[0].viewOr(kNotAvailable));
  }
  return sentence + tr("max remaining free {}", "其间最长空闲 {}",
                       inMicroseconds(longestFreeStretch(gap, tasks)));
}

}  // namespace

GapExplainer::GapExplainer(const RankProfile& rank) : rank_(rank) {
  ends_.reserve(rank.tasks.size());
  for (const Task& task : rank.tasks) {
    ends_.push_back({task.span.end, isDispatched(task), static_cast<Row>(ends_.size())});
  }
  std::ranges::stable_sort(ends_, {},
                           [](End end) { return std::pair(end.time, end.isDispatched); });
}

GapReason GapExplainer::explain(Interval gap) const {
  if (const auto inside = strictlyInside(gap); !inside.empty()) return {describeTasks(inside, gap)};
  const Task* previous = lastEndingBy(gap.start);
  const Task* next = firstStartingFrom(gap.end);
  if (previous == nullptr || next == nullptr) {
    return {
        tr("Skip free analysis due to no prev or next task.", "之前或之后没有任务，无法分析。")};
  }
  if (!isDispatched(*previous) || !isDispatched(*next)) {
    return {tr("Skip free analysis due to no pytorch dispatch time.",
               "缺少 PyTorch 下发时间，无法分析。")};
  }
  return explainByHost(*previous, *next);
}

GapReason GapExplainer::explainByHost(const Task& previous, const Task& next) const {
  const Ns previousOpEnd = rank_.frameworkCalls[previous.frameworkCall].span.end;
  const Ns nextOpEnd = rank_.frameworkCalls[next.frameworkCall].span.end;
  const Interval previousLaunch = rank_.cannCalls[previous.launch].span;
  const Interval nextLaunch = rank_.cannCalls[next.launch].span;
  const auto because = [&](const Text& cause, Ns time) {
    return GapReason{tr("{} {}", "{} {}", cause, inMicroseconds(time)), nextOpEnd - previousOpEnd,
                     nextLaunch.end - previousLaunch.end};
  };

  const Ns previousWait = previousLaunch.start - previousOpEnd;
  const Ns nextWait = nextLaunch.start - nextOpEnd;
  if (nextWait < previousWait + kLongerWait) {
    return because(
        tr("Idle Pytorch layer: no task dispatched in", "PyTorch 层空闲：未下发任务的时间达"),
        nextOpEnd - previousOpEnd);
  }
  const Ns between = nextLaunch.start - previousLaunch.end;
  const Ns longerLaunch = std::max(previousLaunch.length(), nextLaunch.length());
  return between >= longerLaunch
             ? because(tr("Abnormal CANN layer: long time between two node@launch",
                          "CANN 层异常：两次 node@launch 的间隔达"),
                       between)
             : because(
                   tr("Abnormal CANN layer: long node@launch", "CANN 层异常：node@launch 耗时达"),
                   longerLaunch);
}

const Task* GapExplainer::lastEndingBy(Ns time) const {
  const auto later = std::ranges::upper_bound(ends_, time, {}, &End::time);
  return later == ends_.begin() ? nullptr : &rank_.tasks[later[-1].task];
}

const Task* GapExplainer::firstStartingFrom(Ns time) const {
  const auto first = std::ranges::lower_bound(rank_.tasks, time, {}, startOf);
  if (first == rank_.tasks.end()) return nullptr;
  const auto last = std::ranges::upper_bound(rank_.tasks, first->span.start, {}, startOf);
  const auto dispatched = std::find_if(first, last, isDispatched);
  return &*(dispatched != last ? dispatched : first);
}

std::vector<const Task*> GapExplainer::strictlyInside(Interval gap) const {
  std::vector<const Task*> inside;
  auto task = std::ranges::upper_bound(rank_.tasks, gap.start, {}, startOf);
  for (; task != rank_.tasks.end() && task->span.start < gap.end; ++task) {
    if (task->span.end < gap.end) inside.push_back(&*task);
  }
  return inside;
}

}  // namespace rankscope::recipes
