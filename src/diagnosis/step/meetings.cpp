#include "diagnosis/step/meetings.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "diagnosis/step/roster.hpp"
#include "facts/clocks.hpp"
#include "model/disjoint_sets.hpp"
#include "rankscope/matching.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

bool endTogether(std::span<const OpSpans> ops) {
  std::vector<double> differences;
  for (const auto& [a, b] : ops) differences.push_back(static_cast<double>(b.end - a.end));
  std::sort(differences.begin(), differences.end());
  return ops.size() > 2 && quantile(differences, 0.85) - quantile(differences, 0.15) < kClockSlack;
}

/// Of buffered transfers, only those whose receiver was waiting end together: the largest cluster.
void keepThoseEndingTogether(std::vector<OpSpans>& ops) {
  const auto differenceOf = [](const OpSpans& pair) { return pair.second.end - pair.first.end; };
  std::stable_sort(ops.begin(), ops.end(),
                   [&](const auto& a, const auto& b) { return differenceOf(a) < differenceOf(b); });
  std::span<const OpSpans> largest;
  for (auto first = ops.begin(), last = first; first != ops.end(); ++first) {
    while (last != ops.end() && differenceOf(*last) - differenceOf(*first) <= kClockSlack) ++last;
    if (last - first > std::ssize(largest)) largest = {first, last};
  }
  if (largest.size() > 1) ops = std::vector(largest.begin(), largest.end());
}

using Clocks = Rows<ClockSolver::Clock>;

/// What a shard tells the hub of how its tracks are tied to each other.
template <typename Tie>
struct Ties {
  std::vector<int> ranks;  ///< by track
  Rows<Tie> ties;

  void serialize(auto& archive) { archive(ranks, ties); }
};

class Joiner {
 public:
  Joiner(Graph& graph, Unjoined unjoined, const Peers& peers)
      : graph_(graph),
        names_(std::move(unjoined.names)),
        skippedGroups_(std::move(unjoined.skippedGroups)),
        peers_(peers),
        rosters_(peers.groups.size()),
        solver_(hostsOf(graph)) {
    skippedGroups_.resize(rosters_.size());
  }

  std::vector<GroupStep> run() {
    for (Index op = 0; op < std::ssize(graph_.ops); ++op) enrol(op);
    for (Roster& roster : rosters_) findCollectives(roster, {});
    Clocks clocks = clocksOfCollectives();
    // A group with few ops cannot tell by itself that its members number them differently.
    bool matchedAgain = false;
    for (Roster& roster : rosters_) {
      if (fitsClocks(roster, clocks)) continue;
      findCollectives(roster, clocks);
      matchedAgain = true;
    }
    if (graph_.shards.any(matchedAgain)) clocks = clocksOfCollectives();
    findAllTransfers(std::move(clocks));
    shiftClocks(solveClocks());

    std::vector<GroupStep> traffic;
    for (Index group = 0; group < std::ssize(rosters_); ++group) {
      if (!rosters_[group].tracks.empty())
        traffic.push_back({group, {}, rosters_[group].costliest(graph_, names_)});
    }
    makeRoomForMeetings();
    for (GroupStep& step : traffic) {
      addCollectives(step.group);
      addTransfers(step.group);
      step.members = rosters_[step.group].totals(graph_);
      rosters_[step.group] = {};
    }
    indexFeeds();
    markChannels();
    findIslands();
    return traffic;
  }

 private:
  static std::vector<int> hostsOf(const Graph& graph) {
    std::vector<int> hosts;
    hosts.reserve(graph.tracks.size());
    for (const Track& track : graph.tracks) hosts.push_back(track.role.host);
    return hosts;
  }

  Interval spanOf(Index op) const { return {graph_.ops[op].start, graph_.ops[op].end}; }
  Index trackOf(Index op) const { return graph_.ops[op].track; }

