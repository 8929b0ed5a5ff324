#include "diagnosis/step/waiting.hpp"

#include <algorithm>
#include <functional>

namespace rankscope::diagnosis {
namespace {

/// Of an op: running sums along its track of what ops took beyond the norm, up to and with it.
struct Excess {
  double work = 0;
  double wait = 0;
  double rateEnds = 0;  ///< see `Tracer`
  Index previousInChannel = kNone;
};

std::vector<Excess> excessOf(const Graph& graph, const Norms& norms) {
  std::vector<Excess> excess;
  excess.reserve(graph.ops.size());
  std::vector<Index> lastInChannel(graph.channels.size(), kNone);
  for (const Track& track : graph.tracks) {
    const std::span<const OpNorm> usual = norms.of(track);
    Excess sums;
    for (Index position = 0; position < track.opCount; ++position) {
      const Index index = track.firstOp + position;
      const Op& op = graph.ops[index];
      const OpNorm norm = usual.empty() ? OpNorm{op.gap} : usual[position];
      sums.work += op.gap - norm.gap;
      sums.wait += std::max(0.0, static_cast<double>(graph.waitOf(op)) - norm.wait);
      excess.push_back(sums);
      if (op.waitsOn == kNone) continue;
      const Index last = std::exchange(lastInChannel[graph.meetings[op.waitsOn].channel], index);
      if (last >= track.firstOp) excess.back().previousInChannel = last;
    }
  }
  return excess;
}

/// Goes backward through the step. A track's `rate_` is the load that each nanosecond of its excess
/// waiting takes on; `rateEnds` takes it off again where the stretch that it applies to began.
class Tracer {
 public:
  Tracer(const Graph& graph, const Norms& norms)
      : graph_(graph),
        excess_(excessOf(graph, norms)),
        waiting_{std::vector<double>(graph.tracks.size()),
                 std::vector<double>(graph.tracks.size())},
        loads_(graph.meetings.size()),
        rate_(graph.tracks.size()) {}

  Waiting run() && {
    for (const Op& op : graph_.ops) {
      if (op.waitsOn == kNone) continue;
      const auto wait = static_cast<double>(graph_.waitOf(op));
      waiting_.suffered[op.track] += wait;
      loads_[op.waitsOn] = loads_[op.waitsOn] + Load{wait, wait};
    }
    for (std::size_t lap = graph_.laps.size(); lap-- > 0;) {
      graph_.shards.foldAt(graph_.laps[lap].completes, loads_, std::plus());
      const std::size_t first = lap == 0 ? 0 : graph_.laps[lap - 1].end;
      for (std::size_t place = graph_.laps[lap].end; place-- > first;) {
        graph_.prefetch(place - kLookAhead, graph_.ops, graph_.feedStarts, excess_);
        pass(graph_.order[place]);
      }
    }
    for (std::size_t track = 0; track < graph_.tracks.size(); ++track)
      waiting_.unattributed += waiting_.suffered[track] - waiting_.caused[track];
    return std::move(waiting_);
  }

 private:
  /// The waits that a meeting answers for.
  struct Load {
    double total = 0;
    double longest = 0;  ///< of those at the meeting itself

    Load operator+(const Load& more) const {
      return {total + more.total, std::max(longest, more.longest)};
    }
  };

  void pass(Index index) {
    const Index track = graph_.ops[index].track;
    const auto previous = [&](Index op) {
      return op == graph_.tracks[track].firstOp ? kNone : op - 1;
    };
    const Index before = previous(index);
    const Index since = excess_[index].previousInChannel;
    const auto sumsAt = [&](Index op) { return op == kNone ? Excess() : excess_[op]; };
    const double worked = std::max(0.0, excess_[index].work - sumsAt(since).work);
    const double waited = sumsAt(before).wait - sumsAt(since).wait;
    for (const Index meeting : graph_.fedBy(index)) {
      const auto [load, longest] = loads_[meeting];
      if (graph_.meetings[meeting].latest != index || longest <= 0) continue;
      const double own = std::min(1.0, worked / longest);
      const double upstream = std::min(1 - own, waited / longest);
      waiting_.caused[track] += load * own;
      if (upstream <= 0) continue;
      rate_[track] += load * upstream / waited;
      if (since != kNone) excess_[since].rateEnds += load * upstream / waited;
    }
    if (before == kNone) return;
    rate_[track] -= excess_[before].rateEnds;
    const double beyondNorm = excess_[before].wait - sumsAt(previous(before)).wait;
    if (beyondNorm > 0) loads_[graph_.ops[before].waitsOn].total += rate_[track] * beyondNorm;
  }

  const Graph& graph_;
  std::vector<Excess> excess_;
  Waiting waiting_;
  std::vector<Load> loads_;  ///< by meeting
  std::vector<double> rate_;
};

}  // namespace

Waiting attributeWaiting(const Graph& graph, const Norms& norms) {
  return Tracer(graph, norms).run();
}

}  // namespace rankscope::diagnosis
