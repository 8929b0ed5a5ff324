// The smallest explanation of the slow links wins: a host's uplink or a rank's port if nearly all
// of its links are slow, single links if few are left, and else the network.
#include <algorithm>

#include "diagnosis/judge/slow_links.hpp"
#include "model/disjoint_sets.hpp"

namespace rankscope::diagnosis {
namespace {

using LinkSet = std::set<LinkEnds>;

class LinkRule {
 public:
  LinkRule(const Job& job, const SlowLinks& links)
      : job_(job), rules_(job.rules["slow_link"]), links_(links) {
    for (const auto& entry : links_.slow) open_.insert(entry.first);
  }

  Suspects find() && {
    setFollowersAside();
    const std::vector<LinkSet> whole = rings(/*byTransport=*/false);
    // A ring that crosses hosts holds back the links within them.
    for (const bool isRdma : {true, false}) {
      explainByHosts(isRdma);
      explainByPorts(isRdma);
      for (const LinkSet& ring : whole) followExplained(ring);
    }
    explainByRings();
    const bool isWide =
        std::ssize(open_) >= rules_["network_links"].whole() &&
        std::ranges::any_of(open_, [&](LinkEnds ends) { return crossesHosts(ends); });
    if (isWide) accuse(LinkSet(open_), Kind::Network, endsOf(open_));
    while (!open_.empty()) accuse({*open_.begin()}, Kind::Link, endsOf({*open_.begin()}));
    return std::move(suspects_);
  }

 private:
  /// A rank without step times has a host of its own.
  int hostOf(int rank) const {
    return job_.peers.roles.contains(rank) ? job_.peers.of(rank).host : -1 - rank;
  }
  bool crossesHosts(LinkEnds ends) const { return hostOf(ends.first) != hostOf(ends.second); }

  static std::vector<int> endsOf(const LinkSet& links) {
    std::set<int> ranks;
    for (const auto& [low, high] : links) ranks.insert({low, high});
    return {ranks.begin(), ranks.end()};
  }

  /// The open links of each group, as far as they touch each other.
  std::vector<LinkSet> rings(bool byTransport = true) const {
    std::map<std::pair<Index, Transport>, LinkSet> byGroup;
    for (const LinkEnds& ends : open_) {
      for (const Index group : links_.slow.at(ends).groups)
        byGroup[{group, byTransport ? links_.slow.at(ends).transport : Transport::Rdma}].insert(
            ends);
    }
    std::vector<LinkSet> all;
    for (const auto& entry : byGroup) {
      DisjointSets joined;
      for (const auto& [low, high] : entry.second) joined.join(low, high);
      std::map<int, LinkSet> parts;
      for (const LinkEnds& ends : entry.second) parts[joined.find(ends.first)].insert(ends);
      for (auto& part : parts) all.push_back(std::move(part.second));
    }
    return all;
  }

  double slowdownOf(LinkEnds ends) const { return links_.slow.at(ends).slowdown; }
  LinkEnds slowestOf(const LinkSet& links) const {
    return std::ranges::max(links, {}, [&](LinkEnds ends) { return slowdownOf(ends); });
  }

  /// Those of the ring's open links that are slowed by less than `factor` times as much.
  void follow(LinkEnds leader, double factor, const LinkSet& ring) {
    for (const LinkEnds& ends : ring) {
      if (slowdownOf(ends) < factor * slowdownOf(leader) && open_.erase(ends) > 0)
        followers_[leader].insert(ends);
    }
  }

  /// A ring's links wait for its slowest, and are mended with it.
  void setFollowersAside() {
    for (const LinkSet& ring : rings()) follow(slowestOf(ring), rules_["follows"].number(), ring);
  }

  /// Beside a slow port or uplink, a link of the ring needs no cause of its own to be as slow.
  void followExplained(const LinkSet& ring) {
    LinkSet leaders = ring;
    std::erase_if(leaders, [&](LinkEnds ends) { return !explained_.contains(ends); });
    if (!leaders.empty()) follow(slowestOf(leaders), 1 / rules_["follows"].number(), ring);
  }

  /// The open ones among the links of `ranks`, if they are most of them and
  /// some are still to be explained.
  LinkSet mostlySlow(std::span<const int> ranks, Transport transport) const {
    LinkSet all;
    LinkSet slow;
    std::size_t explained = 0;
    for (const int rank : ranks) {
      const auto found = links_.neighbours.find({rank, transport});
      for (const int other : found == links_.neighbours.end() ? std::set<int>() : found->second) {
        const LinkEnds ends = std::minmax(rank, other);
        if (!all.insert(ends).second) continue;
        if (open_.contains(ends)) slow.insert(ends);
        explained += explained_.count(ends);
      }
    }
    const bool isMost = static_cast<double>(slow.size() + explained) >=
                        rules_["most_of"].number() * static_cast<double>(all.size());
    return isMost && slow.size() > 1 ? slow : LinkSet();
  }

  /// Candidates that share a slow link do not single each other out.
  std::vector<std::vector<int>> touching(const std::map<int, LinkSet>& candidates,
                                         const auto& ownerOf) const {
    DisjointSets joined;
    for (const auto& [owner, links] : candidates) {
      joined.join(owner, owner);
      for (const auto& [low, high] : links) {
        if (candidates.contains(ownerOf(low)) && candidates.contains(ownerOf(high)))
          joined.join(ownerOf(low), ownerOf(high));
      }
    }
    return joined.classes();
  }

