// Waiting that no recorded op shows: a barrier on the hosts, or an op that was not profiled.
#pragma once

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// A stall that ends when another rank arrives was a wait for it, and is no fault. Takes such
/// stalls out of the timelines, and sets the tracks' `hiddenWait`.
void findHiddenBarriers(Graph& graph);

}  // namespace rankscope::diagnosis
