#include "cluster/stages.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "model/disjoint_sets.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::cluster {
namespace {

/// Sends and receives on a group without a role are a pipeline's, unless the group holds a
/// collective group of three or more or two of a pair each, as the whole job or a context ring do.
/// Within a pipeline, only the embedding's two ends reduce together.
bool looksLikePipeline(const Group& candidate, const std::multimap<int, const Group*>& byLowest) {
  std::set<std::vector<int>> inside;
  for (const int rank : candidate.members) {
    const auto [first, last] = byLowest.equal_range(rank);
    for (auto entry = first; entry != last; ++entry) {
      const std::vector<int>& members = entry->second->members;
      if (members.size() < candidate.members.size() &&
          std::includes(candidate.members.begin(), candidate.members.end(), members.begin(),
                        members.end())) {
        if (members.size() > 2) return false;
        inside.insert(members);
      }
    }
  }
  return inside.size() < 2;
}

DisjointSets findPipelines(const Topology& topology) {
  std::multimap<int, const Group*> collectivesByLowest;
  for (const Group& group : topology.groups) {
    if (!group.isPointToPoint && group.members.size() > 1) {
      collectivesByLowest.emplace(group.members.front(), &group);
    }
  }
  DisjointSets pipelines;
  for (const Group& group : topology.groups) {
    if (!group.isPointToPoint || group.members.size() < 2) continue;
    if (group.role.empty() ? looksLikePipeline(group, collectivesByLowest)
                           : lowerCase(group.role).starts_with("pp")) {
      pipelines.join(group.members);
    }
  }
  return pipelines;
}

std::optional<int> pipelineIndexOf(const Topology& topology, int rank) {
  const auto found = topology.placements.find(rank);
  return found == topology.placements.end() ? std::nullopt : found->second.index.pipeline;
}

bool staysWithinStage(const Group& group, const Topology& topology, DisjointSets& pipelines) {
  std::set<int> pipelinesMet;
  std::set<int> indexes;
  for (const int rank : group.members) {
    if (pipelines.contains(rank) && !pipelinesMet.insert(pipelines.find(rank)).second) return false;
    if (const auto index = pipelineIndexOf(topology, rank)) indexes.insert(*index);
  }
  return indexes.size() < 2;
}

}  // namespace

std::vector<std::vector<int>> findStages(const Topology& topology) {
  DisjointSets pipelines = findPipelines(topology);
  std::map<int, std::vector<int>> byIndex;
  DisjointSets stages;
  for (const auto& [rank, placement] : topology.placements) {
    if (placement.index.pipeline) byIndex[*placement.index.pipeline].push_back(rank);
    if (pipelines.contains(rank)) stages.join(rank, rank);
  }
  if (stages.classes().empty() && byIndex.size() < 2) return {};

  for (const auto& entry : byIndex) stages.join(entry.second);
  for (const Group& group : topology.groups) {
    if (!group.isPointToPoint && staysWithinStage(group, topology, pipelines)) {
      stages.join(group.members);
    }
  }

  std::vector<std::pair<int, std::vector<int>>> ordered;
  for (std::vector<int>& ranks : stages.classes()) {
    int index = std::numeric_limits<int>::max();
    for (const int rank : ranks) index = pipelineIndexOf(topology, rank).value_or(index);
    ordered.emplace_back(index, std::move(ranks));
  }
  std::sort(ordered.begin(), ordered.end());
  std::vector<std::vector<int>> result;
  result.reserve(ordered.size());
  for (auto& entry : ordered) result.push_back(std::move(entry.second));
  return result;
}

}  // namespace rankscope::cluster
