#include "diagnosis/peers.hpp"

#include <algorithm>

#include "cluster/rank_layout.hpp"
#include "rankscope/matching.hpp"

namespace rankscope::diagnosis {
namespace {

void assignCohorts(const Topology& topology, const std::map<int, OpPattern>& patterns,
                   Peers& peers) {
  const bool stagesAreKnown = !topology.stages.empty() &&
                              std::all_of(patterns.begin(), patterns.end(), [&](const auto& entry) {
                                return topology.placements.at(entry.first).stage >= 0;
                              });
  // Without them, ranks that send and receive in the same order are of one stage.
  std::map<std::uint64_t, int> firstBySignature;
  std::map<int, std::vector<int>> byKey;
  for (const auto& [rank, pattern] : patterns) {
    const int key = stagesAreKnown
                        ? topology.placements.at(rank).stage
                        : firstBySignature.emplace(pattern.signature, rank).first->second;
    byKey[key].push_back(rank);
  }
  for (auto& entry : byKey) {
    for (const int rank : entry.second) {
      peers.roles[rank] = {static_cast<int>(peers.cohorts.size()), rank, 0,
                           topology.placements.at(rank).host};
    }
    peers.cohorts.push_back(std::move(entry.second));
  }
}

void formTeam(const Group& group, Peers& peers) {
  for (std::size_t lane = 0; lane < group.members.size(); ++lane) {
    const auto role = peers.roles.find(group.members[lane]);
    if (role == peers.roles.end()) continue;
    role->second.team = group.members.front();
    role->second.lane = static_cast<int>(lane);
  }
}

/// Without a role, a tensor-parallel group is its ranks' busiest, and consecutive ranks on one
/// host. A data-parallel group can be that too, but only if its stage has no other.
bool looksLikeTeam(const Group& group, const std::map<int, OpPattern>& patterns,
                   const Peers& peers) {
  const auto first = patterns.find(group.members.front());
  if (!group.role.empty() || first == patterns.end() || first->second.busiestGroup != group.hash)
    return false;
  constexpr int kWidestTeam = 16;
  return group.members.back() - group.members.front() < kWidestTeam &&
         group.members.size() < peers.cohorts[peers.of(first->first).cohort].size();
}

}  // namespace

OpPattern patternOf(const RankStep& step) {
  OpPattern pattern;
  std::string transfers;
  std::vector<int> counts(step.groups.size());
  std::size_t collectivesSince = 0;
  for (const StepOp& op : step.ops) {
    if (isPointToPoint(op.kind)) {
      transfers +=
          fmt::format("{}:{},", std::exchange(collectivesSince, 0), static_cast<int>(op.kind));
    } else if (op.kind == OpKind::AllToAll) {
      pattern.hasAllToAll = true;
    } else {
      ++counts[op.group];
      ++collectivesSince;
    }
  }
  for (const LinkUse& use : step.links)
    pattern.localRanks.emplace(step.groups[use.group], use.source);
  if (!transfers.empty()) pattern.signature = nameKey(transfers);
  // A few ops a step are gradients being reduced, not layers being split.
  constexpr int kFewestLayerOps = 8;
  const auto most = std::max_element(counts.begin(), counts.end());
  if (most != counts.end() && *most >= kFewestLayerOps)
    pattern.busiestGroup = step.groups[most - counts.begin()];
  return pattern;
}

int Peers::groupIndex(std::string_view hash) const {
  const auto found = std::partition_point(groups.begin(), groups.end(),
                                          [&](const Group& group) { return group.hash < hash; });
  return found != groups.end() && found->hash == hash ? static_cast<int>(found - groups.begin())
                                                      : -1;
}

Peers findPeers(const Topology& topology, const std::map<int, OpPattern>& patterns) {
  Peers peers{.groups = topology.groups};
  assignCohorts(topology, patterns, peers);
  for (const Group& group : topology.groups) {
    if (group.role == "tp" || looksLikeTeam(group, patterns, peers)) formTeam(group, peers);
  }
  for (const auto& [rank, pattern] : patterns) {
    peers.hasExperts |= pattern.hasAllToAll;
    for (const auto& [hash, local] : pattern.localRanks) {
      if (const int group = peers.groupIndex(hash); group >= 0)
        cluster::learnLocalRank(peers.groups[group], local, rank);
    }
  }
  return peers;
}

}  // namespace rankscope::diagnosis
