#include "diagnosis/step/meetings.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "diagnosis/step/partners.hpp"
#include "diagnosis/step/ties.hpp"
#include "facts/clocks.hpp"
#include "model/disjoint_sets.hpp"

namespace rankscope::diagnosis {
namespace {

class Joiner {
 public:
  Joiner(Graph& graph, std::vector<Roster> rosters, const Peers& peers)
      : graph_(graph), peers_(peers), rosters_(std::move(rosters)) {}

  /// Frees the ops' `names` as soon as it can.
  std::vector<GroupStep> run(std::vector<std::uint64_t> names) {
    std::vector<GroupStep> traffic;
    for (Index group = 0; group < std::ssize(rosters_); ++group) {
      if (!rosters_[group].tracks.empty())
        traffic.push_back({group, {}, rosters_[group].costliest(graph_, names)});
    }
    names = std::vector<std::uint64_t>();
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
  Index trackOf(Index op) const { return graph_.ops[op].track; }

  /// This is the peak of a large job's memory, which growing by doubling would raise.
  void makeRoomForMeetings() {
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
    Ties<int> sent{ranksOfTracks(graph_), {}};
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
  const Peers& peers_;
  std::vector<Roster> rosters_;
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
  std::vector<Roster> rosters = findPartners(graph, unjoined, peers);
  return Joiner(graph, std::move(rosters), peers).run(std::move(unjoined.names));
}

}  // namespace rankscope::diagnosis
