// The order in which a job numbers its ranks along the parallel axes.
#pragma once

#include <cstdint>

#include "rankscope/topology.hpp"

namespace rankscope::cluster {

/// Megatron's two orders, fastest axis first. The first is its default.
enum class RankOrder : std::uint8_t { TpCpDpPp, TpCpPpDp };

/// Whether the job's sizes are known, and no known index contradicts `order`.
bool follows(const Topology& topology, RankOrder order);

/// Fills the indexes that the ranks' groups did not tell, by the first order that the job follows.
void completeIndexes(Topology& topology);

}  // namespace rankscope::cluster