  /// Accuses each candidate whose links include those of all that it touches.
  void accuseSingledOut(const std::map<int, LinkSet>& candidates, const auto& ownerOf,
                        const auto& accuseOwner) {
    for (const std::vector<int>& owners : touching(candidates, ownerOf)) {
      const int most =
          std::ranges::max(owners, {}, [&](int owner) { return candidates.at(owner).size(); });
      const LinkSet& links = candidates.at(most);
      const bool explainsAll = std::ranges::all_of(owners, [&](int owner) {
        return owner == most || (candidates.at(owner).size() < links.size() &&
                                 std::ranges::includes(links, candidates.at(owner)));
      });
      if (explainsAll) accuseOwner(most, links);
    }
  }

  void explainByHosts(bool isRdma) {
    std::map<int, LinkSet> candidates;
    std::set<std::pair<int, Transport>> tried;
    for (const LinkEnds& ends : open_) {
      const Transport transport = links_.slow.at(ends).transport;
      if ((transport == Transport::Rdma) != isRdma) continue;
      for (const int host : {hostOf(ends.first), hostOf(ends.second)}) {
        if (host < 0 || !tried.emplace(host, transport).second) continue;
        const std::vector<int>& ranks = job_.topology.hosts[host].ranks;
        LinkSet links = mostlySlow(ranks, transport);
        const auto touched =
            std::ranges::count(endsOf(links), host, [&](int rank) { return hostOf(rank); });
        if (touched > 1 && ranks.size() < job_.peers.roles.size()) candidates[host].merge(links);
      }
    }
    accuseSingledOut(
        candidates, [&](int rank) { return hostOf(rank); },
        [&](int host, const LinkSet& links) {
          accuse(links, Kind::Host, job_.topology.hosts[host].ranks);
        });
  }

  void explainByPorts(bool isRdma) {
    std::map<int, LinkSet> candidates;
    for (const LinkEnds& ends : open_) {
      const Transport transport = links_.slow.at(ends).transport;
      if ((transport == Transport::Rdma) != isRdma) continue;
      for (const int rank : {ends.first, ends.second}) {
        LinkSet links = mostlySlow({&rank, 1}, transport);
        if (!links.empty()) candidates[rank].merge(links);
      }
    }
    accuseSingledOut(candidates, std::identity(),
                     [&](int rank, const LinkSet& links) { accuse(links, Kind::Rank, {rank}); });
  }

  /// Equally slow links that close the one slow ring keep pace with a link that they do not show.
  void explainByRings() {
    const std::vector<LinkSet> all = rings();
    if (all.size() == 1 && all[0].size() >= std::max<std::size_t>(3, endsOf(all[0]).size()))
      accuse(all[0], Kind::Group, endsOf(all[0]));
  }

  /// The evidence is that of the slowest of `links`.
  void accuse(const LinkSet& links, Kind kind, std::vector<int> ranks) {
    Suspects parts;
    std::size_t retransmitting = 0;
    for (const LinkEnds& ends : links) {
      parts.push_back(links_.slow.at(ends).suspect(ends, job_));
      retransmitting += links_.slow.at(ends).retransmits ? 1 : 0;
      open_.erase(ends);
      explained_.insert(ends);
    }
    Suspect& all = suspects_.emplace_back(std::ranges::max(parts, {}, &Suspect::delay));
    Verdict& verdict = all.verdict;
    verdict.kind = kind;
    verdict.cause = 2 * retransmitting > links.size() ? Cause::Retransmission : Cause::Bandwidth;
    verdict.ranks = std::move(ranks);
    verdict.links.assign(links.begin(), links.end());
    all.edit = {};
    for (const Suspect& part : parts) all.edit += part.edit;
    if (links.size() > 1)
      verdict.evidence.push_back(
          tr("{} links are about as slow.", "共有 {} 条链路同样变慢。", links.size()));
    std::size_t following = 0;
    for (const LinkEnds& ends : links) following += followers_[ends].size();
    if (following > 0) {
      verdict.evidence.push_back(tr("{} other links of the same rings are held back too, by less.",
                                    "同一环上的另外 {} 条链路也受其拖累，但程度较轻。", following));
    }
  }

  const Job& job_;
  const Rule& rules_;
  const SlowLinks& links_;
  LinkSet open_;  ///< slow, and not yet explained
  LinkSet explained_;
  std::map<LinkEnds, LinkSet> followers_;
  Suspects suspects_;
};

}  // namespace

Suspects slowLink(Job& job) {
  const SlowLinks links = findSlowLinks(job);
  if (links.allSlowAt) {
    const Text reason =
        tr("all RDMA rings move only {:.1f} GB/s, less than any healthy port, so a slow switch or "
           "uplink may hold them all back; test the network with hccl_test, or give a baseline "
           "with -bp",
           "所有 RDMA 环的带宽都只有 {:.1f} "
           "GB/s，低于任何正常端口，可能是慢交换机或上行链路拖累了全部链路；"
           "请用 hccl_test 测试网络，或用 -bp 指定基线",
           *links.allSlowAt);
    for (const auto& entry : links.neighbours) {
      if (entry.first.second == Transport::Rdma) job.undecidedLinks[entry.first.first] = reason;
    }
  }
  if (const std::optional<SlowerRings>& rings = links.slowerRings) {
    const Text reason = tr(
        "its RDMA links in one kind of group all move {:.1f} GB/s, and in another {:.1f} GB/s, so "
        "they share their ports or a slow switch; test them with hccl_test, or give a baseline "
        "with -bp",
        "其通信域的 RDMA 链路带宽都只有 {:.1f} GB/s，另一通信域为 {:.1f} "
        "GB/s，可能是共用端口或经过慢交换机；请用 hccl_test 测试，或用 -bp 指定基线",
        rings->rate, rings->bestRate);
    for (const int rank : rings->ranks) job.undecidedLinks.try_emplace(rank, reason);
  }
  return LinkRule(job, links).find();
}

}  // namespace rankscope::diagnosis
