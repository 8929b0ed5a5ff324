// Joining the tracks of a graph: matching their ops and aligning their clocks.
#pragma once

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// Given tracks and ops on their own clocks, moves them to one and fills the meetings, channels,
/// feeds, islands and traffic. Parallel to the ops are their `names`, from `nameKey`, and their
/// `groups`, in `Peers::groups`.
void joinTracks(Graph& graph, std::vector<std::uint64_t> names, const Peers& peers);

}  // namespace rankscope::diagnosis
