#include "diagnosis/step/passes.hpp"

#include <algorithm>

#include "diagnosis/budget/axes.hpp"
#include "diagnosis/step/graph.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the longest op of its like: a shorter one carries a loss or a norm.
constexpr double kLeastBucket = 0.05;
/// Passes whose work lies this close are alike; a backward pass has twice that of a forward pass.
constexpr double kLikeWork = 1.3;
/// A pass may lose this many times as much as the quicker of its like.
constexpr double kUsualLoss = 2;

/// From one exchange with another stage to the end of the next.
struct Pass {
  double time = 0;  ///< without the waiting for other stages
  double work = 0;
  double transfer = 0;

  /// Idle, or waiting for ranks of its own stage.
  double lost() const { return time - work - transfer; }
};

double transferOf(const Graph& graph, const Op& op) {
  return static_cast<double>(op.end - op.heldFrom - graph.waitOf(op));
}

/// By op: the work since the one before was issued.
std::vector<double> workBeforeOps(const Track& track) {
  std::vector<double> work(track.opCount + 1);
  Index position = 0;
  for (const Stretch& stretch : track.timeline.stretches) {
    work[position] += stretch.work;
    if (stretch.issues != kNone) ++position;
  }
  return work;
}

std::vector<Pass> passesOf(const Graph& graph, const Track& track, const Peers& peers) {
  const std::span<const Op> ops = graph.opsOf(track);
  const auto isExchange = [](const Op& op) { return isPointToPoint(op.kind); };
  const auto end = std::find_if(ops.rbegin(), ops.rend(), isExchange).base() - ops.begin();
  if (end == 0) return {};

  // Only the first stage works before it has received, and after its last exchange.
  const bool isFirstStage = track.role.cohort == 0;
  const std::vector<double> work = workBeforeOps(track);
  std::vector<Pass> passes(1);
  if (!isFirstStage) passes.back() = {-ops.front().gap, -work.front()};
  std::vector<Index> groups;
  for (Index position = 0; position < end; ++position) {
    const Op& op = ops[position];
    const bool spansStages =
        op.waitsOn != kNone && graph.channels[graph.meetings[op.waitsOn].channel].spansStages;
    const auto held =
        static_cast<double>(op.end - op.heldFrom - (spansStages ? graph.waitOf(op) : 0));
    passes.back().time += op.gap + held;
    passes.back().work += work[position];
    passes.back().transfer += transferOf(graph, op);
    if (isExchange(op)) passes.emplace_back();
    if (std::ranges::count(groups, op.group) == 0) groups.push_back(op.group);
  }
  // The last backward pass ends with the first op that no earlier pass had.
  std::erase_if(groups,
                [&](Index group) { return group != kNone && axisOf(peers.groups[group]) == "dp"; });
  for (auto position = end; isFirstStage && position < track.opCount; ++position) {
    const Op& op = ops[position];
    const bool isOfPass = std::ranges::count(groups, op.group) > 0;
    passes.back().time += op.gap + static_cast<double>(isOfPass ? op.end - op.heldFrom : 0);
    passes.back().work += work[position];
    passes.back().transfer += isOfPass ? transferOf(graph, op) : 0;
    if (!isOfPass && op.heldFrom == op.start) break;
  }
  return passes;
}

}  // namespace

double passTimeOf(const Graph& graph, const Track& track, const Peers& peers) {
  std::vector<Pass> passes = passesOf(graph, track, peers);
  std::ranges::stable_sort(passes, {}, &Pass::work);
  double time = 0;
  for (auto first = passes.begin(); first != passes.end();) {
    auto last = first + 1;
    while (last != passes.end() && last->work <= kLikeWork * last[-1].work) ++last;
    // What its like suffer too is part of a pass; a pause that comes once a step is not.
    std::vector<double> losses;
    std::transform(first, last, std::back_inserter(losses), std::mem_fn(&Pass::lost));
    const double usual = std::max(0.0, kUsualLoss * lowerQuartile(losses));
    for (; first != last; ++first) time += first->time - std::max(0.0, first->lost() - usual);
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
