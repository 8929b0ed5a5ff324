#include "diagnosis/rank_events.hpp"

#include <algorithm>
#include <cmath>

#include "diagnosis/peers.hpp"
#include "diagnosis/step_finding.hpp"
#include "rankscope/matching.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the computing time: with more communication in it, a summary is not believed.
constexpr double kMostMiscounted = 0.01;
/// How far an op's start in the summaries may lie from that of its event.
constexpr Ns kSameStart = 20'000;

/// A fused kernel names no group: it is the tensor-parallel one, or that of the experts.
std::string fusedGroupOf(const RankProfile& rank, KernelClass kind, const RankStep& step) {
  const auto group = std::ranges::find_if(rank.metadata.groups, [&](const GroupInfo& info) {
    return kind == KernelClass::FusedMatmul ? info.role == "tp" : isExpertRole(info.role);
  });
  if (group != rank.metadata.groups.end()) return std::string(kFusedGroup) + group->hash;
  const OpPattern pattern = patternOf(step);
  const bool isKnown = kind == KernelClass::FusedMatmul && !pattern.busiestGroup.empty() &&
                       !pattern.busiestGroup.starts_with(kFusedGroup);
  return std::string(kFusedGroup) +
         (isKnown ? pattern.busiestGroup : std::to_string(pattern.signature));
}

double rateOfMatmuls(const RankProfile& rank, const std::vector<KernelClass>& classes) {
  constexpr int kSampled = 64;
  double operations = 0;
  double time = 0;
  int count = 0;
  for (std::size_t row = 0; row < classes.size() && count < kSampled; ++row) {
    if (classes[row] != KernelClass::Matmul) continue;
    ++count;
    operations += operationsOf(rank.kernels[row]).value_or(0);
    time += static_cast<double>(rank.kernels[row].span.length());
  }
  return time > 0 ? operations / time : 0;
}

}  // namespace

RankEvents::RankEvents(const RankProfile& profile, const StepPlan& plan)
    : rank(profile), time(profile) {
  if (const auto shift = plan.shifts.find(rank.info.rank); shift != plan.shifts.end())
    shift_ = shift->second;
  for (auto& [id, summary] : stepsOf(rank)) {
    if (plan.cutsPeriods) {
      cut(summary, shift_);
    } else {
      steps[id + shift_].summary = std::move(summary);
    }
  }
  for (const CommOp& op : rank.commOps) {
    if (const auto launch = launchTimeOf(rank, op))
      opLaunches_.emplace_back(op.span.start, *launch);
  }

  double counted = 0;
  double miscounted = 0;
  std::vector<std::pair<Row, Step*>> fused;
  for (Row row = 0; row < std::ssize(rank.kernels); ++row) {
    const Kernel& kernel = rank.kernels[row];
    Step* step = time.isOnDevice(kernel) ? stepOf(kernel) : nullptr;
    if (step == nullptr) continue;
    if (isCompute(time.classes[row])) {
      step->kernels.push_back(row);
      step->work.push_back(
          {kernel.span, launchTimeOf(rank, kernel), 0, workKindOf(time.classes[row])});
      counted += static_cast<double>(kernel.span.length());
    } else {
      miscounted += static_cast<double>(kernel.span.length());
      if (isFused(time.classes[row])) fused.emplace_back(row, step);
    }
  }
  double summarized = 0;
  for (const auto& entry : steps) summarized += entry.second.summary.computing;
  summariesMislead = miscounted > kMostMiscounted * counted &&
                     (!fused.empty() || summarized > counted * (1 + kMostMiscounted));
  if (plan.recounts && !fused.empty()) {
    operationsPerNs_ = rateOfMatmuls(rank, time.classes);
    for (const auto& [row, step] : fused) addFusedOp(row, *step);
    std::ranges::sort(opLaunches_);
  }
  findWindows();
  for (auto& entry : steps) {
    if (plan.recounts || plan.cutsPeriods) recount(entry.second);
  }
}

void RankEvents::cut(const RankStep& capture, StepId shift) {
  // Numbers stay clear of `kNoStep` whatever the shift.
  constexpr StepId kFirst = 1'000'000;
  isCut_ = true;
  const std::vector<Ns> bounds = findPeriods(capture);
  auto op = capture.ops.begin();
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    const StepId id = kFirst + shift + static_cast<StepId>(i) - 1;
    RankStep& step =
        steps[id].summary = {.span = {bounds[i - 1], bounds[i]}, .groups = capture.groups};
    stepsByEnd_[bounds[i]] = id;
    for (; op != capture.ops.end() && op->span.start < bounds[i]; ++op) {
      if (op->span.start >= bounds[i - 1]) step.ops.push_back(*op);
    }
    // What only the whole capture's summaries tell is shared out.
    const double share =
        static_cast<double>(step.span.length()) / static_cast<double>(capture.span.length());
    step.computing = capture.computing / static_cast<double>(bounds.size() - 1) *
                     static_cast<double>(bounds.back() - bounds.front()) /
                     static_cast<double>(capture.span.length());
    step.idle = std::max(
        0.0, static_cast<double>(step.span.length() - IntervalSet::covering(step.ops).length()) -
                 step.computing);
    step.links = capture.links;
    for (LinkUse& use : step.links) {
      use.megabytes *= share;
      use.milliseconds *= share;
    }
  }
}

RankEvents::Step* RankEvents::stepOf(const DeviceEvent& event) {
  if (isCut_) {
    const auto later = stepsByEnd_.upper_bound(event.span.start);
    if (later == stepsByEnd_.end()) return nullptr;
    Step& step = steps.at(later->second);
    return event.span.start >= step.summary.span.start ? &step : nullptr;
  }
  const auto found =
      steps.find(steps.contains(kNoStep) && steps.size() == 1 ? kNoStep : event.step + shift_);
  return found == steps.end() ? nullptr : &found->second;
}

