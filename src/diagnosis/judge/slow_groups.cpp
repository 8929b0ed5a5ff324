// With only the ops' times, a slow link is known by its group.
#include <algorithm>

#include "diagnosis/judge/suspects.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step.
constexpr double kLeastShare = 0.022;
/// Of a group's transfers: if fewer are slow, they stall.
constexpr double kSteadyShare = 0.6;

struct SlowGroup {
  SlowChannel total;
  std::vector<Repair> repairs;
};

bool lacksMembers(const SlowChannel& channel, const Inquiry& inquiry) {
  if (channel.isPair) return false;
  const Group& group = inquiry.peers.groups[channel.group];
  if (!group.id.empty()) return group.members.size() > channel.ranks.size();
  return std::ssize(inquiry.peers.roles) <= inquiry.peers.roles.rbegin()->first;
}

/// By their ranks.
std::map<std::vector<int>, SlowGroup> gatherSlowGroups(Inquiry& inquiry) {
  std::map<std::vector<int>, SlowGroup> groups;
  for (const auto& [step, report] : inquiry.steps) {
    for (const SlowChannel& channel : report.slowChannels) {
      if (lacksMembers(channel, inquiry)) {
        if (channel.transfer - channel.expected < 2 * kLeastShare * report.period) continue;
        inquiry.notes.push_back(tr(
            "Some groups take longer than their like and have members without a dump, which may be "
            "slow; add the dumps of all ranks.",
            "部分通信域比同类更慢，且其中有 rank 缺少数据，这些 rank 可能较慢；请补充所有 rank "
            "的数据。"));
      } else if (!channel.hasLinks && (!channel.isPair || channel.slowShare >= kSteadyShare)) {
        // A pair's few long transfers are as likely to be waits that were not matched.
        SlowGroup& group = groups[channel.ranks];
        group.total.slowShare += channel.slowShare * channel.expected;
        group.total.transfer += channel.transfer;
        group.total.expected += channel.expected;
        group.repairs.push_back(
            {step, channel.group,
             channel.isPair ? Ends(channel.ranks[0], channel.ranks[1]) : Ends(-1, -1), std::nullopt,
             channel.transfer - channel.expected});
      }
    }
  }
  return groups;
}

}  // namespace

std::vector<Suspicion> findSlowGroups(Inquiry& inquiry) {
  // Without knowing the hosts, a group that spans two would be compared with one that does not.
  if (inquiry.topology.hosts.size() >= inquiry.topology.placements.size()) return {};
  std::vector<Suspicion> suspicions;
  for (auto& [ranks, group] : gatherSlowGroups(inquiry)) {
    const bool isSporadic = group.total.slowShare < kSteadyShare * group.total.expected &&
                            !inquiry.liesOnOneHost(ranks);
    suspicions.push_back(
        {{.kind = ranks.size() == 2 ? Kind::Link : Kind::Group,
          .cause = isSporadic ? Cause::Retransmission : Cause::Bandwidth,
          .confidence = Confidence::Low,
          .ranks = ranks,
          .evidence = {tr("With all members present, its transfers take {:.2f} times as long as "
                          "those of like groups.",
                          "所有成员到齐后，其传输耗时是同类通信域的 {:.2f} 倍。",
                          group.total.transfer / std::max(group.total.expected, 1.0)),
                       tr("Its links were not recorded; profile at Level1 to see them.",
                          "未记录其链路；使用 Level1 采集可查看。")}},
         {.repairs = std::move(group.repairs)},
         kLeastShare});
  }
  return suspicions;
}

}  // namespace rankscope::diagnosis
