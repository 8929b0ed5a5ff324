#include "report/cluster/detail.hpp"

#include <algorithm>

namespace rankscope::report {
namespace {

constexpr std::size_t kExcerptKernels = 32;
constexpr std::size_t kExcerptSlices = 1000;
/// Two for each kernel, from CANN and from the framework, and as many for communication.
constexpr std::size_t kExcerptFlows = 4 * kExcerptKernels;
/// A longer gap is a stall of its own, not the mark of slow dispatch.
constexpr Ns kShortGap = 1'000'000;
/// Of a step: about three pixels each.
constexpr Ns kIdleBins = 300;

Parts partsFor(const DetailRequest& request) {
  Parts parts;
  if (request.ops) parts |= Part::StepTimes | Part::OpSummaries | Part::CommOpsIfNoSummaries;
  if (request.idle) parts |= Part::Kernels | Part::CommOps;
  if (request.kernels) parts |= Part::Kernels;
  if (request.kernels && !request.kernels->empty()) parts |= Part::EventSteps;
  if (request.excerpt) {
    parts |= Part::Kernels | Part::CommOps | Part::CannCalls | Part::FrameworkCalls |
             Part::GcPauses | Part::EventSteps;
  }
  return parts;
}

/// Each kernel of the step, from the end of the kernel before it where there is one.
std::vector<Interval> turnsOf(const RankProfile& rank, StepId step) {
  std::vector<Interval> turns;
  std::optional<Ns> previousEnd;
  for (const Kernel& kernel : rank.kernels) {
    const Ns start = std::min(kernel.span.start, previousEnd.value_or(kernel.span.start));
    if (kernel.step == step) turns.push_back({start, kernel.span.end});
    previousEnd = std::max(kernel.span.end, previousEnd.value_or(kernel.span.end));
  }
  return turns;
}

/// The first of the run of turns with the largest share of idle time. A stall is put in its middle.
std::size_t idlestRun(std::span<const Interval> turns, const IntervalSet& idle,
                      bool seeksOneStall) {
  std::vector<Ns> gaps;
  for (const Interval turn : turns) gaps.push_back(idle.clippedTo(turn).length());
  if (seeksOneStall) {
    const std::size_t longest = std::ranges::max_element(gaps) - gaps.begin();
    return longest - std::min(longest, kExcerptKernels / 2);
  }
  std::vector<Ns> idleBefore{0};
  for (const Ns gap : gaps) idleBefore.push_back(idleBefore.back() + std::min(gap, kShortGap));
  const auto idleShare = [&](std::size_t first) {
    const std::size_t end = first + kExcerptKernels;
    return static_cast<double>(idleBefore[end] - idleBefore[first]) /
           static_cast<double>(std::max<Ns>(1, turns[end - 1].end - turns[first].start));
  };
  std::size_t best = 0;
  for (std::size_t first = 1; first + kExcerptKernels <= turns.size(); ++first) {
    if (idleShare(first) > idleShare(best)) best = first;
  }
  return best;
}

/// Leaves the outermost slices of each lane, but no step's own, and none that holds both the window
/// and other slices. A host far ahead makes thousands of calls; the shortest of those go too,
/// as do the later launches.
void thinOut(Timeline& timeline, Interval window) {
  std::vector<Slice> kept;
  std::vector<std::optional<std::size_t>> lastOfLane(timeline.lanes.size());
  for (const Slice& slice : timeline.slices) {
    if (timeline.strings[slice.name].starts_with("ProfilerStep#")) continue;
    std::optional<std::size_t>& last = lastOfLane[slice.lane];
    if (last && kept[*last].span.holds(window)) {
      kept[*last] = slice;
    } else if (!last || !kept[*last].span.holds(slice.span)) {
      last = kept.size();
      kept.push_back(slice);
    }
  }
  std::ranges::stable_sort(kept, std::greater(), [&](const Slice& slice) {
    return std::pair(timeline.lanes[slice.lane].kind >= LaneKind::Kernel, slice.span.length());
  });
  kept.resize(std::min(kept.size(), kExcerptSlices));
  timeline.slices = std::move(kept);
  std::ranges::stable_sort(timeline.flows, {}, &Flow::to);
  timeline.flows.resize(std::min(timeline.flows.size(), kExcerptFlows));
}

std::optional<Excerpt> excerptOf(const RankProfile& rank, const ExcerptRequest& request) {
  const std::vector<Interval> turns = turnsOf(rank, request.step);
  if (turns.empty()) return std::nullopt;
  const IntervalSet busy = rank.busyTime();
  Excerpt excerpt;
  excerpt.firstKernel = request.firstKernel ? std::min(*request.firstKernel, turns.size() - 1)
                                            : idlestRun(turns, busy.gaps(), request.seeksOneStall);
  const std::size_t end = std::min(turns.size(), excerpt.firstKernel + kExcerptKernels);
  excerpt.window = turns[excerpt.firstKernel];
  for (std::size_t turn = excerpt.firstKernel; turn < end; ++turn) {
    excerpt.window.end = std::max(excerpt.window.end, turns[turn].end);
  }
  if (request.length) excerpt.window.end = excerpt.window.start + *request.length;
  excerpt.idle = excerpt.window.length() - busy.clippedTo(excerpt.window).length();
  excerpt.timeline = timelineOf(rank, excerpt.window);
  thinOut(excerpt.timeline, excerpt.window);
  return excerpt;
}

std::vector<Interval> idleIn(Interval step, const IntervalSet& busy) {
  const IntervalSet idle = IntervalSet({step}) - busy;
  const Ns width = step.length() / kIdleBins + 1;
  std::vector<Interval> stretches;
  for (Ns start = step.start; start < step.end; start += width) {
    const IntervalSet own = idle.clippedTo({start, start + width});
    if (own.intervals().empty()) continue;
    const Ns first = own.intervals().front().start;
    if (stretches.empty() || stretches.back().end < first) stretches.push_back({first, first});
    stretches.back().end += own.length();
  }
  return stretches;
}

}  // namespace

std::vector<Detail> readDetails(Cluster& cluster, const DetailVisit& visit,
                                std::span<const int> ranks, const DetailRequest& request) {
  std::vector<Detail> details(ranks.size());
  for (auto& [rank, detail] : visit.run(cluster, ranks, partsFor(request), request))
    details[std::ranges::find(ranks, rank) - ranks.begin()] = std::move(detail);
  return details;
}

Detail detailOf(const RankProfile& rank, const DetailRequest& request) {
  Detail detail;
  if (request.ops) detail.ops = std::move(diagnosis::stepsOf(rank)[*request.ops]);
  if (request.idle && !rank.kernels.empty()) detail.idle = idleIn(detail.ops.span, rank.busyTime());
  if (request.kernels) {
    detail.kernelsByType = totalKernels(rank, KernelKey::Type, *request.kernels);
    detail.kernelsByShape = totalKernels(rank, KernelKey::NameAndShapes, *request.kernels);
  }
  if (request.excerpt) detail.excerpt = excerptOf(rank, *request.excerpt);
  return detail;
}

}  // namespace rankscope::report
