#include <algorithm>
#include <set>

#include "diagnosis/judge/suspects.hpp"
#include "model/disjoint_sets.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step.
constexpr double kLeastShare = 0.015;
constexpr double kLeastShareOfGroup = 0.022;
/// Of a group's transfers: if fewer are slow, they stall.
constexpr double kSteadyShare = 0.6;
/// No slow link takes this long over one op: it is an RDMA timeout.
constexpr double kTimeoutMs = 1000;

using Ends = std::pair<int, int>;

struct SlowLink {
  Transport transport = Transport::Hccs;
  std::vector<std::pair<StepId, SlowUse>> uses;
  Cause cause = Cause::Bandwidth;
};
using SlowLinks = std::map<Ends, SlowLink>;

/// The slower direction counts: the two run at once.
std::vector<Repair> repairsOf(const Ends& ends, const SlowLink& link) {
  std::map<std::tuple<StepId, Index, OpKind>, double> excesses;
  for (const auto& [step, use] : link.uses) {
    double& excess = excesses[{step, use.group, use.family}];
    excess = std::max(excess, use.excessNs());
  }
  std::vector<Repair> repairs;
  repairs.reserve(excesses.size());
  for (const auto& [key, excess] : excesses) {
    repairs.push_back({std::get<0>(key), std::get<1>(key), ends, std::get<2>(key), excess});
  }
  return repairs;
}

/// Retransmission stalls some ops and spares the others; low bandwidth slows them all.
bool retransmits(const SlowLink& link, std::size_t stepCount) {
  if (link.transport != Transport::Rdma) return false;
  const SlowUse& worst =
      std::max_element(link.uses.begin(), link.uses.end(), [](const auto& a, const auto& b) {
        return a.second.excessNs() < b.second.excessNs();
      })->second;
  const bool timedOut = worst.worstMilliseconds > std::max(kTimeoutMs, worst.milliseconds / 2) &&
                        worst.milliseconds > 4 * worst.expectedMilliseconds;
  if (worst.someRanAtFullSpeed || timedOut) return true;
  // With one op a step, only the other steps and the other direction can show it spared.
  std::set<StepId> sameWay;
  std::map<StepId, std::set<int>> sources;
  for (const auto& [step, use] : link.uses) {
    if (use.hasSeveralOps || use.family != worst.family) return false;
    if (use.source == worst.source) sameWay.insert(step);
    sources[step].insert(use.source);
  }
  return sameWay.size() < stepCount &&
         std::all_of(sources.begin(), sources.end(),
                     [](const auto& entry) { return entry.second.size() == 1; });
}

SlowLinks gatherSlowLinks(const Inquiry& inquiry) {
  SlowLinks links;
  for (const auto& [step, report] : inquiry.steps) {
    for (const SlowUse& use : report.slowLinks) {
      SlowLink& link = links[std::minmax(use.source, use.destination)];
      link.transport = use.transport;
      link.uses.emplace_back(step, use);
    }
  }
  std::erase_if(links, [&](const auto& entry) {
    return Suspicion{.mend = {.repairs = repairsOf(entry.first, entry.second)}}.excess() <
           kLeastShare * inquiry.meanPeriod / 2;
  });
  for (auto& entry : links) {
    if (retransmits(entry.second, inquiry.steps.size())) entry.second.cause = Cause::Retransmission;
  }
  return links;
}

