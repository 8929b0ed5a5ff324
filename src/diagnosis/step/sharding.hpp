// Cutting a job into shards, so that no process holds a whole step.
#pragma once

#include <map>
#include <vector>

#include "diagnosis/peers.hpp"
#include "rules/rule.hpp"

namespace rankscope::diagnosis {

/// It follows from the job alone, never from the number of processes.
struct Sharding {
  int count = 1;                 ///< with the hub
  std::map<int, int> shards{};   ///< by rank; empty if the job is not cut
  std::vector<bool> isShared{};  ///< by group in `Peers::groups`: it has ranks in several shards
  std::size_t opsPerStep = 0;

  int shardOf(int rank) const;
  void serialize(auto& archive) { archive(count, shards, isShared, opsPerStep); }
};

/// Shards wait for each other at every op of a shared group. So ranks stay together where they
/// exchange transfers or many collectives: a shard is one or more whole pipelines.
Sharding shardingOf(const Peers& peers, const std::map<int, OpPattern>& patterns,
                    const Rule& rules);

}  // namespace rankscope::diagnosis
