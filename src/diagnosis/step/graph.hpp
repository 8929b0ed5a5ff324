// One step as a graph: each rank's ops in order, joined where ranks meet. A large step is cut into
// shards, of which each is such a graph. All times are nanoseconds on one clock.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "diagnosis/peers.hpp"
#include "diagnosis/step/shards.hpp"

#include "diagnosis/timeline.hpp"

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
  Ns transfer = 0;           ///< from `ready` to the first end
  double usualTransfer = 0;  ///< of its like
  Index latest = kNone;      ///< the op that started last; `kNone` if that is in another shard
  Index channel = kNone;
  std::int32_t size = 0;        ///< the ops that it waits for
  OpKind kind = OpKind::Other;  ///< of the latest
  bool hasLike = false;         ///< else its channel is the only one of its kind
};

/// A group, or the two ranks of a group that a transfer joins.
struct Channel {
  Index group = kNone;          ///< in `Peers::groups`
  std::vector<Index> tracks{};  ///< ascending; none if shards share it
  bool isPair = false;
  bool spansStages = false;

  void serialize(auto& archive) { archive(group, tracks, isPair, spansStages); }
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

  void serialize(auto& archive) {
    archive(rank, role, span, computing, idle, overlapped, firstOp, opCount, clockOffset, island,
            groups, Block(links), startDelay, timeline, hiddenWait);
  }
};

/// What every shard knows of every track, as it was recorded. Pointer-free.
struct TrackOutline {
  int rank = 0;
  int cohort = 0;
  Index island = 0;
  Index opCount = 0;
  Interval span{};
  double idle = 0;
};

/// A part of `Graph::order` that a shard can run without the others.
struct Lap {
  std::size_t end = 0;
  std::vector<Index> completes{};  ///< the shared meetings whose ops have all started by then

  void serialize(auto& archive) { archive(end, completes); }
};

inline constexpr std::size_t kLookAhead = 24;

struct Graph {
  Shards shards{};                     ///< during a request
  std::vector<TrackOutline> census{};  ///< of all shards, by rank
  std::vector<Track> tracks{};         ///< by rank
  std::vector<Op> ops{};               ///< by track, then by start
  std::vector<Meeting> meetings{};
  Index sharedMeetings = 0;  ///< so many at the start of `meetings` are the same in all shards
  std::vector<Channel> channels{};
  std::vector<Index> order{};  ///< all ops, each after those that its start depends on
  std::vector<Lap> laps{};     ///< equally many in all shards
  std::size_t droppedOps = 0;
  std::size_t unmatchedOps = 0;  ///< whose partners have dumps, but were not found in them

  /// `feeds[feedStarts[op]]` to `feeds[feedStarts[op + 1]]` are the meetings that wait for `op`.
  std::vector<Index> feedStarts{};
  std::vector<Index> feeds{};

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
  /// `order` hops between more tracks than a processor can follow. So a pass through it fetches the
  /// rows of the op that is `kLookAhead` places on.
  void prefetch(std::size_t place, const auto&... byOp) const {
    if (place < order.size()) (__builtin_prefetch(&byOp[order[place]]), ...);
  }
  /// Null if that rank has no such step, or is in another shard.
  const Track* trackOf(int rank) const;
  /// Of the whole step, some of which may have no track in it.
  std::size_t cohortCount() const;

  void serialize(auto& archive) {
    archive(Block(census), tracks, Block(ops), Block(meetings), sharedMeetings, channels, order,
            laps, droppedOps, unmatchedOps, feedStarts, feeds);
  }
};

/// The shard's tracks of each cohort.
std::vector<std::vector<const Track*>> tracksByCohort(const Graph& graph);

}  // namespace rankscope::diagnosis
