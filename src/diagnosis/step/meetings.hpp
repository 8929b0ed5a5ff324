// Joining the tracks of a graph: matching their ops and aligning their clocks.
#pragma once

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// What matching needs to know of an op, beyond `Op`.
struct OpIdentity {
  std::uint64_t name;
  Index group;  ///< in `Peers::groups`
};

/// Given tracks and ops on their own clocks, moves them to one and fills the meetings, channels,
/// feeds and islands. `identities` is parallel to the ops.
void joinTracks(Graph& graph, std::span<const OpIdentity> identities, const Peers& peers);

}  // namespace rankscope::diagnosis
