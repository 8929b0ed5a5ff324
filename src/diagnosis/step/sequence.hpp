// What each of a rank's ops had to follow. The summaries do not name streams, so that is inferred
// from which ops overlap.
#pragma once

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// Fills `gap`, `main`, `other`, `second` and `isBackground` of the track's ops, and `lastToEnd`.
/// `groups` is parallel to the graph's ops.
void sequenceTrack(Graph& graph, Track& track, std::span<const Index> groups);

}  // namespace rankscope::diagnosis
