#include "diagnosis/step/sharding.hpp"

#include <algorithm>
#include <numeric>

#include "diagnosis/step/shards.hpp"
#include "model/disjoint_sets.hpp"

namespace rankscope::diagnosis {
namespace {

/// A group's part in one step.
struct GroupLoad {
  std::vector<int> ranks;
  std::size_t ops = 0;
  std::size_t mostOpsOfARank = 0;
};

std::vector<GroupLoad> loadsOf(const Peers& peers, const std::map<int, OpPattern>& patterns) {
  std::vector<GroupLoad> loads(peers.groups.size());
  for (std::size_t group = 0; group < loads.size(); ++group) {
    std::ranges::copy_if(peers.groups[group].reporting, std::back_inserter(loads[group].ranks),
                         [&](int rank) { return patterns.contains(rank); });
  }
  for (const auto& [rank, pattern] : patterns) {
    for (std::size_t i = 0; i < pattern.groups.size(); ++i) {
      const int group = peers.groupIndex(pattern.groups[i]);
      if (group < 0) continue;
      GroupLoad& load = loads[group];
      load.ranks.push_back(rank);
      load.ops += pattern.opCounts[i];
      load.mostOpsOfARank = std::max(load.mostOpsOfARank, pattern.opCounts[i]);
    }
  }
  return loads;
}

std::size_t opsOf(const OpPattern& pattern) {
  return std::reduce(pattern.opCounts.begin(), pattern.opCounts.end());
}

}  // namespace

int Sharding::shardOf(int rank) const {
  const auto found = shards.find(rank);
  return found == shards.end() ? count - 1 : found->second;
}

Sharding shardingOf(const Peers& peers, const std::map<int, OpPattern>& patterns,
                    const Rule& rules) {
  Sharding whole{.isShared = std::vector<bool>(peers.groups.size())};
  for (const auto& entry : patterns) whole.opsPerStep += opsOf(entry.second);
  const auto wanted =
      std::min<std::size_t>(whole.opsPerStep / rules["least_ops"].whole(1), rules["most"].whole(1));
  if (wanted < 2) return whole;

  const std::vector<GroupLoad> loads = loadsOf(peers, patterns);
  const std::size_t mostShared = rules["most_shared_ops"].whole(0);
  DisjointSets together;
  for (const auto& [rank, role] : peers.roles) together.join(rank, role.batch);
  for (std::size_t group = 0; group < loads.size(); ++group) {
    if (peers.groups[group].isPointToPoint || loads[group].mostOpsOfARank > mostShared)
      together.join(loads[group].ranks);
  }

  Sharding cut = whole;
  std::size_t placed = 0;
  std::size_t opened = 0;
  for (const std::vector<int>& ranks : together.classes()) {
    if (const std::size_t due = placed * wanted / whole.opsPerStep + 1; due > opened) {
      opened = due;
      ++cut.count;
    }
    for (const int rank : ranks) {
      cut.shards[rank] = cut.count - 1;
      if (patterns.contains(rank)) placed += opsOf(patterns.at(rank));
    }
  }
  std::size_t sharedOps = 0;
  for (std::size_t group = 0; group < loads.size(); ++group) {
    const std::vector<int>& ranks = loads[group].ranks;
    cut.isShared[group] = std::ranges::any_of(
        ranks, [&](int rank) { return cut.shardOf(rank) != cut.shardOf(ranks.front()); });
    sharedOps += cut.isShared[group] ? loads[group].ops : 0;
  }
  // The hub holds the shared ops once more.
  return cut.count > kHub + 2 && 2 * sharedOps < whole.opsPerStep ? cut : whole;
}

}  // namespace rankscope::diagnosis
