// Which ops of a graph ran together, and the clock offsets that follow from that.
#pragma once

#include "diagnosis/step/meetings.hpp"
#include "diagnosis/step/roster.hpp"

namespace rankscope::diagnosis {

/// A roster for each group, with its collectives and transfers. Moves the tracks and ops from their
/// own clocks to one.
std::vector<Roster> findPartners(Graph& graph, const Unjoined& unjoined, const Peers& peers);

}  // namespace rankscope::diagnosis