  void enrol(Index op) {
    if (graph_.ops[op].group == kNone || skippedGroups_[graph_.ops[op].group]) return;
    Roster& roster = rosters_[graph_.ops[op].group];
    if (roster.tracks.empty() || roster.tracks.back() != trackOf(op)) {
      roster.tracks.push_back(trackOf(op));
      roster.ops.emplace_back();
    }
    roster.ops.back().push_back(op);
  }

  /// The members' ops live in `storage`. `clocks` may be empty.
  std::vector<Member> membersOf(const Roster& roster, const Clocks& clocks,
                                std::vector<std::vector<TimedOp>>& storage) const {
    std::vector<Member> members;
    storage.resize(roster.ops.size());
    int anchor = kNone;
    for (std::size_t member = 0; member < roster.ops.size(); ++member) {
      storage[member].reserve(roster.ops[member].size());
      for (const Index op : roster.ops[member]) {
        storage[member].push_back({spanOf(op), names_[op], graph_.ops[op].kind});
      }
      members.push_back({storage[member]});
      if (clocks.empty() || roster.tracks[member] == kNone) continue;
      const ClockSolver::Clock& clock = clocks[roster.tracks[member]];
      if (anchor == kNone) anchor = clock.anchor;
      if (clock.anchor == anchor) members.back().clockOffset = clock.offset;
    }
    return members;
  }

  using Samples = std::map<std::pair<Index, Index>, std::vector<OpSpans>>;

  void sample(Index a, Index b, Samples& samples) const {
    samples[{trackOf(a), trackOf(b)}].emplace_back(spanOf(a), spanOf(b));
  }
  void tellSolver(const Samples& samples) {
    for (const auto& [tracks, ops] : samples) solver_.addMeetings(tracks.first, tracks.second, ops);
  }

  void findCollectives(Roster& roster, const Clocks& clocks) const {
    std::vector<std::vector<TimedOp>> storage;
    roster.collectives.clear();
    for (const std::vector<OpRef>& instance :
         matchCollectives(membersOf(roster, clocks, storage))) {
      std::vector<Index>& ops = roster.collectives.emplace_back();
      ops.reserve(instance.size());
      for (const OpRef ref : instance) ops.push_back(roster.ops[ref.member][ref.op]);
    }
  }

  /// Calls `visit(first, other)` for the ops of some of its collectives, which end together.
  void forSampledOps(const Roster& roster, const auto& visit) const {
    // Enough for a median, and for the bounds that causality sets.
    constexpr std::size_t kSampled = 48;
    const std::size_t stride = roster.collectives.size() / kSampled + 1;
    for (std::size_t i = 0; i < roster.collectives.size(); i += stride) {
      const std::span<const Index> ops = roster.collectives[i];
      if (!endsTogether(graph_.ops[ops.front()].kind)) continue;
      for (const Index op : ops.subspan(1)) visit(ops.front(), op);
    }
  }

  Clocks clocksOfCollectives() {
    solver_.forgetMeetings();
    for (const Roster& roster : rosters_) {
      Samples samples;
      forSampledOps(roster, [&](Index first, Index other) { sample(first, other, samples); });
      tellSolver(samples);
    }
    return solveClocks();
  }

  /// On the hub, which has a track for every rank.
  Index indexOf(int rank) const {
    return static_cast<Index>(graph_.trackOf(rank) - graph_.tracks.data());
  }
  std::vector<int> ranks() const {
    std::vector<int> all(graph_.tracks.size());
    std::ranges::transform(graph_.tracks, all.begin(), &Track::rank);
    return all;
  }

  /// From what all shards have found.
  Clocks solveClocks() const {
    using Edges = Ties<ClockSolver::Edge>;
    return graph_.shards.scatter(Edges{ranks(), {solver_.edges()}}, [&](std::vector<Edges>& all) {
      ClockSolver solver(hostsOf(graph_));
      for (const auto& [ranks, edges] : all) {
        for (const auto& [first, second, offset, error] : edges)
          solver.add({indexOf(ranks[first]), indexOf(ranks[second]), offset, error});
      }
      const std::vector<ClockSolver::Clock> solved = solver.solve();
      std::vector<Clocks> clocks(all.size());
      for (std::size_t shard = 0; shard < all.size(); ++shard) {
        for (const int rank : all[shard].ranks) clocks[shard].push_back(solved[indexOf(rank)]);
      }
      return clocks;
    });
  }