Suspicion suspectLink(const Ends& ends, const SlowLink& link) {
  SlowUse total;
  for (const auto& [step, use] : link.uses) {
    total.megabytes += use.megabytes;
    total.milliseconds += use.milliseconds;
    total.expectedMilliseconds += use.expectedMilliseconds;
    total.worstMilliseconds = std::max(total.worstMilliseconds, use.worstMilliseconds);
    total.linksCompared = std::max(total.linksCompared, use.linksCompared);
  }
  Suspicion suspicion{
      {.kind = Kind::Link,
       .cause = link.cause,
       .confidence = total.linksCompared > 3 ? Confidence::High : Confidence::Medium,
       .ranks = {ends.first, ends.second}},
      {.repairs = repairsOf(ends, link)},
      kLeastShare};
  std::vector<Text>& evidence = suspicion.verdict.evidence;
  evidence.push_back(
      tr("The {} link between ranks {} and {} moves {:.2f} GB/s, where its like move {:.2f} GB/s.",
         "rank {1} 与 {2} 之间的 {0} 链路带宽为 {3:.2f} GB/s，同类链路为 {4:.2f} GB/s。",
         nameOf(link.transport), ends.first, ends.second, total.megabytes / total.milliseconds,
         total.megabytes / total.expectedMilliseconds));
  if (suspicion.verdict.cause == Cause::Retransmission) {
    evidence.push_back(tr("Single transfers stall, for up to {:.1f} ms.",
                          "个别传输发生停顿，最长 {:.1f} ms。", total.worstMilliseconds));
  }
  return suspicion;
}

/// Takes the links that `touches` accepts out of `links`, as one suspicion.
Suspicion suspectTogether(SlowLinks& links, Kind kind, std::vector<int> ranks,
                          const auto& touches) {
  std::vector<Suspicion> parts;
  std::erase_if(links, [&](const auto& entry) {
    if (touches(entry.first)) parts.push_back(suspectLink(entry.first, entry.second));
    return touches(entry.first);
  });
  Suspicion all = *std::max_element(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
    return a.excess() < b.excess();
  });
  all.verdict.kind = kind;
  all.verdict.ranks = std::move(ranks);
  all.verdict.evidence.push_back(
      tr("{} of its links are slow.", "其 {} 条链路均较慢。", parts.size()));
  all.mend.repairs.clear();
  for (const Suspicion& part : parts) {
    all.mend.repairs.insert(all.mend.repairs.end(), part.mend.repairs.begin(),
                            part.mend.repairs.end());
  }
  return all;
}

/// Ranks most of whose links are slow: the fault is at their port.
std::vector<int> findSlowPorts(const SlowLinks& links, const Inquiry& inquiry) {
  std::map<std::pair<int, Transport>, int> slowCounts;
  for (const auto& [ends, link] : links) {
    ++slowCounts[{ends.first, link.transport}];
    ++slowCounts[{ends.second, link.transport}];
  }
  std::vector<int> ports;
  for (const auto& [key, count] : slowCounts) {
    const RankMeasure* measure = inquiry.steps.begin()->second.of(key.first);
    const int all = measure == nullptr              ? 0
                    : key.second == Transport::Rdma ? measure->rdmaPeers
                                                    : measure->hccsPeers;
    if (count >= 2 && count * 2 > all && (ports.empty() || ports.back() != key.first))
      ports.push_back(key.first);
  }
  return ports;
}

