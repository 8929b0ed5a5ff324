#include "rankscope/topology.hpp"

#include <algorithm>

#include "cluster/hosts.hpp"
#include "cluster/rank_layout.hpp"
#include "cluster/rank_order.hpp"
#include "cluster/stages.hpp"
#include "rankscope/registry.hpp"

namespace rankscope {
namespace cluster {
namespace {

void addSighting(Group& group, const GroupSighting& sighting, int rank) {
  group.isPointToPoint |= sighting.isPointToPoint;
  group.isSummarized |= sighting.isSummarized;
  if (sighting.isUsed) group.reporting.push_back(rank);
  if (group.id.empty()) {
    group.id = sighting.id;
    group.role = sighting.role;
  }
  if (group.members.empty() && !sighting.globalRanks.empty()) {
    group.members = group.globalRanks = sighting.globalRanks.expand();
    std::sort(group.members.begin(), group.members.end());
  }
  if (sighting.selfLink) learnLocalRank(group, *sighting.selfLink, rank);
}

std::vector<Group> mergeGroups(std::span<const RankLayout> layouts) {
  std::map<std::string_view, Group> byHash;
  for (const RankLayout& layout : layouts) {
    for (const GroupSighting& sighting : layout.groups) {
      addSighting(byHash[sighting.hash], sighting, layout.rank);
    }
  }
  std::vector<Group> groups;
  for (auto& [hash, group] : byHash) {
    if (group.reporting.empty()) continue;
    group.hash = hash;
    if (group.members.empty()) group.members = group.reporting;
    groups.push_back(std::move(group));
  }
  return groups;
}

class TopologyAnalysis final : public Analysis {
 public:
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    out.toRoot(layoutOf(rank));
  }

  void reduce(Cluster& cluster) override {
    std::vector<RankLayout> layouts;
    for (const RankInfo& rank : cluster.ranks()) layouts.push_back({.rank = rank.rank});
    for (const Message& message : cluster.summaries()) {
      layouts[cluster.rankInfo(message.rank) - cluster.ranks().data()] = message.as<RankLayout>();
    }
    topology = assembleTopology(cluster.ranks(), layouts);
  }

  Topology topology;
};

const Registration<TopologyAnalysis> registration({
    .name = kTopology,
    .wants = Part::OpSummaries | Part::Links | Part::CommOpsIfNoSummaries,
});

}  // namespace

void learnLocalRank(Group& group, int local, int global) {
  // Guards the table against a nonsensical link.
  constexpr int kLargestGroup = 1 << 20;
  if (local < 0 || local >= kLargestGroup) return;
  if (std::ssize(group.globalRanks) <= local) group.globalRanks.resize(local + 1, -1);
  if (group.globalRanks[local] < 0) group.globalRanks[local] = global;
}

Topology assembleTopology(std::span<const RankInfo> ranks, std::span<const RankLayout> layouts) {
  Topology topology{.groups = mergeGroups(layouts)};
  for (const RankLayout& layout : layouts) {
    if (!topology.sizes) topology.sizes = layout.sizes;
  }
  for (const RankLayout& layout : layouts) topology.placements[layout.rank] = {layout.index};
  completeIndexes(topology);

  topology.stages = findStages(topology);
  for (std::size_t stage = 0; stage < topology.stages.size(); ++stage) {
    for (const int rank : topology.stages[stage]) {
      const auto found = topology.placements.find(rank);
      if (found != topology.placements.end()) found->second.stage = static_cast<int>(stage);
    }
  }
  topology.hosts = findHosts(ranks, layouts, topology);
  for (std::size_t host = 0; host < topology.hosts.size(); ++host) {
    for (const int rank : topology.hosts[host].ranks) {
      topology.placements[rank].host = static_cast<int>(host);
    }
  }
  return topology;
}

}  // namespace cluster

const Group* Topology::group(std::string_view hash) const {
  const auto found = std::partition_point(groups.begin(), groups.end(),
                                          [&](const Group& group) { return group.hash < hash; });
  return found != groups.end() && found->hash == hash ? &*found : nullptr;
}

const Topology& topologyOf(const Cluster& cluster) {
  return cluster.finding(kTopology).as<cluster::TopologyAnalysis>()->topology;
}

}  // namespace rankscope
