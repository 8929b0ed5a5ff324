#include "diagnosis/step/report.hpp"

#include <algorithm>
#include <set>

#include "diagnosis/step/waiting.hpp"
#include "model/order_statistics.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step: what cannot matter is not sent to the root.
constexpr double kNegligible = 0.003;
constexpr double kSlowTransfer = 1.25;

void measureShape(std::span<const Op> ops, std::span<const OpNorm> usual, RankMeasure& measure) {
  double usualTotal = 0;
  double net = 0;
  std::vector<double> excesses{0, 0};
  double total = 0;
  for (std::size_t i = 0; i < usual.size(); ++i) {
    if (ops[i].isBackground) continue;
    const double excess = static_cast<double>(ops[i].gap) - usual[i].gap;
    usualTotal += usual[i].gap;
    net += excess;
    total += excesses.emplace_back(std::max(0.0, excess));
  }
  if (net <= 0 || usualTotal <= 0) return;
  for (std::size_t i = 0; i < usual.size(); ++i) {
    if (!ops[i].isBackground &&
        static_cast<double>(ops[i].gap) > usual[i].gap * (1 + net / usualTotal / 2)) {
      measure.evenness += usual[i].gap / usualTotal;
    }
  }
  measure.startShare = (excesses[2] + (excesses.size() > 3 ? excesses[3] : 0)) / total;
  std::partial_sort(excesses.begin(), excesses.begin() + 2, excesses.end(), std::greater<>());
  measure.stallShare = (excesses[0] + excesses[1]) / total;
}

/// A batch sends to one neighbour or to both, which only its size tells.
int tensorsSent(std::span<const Op> ops) {
  int sends = 0;
  std::vector<double> batches;
  for (const Op& op : ops) {
    sends += op.kind == OpKind::Send ? 1 : 0;
    if (op.kind == OpKind::BatchSendRecv && op.megabytes > 0) batches.push_back(op.megabytes);
  }
  const double one = lowerQuartile(batches);
  for (const double megabytes : batches) sends += megabytes > 1.95 * one ? 2 : 1;
  return sends;
}

void countLinkPeers(const Track& track, const Peers& peers, RankMeasure& measure) {
  std::set<std::pair<Transport, int>> linked;
  for (const LinkUse& use : track.links) {
    const Index group = track.groups[use.group];
    // Links that carry only a few bytes cannot show a fault.
    if (group == kNone || use.megabytes < 1) continue;
    const std::vector<int>& globalRanks = peers.groups[group].globalRanks;
    if (static_cast<std::size_t>(use.destination) >= globalRanks.size()) continue;
    if (linked.emplace(use.transport, globalRanks[use.destination]).second) {
      ++(use.transport == Transport::Rdma ? measure.rdmaPeers : measure.hccsPeers);
    }
  }
}

std::vector<bool> channelsAcrossStages(const Graph& graph) {
  std::vector<bool> across;
  for (const Channel& channel : graph.channels) {
    across.push_back(std::any_of(channel.tracks.begin(), channel.tracks.end(), [&](Index track) {
      return graph.tracks[track].role.cohort != graph.tracks[channel.tracks.front()].role.cohort;
    }));
  }
  return across;
}

std::vector<SlowChannel> findSlowChannels(const Graph& graph, const Norms& norms, double period) {
  std::vector<SlowChannel> all(graph.channels.size());
  for (Index index = 0; index < std::ssize(graph.meetings); ++index) {
    const Meeting& meeting = graph.meetings[index];
    const MeetingNorm& norm = norms.of(index);
    if (!norm.isOfOthers || meeting.size < 2) continue;
    SlowChannel& channel = all[meeting.channel];
    // Each end of a transfer has a meeting of its own.
    const double weight = graph.channels[meeting.channel].isPair ? 0.5 : 1;
    channel.transfer += weight * static_cast<double>(meeting.transfer);
    channel.expected += weight * norm.transfer;
    if (static_cast<double>(meeting.transfer) > kSlowTransfer * norm.transfer)
      channel.slowShare += weight * norm.transfer;
  }
  std::vector<SlowChannel> slow;
  for (std::size_t index = 0; index < all.size(); ++index) {
    SlowChannel& found = all[index];
    if (found.transfer <= kSlowTransfer * found.expected ||
        found.transfer - found.expected < kNegligible * period)
      continue;
    const Channel& channel = graph.channels[index];
    found.group = channel.group;
    found.isPair = channel.isPair;
    found.slowShare /= std::max(found.expected, 1.0);
    for (const Index member : channel.tracks) {
      const Track& track = graph.tracks[member];
      found.ranks.push_back(track.rank);
      found.hasLinks |=
          std::any_of(track.links.begin(), track.links.end(),
                      [&](const LinkUse& use) { return track.groups[use.group] == channel.group; });
    }
    slow.push_back(std::move(found));
  }
  return slow;
}

}  // namespace

const RankMeasure* StepReport::of(int rank) const {
  const auto found = std::partition_point(ranks.begin(), ranks.end(),
                                          [&](const RankMeasure& m) { return m.rank < rank; });
  return found != ranks.end() && found->rank == rank ? &*found : nullptr;
}

StepReport measureStep(const Graph& graph, const Norms& norms, const Peers& peers) {
  const Waiting waiting = attributeWaiting(graph, norms);
  const std::vector<bool> acrossStages = channelsAcrossStages(graph);
  StepReport report{.traffic = graph.traffic,
                    .unattributedWaiting = waiting.unattributed,
                    .ops = graph.ops.size(),
                    .unmatchedOps = graph.unmatchedOps};
  std::vector<double> periods;
  for (std::size_t index = 0; index < graph.tracks.size(); ++index) {
    const Track& track = graph.tracks[index];
    const std::span<const Op> ops = graph.opsOf(track);
    RankMeasure measure{
        .rank = track.rank,
        .span = {track.span.start + track.clockOffset, track.span.end + track.clockOffset},
        .period = static_cast<double>(track.span.length()),
        .computing = track.computing,
        .idle = track.idle,
        .waitingSuffered = waiting.suffered[index],
        .waitingCaused = waiting.caused[index],
        .hiddenWait = track.hiddenWait,
        .clockOffset = track.clockOffset,
        .opCount = track.opCount,
        .tensorsSent = tensorsSent(ops)};
    for (const Op& op : ops) {
      measure.megabytes += op.megabytes;
      if (op.waitsOn != kNone && acrossStages[graph.meetings[op.waitsOn].channel]) {
        measure.waitingForStages += static_cast<double>(graph.waitOf(op));
      }
    }
    measureShape(ops, norms.of(track), measure);
    countLinkPeers(track, peers, measure);
    periods.push_back(measure.period);
    report.ranks.push_back(measure);
  }
  report.period = std::max(1.0, median(periods));
  report.slowLinks = findSlowLinks(graph, peers);
  std::erase_if(report.slowLinks, [&](const SlowUse& use) {
    return use.excessNs() < kNegligible * report.period / 4;
  });
  report.slowChannels = findSlowChannels(graph, norms, report.period);
  return report;
}

}  // namespace rankscope::diagnosis
