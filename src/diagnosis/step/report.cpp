#include "diagnosis/step/report.hpp"

#include <algorithm>
#include <array>

#include "diagnosis/step/norms.hpp"
#include "diagnosis/step/waiting.hpp"
#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Over its like, for `ChannelMeasure::slowShare`.
constexpr double kSlowTransfer = 1.25;
/// A quarter of one healthy link's 20 GB/s, and what a small op takes over many hosts.
constexpr double kSlowNsPerMegabyte = 200'000;
constexpr double kLatency = 500'000;

void measureShape(std::span<const Op> ops, std::span<const OpNorm> usual, RankMeasure& measure) {
  double usualTotal = 0;
  double net = 0;
  double total = 0;
  std::array<double, 2> worst{};
  for (std::size_t i = 0; i < usual.size(); ++i) {
    const double excess = ops[i].gap - usual[i].gap;
    usualTotal += usual[i].gap;
    net += excess;
    total += std::max(0.0, excess);
    if (excess > worst[1]) worst = {std::max(worst[0], excess), std::min(worst[0], excess)};
  }
  if (net <= 0 || usualTotal <= 0) return;
  for (std::size_t i = 0; i < usual.size(); ++i) {
    if (ops[i].gap > usual[i].gap * (1 + net / usualTotal / 2))
      measure.evenness += usual[i].gap / usualTotal;
  }
  measure.stallShare = (worst[0] + worst[1]) / total;
}

/// A batch sends to one neighbour or to both, which only its size tells. 0 if that is not known.
int tensorsSent(std::span<const Op> ops) {
  int sends = 0;
  std::vector<double> batches;
  for (const Op& op : ops) {
    sends += op.kind == OpKind::Send ? 1 : 0;
    if (op.kind == OpKind::BatchSendRecv && op.megabytes > 0) batches.push_back(op.megabytes);
  }
  if (batches.empty() && std::ranges::count(ops, OpKind::BatchSendRecv, &Op::kind) > 0) return 0;
  const double one = lowerQuartile(batches);
  for (const double megabytes : batches) sends += megabytes > 1.95 * one ? 2 : 1;
  return sends;
}

int linkedRanks(const Track& track, const Peers& peers) {
  std::vector<int> linked;
  for (const LinkUse& use : track.links) {
    if (const Index group = track.groups[use.group]; group != kNone)
      linked.push_back(globalRankOf(use.destination, peers.groups[group].globalRanks));
  }
  std::ranges::sort(linked);
  return static_cast<int>(std::unique(linked.begin(), linked.end()) - linked.begin());
}

void measureOps(const Graph& graph, const Track& track, RankMeasure& measure,
                std::vector<GroupTransfer>& transfers) {
  for (const auto& [traffic, buckets] : bucketsOf(graph, track))
    transfers[traffic.first].buckets[static_cast<std::size_t>(traffic.second)] += buckets;
  for (const Op& op : graph.opsOf(track)) {
    const Ns ready = std::min(graph.readyOf(op), op.end);
    const auto exposed = static_cast<double>(op.end - std::max(ready, op.heldFrom));
    measure.megabytes += op.megabytes;
    if (op.group != kNone) {
      GroupTransfer& sums = transfers[op.group];
      sums.total += static_cast<double>(op.end - ready);
      sums.exposed += exposed;
      sums.megabytes += op.megabytes;
      if (op.megabytes > 0)
        sums.beyondBytes += std::max(0.0, exposed - kLatency - op.megabytes * kSlowNsPerMegabyte);
    }
    if (op.waitsOn == kNone) continue;
    const Meeting& meeting = graph.meetings[op.waitsOn];
    if (graph.channels[meeting.channel].spansStages)
      measure.waitingForStages += static_cast<double>(graph.waitOf(op));
    if (meeting.size > 1 && meeting.latest == &op - graph.ops.data()) ++measure.lastArrivals;
  }
}

std::vector<ChannelMeasure> measureChannels(const Graph& graph) {
  std::vector<ChannelMeasure> all(graph.channels.size());
  for (const Meeting& meeting : graph.meetings) {
    if (!meeting.hasLike || meeting.size < 2) continue;
    ChannelMeasure& channel = all[meeting.channel];
    // Each end of a transfer has a meeting of its own.
    const double weight = graph.channels[meeting.channel].isPair ? 0.5 : 1;
    channel.transfer += weight * static_cast<double>(meeting.transfer);
    channel.expected += weight * meeting.usualTransfer;
    if (static_cast<double>(meeting.transfer) > kSlowTransfer * meeting.usualTransfer)
      channel.slowShare += weight * meeting.usualTransfer;
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Channel& channel = graph.channels[index];
    ChannelMeasure& measure = all[index];
    measure.group = channel.group;
    measure.isPair = channel.isPair;
    measure.slowShare /= std::max(measure.expected, 1.0);
    for (const Index member : channel.tracks) {
      const Track& track = graph.tracks[member];
      measure.ranks.push_back(track.rank);
      if (std::ranges::none_of(track.links,
                               [&](auto& use) { return track.groups[use.group] == channel.group; }))
        measure.ranksWithoutLinks.push_back(track.rank);
    }
  }
  std::erase_if(all, [](const ChannelMeasure& m) { return m.expected <= 0; });
  return all;
}

}  // namespace

