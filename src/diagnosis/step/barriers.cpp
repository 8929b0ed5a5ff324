#include "diagnosis/step/barriers.hpp"

#include <algorithm>
#include <limits>

namespace rankscope::diagnosis {
namespace {

/// Of a stall: how closely it must end with another event to have waited for it. Hosts leave a
/// barrier up to `kWakeUp` apart.
constexpr double kSameMoment = 0.02;
constexpr double kWakeUp = 300'000;

struct TrackStall {
  Track* track;
  Stall stall;

  Ns end() const { return stall.span.end; }
  Ns length() const { return stall.span.length(); }
  Ns tolerance() const {
    const auto time = static_cast<double>(length());
    return static_cast<Ns>(std::min(time / 8, std::max(kWakeUp, kSameMoment * time)));
  }
};

/// The op that the track issues next; `kNone` after its last.
Index opAfter(const TrackStall& stalled) {
  for (const Stretch& stretch :
       std::span(stalled.track->timeline.stretches).subspan(stalled.stall.stretch)) {
    if (stretch.issues != kNone) return stalled.track->firstOp + stretch.issues;
  }
  return kNone;
}

/// By meeting, its ops that `stalls` might have waited for.
using Arrivals = std::vector<std::vector<Index>>;

Arrivals arrivalsAfter(const Graph& graph, std::span<const TrackStall> stalls) {
  Arrivals arrivals(graph.meetings.size());
  std::vector<bool> isWanted(graph.meetings.size());
  for (const TrackStall& stalled : stalls) {
    const Index op = opAfter(stalled);
    if (op != kNone && graph.ops[op].waitsOn != kNone) isWanted[graph.ops[op].waitsOn] = true;
  }
  for (Index op = 0; op < std::ssize(graph.ops); ++op) {
    for (const Index meeting : graph.fedBy(op)) {
      if (isWanted[meeting]) arrivals[meeting].push_back(op);
    }
  }
  return arrivals;
}

/// Whether a partner reached the next op at the same moment without having stalled.
bool partnerArrivesThen(const Graph& graph, const Arrivals& arrivals, const TrackStall& stalled) {
  const Index index = opAfter(stalled);
  if (index == kNone || graph.ops[index].waitsOn == kNone) return false;
  const Op& op = graph.ops[index];
  return std::ranges::any_of(arrivals[op.waitsOn], [&](Index other) {
    const Op& partner = graph.ops[other];
    if (std::abs(partner.start - op.start) > stalled.tolerance()) return false;
    const Track& track = graph.tracks[partner.track];
    const auto length = static_cast<double>(stalled.length());
    return partner.gap < op.gap - length / 2 || track.idle < length / 2;
  });
}

/// Whether the last rank of its stage reached that point of the program just then.
bool stageIsCompleteThen(const Graph& graph, const TrackStall& stalled,
                         std::span<const Track* const> cohort) {
  const Index index = opAfter(stalled);
  if (index == kNone) return false;
  const Op& op = graph.ops[index];
  const float work = op.gap - static_cast<float>(stalled.length());
  Ns last = std::numeric_limits<Ns>::min();
  for (const Track* peer : cohort) {
    if (peer == stalled.track || peer->opCount != stalled.track->opCount) continue;
    const Op& same = graph.opsOf(*peer)[index - stalled.track->firstOp];
    last = std::max(last, same.start - static_cast<Ns>(std::max(0.0F, same.gap - work)));
  }
  return last > op.start - stalled.tolerance() && last < op.start + stalled.tolerance();
}

/// Stalls that began apart and end together had one trigger. A fault that stalls a host, or a slow
/// file system, stalls its victims equally long.
bool beganApart(std::span<const TrackStall> stalls) {
  const auto [shortest, longest] = std::ranges::minmax(stalls, {}, &TrackStall::length);
  return longest.length() - shortest.length() >
         std::max(longest.length() / 4, 3 * longest.tolerance());
}

void release(Graph& graph, const TrackStall& stalled) {
  Stretch& stretch = stalled.track->timeline.stretches[stalled.stall.stretch];
  if (stalled.stall.isOfHost) {
    stretch.cause = IdleCause::Barrier;
    return;
  }
  const auto length = static_cast<float>(stalled.length());
  stretch.delay -= length;
  if (stretch.afterLaunch > length) stretch.afterLaunch -= length;
  if (const Index op = opAfter(stalled); op != kNone) graph.ops[op].gap -= length;
  stalled.track->hiddenWait += length;
}

}  // namespace

void findHiddenBarriers(Graph& graph) {
  std::vector<TrackStall> stalls;
  for (Track& track : graph.tracks) {
    track.hiddenWait = 0;
    for (const Stall& stall : track.timeline.stalls) stalls.push_back({&track, stall});
  }
  if (stalls.empty()) return;
  std::ranges::stable_sort(stalls, {}, &TrackStall::end);
  const Arrivals arrivals = arrivalsAfter(graph, stalls);
  const auto cohorts = tracksByCohort(graph);
  std::vector<TrackStall> waits;
  for (auto first = stalls.begin(); first != stalls.end();) {
    auto last = first + 1;
    while (last != stalls.end() &&
           last->end() - last[-1].end() <= std::min(last->tolerance(), last[-1].tolerance())) {
      ++last;
    }
    const std::span<const TrackStall> together(first, last);
    first = last;
    const auto longest = std::ranges::max_element(together, {}, &TrackStall::length);
    // Hosts do not fall silent in step by chance.
    const bool areSilent =
        std::ranges::count_if(together, [](auto& s) { return s.stall.isOfHost; }) > 1;
    if (!areSilent && !beganApart(together) && !partnerArrivesThen(graph, arrivals, *longest) &&
        !stageIsCompleteThen(graph, *longest, cohorts[longest->track->role.cohort])) {
      continue;
    }
    waits.insert(waits.end(), together.begin(), together.end());
  }
  for (const TrackStall& stalled : waits) release(graph, stalled);
  for (Track& track : graph.tracks) {
    for (const Stretch& stretch : track.timeline.stretches)
      track.hiddenWait += stretch.cause == IdleCause::Barrier ? stretch.pause : 0;
    track.hiddenWait = std::min(track.hiddenWait, track.idle);
  }
}

}  // namespace rankscope::diagnosis
