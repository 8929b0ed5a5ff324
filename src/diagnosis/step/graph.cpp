#include "diagnosis/step/graph.hpp"

#include <algorithm>

#include "diagnosis/step/mail.hpp"
#include "diagnosis/step/meetings.hpp"

namespace rankscope::diagnosis {
namespace {

void addTrack(Graph& graph, int rank, RankStep step, const Peers& peers,
              std::vector<std::uint64_t>& names) {
  Track track{rank,
              peers.of(rank),
              step.span,
              step.computing,
              step.idle,
              step.overlapped,
              static_cast<Index>(graph.ops.size()),
              static_cast<Index>(step.ops.size())};
  for (const std::string& hash : step.groups) track.groups.push_back(peers.groupIndex(hash));
  graph.droppedOps += step.droppedOps;
  track.links = std::move(step.links);
  for (const StepOp& op : step.ops) {
    graph.ops.push_back({.start = op.span.start,
                         .end = op.span.end,
                         .megabytes = op.megabytes,
                         .track = static_cast<Index>(graph.tracks.size()),
                         .group = track.groups[op.group],
                         .kind = op.kind});
    names.push_back(op.name);
  }
  graph.tracks.push_back(std::move(track));
}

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
    while (!runnable_.empty() || freeEarliest()) {
      const Index track = runnable_.back();
      runnable_.pop_back();
      advance(track);
    }
  }

 private:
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
        if (++arrived_[meeting] == graph_.meetings[meeting].size) wake(meeting);
      }
    }
  }

  void wake(Index meeting) {
    for (Index track = std::exchange(firstStuck_[meeting], kNone); track != kNone;
         track = nextStuck_[track]) {
      runnable_.push_back(track);
    }
  }

  bool freeEarliest() {
    Index earliest = kNone;
    for (const Index op : blocker_) {
      if (op != kNone && (earliest == kNone || graph_.ops[op].end < graph_.ops[earliest].end))
        earliest = op;
    }
    if (earliest == kNone) return false;
    const Index meeting = graph_.ops[earliest].waitsOn;
    for (Index track = firstStuck_[meeting]; track != kNone; track = nextStuck_[track]) {
      graph_.ops[blocker_[track]].waitsOn = kNone;
      ++graph_.unmatchedOps;
    }
    wake(meeting);
    return true;
  }

  Graph& graph_;
  std::vector<Index> next_;  ///< by track: a stretch
  std::vector<std::int32_t> arrived_;
  std::vector<Index> firstStuck_;  ///< by meeting: a list of tracks, linked through `nextStuck_`
  std::vector<Index> nextStuck_;
  std::vector<Index> blocker_;
  std::vector<Index> runnable_;
};

}  // namespace

const Track* Graph::trackOf(int rank) const {
  const auto found = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const Track& t) { return t.rank < rank; });
  return found != tracks.end() && found->rank == rank ? &*found : nullptr;
}

std::size_t mostOpsIn(const GatheredStream& step) {
  return step.bytes / sizeof(StepOp);
}

std::vector<std::vector<const Track*>> tracksByCohort(const Graph& graph) {
  std::vector<std::vector<const Track*>> cohorts;
  for (const Track& track : graph.tracks) {
    if (std::ssize(cohorts) <= track.role.cohort) cohorts.resize(track.role.cohort + 1);
    cohorts[track.role.cohort].push_back(&track);
  }
  return cohorts;
}

Graph buildGraph(const GatheredStream& step, const Peers& peers) {
  Graph graph;
  std::vector<std::uint64_t> names;
  graph.ops.reserve(mostOpsIn(step));
  names.reserve(graph.ops.capacity());
  forEachOfKind<RankStep>(
      step, [&](int rank, RankStep sent) { addTrack(graph, rank, std::move(sent), peers, names); });
  joinTracks(graph, std::move(names), peers);
  for (Channel& channel : graph.channels) {
    const auto cohortOf = [&](Index track) { return graph.tracks[track].role.cohort; };
    channel.spansStages = std::ranges::count(channel.tracks, cohortOf(channel.tracks[0]),
                                             cohortOf) < std::ssize(channel.tracks);
  }
  return graph;
}

void orderOps(Graph& graph) {
  Orderer(graph).run();
}

}  // namespace rankscope::diagnosis
