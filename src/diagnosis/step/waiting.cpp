#include "diagnosis/step/waiting.hpp"

#include <algorithm>
#include <map>

namespace rankscope::diagnosis {
namespace {

/// Running sums along each track of what an op took beyond the norm, up to and with that op.
struct Excess {
  std::vector<double> work;
  std::vector<double> wait;
  std::vector<Index> previousInChannel;

  Excess(const Graph& graph, const Norms& norms)
      : work(graph.ops.size()), wait(graph.ops.size()), previousInChannel(graph.ops.size(), kNone) {
    for (const Track& track : graph.tracks) {
      const std::span<const OpNorm> usual = norms.of(track);
      std::map<Index, Index> lastInChannel;
      double worked = 0;
      double waited = 0;
      for (Index position = 0; position < track.opCount; ++position) {
        const Index index = track.firstOp + position;
        const Op& op = graph.ops[index];
        const OpNorm norm = usual.empty() ? OpNorm{op.gap} : usual[position];
        worked += op.gap - norm.gap;
        waited += std::max(0.0, static_cast<double>(graph.waitOf(op)) - norm.wait);
        work[index] = worked;
        wait[index] = waited;
        if (op.waitsOn == kNone) continue;
        const auto last =
            lastInChannel.try_emplace(graph.meetings[op.waitsOn].channel, kNone).first;
        previousInChannel[index] = std::exchange(last->second, index);
      }
    }
  }
};

}  // namespace

Waiting attributeWaiting(const Graph& graph, const Norms& norms) {
  const Excess excess(graph, norms);
  Waiting waiting{std::vector<double>(graph.tracks.size()),
                  std::vector<double>(graph.tracks.size())};
  std::vector<double> load(graph.meetings.size());
  std::vector<double> longest(graph.meetings.size());
  for (const Op& op : graph.ops) {
    if (op.waitsOn == kNone) continue;
    const auto wait = static_cast<double>(graph.waitOf(op));
    waiting.suffered[op.track] += wait;
    load[op.waitsOn] += wait;
    longest[op.waitsOn] = std::max(longest[op.waitsOn], wait);
  }

  // Backward through the step. A track's `rate` is the load that each nanosecond of its excess
  // waiting takes on; `rateEnds` takes it off again where the stretch that it applies to began.
  std::vector<double> rate(graph.tracks.size());
  std::vector<double> rateEnds(graph.ops.size());
  for (auto next = graph.order.rbegin(); next != graph.order.rend(); ++next) {
    const Index index = *next;
    const Index track = graph.ops[index].track;
    const auto previous = [&](Index op) {
      return op == graph.tracks[track].firstOp ? kNone : op - 1;
    };
    const Index before = previous(index);
    const Index since = excess.previousInChannel[index];
    const auto sumAt = [](const std::vector<double>& sums, Index op) {
      return op == kNone ? 0 : sums[op];
    };
    const double worked = std::max(0.0, excess.work[index] - sumAt(excess.work, since));
    const double waited = sumAt(excess.wait, before) - sumAt(excess.wait, since);
    for (const Index meeting : graph.fedBy(index)) {
      if (graph.meetings[meeting].latest != index || longest[meeting] <= 0) continue;
      const double own = std::min(1.0, worked / longest[meeting]);
      const double upstream = std::min(1 - own, waited / longest[meeting]);
      waiting.caused[track] += load[meeting] * own;
      if (upstream <= 0) continue;
      rate[track] += load[meeting] * upstream / waited;
      if (since != kNone) rateEnds[since] += load[meeting] * upstream / waited;
    }
    if (before == kNone) continue;
    rate[track] -= rateEnds[before];
    const double beyondNorm = excess.wait[before] - sumAt(excess.wait, previous(before));
    if (beyondNorm > 0) load[graph.ops[before].waitsOn] += rate[track] * beyondNorm;
  }

  for (std::size_t track = 0; track < graph.tracks.size(); ++track) {
    waiting.unattributed += waiting.suffered[track] - waiting.caused[track];
  }
  return waiting;
}

}  // namespace rankscope::diagnosis
