#include "cluster/hosts.hpp"

#include "model/disjoint_sets.hpp"

namespace rankscope::cluster {
namespace {

const std::string& hostKey(const RankInfo& rank) {
  return rank.hostUid.empty() ? rank.hostName : rank.hostUid;
}

/// A host's ranks are consecutive, and their devices rise at least as fast.
bool continuesRun(const RankInfo& before, const RankInfo& next) {
  return !before.devices.empty() && !next.devices.empty() &&
         next.devices.front() - before.devices.back() >= next.rank - before.rank;
}

void joinHccsPeers(const RankLayout& layout, const Topology& topology, DisjointSets& hosts) {
  for (const GroupSighting& sighting : layout.groups) {
    for (const int local : sighting.hccsPeers) {
      const int peer = globalRankOf(local, topology.group(sighting.hash)->globalRanks);
      if (topology.placements.contains(peer)) hosts.join(layout.rank, peer);
    }
  }
}

}  // namespace

std::vector<Host> findHosts(std::span<const RankInfo> ranks, std::span<const RankLayout> layouts,
                            const Topology& topology) {
  DisjointSets sharing;
  std::map<std::string_view, int> firstByKey;
  std::map<std::string_view, int> firstRecordedByName;
  for (const RankInfo& rank : ranks) {
    if (!rank.hostUid.empty()) firstRecordedByName.emplace(rank.hostName, rank.rank);
  }
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const RankInfo& rank = ranks[i];
    sharing.join(rank.rank, rank.rank);
    if (hostKey(rank).empty()) {
      if (i > 0 && continuesRun(ranks[i - 1], rank)) sharing.join(ranks[i - 1].rank, rank.rank);
      joinHccsPeers(layouts[i], topology, sharing);
    } else if (rank.hostUid.empty() && firstRecordedByName.contains(rank.hostName)) {
      sharing.join(firstRecordedByName[rank.hostName], rank.rank);
    } else {
      sharing.join(firstByKey.emplace(hostKey(rank), rank.rank).first->second, rank.rank);
    }
  }

  std::map<int, std::string> names;
  for (const RankInfo& rank : ranks) {
    if (!rank.hostName.empty()) names.emplace(sharing.find(rank.rank), rank.hostName);
  }
  std::vector<Host> hosts;
  for (std::vector<int>& members : sharing.classes()) {
    hosts.push_back({names[members.front()], std::move(members)});
  }
  return hosts;
}

}  // namespace rankscope::cluster
