#include "diagnosis/step/partners.hpp"

#include <algorithm>
#include <map>

#include "diagnosis/step/ties.hpp"
#include "facts/clocks.hpp"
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

class PartnerFinder {
 public:
  PartnerFinder(Graph& graph, const Unjoined& unjoined, const Peers& peers)
      : graph_(graph),
        names_(unjoined.names),
        skippedGroups_(unjoined.skippedGroups),
        peers_(peers),
        rosters_(peers.groups.size()),
        solver_(hostsOf(graph)) {
    skippedGroups_.resize(rosters_.size());
  }

  std::vector<Roster> run() && {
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
    return std::move(rosters_);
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
    const Index group = graph_.ops[op].group;
    if (group == kNone || skippedGroups_[group]) return;
    Roster& roster = rosters_[group];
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

  /// From what all shards have found.
  Clocks solveClocks() const {
    using Edges = Ties<ClockSolver::Edge>;
    return graph_.shards.scatter(
        Edges{ranksOfTracks(graph_), {solver_.edges()}}, [&](std::vector<Edges>& all) {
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

  Graph& graph_;
  const std::vector<std::uint64_t>& names_;
  std::vector<bool> skippedGroups_;
  const Peers& peers_;
  std::vector<Roster> rosters_;
  ClockSolver solver_;
};

}  // namespace

std::vector<Roster> findPartners(Graph& graph, const Unjoined& unjoined, const Peers& peers) {
  return PartnerFinder(graph, unjoined, peers).run();
}

}  // namespace rankscope::diagnosis
