// Giving every track of a graph a timeline that reproduces its recorded ops.
#pragma once

#include <map>

#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

/// By rank, each on its own clock.
using Timelines = std::map<int, Timeline>;

/// A track gets its own from `recorded`; else that of its entry in `lenders`, fitted to its ops,
/// if that tells more than they do; else one that is guessed from its ops. Then fills the ops'
/// `heldFrom`, `gap`, `lag` and `queued`, finds hidden barriers, and orders the graph.
Norms fitTimelines(Graph& graph, const Timelines& recorded, const std::map<int, int>& lenders);

}  // namespace rankscope::diagnosis
