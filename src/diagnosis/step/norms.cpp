#include "diagnosis/step/norms.hpp"

#include <algorithm>
#include <cereal/types/map.hpp>
#include <cmath>
#include <map>
#include <set>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

// A prime number of tracks does not fall on the same lane of every team.
constexpr std::size_t kSampledTracks = 13;

/// Of a cohort's tracks, some of those that have the commonest number of ops.
std::vector<int> sampleOf(std::vector<const TrackOutline*> tracks) {
  std::map<Index, std::size_t> votes;
  Index count = 0;
  for (const TrackOutline* track : tracks) {
    if (++votes[track->opCount] > votes[count]) count = track->opCount;
  }
  std::erase_if(tracks, [&](const TrackOutline* track) { return track->opCount != count; });
  std::vector<int> ranks(std::min(tracks.size(), kSampledTracks));
  for (std::size_t i = 0; i < ranks.size(); ++i)
    ranks[i] = tracks[i * tracks.size() / ranks.size()]->rank;
  return ranks;
}

/// Pointer-free.
struct OpSample {
  Ns wait = 0;
  Ns transfer = 0;
  float gap = 0;
  std::int32_t size = 0;
};
using TrackSamples = std::vector<Rows<OpSample>>;

Rows<OpSample> samplesOf(const Graph& graph, const Track& track) {
  Rows<OpSample> samples;
  samples.reserve(track.opCount);
  for (const Op& op : graph.opsOf(track)) {
    samples.push_back({graph.waitOf(op), op.end - graph.readyOf(op), op.gap,
                       op.waitsOn == kNone ? 1 : graph.meetings[op.waitsOn].size});
  }
  return samples;
}

Rows<OpNorm> opNorms(const TrackSamples& tracks) {
  Rows<OpNorm> norms;
  norms.resize(tracks.empty() ? 0 : tracks.front().size());
  std::vector<double> gaps(tracks.size());
  std::vector<double> waits(tracks.size());
  std::vector<double> transfers;
  for (std::size_t position = 0; position < norms.size(); ++position) {
    std::int32_t size = 0;
    transfers.clear();
    for (std::size_t i = 0; i < tracks.size(); ++i) {
      const OpSample& op = tracks[i][position];
      gaps[i] = op.gap;
      waits[i] = static_cast<double>(op.wait);
      if (op.size > size) transfers.clear();
      size = std::max(size, op.size);
      if (op.size == size) transfers.push_back(static_cast<double>(op.transfer));
    }
    norms[position] = {lowerMedian(gaps), std::ranges::min(gaps), lowerMedian(waits),
                       lowerQuartile(transfers), size};
  }
  return norms;
}

std::vector<Rows<OpNorm>> cohortNorms(const Graph& graph) {
  std::vector<std::vector<const TrackOutline*>> cohorts(graph.cohortCount());
  for (const TrackOutline& track : graph.census) cohorts[track.cohort].push_back(&track);
  // One cohort at a time, which bounds what the hub holds.
  std::vector<Rows<OpNorm>> norms;
  for (std::vector<const TrackOutline*>& cohort : cohorts) {
    TrackSamples own;
    for (const int rank : sampleOf(std::move(cohort))) {
      if (const Track* track = graph.trackOf(rank)) own.push_back(samplesOf(graph, *track));
    }
    norms.push_back(graph.shards.reduce(std::move(own), [](std::vector<TrackSamples>& all) {
      TrackSamples tracks;
      for (TrackSamples& ofShard : all) std::ranges::move(ofShard, std::back_inserter(tracks));
      return opNorms(tracks);
    }));
  }
  return norms;
}

/// Meetings of one class should take the same time per unit.
struct MeetingClass {
  OpKind kind;
  std::int32_t size;
  int hosts;
  int cohort;    ///< with `position`, only where sizes were not recorded
  int position;  ///< else the size in half octaves

  // NOLINTNEXTLINE(modernize-use-nullptr): misfires on the generated comparison
  auto operator<=>(const MeetingClass&) const = default;
  void serialize(auto& archive) { archive(kind, size, hosts, cohort, position); }
};

struct Classified {
  std::map<MeetingClass, std::vector<Index>> meetings;
  std::vector<float> units;  ///< by meeting
};

