// The seam between a step's shards: the ops of the groups that they share. The hub joins those as a
// graph of its own, and then gives every shard the meetings.
#pragma once

#include "diagnosis/step/meetings.hpp"
#include "diagnosis/step/sharding.hpp"

namespace rankscope::diagnosis {

/// Where the hub's ops came from, parallel to them. Empty on the other shards.
struct Seam {
  std::vector<Index> positions;  ///< among all ops of their ranks
  std::vector<int> shards;
};

/// Before the tracks are joined. Gives the hub a track for every rank, with its shared ops alone.
Seam gatherSeam(Graph& graph, Unjoined& unjoined, const Sharding& sharding);

/// After that. Puts the hub's meetings first in every shard, leaves the hub without tracks, and
/// takes the census.
void shareSeam(const Seam& seam, Graph& graph);

}  // namespace rankscope::diagnosis
