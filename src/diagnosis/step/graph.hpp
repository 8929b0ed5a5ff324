// One step of the whole job as a graph: each rank's ops in order, joined where ranks meet.
// All times are nanoseconds on one clock.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "diagnosis/peers.hpp"
#include "diagnosis/step/traffic.hpp"
#include "diagnosis/timeline.hpp"
#include "model/streaming_analysis.hpp"

namespace rankscope::diagnosis {

struct Op {
  Ns start = 0;
  Ns end = 0;
  Ns heldFrom = 0;  ///< since when its rank has waited for it; its end if it never did
  float gap = 0;    ///< the rank's own time since it issued the op before
  float lag = 0;    ///< from when it could start until it did
  float megabytes = 0;
  Index queued = kNone;   ///< the op of its group that had to end first
  Index waitsOn = kNone;  ///< the meeting that it cannot end before
  Index track = 0;
  Index group = kNone;  ///< in `Peers::groups`
  OpKind kind = OpKind::Other;
};

/// A collective or a transfer: it begins when the last of its ops has started.
struct Meeting {
  Ns ready = 0;
  Ns transfer = 0;       ///< from `ready` to the first end
  Index latest = kNone;  ///< the op that started last
  Index channel = kNone;
  std::int32_t size = 0;  ///< the ops that it waits for
};

/// A group, or the two ranks of a group that a transfer joins.
struct Channel {
  Index group = kNone;          ///< in `Peers::groups`
  std::vector<Index> tracks{};  ///< ascending
  bool isPair = false;
  bool spansStages = false;
};

/// One rank.
struct Track {
  int rank = 0;
  Role role{};
  Interval span{};
  double computing = 0;
  double idle = 0;
  double overlapped = 0;
  Index firstOp = 0;
  Index opCount = 0;
  Ns clockOffset = 0;           ///< was subtracted from its times
  Index island = 0;             ///< tracks that no chain of meetings joins are on different islands
  std::vector<Index> groups{};  ///< `RankStep::groups` in `Peers::groups`
  std::vector<LinkUse> links{};
  Ns startDelay = 0;      ///< by which `alignStarts` moved its start
  Timeline timeline{};    ///< its times are on the common clock too
  double hiddenWait = 0;  ///< the part of `idle` that `findHiddenBarriers` found to be waiting
};

struct Graph {
  std::vector<Track> tracks;  ///< by rank
  std::vector<Op> ops;        ///< by track, then by start
  std::vector<Meeting> meetings;
  std::vector<Channel> channels;
  std::vector<GroupStep> traffic;
  std::vector<Index> order;  ///< all ops, each after those that its start depends on
  std::size_t droppedOps = 0;
  std::size_t unmatchedOps = 0;  ///< whose partners have dumps, but were not found in them

  /// `feeds[feedStarts[op]]` to `feeds[feedStarts[op + 1]]` are the meetings that wait for `op`.
  std::vector<Index> feedStarts;
  std::vector<Index> feeds;

  std::span<const Index> fedBy(Index op) const {
    return {feeds.data() + feedStarts[op], feeds.data() + feedStarts[op + 1]};
  }
  std::span<const Op> opsOf(const Track& track) const {
    return std::span(ops).subspan(track.firstOp, track.opCount);
  }
  /// When the op's last partner had arrived, or it had itself.
  Ns readyOf(const Op& op) const {
    return op.waitsOn == kNone ? op.start : std::max(op.start, meetings[op.waitsOn].ready);
  }
  /// How long the op held its rank up for a partner.
  Ns waitOf(const Op& op) const {
    return std::max<Ns>(0, std::min(readyOf(op), op.end) - op.heldFrom);
  }
  /// Null if that rank has no such step.
  const Track* trackOf(int rank) const;
};

/// The tracks of each cohort.
std::vector<std::vector<const Track*>> tracksByCohort(const Graph& graph);

/// An upper bound on the ops in these packed `RankStep`s.
std::size_t mostOpsIn(const GatheredStream& step);

/// From the `RankStep`s that were sent to one step's owner. It has no timelines yet.
Graph buildGraph(const GatheredStream& step, const Peers& peers);

/// Fills `order`, from the timelines.
void orderOps(Graph& graph);

}  // namespace rankscope::diagnosis
