// With only the ops' times, a slow link is known by its group.
#include <algorithm>
#include <cmath>

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {
namespace {

/// By step; null where it has none.
using ChannelSteps = std::vector<const ChannelMeasure*>;

bool lacksMembers(const ChannelMeasure& channel, const Job& job) {
  if (channel.isPair) return false;
  const Group& group = job.peers.groups[channel.group];
  if (!group.id.empty()) return group.members.size() > channel.ranks.size();
  return std::ssize(job.peers.roles) <= job.peers.roles.rbegin()->first;
}

/// Where sizes were not recorded, ranks that compute longer may well send more.
double loadOf(const ChannelMeasure& channel, const StepReport& report, const Job& job) {
  constexpr std::size_t kPeersSampled = 13;
  const RankMeasure& own = *report.of(channel.ranks.front());
  if (own.megabytes > 0 || own.computing <= 0) return 1;
  double least = own.computing;
  for (const int peer :
       evenSample(job.peers.cohorts[job.peers.of(own.rank).cohort], kPeersSampled)) {
    if (const RankMeasure* other = report.of(peer); other != nullptr && other->computing > 0)
      least = std::min(least, other->computing);
  }
  return own.computing / least;
}

std::vector<double> slowdownsOf(const ChannelSteps& channel, const Job& job) {
  std::vector<double> values(channel.size(), NAN);
  for (std::size_t step = 0; step < channel.size(); ++step) {
    const ChannelMeasure* use = channel[step];
    if (use != nullptr && use->transfer > 0)
      values[step] = std::log(use->transfer / use->expected /
                              loadOf(*use, job.steps.at(job.stepIds[step]), job));
  }
  return values;
}

std::optional<Suspect> accuse(const ChannelSteps& channel, const Outlier& outlier, Job& job) {
  const Rule& rules = job.rules["slow_group"];
  ChannelMeasure total;
  Edit edit;
  for (std::size_t step = 0; step < channel.size(); ++step) {
    if (!(outlier.excess[step] > 0)) continue;
    const ChannelMeasure& own = *channel[step];
    total = {own.group,
             own.ranks,
             own.ranksWithoutLinks,
             own.isPair,
             total.transfer + own.transfer,
             total.expected + own.expected,
             total.slowShare + own.slowShare * own.expected};
    edit.steps[job.stepIds[step]].repairs.push_back(
        {own.group, own.isPair ? LinkEnds(own.ranks[0], own.ranks[1]) : LinkEnds(-1, -1),
         std::nullopt, own.transfer - own.expected});
  }
  const double delay = (total.transfer - total.expected) / static_cast<double>(channel.size());
  const bool isSteady = total.slowShare >= rules["steady_share"].number() * total.expected;
  if (lacksMembers(total, job)) {
    if (delay > 2 * rules["least_cost"].number() * job.meanPeriod) {
      job.notes.push_back(
          tr("Some groups take longer than similar ones and have members without a dump, which may "
             "be slow; add the dumps of all ranks.",
             "部分通信域比同类更慢，且其中有 rank 缺少数据，这些 rank 可能较慢；请补充所有 rank "
             "的数据。"));
    }
    return std::nullopt;
  }
  // A pair's few long transfers are as likely to be waits that were not matched.
  if (total.ranksWithoutLinks.empty() || (total.isPair && !isSteady)) return std::nullopt;
  return Suspect{{.kind = total.ranks.size() == 2 ? Kind::Link : Kind::Group,
                  .cause = isSteady || job.liesOnOneHost(total.ranks) ? Cause::Bandwidth
                                                                      : Cause::Retransmission,
                  .confidence = Confidence::Low,
                  .ranks = total.ranks,
                  .evidence = {tr("With all members present, its transfers take {:.2f} times as "
                                  "long as those of similar groups.",
                                  "所有成员到齐后，其传输耗时是同类通信域的 {:.2f} 倍。",
                                  total.transfer / total.expected),
                               tr("Its links were not recorded; profile at Level1 to see them.",
                                  "未记录其链路；使用 Level1 采集可查看。")}},
                 std::move(edit),
                 delay,
                 rules["least_cost"].number()};
}

}  // namespace

Suspects slowGroup(Job& job, const Suspects& known) {
  // Without knowing the hosts, a group that spans two would be compared with one that does not.
  if (job.topology.hosts.size() >= job.topology.placements.size()) return {};
  std::set<Index> explained;
  std::set<int> late;
  for (const Suspect& suspect : known) {
    if (suspect.verdict.links.empty() && suspect.verdict.confidence != Confidence::Low)
      late.insert(suspect.verdict.ranks.begin(), suspect.verdict.ranks.end());
    for (const auto& entry : suspect.edit.steps) {
      for (const Repair& repair : entry.second.repairs) explained.insert(repair.group);
    }
  }
  std::map<std::pair<Index, std::vector<int>>, ChannelSteps> byRanks;
  for (std::size_t step = 0; step < job.stepIds.size(); ++step) {
    for (const ChannelMeasure& channel : job.steps.at(job.stepIds[step]).channels) {
      // A fused kernel's time holds work of its own.
      if (!explained.contains(channel.group) &&
          static_cast<std::size_t>(channel.group) < job.peers.recordedGroups)
        byRanks.try_emplace({channel.group, channel.ranks}, job.steps.size()).first->second[step] =
            &channel;
    }
  }
  std::vector<const ChannelSteps*> channels;
  std::vector<Series> series;
  for (const auto& [key, channel] : byRanks) {
    const auto id = static_cast<int>(series.size());
    series.push_back({id, 0, id, slowdownsOf(channel, job)});
    channels.push_back(&channel);
  }
  Limits limits = limitsOf(job.rules["slow_group"]["pace"], job.rules).ofPaces();
  limits.isRelative = true;
  std::map<std::vector<int>, Suspect> found;
  for (const Outlier& outlier : culpritsAmong(series, limits)) {
    std::optional<Suspect> suspect = accuse(*channels[outlier.id], outlier, job);
    // Where ops are matched by their times, the wait for a late rank may pass for a transfer.
    if (!suspect ||
        std::ranges::any_of(suspect->verdict.ranks, [&](int rank) { return late.contains(rank); }))
      continue;
    const auto [same, isNew] = found.try_emplace(suspect->verdict.ranks, *suspect);
    if (!isNew) same->second.edit += suspect->edit;
  }
  Suspects suspects;
  for (auto& entry : found) suspects.push_back(std::move(entry.second));
  return suspects;
}

}  // namespace rankscope::diagnosis
