#include "diagnosis/step/order.hpp"

#include <algorithm>
#include <optional>

namespace rankscope::diagnosis {
namespace {

/// How far a shard got in a lap.
struct Progress {
  std::vector<Index> arrivals{};  ///< at shared meetings, one for each op
  std::optional<Ns> stuckAt{};    ///< the earliest end of the ops that it waits for

  void serialize(auto& archive) { archive(arrivals, stuckAt); }
};

/// What follows from that of all shards. Neither, once all are done.
struct NextLap {
  std::vector<Index> completed{};
  std::optional<int> freedShard{};

  void serialize(auto& archive) { archive(completed, freedShard); }
};

/// Runs the tracks as the job did: each goes on until it needs the end of an op whose meeting is
/// not complete. If all are stuck, a match was wrong, and the earliest such op is set free.
class Orderer {
 public:
  explicit Orderer(Graph& graph)
      : graph_(graph),
        next_(graph.tracks.size()),
        arrived_(graph.meetings.size()),
        firstStuck_(graph.meetings.size(), kNone),
        nextStuck_(graph.tracks.size(), kNone),
        blocker_(graph.tracks.size(), kNone) {
    for (Index track = 0; track < std::ssize(graph.tracks); ++track) {
      runnable_.push_back(track);
    }
  }

  void run() {
    graph_.order.clear();
    graph_.order.reserve(graph_.ops.size());
    graph_.laps.clear();
    for (;;) {
      while (!runnable_.empty()) {
        const Index track = runnable_.back();
        runnable_.pop_back();
        advance(track);
      }
      const Index blocker = earliestBlocker();
      if (blocker != kNone) progress_.stuckAt = graph_.ops[blocker].end;
      NextLap next = graph_.shards.reduce(std::exchange(progress_, {}),
                                          [&](const auto& all) { return lapAfter(all); });
      if (next.freedShard) {
        if (*next.freedShard == graph_.shards.self()) setFree(graph_.ops[blocker].waitsOn);
        continue;
      }
      for (const Index meeting : next.completed) {
        arrived_[meeting] = graph_.meetings[meeting].size;
        wake(meeting);
      }
      if (graph_.laps.emplace_back(Lap{graph_.order.size(), next.completed}).completes.empty())
        return;
    }
  }

 private:
  /// On the hub, which has no tracks, and so counts the shared meetings' arrivals as its own.
  NextLap lapAfter(const std::vector<Progress>& all) {
    NextLap next;
    for (int shard = 0; shard < std::ssize(all); ++shard) {
      for (const Index meeting : all[shard].arrivals) {
        if (++arrived_[meeting] == graph_.meetings[meeting].size) next.completed.push_back(meeting);
      }
      const std::optional<Ns> stuckAt = all[shard].stuckAt;
      if (stuckAt && (!next.freedShard || stuckAt < all[*next.freedShard].stuckAt))
        next.freedShard = shard;
    }
    if (!next.completed.empty()) next.freedShard.reset();
    return next;
  }

  bool hasEnded(Index op) const {
    const Index meeting = op == kNone ? kNone : graph_.ops[op].waitsOn;
    return meeting == kNone || arrived_[meeting] == graph_.meetings[meeting].size;
  }

  void advance(Index track) {
    blocker_[track] = kNone;
    const Index first = graph_.tracks[track].firstOp;
    const std::vector<Stretch>& stretches = graph_.tracks[track].timeline.stretches;
    for (Index& place = next_[track]; place < std::ssize(stretches); ++place) {
      const Stretch& stretch = stretches[place];
      const Index index = first + stretch.issues;
      __builtin_prefetch(&stretch + 2);
      __builtin_prefetch(graph_.ops.data() + index + 2);
      for (const Index before : {stretch.awaits == kNone ? kNone : first + stretch.awaits,
                                 stretch.issues == kNone ? kNone : graph_.ops[index].queued}) {
        if (hasEnded(before)) continue;
        blocker_[track] = before;
        nextStuck_[track] = std::exchange(firstStuck_[graph_.ops[before].waitsOn], track);
        return;
      }
      if (stretch.issues == kNone) continue;
      graph_.order.push_back(index);
      for (const Index meeting : graph_.fedBy(index)) {
        if (meeting < graph_.sharedMeetings) {
          progress_.arrivals.push_back(meeting);
        } else if (++arrived_[meeting] == graph_.meetings[meeting].size) {
          wake(meeting);
        }
      }
    }
  }

  void wake(Index meeting) {
    for (Index track = std::exchange(firstStuck_[meeting], kNone); track != kNone;
         track = nextStuck_[track]) {
      runnable_.push_back(track);
    }
  }

  Index earliestBlocker() const {
    Index earliest = kNone;
    for (const Index op : blocker_) {
      if (op != kNone && (earliest == kNone || graph_.ops[op].end < graph_.ops[earliest].end))
        earliest = op;
    }
    return earliest;
  }

  void setFree(Index meeting) {
    for (Index track = firstStuck_[meeting]; track != kNone; track = nextStuck_[track]) {
      graph_.ops[blocker_[track]].waitsOn = kNone;
      ++graph_.unmatchedOps;
    }
    wake(meeting);
  }

  Graph& graph_;
  std::vector<Index> next_;  ///< by track: a stretch
  std::vector<std::int32_t> arrived_;
  std::vector<Index> firstStuck_;  ///< by meeting: a list of tracks, linked through `nextStuck_`
  std::vector<Index> nextStuck_;
  std::vector<Index> blocker_;
  std::vector<Index> runnable_;
  Progress progress_;
};

}  // namespace

void orderOps(Graph& graph) {
  Orderer(graph).run();
}

}  // namespace rankscope::diagnosis
