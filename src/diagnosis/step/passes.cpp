#include "diagnosis/step/passes.hpp"

#include <algorithm>

#include "diagnosis/budget/axes.hpp"
#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the longest op of its like: a shorter one carries a loss or a norm.
constexpr double kLeastBucket = 0.05;

}  // namespace

double passTimeOf(const Graph& graph, const Track& track, const Peers& peers) {
  const std::span<const Op> ops = graph.opsOf(track);
  const auto isExchange = [](const Op& op) { return isPointToPoint(op.kind); };
  const auto end = std::find_if(ops.rbegin(), ops.rend(), isExchange).base();
  if (end == ops.begin()) return 0;

  // Only the first stage works before it has received, and after its last exchange.
  const bool isFirstStage = track.role.cohort == 0;
  double time = isFirstStage ? 0 : -ops.front().gap;
  std::vector<Index> groups;
  for (const Op& op : std::span(ops.begin(), end)) {
    const bool spansStages =
        op.waitsOn != kNone && graph.channels[graph.meetings[op.waitsOn].channel].spansStages;
    time +=
        op.gap + static_cast<double>(op.end - op.heldFrom - (spansStages ? graph.waitOf(op) : 0));
    if (std::ranges::count(groups, op.group) == 0) groups.push_back(op.group);
  }
  std::erase_if(groups,
                [&](Index group) { return group != kNone && axisOf(peers.groups[group]) == "dp"; });
  for (auto op = end; isFirstStage && op != ops.end(); ++op) {
    time += op->gap;
    if (std::ranges::count(groups, op->group) > 0) {
      time += static_cast<double>(op->end - op->heldFrom);
    } else if (op->heldFrom == op->start) {
      break;
    }
  }
  return time;
}

Buckets& Buckets::operator+=(const Buckets& more) {
  time += more.time;
  background += more.background;
  last += more.last;
  ownBetween += more.ownBetween;
  megabytes += more.megabytes;
  return *this;
}

std::map<std::pair<Index, Flow>, Buckets> bucketsOf(const Graph& graph, const Track& track) {
  struct Seen {
    Buckets buckets;
    double longest = 0;
    double ownAtFirst = 0;
  };
  std::map<std::pair<Index, Flow>, Seen> all;
  double own = 0;
  for (const Op& op : graph.opsOf(track)) {
    own += op.gap;
    const std::optional<Flow> flow = flowOf(op.kind);
    if (!flow || op.group == kNone) continue;
    auto& [buckets, longest, ownAtFirst] = all[{op.group, *flow}];
    const auto time = static_cast<double>(op.end - std::min(graph.readyOf(op), op.end));
    buckets.time += time;
    buckets.background += op.heldFrom > op.start ? time : 0;
    buckets.megabytes += op.megabytes;
    if (time < kLeastBucket * longest) continue;
    if (longest < kLeastBucket * time) ownAtFirst = own;
    longest = std::max(longest, time);
    buckets.last = time;
    buckets.ownBetween = own - ownAtFirst;
  }
  std::map<std::pair<Index, Flow>, Buckets> found;
  for (const auto& [key, seen] : all) found[key] = seen.buckets;
  return found;
}

}  // namespace rankscope::diagnosis