GroupTransfer& GroupTransfer::operator+=(const GroupTransfer& more) {
  total += more.total;
  exposed += more.exposed;
  megabytes += more.megabytes;
  beyondBytes += more.beyondBytes;
  for (std::size_t flow = 0; flow < buckets.size(); ++flow) buckets[flow] += more.buckets[flow];
  return *this;
}

const RankMeasure* StepReport::of(int rank) const {
  const auto found = std::partition_point(ranks.begin(), ranks.end(),
                                          [&](const RankMeasure& m) { return m.rank < rank; });
  return found != ranks.end() && found->rank == rank ? &*found : nullptr;
}

StepReport measureTraffic(const Graph& graph, std::vector<GroupStep> traffic, const Peers& peers) {
  StepReport report{.channels = measureChannels(graph), .traffic = std::move(traffic)};
  if (graph.shards.isHub()) report.links = measureLinks(graph, peers);
  return report;
}

void measureRanks(const Graph& graph, const Norms& norms, const Peers& peers, StepReport& report) {
  const Waiting waiting = attributeWaiting(graph, norms);
  report.transfers.resize(peers.groups.size());
  report.unattributedWaiting = waiting.unattributed;
  report.ops = graph.ops.size();
  report.unmatchedOps = graph.unmatchedOps;
  report.droppedOps = graph.droppedOps;
  for (std::size_t index = 0; index < graph.tracks.size(); ++index) {
    const Track& track = graph.tracks[index];
    const std::span<const Op> ops = graph.opsOf(track);
    RankMeasure measure{
        .rank = track.rank,
        .span = {track.span.start + track.clockOffset, track.span.end + track.clockOffset},
        .period = static_cast<double>(track.span.length()),
        .computing = track.computing,
        .idle = track.idle - track.hiddenWait,
        .overlapped = track.overlapped,
        .waitingSuffered = waiting.suffered[index],
        .waitingCaused = waiting.caused[index],
        .hiddenWait = track.hiddenWait,
        .passTime = passTimeOf(graph, track, peers),
        .clockOffset = track.clockOffset,
        .opCount = track.opCount,
        .tensorsSent = tensorsSent(ops),
        .linkedRanks = linkedRanks(track, peers)};
    measureOps(graph, track, measure, report.transfers);
    measureShape(ops, norms.of(track), measure);
    report.startSkew = std::max(report.startSkew, track.startDelay);
    report.ranks.push_back(measure);
  }
}

StepReport wholeOf(std::vector<StepReport> shards, const Peers& peers) {
  StepReport whole = std::move(shards.front());
  for (StepReport& shard : std::span(shards).subspan(1)) {
    std::ranges::move(shard.ranks, std::back_inserter(whole.ranks));
    std::ranges::move(shard.channels, std::back_inserter(whole.channels));
    std::ranges::move(shard.traffic, std::back_inserter(whole.traffic));
    for (std::size_t group = 0; group < whole.transfers.size(); ++group)
      whole.transfers[group] += shard.transfers[group];
    whole.unattributedWaiting += shard.unattributedWaiting;
    whole.startSkew = std::max(whole.startSkew, shard.startSkew);
    whole.ops += shard.ops;
    whole.unmatchedOps += shard.unmatchedOps;
    whole.droppedOps += shard.droppedOps;
  }
  std::ranges::sort(whole.ranks, {}, &RankMeasure::rank);
  std::ranges::stable_sort(whole.channels, {}, &ChannelMeasure::group);
  for (const RankMeasure& rank : whole.ranks)
    whole.period += rank.period / static_cast<double>(whole.ranks.size());
  whole.period = std::max(1.0, whole.period);

  std::vector<GroupStep> byGroup(peers.groups.size());
  for (Index group = 0; group < std::ssize(byGroup); ++group) byGroup[group].group = group;
  for (GroupStep& group : whole.traffic) byGroup[group.group] = std::move(group);
  byGroup.resize(peers.recordedGroups);
  whole.traffic = std::move(byGroup);
  return whole;
}

}  // namespace rankscope::diagnosis
