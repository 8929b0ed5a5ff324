#include "diagnosis/step/sequence.hpp"

#include <algorithm>
#include <map>

namespace rankscope::diagnosis {
namespace {

/// An op that starts this soon after another's end was queued behind it.
constexpr Ns kQueueDelay = 100'000;
/// Transfers that start this close were posted together.
constexpr Ns kPostedTogether = 500'000;

using Queue = std::pair<Index, OpKind>;

/// An op may seem to outlast the start of the next a little through errors of measurement.
bool outlastsStartOf(const Op& a, const Op& b) {
  return a.end - b.start > std::clamp<Ns>((a.end - a.start) / 50, 20'000, 2'000'000);
}

bool postedTogether(const Op& a, const Op& b) {
  return isPointToPoint(a.kind) && isPointToPoint(b.kind) && b.start - a.start < kPostedTogether;
}

/// An op ran in the background if another group's op started meanwhile. The earlier ones of its
/// group and kind then did too, even those that fit between two other ops.
void markBackground(std::span<Op> ops, std::span<const Index> groups) {
  std::map<Queue, bool> overlappedLater;
  for (std::size_t i = ops.size(); i-- > 0;) {
    bool overlaps = false;
    for (std::size_t j = i + 1; !overlaps && j < ops.size() && outlastsStartOf(ops[i], ops[j]);
         ++j) {
      overlaps = !postedTogether(ops[i], ops[j]);
    }
    const Queue queue{groups[i], ops[i].kind};
    if (overlaps && !isPointToPoint(ops[i].kind)) overlappedLater[queue] = true;
    ops[i].isBackground = overlaps || overlappedLater.contains(queue);
  }
}

/// The gaps hold more than the rank's own work where it sat waiting for a background op. That
/// excess goes to the background ops that reach furthest into a gap.
void exposeBackground(Graph& graph, const Track& track) {
  struct Reach {
    Ns length;
    Index background;
    Index next;
  };
  std::vector<Reach> reaches;
  std::vector<Index> running;
  double excess = -track.computing - track.idle;
  for (Index index = track.firstOp; index < track.firstOp + track.opCount; ++index) {
    const Op& op = graph.ops[index];
    if (op.isBackground) {
      running.push_back(index);
      continue;
    }
    excess += static_cast<double>(op.gap);
    Reach furthest{0, kNone, index};
    std::erase_if(running, [&](Index background) {
      const Ns length = graph.ops[background].end - (op.start - op.gap);
      if (graph.ops[background].end > op.start) return false;
      if (length > furthest.length) furthest = {length, background, index};
      return true;
    });
    if (furthest.background != kNone) reaches.push_back(furthest);
  }
  std::stable_sort(reaches.begin(), reaches.end(),
                   [](const Reach& a, const Reach& b) { return a.length > b.length; });
  for (const Reach& reach : reaches) {
    if (excess < kQueueDelay) break;
    const Ns exposed = std::min(reach.length, static_cast<Ns>(excess));
    Op& next = graph.ops[reach.next];
    next.gap -= exposed;
    next.other = reach.background;
    next.second = Op::Second::Binding;
    excess -= static_cast<double>(exposed);
  }
}

/// `op` comes after a background op of its group, and was queued behind it if it starts at once.
void followInGroup(Op& op, Index background, std::span<const Op> ops) {
  op.other = background;
  if (op.start - ops[background].end >= kQueueDelay) return;
  op.second = Op::Second::Binding;
  if (op.isBackground) op.gap = 0;
}

}  // namespace

void sequenceTrack(Graph& graph, Track& track, std::span<const Index> groups) {
  markBackground(std::span(graph.ops).subspan(track.firstOp, track.opCount),
                 groups.subspan(track.firstOp, track.opCount));
  std::vector<Op>& ops = graph.ops;
  Index main = kNone;
  Index joint = kNone;
  std::map<Index, Index> backgroundByGroup;
  for (Index index = track.firstOp; index < track.firstOp + track.opCount; ++index) {
    Op& op = ops[index];
    const bool joinsMain = main != kNone && outlastsStartOf(ops[main], op);
    op.followsAtOnce = joinsMain;
    if (!joinsMain) {
      op.main = main;
      op.gap = op.start - (main == kNone ? track.span.start : ops[main].end);
    }

    const auto queued = backgroundByGroup.find(groups[index]);
    if (queued != backgroundByGroup.end() && !outlastsStartOf(ops[queued->second], op)) {
      followInGroup(op, queued->second, ops);
    } else if (joint != kNone && !joinsMain) {
      op.other = joint;
      op.second = Op::Second::Joint;
    }

    if (op.isBackground) {
      backgroundByGroup[groups[index]] = index;
    } else {
      backgroundByGroup.erase(groups[index]);
      joint = !joinsMain ? kNone : op.end < ops[main].end ? index : main;
      if (joint != index) main = index;
    }
    if (track.lastToEnd == kNone || op.end >= ops[track.lastToEnd].end) track.lastToEnd = index;
  }
  exposeBackground(graph, track);
}

}  // namespace rankscope::diagnosis
