// Links whose transfers are slow, and the host, port or group that several have in common.
#include <algorithm>
#include <set>

#include "diagnosis/judge/suspects.hpp"
#include "model/disjoint_sets.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step.
constexpr double kLeastShare = 0.015;
/// No slow link takes this long over one op: it is an RDMA timeout.
constexpr double kTimeoutMs = 1000;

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

/// Explains the slow links by the widest fault first; each link is explained once.
class LinkFaults {
 public:
  explicit LinkFaults(const Inquiry& inquiry)
      : inquiry_(inquiry), links_(gatherSlowLinks(inquiry)) {
    for (const auto& [ends, link] : links_) {
      for (const int rank : {ends.first, ends.second}) {
        byRank_[rank].insert(ends);
        if (hostOf(rank) >= 0) byHost_[hostOf(rank)].insert(ends);
      }
    }
    for (const auto& entry : byHost_) worstHosts_.insert(placeOf(entry.first));
  }

  std::vector<Suspicion> find() && {
    suspectHosts();
    suspectPorts();
    suspectRings();
    for (const auto& [ends, link] : links_) suspicions_.push_back(suspectLink(ends, link));
    return std::move(suspicions_);
  }

 private:
  using LinkSet = std::set<Ends>;

  /// -1 for a rank without step times.
  int hostOf(int rank) const {
    return inquiry_.peers.roles.contains(rank) ? inquiry_.peers.of(rank).host : -1;
  }

  std::pair<std::ptrdiff_t, int> placeOf(int host) const {
    return {-std::ssize(byHost_.at(host)), host};
  }

  LinkSet linksOf(std::span<const int> ranks) const {
    LinkSet links;
    for (const int rank : ranks) links.insert(byRank_.at(rank).begin(), byRank_.at(rank).end());
    return links;
  }

  void forget(const Ends& ends) {
    links_.erase(ends);
    for (const int rank : {ends.first, ends.second}) {
      byRank_[rank].erase(ends);
      const int host = hostOf(rank);
      if (host < 0) continue;
      worstHosts_.erase(placeOf(host));
      byHost_[host].erase(ends);
      worstHosts_.insert(placeOf(host));
    }
  }

  /// The evidence is that of the slowest of `links`, which must not be empty.
  void suspectTogether(const LinkSet& links, Kind kind, std::vector<int> ranks) {
    std::vector<Suspicion> parts;
    parts.reserve(links.size());
    for (const Ends& ends : links) {
      parts.push_back(suspectLink(ends, links_.at(ends)));
      forget(ends);
    }
    Suspicion& all =
        suspicions_.emplace_back(*std::ranges::max_element(parts, {}, &Suspicion::excess));
    all.verdict.kind = kind;
    all.verdict.ranks = std::move(ranks);
    all.verdict.evidence.push_back(
        tr("{} of its links are slow.", "其 {} 条链路均较慢。", parts.size()));
    all.mend.repairs.clear();
    for (const Suspicion& part : parts) {
      all.mend.repairs.insert(all.mend.repairs.end(), part.mend.repairs.begin(),
                              part.mend.repairs.end());
    }
  }

  /// It is if most of its ranks have slow links, and no host at their other ends has as many.
  bool isAtFault(int host) const {
    const LinkSet& links = byHost_.at(host);
    std::set<int> touched;
    std::set<Index> groups;
    for (const Ends& ends : links) {
      groups.insert(links_.at(ends).uses.front().second.group);
      for (const int rank : {ends.first, ends.second}) {
        const int other = hostOf(rank);
        if (other == host) {
          touched.insert(rank);
        } else if (other >= 0 && byHost_.at(other).size() == links.size()) {
          return false;
        }
      }
    }
    // One slow port touches all ranks of its host too, but with fewer links than ranks. The links
    // of one group keep pace with its slowest.
    const std::size_t ranks = inquiry_.topology.hosts[host].ranks.size();
    return links.size() >= std::max<std::size_t>(3, ranks) && touched.size() * 4 >= ranks * 3 &&
           groups.size() >= 2;
  }

  void suspectHosts() {
    while (!worstHosts_.empty() && isAtFault(worstHosts_.begin()->second)) {
      const int host = worstHosts_.begin()->second;
      const LinkSet links = byHost_.at(host);
      suspectTogether(links, Kind::Host, inquiry_.topology.hosts[host].ranks);
    }
  }

  /// Ports that are slow toward each other are a ring or mesh that its slowest link holds back.
  void suspectPorts() {
    DisjointSets joined;
    for (const int port : findSlowPorts(links_, inquiry_)) joined.join(port, port);
    for (const auto& [ends, link] : links_) {
      if (joined.contains(ends.first) && joined.contains(ends.second))
        joined.join(ends.first, ends.second);
    }
    for (const std::vector<int>& ranks : joined.classes()) {
      suspectTogether(linksOf(ranks), ranks.size() == 1 ? Kind::Rank : Kind::Group, ranks);
    }
  }

  /// Slow links that close a ring keep pace with its slowest, which they do not single out.
  void suspectRings() {
    DisjointSets joined;
    for (const auto& [ends, link] : links_) joined.join(ends.first, ends.second);
    for (const std::vector<int>& ranks : joined.classes()) {
      const LinkSet links = linksOf(ranks);
      if (links.size() >= ranks.size()) suspectTogether(links, Kind::Group, ranks);
    }
  }

  const Inquiry& inquiry_;
  SlowLinks links_;  ///< those not yet explained, as in the next three
  std::map<int, LinkSet> byRank_;
  std::map<int, LinkSet> byHost_;
  std::set<std::pair<std::ptrdiff_t, int>> worstHosts_;  ///< the one with most first
  std::vector<Suspicion> suspicions_;
};

}  // namespace

std::vector<Suspicion> findLinkFaults(Inquiry& inquiry) {
  return LinkFaults(inquiry).find();
}

}  // namespace rankscope::diagnosis
