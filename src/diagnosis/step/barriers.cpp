#include "diagnosis/step/barriers.hpp"

#include <algorithm>

namespace rankscope::diagnosis {
namespace {

/// Of the step: the shortest stall that counts, and how closely stalls end to be one barrier.
constexpr double kShortestStall = 0.01;
constexpr double kSameMoment = 0.003;

struct Stall {
  Ns end;
  Ns length;
  Index op;
};

/// The track's longest gap, if it must be mostly idle time.
std::optional<Stall> stallOf(const Graph& graph, const Track& track) {
  const std::span<const Op> ops = graph.opsOf(track);
  std::optional<Stall> longest;
  for (Index position = 1; position < track.opCount; ++position) {
    const Op& op = ops[position];
    if (op.isBackground || (longest && op.gap <= longest->length)) continue;
    longest = {op.start, op.gap, track.firstOp + position};
  }
  if (!longest) return std::nullopt;
  const auto gap = static_cast<double>(longest->length);
  if (track.idle < gap / 2 || gap < track.idle / 2 ||
      gap < kShortestStall * static_cast<double>(track.span.length())) {
    return std::nullopt;
  }
  longest->length = static_cast<Ns>(std::min(gap, track.idle));
  return longest;
}

/// A fault stalls one host. A slow file system stalls all readers equally long, as the step begins.
bool isBarrier(const Graph& graph, std::span<const Stall> stalls, Ns tolerance) {
  const auto trackOf = [&](const Stall& stall) -> const Track& {
    return graph.tracks[graph.ops[stall.op].track];
  };
  const Track& first = trackOf(stalls.front());
  if (std::all_of(stalls.begin(), stalls.end(), [&](const Stall& stall) {
        return trackOf(stall).role.host == first.role.host;
      })) {
    return false;
  }
  const auto [shortest, longest] =
      std::minmax_element(stalls.begin(), stalls.end(),
                          [](const Stall& a, const Stall& b) { return a.length < b.length; });
  return longest->length - shortest->length > 3 * tolerance ||
         stalls.front().end - stalls.front().length > first.span.start + first.span.length() / 4;
}

}  // namespace

void findHiddenBarriers(Graph& graph) {
  std::vector<Stall> stalls;
  for (const Track& track : graph.tracks) {
    if (const auto stall = stallOf(graph, track)) stalls.push_back(*stall);
  }
  std::stable_sort(stalls.begin(), stalls.end(),
                   [](const Stall& a, const Stall& b) { return a.end < b.end; });
  const auto tolerance =
      static_cast<Ns>(kSameMoment * static_cast<double>(graph.tracks.front().span.length()));
  for (auto first = stalls.begin(); first != stalls.end();) {
    const auto last = std::find_if(first, stalls.end(), [&](const Stall& stall) {
      return stall.end > first->end + tolerance;
    });
    const std::span<const Stall> together(first, last);
    first = last;
    if (!isBarrier(graph, together, tolerance)) continue;
    for (const Stall& stall : together) {
      Op& op = graph.ops[stall.op];
      Track& track = graph.tracks[op.track];
      op.gap -= stall.length;
      if (op.second == Op::Second::Binding) op.second = Op::Second::Queued;
      track.hiddenWait = static_cast<double>(stall.length);
      track.idle -= track.hiddenWait;
    }
  }
}

}  // namespace rankscope::diagnosis
