// Waiting that no recorded op shows: a barrier on the hosts, or an op that was not profiled.
#pragma once

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// Devices of several hosts that fall idle and all resume at one moment were waiting for
/// something, and are not at fault. Moves that time from their gaps and `idle` to `hiddenWait`.
void findHiddenBarriers(Graph& graph);

}  // namespace rankscope::diagnosis