  /// Whether its members' collectives all have partners, which ran with them.
  bool fitsClocks(const Roster& roster, const Clocks& clocks) const {
    bool fits = std::ranges::all_of(roster.collectives, [&](const std::vector<Index>& ops) {
      return ops.size() == roster.tracks.size();
    });
    forSampledOps(roster, [&](Index first, Index other) {
      const Ns offset = clocks[trackOf(other)].offset - clocks[trackOf(first)].offset;
      const Interval span = spanOf(other);
      fits = fits && overlap(spanOf(first), {span.start - offset, span.end - offset}, kWidestSkew);
    });
    return fits;
  }

  /// The members in the group's own order, in which neighbours are adjacent stages, with an empty
  /// place for each that has no dump.
  Roster asPipeline(const Roster& roster, const Group& group) const {
    std::map<int, std::size_t> byRank;
    for (std::size_t i = 0; i < roster.tracks.size(); ++i)
      byRank[graph_.tracks[roster.tracks[i]].rank] = i;
    Roster ordered;
    for (const int rank : group.globalRanks) {
      const auto member = byRank.extract(rank);
      if (!member && !ordered.tracks.empty() && ordered.tracks.back() == kNone) continue;
      ordered.tracks.push_back(member ? roster.tracks[member.mapped()] : kNone);
      ordered.ops.push_back(member ? roster.ops[member.mapped()] : std::vector<Index>());
    }
    return byRank.empty() ? ordered : Roster{roster.tracks, roster.ops};
  }

  void listPeers(const Roster& roster, Index group, std::vector<Member>& members) const {
    const std::vector<int>& globalRanks = peers_.groups[group].globalRanks;
    std::map<int, std::uint32_t> byRank;
    for (std::uint32_t i = 0; i < roster.tracks.size(); ++i) {
      if (roster.tracks[i] != kNone) byRank[graph_.tracks[roster.tracks[i]].rank] = i;
    }
    for (const auto& [rank, i] : byRank) {
      const Track& track = graph_.tracks[roster.tracks[i]];
      for (const LinkUse& use : track.links) {
        if (track.groups[use.group] != group || !isPointToPoint(use.family)) continue;
        const int destination = globalRankOf(use.destination, globalRanks);
        if (const auto peer = byRank.find(destination); peer != byRank.end()) {
          members[i].peers.push_back(peer->second);
        } else if (destination >= 0) {
          members[i].hasAbsentPeer = true;
        }
      }
    }
  }

  /// True if they join clocks that were apart.
  bool findTransfers(Index group, const Clocks& clocks) {
    const Group& known = peers_.groups[group];
    if (!known.isPointToPoint || rosters_[group].tracks.size() < 2) return false;
    const Roster roster = asPipeline(rosters_[group], known);
    std::vector<std::vector<TimedOp>> storage;
    std::vector<Member> members = membersOf(roster, clocks, storage);
    listPeers(roster, group, members);

    Samples samples;
    for (const OpPair& pair : matchTransfers(members)) {
      const auto [a, b] = std::minmax(roster.ops[pair.first.member][pair.first.op],
                                      roster.ops[pair.second.member][pair.second.op]);
      rosters_[group].transfers.emplace_back(a, b);
      sample(a, b, samples);
    }
    // Only the ends of a send and receive that both waited are as good a guide as a collective's.
    const auto joinsClocks = [&](const auto& entry) {
      return clocks[entry.first.first].anchor != clocks[entry.first.second].anchor;
    };
    std::erase_if(samples, [&](const auto& entry) {
      return !joinsClocks(entry) && !endTogether(entry.second);
    });
    for (auto& entry : samples) keepThoseEndingTogether(entry.second);
    tellSolver(samples);
    return std::any_of(samples.begin(), samples.end(), joinsClocks);
  }

