#include "diagnosis/step/seam.hpp"

#include <algorithm>
#include <map>

namespace rankscope::diagnosis {
namespace {

/// A track with its shared ops alone.
struct Excerpt {
  Track track;
  Rows<Op> ops{};
  std::vector<std::uint64_t> names{};
  std::vector<Index> positions{};
  int shard = kHub;

  void serialize(auto& archive) { archive(track, ops, names, positions, shard); }
};

std::vector<Excerpt> excerptsOf(const Graph& graph, const Unjoined& unjoined,
                                const Sharding& sharding) {
  std::vector<Excerpt> excerpts;
  excerpts.reserve(graph.tracks.size());
  for (const Track& track : graph.tracks) {
    Excerpt excerpt{.track = track, .shard = graph.shards.self()};
    for (Index position = 0; position < track.opCount; ++position) {
      const Op& op = graph.opsOf(track)[position];
      if (op.group == kNone || !sharding.isShared[op.group]) continue;
      excerpt.ops.push_back(op);
      excerpt.names.push_back(unjoined.names[track.firstOp + position]);
      excerpt.positions.push_back(position);
    }
    excerpts.push_back(std::move(excerpt));
  }
  return excerpts;
}

/// An op's part in a shared meeting. Pointer-free.
struct Seat {
  int rank = 0;
  Index position = 0;
  Index meeting = kNone;
  bool waits = false;
  bool isLatest = false;
};

struct SharedMeetings {
  Rows<Meeting> meetings{};
  std::vector<Channel> channels{};

  void serialize(auto& archive) { archive(meetings, channels); }
};

std::vector<Rows<Seat>> seatsByShard(const Graph& hub, const Seam& seam, std::size_t shards) {
  std::vector<Rows<Seat>> seats(shards);
  for (Index index = 0; index < std::ssize(hub.ops); ++index) {
    const Op& op = hub.ops[index];
    for (const Index meeting : hub.fedBy(index)) {
      seats[seam.shards[index]].push_back({hub.tracks[op.track].rank, seam.positions[index],
                                           meeting, op.waitsOn == meeting,
                                           hub.meetings[meeting].latest == index});
    }
  }
  return seats;
}

/// `seats` are in the order of their ops.
void addSharedMeetings(SharedMeetings shared, std::span<const Seat> seats, Graph& graph) {
  const auto count = graph.sharedMeetings = static_cast<Index>(shared.meetings.size());
  for (Meeting& meeting : shared.meetings) {
    meeting.latest = kNone;
    meeting.channel += static_cast<Index>(graph.channels.size());
  }
  for (Channel& channel : shared.channels) channel.tracks.clear();
  graph.meetings.insert(graph.meetings.begin(), shared.meetings.begin(), shared.meetings.end());
  graph.channels.insert(graph.channels.end(), shared.channels.begin(), shared.channels.end());

  std::vector<Index> feeds;
  std::vector<Index> feedStarts{0};
  feeds.reserve(graph.feeds.size() + seats.size());
  feedStarts.reserve(graph.ops.size() + 1);
  for (Index index = 0; index < std::ssize(graph.ops); ++index) {
    Op& op = graph.ops[index];
    const Track& track = graph.tracks[op.track];
    if (op.waitsOn != kNone) op.waitsOn += count;
    for (const Index meeting : graph.fedBy(index)) feeds.push_back(meeting + count);
    if (!seats.empty() && seats.front().rank == track.rank &&
        seats.front().position == index - track.firstOp) {
      const Seat& seat = seats.front();
      feeds.push_back(seat.meeting);
      if (seat.waits) op.waitsOn = seat.meeting;
      if (seat.isLatest) graph.meetings[seat.meeting].latest = index;
      seats = seats.subspan(1);
    }
    feedStarts.push_back(static_cast<Index>(feeds.size()));
  }
  graph.feeds = std::move(feeds);
  graph.feedStarts = std::move(feedStarts);
}

void takeCensus(Graph& graph) {
  std::vector<TrackOutline> own;
  own.reserve(graph.tracks.size());
  for (const Track& track : graph.tracks) {
    own.push_back(
        {track.rank, track.role.cohort, track.island, track.opCount, track.span, track.idle});
  }
  graph.census = graph.shards.concatenate(std::move(own));
  std::ranges::sort(graph.census, {}, &TrackOutline::rank);
}

}  // namespace

Seam gatherSeam(Graph& graph, Unjoined& unjoined, const Sharding& sharding) {
  Seam seam;
  if (graph.shards.isAlone()) return seam;
  if (!graph.shards.isHub()) unjoined.skippedGroups = sharding.isShared;
  graph.shards.reduce(excerptsOf(graph, unjoined, sharding), [&](auto& all) {
    std::map<int, Excerpt*> byRank;
    for (std::vector<Excerpt>& excerpts : all) {
      for (Excerpt& excerpt : excerpts) byRank[excerpt.track.rank] = &excerpt;
    }
    for (const auto& [rank, excerpt] : byRank) {
      excerpt->track.firstOp = static_cast<Index>(graph.ops.size());
      excerpt->track.opCount = static_cast<Index>(excerpt->ops.size());
      for (std::size_t i = 0; i < excerpt->ops.size(); ++i) {
        graph.ops.emplace_back(excerpt->ops[i]).track = static_cast<Index>(graph.tracks.size());
        unjoined.names.push_back(excerpt->names[i]);
        seam.positions.push_back(excerpt->positions[i]);
        seam.shards.push_back(excerpt->shard);
      }
      graph.tracks.push_back(std::move(excerpt->track));
    }
    return true;
  });
  return seam;
}

void shareSeam(const Seam& seam, Graph& graph) {
  const Shards shards = graph.shards;
  if (shards.isAlone()) return takeCensus(graph);
  const Rows<Seat> seats =
      shards.scatter(0, [&](const auto& all) { return seatsByShard(graph, seam, all.size()); });
  SharedMeetings shared = shards.reduce(0, [&](const auto& /*all*/) {
    SharedMeetings ofHub{{std::move(graph.meetings)}, std::move(graph.channels)};
    graph = {.shards = shards, .unmatchedOps = graph.unmatchedOps};
    return ofHub;
  });
  addSharedMeetings(std::move(shared), seats, graph);
  takeCensus(graph);
}

}  // namespace rankscope::diagnosis