Classified classify(const Graph& graph, std::span<const Index> positions) {
  std::vector<int> hostCounts;
  for (const Channel& channel : graph.channels) {
    std::set<int> hosts;
    for (const Index track : channel.tracks) hosts.insert(graph.tracks[track].role.host);
    hostCounts.push_back(static_cast<int>(hosts.size()));
  }
  std::vector<float> megabytes(graph.meetings.size());
  std::vector<Index> firstWaiters(graph.meetings.size(), kNone);
  for (Index op = 0; op < std::ssize(graph.ops); ++op) {
    for (const Index meeting : graph.fedBy(op)) {
      megabytes[meeting] = std::max(megabytes[meeting], graph.ops[op].megabytes);
    }
    const Index meeting = graph.ops[op].waitsOn;
    if (meeting != kNone && firstWaiters[meeting] == kNone) firstWaiters[meeting] = op;
  }

  // Below this size the time is latency, whatever the size.
  constexpr float kSmallestUnit = 1;
  std::map<MeetingClass, std::vector<Index>> classes;
  for (Index index = 0; index < std::ssize(graph.meetings); ++index) {
    if (firstWaiters[index] == kNone) continue;
    const Meeting& meeting = graph.meetings[index];
    const Op& op = graph.ops[firstWaiters[index]];
    const Track& track = graph.tracks[op.track];
    MeetingClass key{
        op.kind, meeting.size, hostCounts[meeting.channel], track.role.cohort,
        positions.empty() ? firstWaiters[index] - track.firstOp : positions[firstWaiters[index]]};
    if (megabytes[index] > 0) {
      key.cohort = -1;
      key.position =
          static_cast<int>(std::lround(2 * std::log2(std::max(megabytes[index], kSmallestUnit))));
    }
    megabytes[index] = std::max(megabytes[index], kSmallestUnit);
    classes[key].push_back(index);
  }
  return {std::move(classes), std::move(megabytes)};
}

/// Nanoseconds a unit: for each class, that of each of its channels.
using Rates = std::map<MeetingClass, std::vector<double>>;

Rates ratesOf(const Graph& graph, const Classified& classified) {
  Rates rates;
  for (const auto& [key, meetings] : classified.meetings) {
    std::map<Index, std::vector<double>> byChannel;
    for (const Index index : meetings) {
      const Meeting& meeting = graph.meetings[index];
      byChannel[meeting.channel].push_back(static_cast<double>(meeting.transfer) /
                                           classified.units[index]);
    }
    std::vector<double>& own = rates[key];
    for (auto& channel : byChannel) own.push_back(lowerMedian(channel.second));
  }
  return rates;
}

/// For each class, its usual rate and whether that is of several channels.
using UsualRates = std::map<MeetingClass, std::pair<double, bool>>;

UsualRates usualOf(const std::vector<Rates>& shards) {
  Rates all;
  for (const Rates& ofShard : shards) {
    for (const auto& [key, rates] : ofShard) std::ranges::copy(rates, std::back_inserter(all[key]));
  }
  UsualRates usual;
  // Behind a congested switch, the slow are the majority.
  for (auto& [key, rates] : all) usual[key] = {lowerQuartile(rates), rates.size() > 1};
  return usual;
}

}  // namespace

void findUsualTransfers(Graph& graph, std::span<const Index> positions) {
  const Classified classified = classify(graph, positions);
  const UsualRates usual = graph.shards.reduce(ratesOf(graph, classified), usualOf);
  for (const auto& [key, meetings] : classified.meetings) {
    const auto [rate, hasLike] = usual.at(key);
    for (const Index index : meetings) {
      graph.meetings[index].usualTransfer = rate * classified.units[index];
      graph.meetings[index].hasLike = hasLike;
    }
  }
}

Norms::Norms(const Graph& graph) : cohorts_(cohortNorms(graph)) {
  for (Index index = 0; index < std::ssize(graph.meetings); ++index) {
    const Index group = graph.channels[graph.meetings[index].channel].group;
    if (std::ssize(byGroup_) <= group) byGroup_.resize(group + 1);
    byGroup_[group].push_back(index);
  }
}

std::span<const Index> Norms::meetingsOf(Index group) const {
  return group < std::ssize(byGroup_) ? std::span(byGroup_[group]) : std::span<const Index>();
}

std::span<const OpNorm> Norms::of(const Track& track) const {
  const std::vector<OpNorm>& norms = cohorts_[track.role.cohort];
  return std::ssize(norms) == track.opCount ? std::span(norms) : std::span<const OpNorm>();
}

}  // namespace rankscope::diagnosis