  /// One pipeline that joins the stages' clocks spares all others the search for their offsets.
  void findAllTransfers(Clocks clocks) {
    constexpr int kMostSolves = 4;
    Index group = 0;
    for (int solves = 0; solves < kMostSolves; ++solves) {
      bool joinsClocks = false;
      while (!joinsClocks && group < std::ssize(rosters_))
        joinsClocks = findTransfers(group++, clocks);
      if (!graph_.shards.any(joinsClocks)) break;
      clocks = solveClocks();
    }
    while (group < std::ssize(rosters_)) findTransfers(group++, clocks);
  }

  void shiftClocks(const Clocks& clocks) {
    for (std::size_t i = 0; i < clocks.size(); ++i) {
      Track& track = graph_.tracks[i];
      track.clockOffset = clocks[i].offset;
      track.span = {track.span.start - track.clockOffset, track.span.end - track.clockOffset};
    }
    for (Op& op : graph_.ops) {
      op.start -= clocks[op.track].offset;
      op.end -= clocks[op.track].offset;
    }
  }

  /// This is the peak of a large job's memory, which growing by doubling would raise.
  void makeRoomForMeetings() {
    names_ = std::vector<std::uint64_t>();
    std::size_t meetings = 0;
    std::size_t feeds = graph_.ops.size();
    for (const Roster& roster : rosters_) {
      meetings += roster.collectives.size() + 2 * roster.transfers.size();
      feeds += 2 * roster.transfers.size();
    }
    graph_.meetings.reserve(meetings);
    feeding_.reserve(feeds);
  }

  /// `waiters` wait for `arrivals`, as far as their ends show it.
  void addMeeting(Index channel, std::span<const Index> arrivals, std::span<const Index> waiters) {
    const auto index = static_cast<Index>(graph_.meetings.size());
    Meeting meeting{.ready = std::numeric_limits<Ns>::min(),
                    .transfer = std::numeric_limits<Ns>::max(),
                    .channel = channel,
                    .size = static_cast<std::int32_t>(arrivals.size())};
    for (const Index op : arrivals) {
      feeding_.emplace_back(op, index);
      if (graph_.ops[op].start <= meeting.ready) continue;
      meeting.ready = graph_.ops[op].start;
      meeting.latest = op;
      meeting.kind = graph_.ops[op].kind;
    }
    for (const Index waiter : waiters) {
      Op& op = graph_.ops[waiter];
      if (op.end + kClockSlack < meeting.ready) continue;
      op.waitsOn = index;
      meeting.transfer = std::min(meeting.transfer, std::max<Ns>(0, op.end - meeting.ready));
    }
    if (meeting.transfer == std::numeric_limits<Ns>::max()) meeting.transfer = 0;
    graph_.meetings.push_back(meeting);
  }

  void addCollectives(Index group) {
    const Roster& roster = rosters_[group];
    if (roster.collectives.empty()) return;
    const auto channel = static_cast<Index>(graph_.channels.size());
    std::vector<Index>& tracks = graph_.channels.emplace_back(Channel{group, roster.tracks}).tracks;
    std::sort(tracks.begin(), tracks.end());
    for (const std::vector<Index>& ops : roster.collectives) {
      if (ops.size() < roster.tracks.size()) graph_.unmatchedOps += ops.size();
      addMeeting(channel, ops, ops);
    }
  }

  /// Whether the group's sends end without waiting for their receives.
  bool sendsAreBuffered(const Roster& roster) const {
    std::size_t early = 0;
    for (auto [a, b] : roster.transfers) {
      if (graph_.ops[b].kind == OpKind::Send) std::swap(a, b);
      early += graph_.ops[a].kind == OpKind::Send &&
                       graph_.ops[a].end + kClockSlack < graph_.ops[b].start
                   ? 1
                   : 0;
    }
    return early * 10 > roster.transfers.size();
  }