/// A fused matmul's own work is what a plain one would take. It comes before the exchange, unless
/// that gathers its input.
void RankEvents::addFusedOp(Row row, Step& step) {
  const Kernel& kernel = rank.kernels[row];
  const KernelClass kind = time.classes[row];
  RankStep& summary = step.summary;
  const bool gathers = containsIgnoringCase(kernel.typeOrName().view(), "allgather");
  const double operations = operationsPerNs_ > 0 ? operationsOf(kernel).value_or(0) : 0;
  const Ns own = operations > 0 ? std::min<Ns>(kernel.span.length(),
                                               std::llround(operations / operationsPerNs_))
                                : 0;
  const Ns border = gathers ? kernel.span.end - own : kernel.span.start + own;
  const Interval before{kernel.span.start, border};
  const Interval after{border, kernel.span.end};
  const std::optional<Ns> launch = launchTimeOf(rank, kernel);
  if (own > 0) step.work.push_back({gathers ? after : before, launch, 0, WorkKind::Cube});
  if (own > 0) fusedWork.emplace_back(row, own);
  if (launch) opLaunches_.emplace_back((gathers ? before : after).start, *launch);

  auto& [group, count] = step.fusedGroups[kind];
  if (count == 0) group = summary.groupIndex(fusedGroupOf(rank, kind, summary));
  const OpKind opKind = kind == KernelClass::FusedExchange ? OpKind::AllToAll
                        : gathers                          ? OpKind::AllGather
                                                           : OpKind::AllReduce;
  summary.ops.push_back(
      {gathers ? before : after, nameKey(std::to_string(count++)), 0, group, opKind});
}

void RankEvents::findWindows() {
  const Step* previous = nullptr;
  StepId previousId = kNoStep;
  for (auto& [id, step] : steps) {
    RankStep& summary = step.summary;
    summary.sortOps();
    std::ranges::stable_sort(step.work, {}, [](const Launched& piece) { return piece.span.start; });
    Interval busy =
        (IntervalSet::covering(step.work) | IntervalSet::covering(summary.ops)).extent();
    const auto marked =
        std::ranges::lower_bound(rank.stepWindows, id - shift_, {}, &StepWindow::step);
    const bool isMarked =
        !isCut_ && marked != rank.stepWindows.end() && marked->step == id - shift_;
    // The summary tells whether the step follows the one before, or a break in the capture.
    const bool follows = previous != nullptr && previousId + 1 == id &&
                         (summary.ops.empty() || previous->summary.span.end == summary.span.start);
    const Ns lead = std::max<Ns>(0, summary.span.length() - busy.length());
    step.window = {follows ? std::min(previous->window.end, busy.start) : busy.start - lead,
                   busy.end};
    if (isCut_) step.window = summary.span;
    // Nothing else tells how long a lone step is.
    if (isMarked && steps.size() == 1) step.window.end = std::max(busy.end, marked->span.end);

    Ns lastLaunch = step.window.start;
    std::optional<Ns> firstLaunch;
    for (const Launched& piece : step.work) {
      if (!piece.launch) continue;
      lastLaunch = firstLaunch ? std::max(lastLaunch, *piece.launch) : *piece.launch;
      firstLaunch = firstLaunch.value_or(*piece.launch);
    }
    const auto later = std::ranges::upper_bound(opLaunches_, std::pair(step.window.end, Ns{0}));
    if (later != opLaunches_.begin()) lastLaunch = std::max(lastLaunch, later[-1].second);
    const Ns begun = follows    ? previous->hostWindow.end
                     : isMarked ? marked->span.start
                                : step.window.start;
    step.hostWindow = {std::min(begun, firstLaunch.value_or(begun)),
                       firstLaunch ? lastLaunch : step.window.end};
    previous = &step;
    previousId = id;
  }
}

void RankEvents::recount(Step& step) const {
  if (step.kernels.empty()) return;
  RankStep& summary = step.summary;
  const IntervalSet work = IntervalSet::covering(step.work);
  const IntervalSet communication = IntervalSet::covering(summary.ops);
  summary.span = step.window;
  summary.computing = static_cast<double>(work.length());
  summary.overlapped = static_cast<double>((work & communication).length());
  summary.idle =
      static_cast<double>(std::max<Ns>(0, step.window.length() - (work | communication).length()));
}

std::span<const Pause> RankEvents::pausesIn(Interval window) const {
  const auto end = [](const Pause& pause) { return pause.span.end; };
  return {std::ranges::upper_bound(time.pauses, window.start, {}, end),
          std::ranges::upper_bound(time.pauses, std::max(window.start, window.end), {}, end)};
}

Timeline RankEvents::timelineOf(const Step& step) const {
  Activity activity{step.window,
                    step.hostWindow.start,
                    step.work,
                    {},
                    pausesIn({step.hostWindow.start, step.window.end})};
  for (const StepOp& op : step.summary.ops) {
    const auto near =
        std::ranges::lower_bound(opLaunches_, std::pair(op.span.start - kSameStart, Ns{0}));
    const bool isLaunched = near != opLaunches_.end() && near->first <= op.span.start + kSameStart;
    activity.ops.push_back(
        {op.span, isLaunched ? std::optional(std::min(near->second, op.span.start)) : std::nullopt,
         queueOf(op.group, op.kind)});
  }
  return diagnosis::timelineOf(activity);
}

}  // namespace rankscope::diagnosis