void suspectHosts(SlowLinks& links, const Inquiry& inquiry, std::vector<Suspicion>& suspicions) {
  const auto hostOf = [&](int rank) {
    return inquiry.peers.roles.contains(rank) ? inquiry.peers.of(rank).host : -1;
  };
  // A host is at fault if most of its ranks have slow links, and not all of them to one other host.
  while (true) {
    std::map<int, std::set<int>> touched;
    std::map<int, std::size_t> linkCounts;
    for (const auto& entry : links) {
      const auto [a, b] = entry.first;
      for (const int rank : {a, b}) touched[hostOf(rank)].insert(rank);
      for (const int host : std::set{hostOf(a), hostOf(b)}) ++linkCounts[host];
    }
    linkCounts.erase(-1);
    const auto most =
        std::max_element(linkCounts.begin(), linkCounts.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    if (most == linkCounts.end()) return;
    const int host = most->first;
    const std::vector<int>& ranks = inquiry.topology.hosts[host].ranks;
    const bool hasRival = std::count_if(linkCounts.begin(), linkCounts.end(), [&](const auto& e) {
                            return e.second == most->second;
                          }) > 1;
    // One slow port touches all ranks of its host too, but with fewer links than ranks.
    if (hasRival || most->second < std::max<std::size_t>(3, ranks.size()) ||
        touched[host].size() * 4 < ranks.size() * 3)
      return;
    const auto touches = [&](const Ends& ends) {
      return hostOf(ends.first) == host || hostOf(ends.second) == host;
    };
    // The links of one group keep pace with its slowest.
    std::set<Index> groups;
    for (const auto& [ends, link] : links) {
      if (touches(ends)) groups.insert(link.uses.front().second.group);
    }
    if (groups.size() < 2) return;
    suspicions.push_back(suspectTogether(links, Kind::Host, ranks, touches));
  }
}

/// Slow links that close a ring keep pace with its slowest, which they do not single out.
void suspectRings(SlowLinks& links, std::vector<Suspicion>& suspicions) {
  DisjointSets joined;
  for (const auto& entry : links) joined.join(entry.first.first, entry.first.second);
  for (const std::vector<int>& ranks : joined.classes()) {
    const auto touches = [&](const Ends& ends) {
      return std::binary_search(ranks.begin(), ranks.end(), ends.first);
    };
    if (std::count_if(links.begin(), links.end(), [&](const auto& entry) {
          return touches(entry.first);
        }) >= std::ssize(ranks)) {
      suspicions.push_back(suspectTogether(links, Kind::Group, ranks, touches));
    }
  }
}

void suspectLinks(const Inquiry& inquiry, std::vector<Suspicion>& suspicions) {
  SlowLinks links = gatherSlowLinks(inquiry);
  suspectHosts(links, inquiry, suspicions);

  // Ports that are slow toward each other are a ring or mesh that its slowest link holds back.
  const std::vector<int> ports = findSlowPorts(links, inquiry);
  DisjointSets joined;
  for (const int port : ports) joined.join(port, port);
  for (const auto& entry : links) {
    if (joined.contains(entry.first.first) && joined.contains(entry.first.second))
      joined.join(entry.first.first, entry.first.second);
  }
  for (const std::vector<int>& ranks : joined.classes()) {
    const auto touches = [&](const Ends& ends) {
      return std::binary_search(ranks.begin(), ranks.end(), ends.first) ||
             std::binary_search(ranks.begin(), ranks.end(), ends.second);
    };
    if (std::none_of(links.begin(), links.end(),
                     [&](const auto& entry) { return touches(entry.first); }))
      continue;
    suspicions.push_back(
        suspectTogether(links, ranks.size() == 1 ? Kind::Rank : Kind::Group, ranks, touches));
  }
  suspectRings(links, suspicions);
  for (const auto& [ends, link] : links) suspicions.push_back(suspectLink(ends, link));
}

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

/// With only the ops' times, a slow link is known by its group.
void suspectGroups(Inquiry& inquiry, std::vector<Suspicion>& suspicions) {
  std::map<std::vector<int>, SlowGroup> groups;
  for (const auto& [step, report] : inquiry.steps) {
    for (const SlowChannel& channel : report.slowChannels) {
      if (lacksMembers(channel, inquiry)) {
        if (channel.transfer - channel.expected < 2 * kLeastShareOfGroup * report.period) continue;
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
  for (auto& [ranks, group] : groups) {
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
         kLeastShareOfGroup});
  }
}

}  // namespace

std::vector<Suspicion> findSlowTransfers(Inquiry& inquiry) {
  std::vector<Suspicion> suspicions;
  suspectLinks(inquiry, suspicions);
  // Without knowing the hosts, a group that spans two would be compared with one that does not.
  if (inquiry.topology.hosts.size() < inquiry.topology.placements.size())
    suspectGroups(inquiry, suspicions);
  return suspicions;
}

}  // namespace rankscope::diagnosis