  void addTransfers(Index group) {
    const Roster& roster = rosters_[group];
    std::map<Index, std::vector<Index>> partners;
    for (const auto& [a, b] : roster.transfers) {
      partners[a].push_back(b);
      partners[b].push_back(a);
    }
    const bool buffered = sendsAreBuffered(roster);
    std::map<std::pair<Index, Index>, Index> channels;
    for (auto& [op, arrivals] : partners) {
      // The link that decided its end is the one whose other end finished with it.
      const auto distanceOf = [&, end = graph_.ops[op].end](Index other) {
        return std::abs(graph_.ops[other].end - end);
      };
      const Index closest =
          *std::min_element(arrivals.begin(), arrivals.end(),
                            [&](Index a, Index b) { return distanceOf(a) < distanceOf(b); });
      const auto [low, high] = std::minmax({trackOf(op), trackOf(closest)});
      const auto [entry, isNew] = channels.try_emplace({low, high}, graph_.channels.size());
      if (isNew) graph_.channels.push_back({group, {low, high}, true});
      // A buffered send waits for nobody, but takes as long as its link.
      std::vector<Index> all =
          buffered && graph_.ops[op].kind == OpKind::Send ? std::vector<Index>() : arrivals;
      all.push_back(op);
      addMeeting(entry->second, all, {&op, 1});
    }
    if (roster.tracks.size() < std::max<std::size_t>(2, peers_.groups[group].members.size()))
      return;
    for (const std::vector<Index>& ops : roster.ops) {
      graph_.unmatchedOps += std::count_if(ops.begin(), ops.end(), [&](Index op) {
        return isPointToPoint(graph_.ops[op].kind) && !partners.contains(op);
      });
    }
  }

  void indexFeeds() {
    std::vector<Index>& starts = graph_.feedStarts;
    starts.assign(graph_.ops.size() + 2, 0);
    for (const auto& entry : feeding_) ++starts[entry.first + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    graph_.feeds.resize(feeding_.size());
    for (const auto& [op, meeting] : feeding_) graph_.feeds[starts[op + 1]++] = meeting;
    starts.pop_back();
  }

  void markChannels() {
    const auto cohortOf = [&](Index track) { return graph_.tracks[track].role.cohort; };
    for (Channel& channel : graph_.channels) {
      channel.spansStages = std::ranges::any_of(channel.tracks, [&](Index track) {
        return cohortOf(track) != cohortOf(channel.tracks.front());
      });
    }
  }

  /// An island is named by its lowest rank.
  void findIslands() {
    DisjointSets own;
    for (const Channel& channel : graph_.channels) own.join(channel.tracks);
    Ties<int> sent{ranks(), {}};
    for (Index track = 0; track < std::ssize(graph_.tracks); ++track)
      sent.ties.push_back(sent.ranks[own.find(track)]);
    const std::vector<int> found = graph_.shards.scatter(std::move(sent), [](const auto& all) {
      DisjointSets islands;
      for (const auto& [ranks, ties] : all) {
        for (std::size_t i = 0; i < ranks.size(); ++i) islands.join(ranks[i], ties[i]);
      }
      std::vector<std::vector<int>> names(all.size());
      for (std::size_t shard = 0; shard < all.size(); ++shard) {
        for (const int rank : all[shard].ranks) names[shard].push_back(islands.find(rank));
      }
      return names;
    });
    for (std::size_t track = 0; track < found.size(); ++track)
      graph_.tracks[track].island = found[track];
  }

  Graph& graph_;
  std::vector<std::uint64_t> names_;
  std::vector<bool> skippedGroups_;
  const Peers& peers_;
  std::vector<Roster> rosters_;
  ClockSolver solver_;
  std::vector<std::pair<Index, Index>> feeding_;  ///< op and meeting
};

}  // namespace

void addTrack(int rank, RankStep step, const Peers& peers, Graph& graph, Unjoined& unjoined) {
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
    unjoined.names.push_back(op.name);
  }
  graph.tracks.push_back(std::move(track));
}

std::vector<GroupStep> joinTracks(Graph& graph, Unjoined unjoined, const Peers& peers) {
  return Joiner(graph, std::move(unjoined), peers).run();
}

}  // namespace rankscope::diagnosis
