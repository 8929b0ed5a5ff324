// One step of the whole job as a graph: each rank's ops in order, joined where ranks meet.
// All times are nanoseconds on one clock.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "diagnosis/peers.hpp"
#include "diagnosis/step/traffic.hpp"
#include "model/streaming_analysis.hpp"

namespace rankscope::diagnosis {

/// Into one of the graph's vectors.
using Index = std::int32_t;
inline constexpr Index kNone = -1;

struct Op {
  Ns start = 0;
  Ns end = 0;
  /// The rank's own work between the end of `main`, or the start of the step, and this op.
  Ns gap = 0;
  Index main = kNone;     ///< the last op that held up the rank's work
  Index other = kNone;    ///< a second op that had to end first: see `Second`
  Index waitsOn = kNone;  ///< the meeting that it cannot end before
  Index track = 0;
  float megabytes = 0;
  OpKind kind = OpKind::Other;
  bool isBackground = false;   ///< the rank went on working while it ran
  bool followsAtOnce = false;  ///< it was posted with the op before it, and has no gap of its own

  enum class Second : std::uint8_t {
    Queued,   ///< it was next in this op's queue, but had long ended
    Binding,  ///< this op started as long after its end as was observed
    Joint,    ///< it was posted together with `main`, so the gap follows both
  } second = Second::Queued;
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
};

/// One rank.
struct Track {
  int rank = 0;
  Role role{};
  Interval span{};
  double computing = 0;
  double idle = 0;
  Index firstOp = 0;
  Index opCount = 0;
  Index lastToEnd = kNone;
  Ns clockOffset = 0;           ///< was subtracted from its times
  Index island = 0;             ///< tracks that no chain of meetings joins are on different islands
  std::vector<Index> groups{};  ///< `RankStep::groups` in `Peers::groups`
  std::vector<LinkUse> links{};
  double hiddenWait = 0;  ///< see `findHiddenBarriers`
};

struct Graph {
  std::vector<Track> tracks;  ///< by rank
  std::vector<Op> ops;        ///< by track, then by start
  std::vector<Meeting> meetings;
  std::vector<Channel> channels;
  std::vector<GroupStep> traffic;
  std::vector<Index> order;      ///< all ops, each after those that its start depends on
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
  /// How long the op, which must be one of `ops`, held its rank up for a partner.
  Ns waitOf(const Op& op) const {
    const Ns from = op.followsAtOnce ? std::max(op.start, readyOf(*(&op - 1))) : op.start;
    return op.isBackground ? 0 : std::max<Ns>(0, std::min(readyOf(op), op.end) - from);
  }
  /// Null if that rank has no such step.
  const Track* trackOf(int rank) const;
};

/// An upper bound on the ops in these packed `RankStep`s.
std::size_t mostOpsIn(const GatheredStream& step);

/// From the `RankStep`s that were sent to one step's owner.
Graph buildGraph(const GatheredStream& step, const Peers& peers);

}  // namespace rankscope::diagnosis
