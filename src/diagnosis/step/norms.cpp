#include "diagnosis/step/norms.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

// A prime number of tracks does not fall on the same lane of every team.
constexpr std::size_t kSampledTracks = 13;

std::vector<OpNorm> opNorms(const Graph& graph, std::vector<const Track*> tracks) {
  if (tracks.empty()) return {};
  std::map<Index, std::size_t> votes;
  Index count = 0;
  for (const Track* track : tracks) {
    if (++votes[track->opCount] > votes[count]) count = track->opCount;
  }
  std::erase_if(tracks, [&](const Track* track) { return track->opCount != count; });
  const std::size_t sampled = std::min(tracks.size(), kSampledTracks);

  std::vector<OpNorm> norms(count);
  std::vector<double> gaps(sampled);
  std::vector<double> waits(sampled);
  std::vector<double> transfers;
  for (Index position = 0; position < count; ++position) {
    OpNorm& norm = norms[position];
    transfers.clear();
    for (std::size_t i = 0; i < sampled; ++i) {
      const Op& op = graph.opsOf(*tracks[i * tracks.size() / sampled])[position];
      gaps[i] = op.gap;
      waits[i] = static_cast<double>(graph.waitOf(op));
      const std::int32_t size = op.waitsOn == kNone ? 1 : graph.meetings[op.waitsOn].size;
      if (size > norm.size) transfers.clear();
      norm.size = std::max(norm.size, size);
      if (size == norm.size) transfers.push_back(static_cast<double>(op.end - graph.readyOf(op)));
    }
    norm = {lowerMedian(gaps), std::ranges::min(gaps), lowerMedian(waits), lowerQuartile(transfers),
            norm.size};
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
};

std::vector<MeetingNorm> meetingNorms(const Graph& graph) {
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
    MeetingClass key{op.kind, meeting.size, hostCounts[meeting.channel], track.role.cohort,
                     firstWaiters[index] - track.firstOp};
    if (megabytes[index] > 0) {
      key.cohort = -1;
      key.position =
          static_cast<int>(std::lround(2 * std::log2(std::max(megabytes[index], kSmallestUnit))));
    }
    megabytes[index] = std::max(megabytes[index], kSmallestUnit);
    classes[key].push_back(index);
  }

  std::vector<MeetingNorm> norms(graph.meetings.size());
  for (const auto& entry : classes) {
    std::map<Index, std::vector<double>> ratesByChannel;
    for (const Index index : entry.second) {
      const Meeting& meeting = graph.meetings[index];
      ratesByChannel[meeting.channel].push_back(static_cast<double>(meeting.transfer) /
                                                megabytes[index]);
    }
    std::vector<double> rates;
    rates.reserve(ratesByChannel.size());
    for (auto& channel : ratesByChannel) rates.push_back(lowerMedian(channel.second));
    // Behind a congested switch, the slow are the majority.
    const double rate = lowerQuartile(rates);
    for (const Index index : entry.second)
      norms[index] = {rate * megabytes[index], rates.size() > 1};
  }
  return norms;
}

}  // namespace

Norms::Norms(const Graph& graph) : meetings_(meetingNorms(graph)) {
  for (std::vector<const Track*>& tracks : tracksByCohort(graph))
    cohorts_.push_back(opNorms(graph, std::move(tracks)));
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
