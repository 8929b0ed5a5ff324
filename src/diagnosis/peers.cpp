#include "diagnosis/peers.hpp"

#include <algorithm>
#include <set>

#include "cluster/rank_layout.hpp"
#include "model/disjoint_sets.hpp"
#include "rankscope/matching.hpp"

namespace rankscope::diagnosis {
namespace {

/// Stages that were inferred from a group's sends are none if they part the ranks that begin the
/// pipeline, or those of one layer's collectives.
bool stagesAreKnown(const Topology& topology, const std::map<int, OpPattern>& patterns) {
  std::map<std::string, int> stageOfBusiest;
  std::map<std::uint64_t, int> stageOfFirst;
  return !topology.stages.empty() && std::ranges::all_of(patterns, [&](const auto& entry) {
    const OpPattern& pattern = entry.second;
    const int stage = topology.placements.at(entry.first).stage;
    if (stage < 0 || topology.sizes) return stage >= 0;
    const auto agrees = [&](auto& stages, const auto& key) {
      return stages.try_emplace(key, stage).first->second == stage;
    };
    const Group* busiest = topology.group(pattern.busiestGroup);
    return (busiest == nullptr || !busiest->role.empty() ||
            agrees(stageOfBusiest, busiest->hash)) &&
           (!pattern.opensWithSend || agrees(stageOfFirst, pattern.signature));
  });
}

void assignCohorts(const Topology& topology, const std::map<int, OpPattern>& patterns,
                   Peers& peers) {
  const bool byStages = stagesAreKnown(topology, patterns);
  // Without stages, ranks that send and receive in the same order are of one stage.
  std::map<std::uint64_t, int> firstBySignature;
  std::map<int, std::vector<int>> byKey;
  for (const auto& [rank, pattern] : patterns) {
    const int key = byStages ? topology.placements.at(rank).stage
                             : firstBySignature.emplace(pattern.signature, rank).first->second;
    byKey[key].push_back(rank);
  }
  for (auto& entry : byKey) {
    for (const int rank : entry.second) {
      peers.roles[rank] = {static_cast<int>(peers.cohorts.size()), rank, 0, rank,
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

/// A pipeline's group has one rank of each stage.
void formBatches(Peers& peers) {
  DisjointSets batches;
  for (const auto& [rank, role] : peers.roles) batches.join(rank, role.team);
  for (const Group& group : peers.groups) {
    std::set<int> cohorts;
    const bool isPipeline =
        group.isPointToPoint && std::ranges::all_of(group.reporting, [&](int rank) {
          return !peers.roles.contains(rank) || cohorts.insert(peers.of(rank).cohort).second;
        });
    if (isPipeline) batches.join(group.reporting);
  }
  for (auto& [rank, role] : peers.roles) role.batch = batches.find(rank);
}

void addFusedGroups(const Topology& topology, const std::map<int, OpPattern>& patterns,
                    Peers& peers) {
  std::map<std::string, std::vector<int>> members;
  for (const auto& [rank, pattern] : patterns) {
    for (const std::string& hash : pattern.groups) {
      if (hash.starts_with(kFusedGroup)) members[hash].push_back(rank);
    }
  }
  for (const auto& [hash, ranks] : members) {
    const Group* recorded = topology.group(hash.substr(kFusedGroup.size()));
    peers.groups.push_back({.hash = hash,
                            .role = recorded != nullptr ? recorded->role : "",
                            .reporting = ranks,
                            .members = ranks});
  }
}

}  // namespace

OpPattern patternOf(const RankStep& step) {
  OpPattern pattern{.groups = step.groups,
                    .opCounts = std::vector<std::size_t>(step.groups.size())};
  std::string transfers;
  std::vector<int> counts(step.groups.size());
  std::size_t collectivesSince = 0;
  for (const StepOp& op : step.ops) {
    ++pattern.opCounts[op.group];
    if (isPointToPoint(op.kind)) {
      if (transfers.empty()) pattern.opensWithSend = op.kind == OpKind::Send;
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
  const auto fused = groups.begin() + static_cast<std::ptrdiff_t>(recordedGroups);
  const auto [first, last] = hash.starts_with(kFusedGroup) ? std::pair(fused, groups.end())
                                                           : std::pair(groups.begin(), fused);
  const auto found = std::ranges::lower_bound(first, last, hash, {}, &Group::hash);
  return found != last && found->hash == hash ? static_cast<int>(found - groups.begin()) : -1;
}

Peers findPeers(const Topology& topology, const std::map<int, OpPattern>& patterns) {
  Peers peers{.groups = topology.groups, .recordedGroups = topology.groups.size()};
  addFusedGroups(topology, patterns, peers);
  assignCohorts(topology, patterns, peers);
  for (const Group& group : peers.groups) {
    if (group.role == "tp" || looksLikeTeam(group, patterns, peers)) formTeam(group, peers);
  }
  formBatches(peers);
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
