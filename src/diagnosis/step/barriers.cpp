#include "diagnosis/step/barriers.hpp"

#include <algorithm>
#include <limits>

namespace rankscope::diagnosis {
namespace {

/// Of a stall: how closely it must end with another event to have waited for it. Hosts leave a
/// barrier up to `kWakeUp` apart.
constexpr double kSameMoment = 0.02;
constexpr double kWakeUp = 300'000;

/// A stall as every shard sees it. Pointer-free.
struct TrackStall {
  Stall stall;
  int rank = 0;
  int cohort = 0;
  Index opCount = 0;
  Index position = kNone;  ///< of the op that the track issues next; `kNone` after its last
  Op next{};

  Ns end() const { return stall.span.end; }
  Ns length() const { return stall.span.length(); }
  Ns tolerance() const {
    const auto time = static_cast<double>(length());
    return static_cast<Ns>(std::min(time / 8, std::max(kWakeUp, kSameMoment * time)));
  }
};

/// Those of all shards, by their ends.
std::vector<TrackStall> stallsOf(const Graph& graph) {
  std::vector<TrackStall> stalls;
  for (const Track& track : graph.tracks) {
    for (const Stall& stall : track.timeline.stalls) {
      TrackStall stalled{stall, track.rank, track.role.cohort, track.opCount};
      const auto later = std::span(track.timeline.stretches).subspan(stall.stretch);
      const auto issuing = std::ranges::find_if(later, [](auto& s) { return s.issues != kNone; });
      if (issuing != later.end()) {
        stalled.position = issuing->issues;
        stalled.next = graph.opsOf(track)[stalled.position];
      }
      stalls.push_back(stalled);
    }
  }
  stalls = graph.shards.concatenate(std::move(stalls));
  std::ranges::stable_sort(stalls, {}, [](auto& s) { return std::pair(s.end(), s.rank); });
  return stalls;
}

/// Stalls that end together.
using Moment = std::span<const TrackStall>;

std::vector<Moment> momentsOf(std::span<const TrackStall> stalls) {
  std::vector<Moment> moments;
  for (auto first = stalls.begin(); first != stalls.end();) {
    auto last = first + 1;
    while (last != stalls.end() &&
           last->end() - last[-1].end() <= std::min(last->tolerance(), last[-1].tolerance())) {
      ++last;
    }
    moments.emplace_back(first, last);
    first = last;
  }
  return moments;
}

const TrackStall& longestOf(Moment moment) {
  return *std::ranges::max_element(moment, {}, &TrackStall::length);
}

/// The meeting of its next op, if this shard has a part in it.
Index meetingAfter(const Graph& graph, const TrackStall& stalled) {
  const Index meeting = stalled.next.waitsOn;
  return meeting < graph.sharedMeetings || graph.trackOf(stalled.rank) != nullptr ? meeting : kNone;
}

/// By meeting, its ops that `stalls` might have waited for.
using Arrivals = std::vector<std::vector<Index>>;

Arrivals arrivalsAfter(const Graph& graph, std::span<const TrackStall> stalls) {
  Arrivals arrivals(graph.meetings.size());
  std::vector<bool> isWanted(graph.meetings.size());
  for (const TrackStall& stalled : stalls) {
    if (const Index meeting = meetingAfter(graph, stalled); meeting != kNone)
      isWanted[meeting] = true;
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
  const Index meeting = meetingAfter(graph, stalled);
  return meeting != kNone && std::ranges::any_of(arrivals[meeting], [&](Index other) {
           const Op& partner = graph.ops[other];
           if (std::abs(partner.start - stalled.next.start) > stalled.tolerance()) return false;
           const Track& track = graph.tracks[partner.track];
           const auto length = static_cast<double>(stalled.length());
           return partner.gap < stalled.next.gap - length / 2 || track.idle < length / 2;
         });
}

/// When the last other rank of its stage reached that point of the program.
Ns lastOfStage(const Graph& graph, const TrackStall& stalled,
               std::span<const Track* const> cohort) {
  Ns last = std::numeric_limits<Ns>::min();
  if (stalled.position == kNone) return last;
  const float work = stalled.next.gap - static_cast<float>(stalled.length());
  for (const Track* peer : cohort) {
    if (peer->rank == stalled.rank || peer->opCount != stalled.opCount) continue;
    const Op& same = graph.opsOf(*peer)[stalled.position];
    last = std::max(last, same.start - static_cast<Ns>(std::max(0.0F, same.gap - work)));
  }
  return last;
}

/// What other ranks did at a moment, as seen from its longest stall. Pointer-free.
struct Others {
  bool partnerArrives = false;
  Ns lastOfStage = 0;

  bool completeStageAt(const TrackStall& stalled) const {
    return lastOfStage > stalled.next.start - stalled.tolerance() &&
           lastOfStage < stalled.next.start + stalled.tolerance();
  }
};

/// Parallel to `moments`.
std::vector<Others> othersAt(std::span<const Moment> moments, const Arrivals& arrivals,
                             const Graph& graph) {
  const auto cohorts = tracksByCohort(graph);
  std::vector<Others> others;
  others.reserve(moments.size());
  for (const Moment moment : moments) {
    const TrackStall& longest = longestOf(moment);
    others.push_back({partnerArrivesThen(graph, arrivals, longest),
                      lastOfStage(graph, longest, cohorts[longest.cohort])});
  }
  return graph.shards.foldRows(std::move(others), [](const Others& a, const Others& b) {
    return Others{a.partnerArrives || b.partnerArrives, std::max(a.lastOfStage, b.lastOfStage)};
  });
}

/// Stalls that began apart and end together had one trigger. A fault that stalls a host, or a slow
/// file system, stalls its victims equally long.
bool beganApart(std::span<const TrackStall> stalls) {
  const auto [shortest, longest] = std::ranges::minmax(stalls, {}, &TrackStall::length);
  return longest.length() - shortest.length() >
         std::max(longest.length() / 4, 3 * longest.tolerance());
}

bool isBarrier(Moment together, const Others& others) {
  // Hosts do not fall silent in step by chance.
  const bool areSilent =
      std::ranges::count_if(together, [](auto& s) { return s.stall.isOfHost; }) > 1;
  return areSilent || beganApart(together) || others.partnerArrives ||
         others.completeStageAt(longestOf(together));
}

void release(Graph& graph, const TrackStall& stalled) {
  const Track* own = graph.trackOf(stalled.rank);
  if (own == nullptr) return;
  Track& track = graph.tracks[own - graph.tracks.data()];
  Stretch& stretch = track.timeline.stretches[stalled.stall.stretch];
  if (stalled.stall.isOfHost) {
    stretch.cause = IdleCause::Barrier;
    return;
  }
  const auto length = static_cast<float>(stalled.length());
  stretch.delay -= length;
  if (stretch.afterLaunch > length) stretch.afterLaunch -= length;
  if (stalled.position != kNone) graph.ops[track.firstOp + stalled.position].gap -= length;
  track.hiddenWait += length;
}

}  // namespace

void findHiddenBarriers(Graph& graph) {
  for (Track& track : graph.tracks) track.hiddenWait = 0;
  const std::vector<TrackStall> stalls = stallsOf(graph);
  if (stalls.empty()) return;
  const std::vector<Moment> moments = momentsOf(stalls);
  const std::vector<Others> others = othersAt(moments, arrivalsAfter(graph, stalls), graph);
  for (std::size_t i = 0; i < moments.size(); ++i) {
    if (!isBarrier(moments[i], others[i])) continue;
    for (const TrackStall& stalled : moments[i]) release(graph, stalled);
  }
  for (Track& track : graph.tracks) {
    for (const Stretch& stretch : track.timeline.stretches)
      track.hiddenWait += stretch.cause == IdleCause::Barrier ? stretch.pause : 0;
    track.hiddenWait = std::min(track.hiddenWait, track.idle);
  }
}

}  // namespace rankscope::diagnosis
