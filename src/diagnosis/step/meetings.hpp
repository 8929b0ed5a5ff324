// Joining the tracks of a graph: matching their ops and aligning their clocks.
#pragma once

#include "diagnosis/step/graph.hpp"
#include "diagnosis/step/traffic.hpp"

namespace rankscope::diagnosis {

/// What only the joining needs.
struct Unjoined {
  std::vector<std::uint64_t> names;  ///< parallel to the ops, from `nameKey`
  std::vector<bool> skippedGroups;   ///< those that the hub joins; empty for none
};

/// In the order of the ranks.
void addTrack(int rank, RankStep step, const Peers& peers, Graph& graph, Unjoined& unjoined);

/// Moves the tracks and ops from their own clocks to one, and fills the meetings, channels, feeds
/// and islands. Returns the traffic of the groups that it joined.
std::vector<GroupStep> joinTracks(Graph& graph, Unjoined unjoined, const Peers& peers);

}  // namespace rankscope::diagnosis
