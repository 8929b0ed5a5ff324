// Which ranks form each pipeline stage.
#pragma once

#include <vector>

#include "rankscope/topology.hpp"

namespace rankscope::cluster {

/// From the groups and pipeline indexes of `topology`; see `Topology::stages`.
///
/// Point-to-point groups that overlap form pipelines. Ranks are of one stage if they have the same
/// pipeline index, or share a collective group with at most one member in each pipeline.
std::vector<std::vector<int>> findStages(const Topology& topology);

}  // namespace rankscope::cluster
